// The paths for matrix-vector and skinny shapes on a CPU: A has few rows, so reading B is most of the work.
// B is read once, in place, as several memory streams at a time.
//
// Build options: STREAMS; AHEAD, how far to prefetch, or 0; ROWS, the rows of A that `dots` takes at a time.

// For a B that is contiguous along n. STREAMS rows of B at a time are scaled and added to sums that stay in cache.
CPU_KERNEL void rows(CPU_PARAMETERS)
{
    SELECT_BLOCK;
    const int vectors = (n + 2 * WIDTH - 1) / (2 * WIDTH) * 2;
    __local vec *sums = scratch;
    __local real *factors = (__local real *)(sums + m * vectors);
    for (int i = 0; i < m * vectors; i++)
        sums[i] = 0;

    long p = 0;
    for (; p + STREAMS <= k && b + (p + STREAMS - 1) * b_k + vectors * WIDTH <= b_end; p += STREAMS) {
        for (int i = 0; i < m; i++)
            UNROLL for (int s = 0; s < STREAMS; s++)
                factors[i * STREAMS + s] = load(a + i * a_m + (p + s) * a_k);
        for (int v = 0; v < vectors; v += 2) {
            vec left[STREAMS], right[STREAMS];
            UNROLL for (int s = 0; s < STREAMS; s++) {
                __global const stored *from = b + (p + s) * b_k + v * WIDTH;
                left[s] = load_vec(from);
                right[s] = load_vec(from + WIDTH);
#if AHEAD
                fetch_soon(from + AHEAD * STREAMS * b_k);
                fetch_soon(from + AHEAD * STREAMS * b_k + WIDTH);
#endif
            }
            _Pragma("nounroll") for (int i = 0; i < m; i++) {
                __local vec *sum = sums + i * vectors + v;
                vec left_sum = sum[0], right_sum = sum[1];
                UNROLL for (int s = 0; s < STREAMS; s++) {
                    left_sum += factors[i * STREAMS + s] * left[s];
                    right_sum += factors[i * STREAMS + s] * right[s];
                }
                sum[0] = left_sum;
                sum[1] = right_sum;
            }
        }
    }
    for (; p < k; p++)
        for (int v = 0; v * WIDTH < n; v++) {
            const vec part = load_before(b + p * b_k + v * WIDTH, b_end);
            for (int i = 0; i < m; i++)
                sums[i * vectors + v] += load(a + i * a_m + p * a_k) * part;
        }
    for (int i = 0; i < m; i++)
        update_c(c + i * c_m, c_n, (__local const real *)(sums + i * vectors), n, alpha, beta);
}

#define COLUMNS (STREAMS / 2)

INLINE WIDE real sum_of_lanes(vec whole)
{
    real sum = 0;
    {
#pragma clang fp reassociate(on)
        UNROLL for (int i = 0; i < WIDTH; i++)
            sum += whole[i];
    }
    return sum;
}

// For a B that is contiguous along k. Vectors run along k too, and their lanes are added up at the end.
CPU_KERNEL void dots(CPU_PARAMETERS)
{
    SELECT_BLOCK;
    for (long p = 0; p < k; p += block_k, beta = 1) {
        const int depth = min(block_k, k - p), whole = depth / WIDTH, vectors = (depth + WIDTH - 1) / WIDTH;
        // A is copied in groups of ROWS rows. Those past the edge repeat the last, and are never stored.
        for (int first = 0; first < m; first += ROWS)
            for (int v = 0; v < vectors; v++)
                for (int i = 0; i < ROWS; i++)
                    scratch[first * vectors + v * ROWS + i] = load_some(
                        a + min((long)first + i, m - 1) * a_m + (p + v * WIDTH) * a_k, a_k, depth - v * WIDTH);

        for (long j = 0; j < n; j += COLUMNS) {
            __global const stored *column[COLUMNS];
            vec tail[COLUMNS];
            UNROLL for (int s = 0; s < COLUMNS; s++) {
                column[s] = b + min(j + s, n - 1) * b_n + p;
                tail[s] = whole < vectors ? load_some(column[s] + whole * WIDTH, 1, depth % WIDTH) : 0;
            }
            for (int first = 0; first < m; first += ROWS) {
                __local const vec *a_rows = scratch + first * vectors;
                vec sum[ROWS][COLUMNS];
                UNROLL for (int i = 0; i < ROWS; i++)
                    UNROLL for (int s = 0; s < COLUMNS; s++)
                        sum[i][s] = a_rows[(vectors - 1) * ROWS + i] * tail[s];
                for (long v = 0; v < whole; v++)
                    UNROLL for (int s = 0; s < COLUMNS; s++) {
                        const vec part = load_vec(column[s] + v * WIDTH);
#if AHEAD
                        fetch_soon(column[s] + v * WIDTH + COLUMNS * b_n);
#endif
                        UNROLL for (int i = 0; i < ROWS; i++)
                            sum[i][s] += a_rows[v * ROWS + i] * part;
                    }
                UNROLL for (int i = 0; i < ROWS; i++)
                    UNROLL for (int s = 0; s < COLUMNS; s++)
                        if (first + i < m && j + s < n) {
                            __global real *out = c + (first + i) * c_m + (j + s) * c_n;
                            *out = SCALED(sum_of_lanes(sum[i][s]), *out);
                        }
            }
        }
    }
}

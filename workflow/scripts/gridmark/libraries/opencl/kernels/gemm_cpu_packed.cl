// The general path on a CPU. C is row-major.
//
// For each slice of block_k along k, the block's part of B is packed into panels that stay in L2. MR rows of A,
// which stay in L1, then sweep the panels, while an MR x NR tile of C is held in vector registers.
//
// Build options: MR; NV, the vectors across a tile; MC, the rows of A that are packed at a time, or 0 to read
// A in place.

#define NR (NV * WIDTH)

#if MC
#define A_POINTER __local const real *
#define A_STEP MC
#else
#define A_POINTER __global const real *
#define A_STEP 1
#endif

// Copies `lines` rows of A or columns of B, over `depth` steps along k, into contiguous panels `vectors` wide.
static WIDE __attribute__((noinline))
void pack(__local vec *restrict panels, const int vectors, __global const stored *in, __global const stored *end,
          long k_stride, long line_stride, int depth, int lines)
{
    if (line_stride == 1) {
        // Reading eight steps along k together keeps eight memory streams in flight.
        for (int strip = 0; strip < depth; strip += 8)
            for (int line = 0, panel = 0, v = 0; line < lines; line += WIDTH) {
                __local vec *out = panels + (panel * depth + strip) * vectors + v;
                __global const stored *from = in + strip * k_stride + line;
                if (strip + 8 <= depth && from + 7 * k_stride + WIDTH <= end) {
                    UNROLL for (int p = 0; p < 8; p++) {
                        if (lines <= 16 * WIDTH)
                            fetch_soon(from + (p + 16) * k_stride);
                        out[p * vectors] = load_vec(from + p * k_stride);
                    }
                } else
                    for (int p = 0; p < min(8, depth - strip); p++)
                        out[p * vectors] = load_before(from + p * k_stride, end);
                if (++v == vectors)
                    v = 0, panel++;
            }
        return;
    }
    for (int line = 0; line < lines; line += WIDTH) {
        __local vec *out = panels + line / WIDTH / vectors * depth * vectors + line / WIDTH % vectors;
        __global const stored *from = in + line * line_stride;
        const int last = min(WIDTH, lines - line) - 1;
        int p = 0;
        for (; p < depth && from + last * line_stride + p + WIDTH <= end; p += WIDTH) {
            vec square[WIDTH];
            UNROLL for (int i = 0; i < WIDTH; i++) {
                fetch_soon(from + (i + WIDTH) * line_stride + p);
                square[i] = load_vec(from + min(i, last) * line_stride + p);
            }
            transpose(square);
            UNROLL for (int i = 0; i < WIDTH; i++)
                if (p + i < depth)
                    out[(p + i) * vectors] = square[i];
        }
        for (; p < depth; p++)
            out[p * vectors] = load_some(from + p, line_stride, last + 1);
    }
}

// `vectors` is a constant wherever this is inlined. Rows past the edge repeat the last, and are never stored.
INLINE WIDE void multiply_tile(const int vectors, __global real *c, long c_m, A_POINTER a, long a_m,
                               __local const vec *b, int rows, int columns, int depth, real alpha, real beta,
                               __local vec *edge)
{
    vec sum[MR][NV];
    A_POINTER row[MR];
    UNROLL for (int i = 0; i < MR; i++) {
        row[i] = a + (MC ? i : min(i, rows - 1) * a_m);
        UNROLL for (int v = 0; v < NV; v++)
            if (v < vectors) {
                sum[i][v] = 0;
                fetch_soon(c + i * c_m + v * WIDTH);
            }
    }
    _Pragma("unroll 2") for (long p = 0; p < depth; p++)
        UNROLL for (int i = 0; i < MR; i++)
            UNROLL for (int v = 0; v < NV; v++)
                if (v < vectors)
                    sum[i][v] += row[i][p * A_STEP] * b[p * NV + v];

    if (rows == MR && columns == vectors * WIDTH) {
        UNROLL for (int i = 0; i < MR; i++)
            UNROLL for (int v = 0; v < NV; v++)
                if (v < vectors) {
                    __global loose_vec *out = (__global loose_vec *)(c + i * c_m + v * WIDTH);
                    *out = SCALED(sum[i][v], *out);
                }
        return;
    }
    // Indexing sum by a variable would move it out of the registers, so an edge tile goes through a copy.
    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int v = 0; v < NV; v++)
            if (v < vectors)
                edge[i * NV + v] = sum[i][v];
    for (int i = 0; i < rows; i++)
        update_c(c + i * c_m, 1, (__local const real *)(edge + i * NV), columns, alpha, beta);
}

static WIDE __attribute__((noinline))
void sweep(__global real *c, long c_m, A_POINTER a, long a_m, __local const vec *panels,
           int rows, int columns, int depth, real alpha, real beta, __local vec *edge)
{
    for (int j = 0; j < columns; j += NR, panels += depth * NV) {
        const int width = min(NR, columns - j);
        UNROLL for (int vectors = 1; vectors <= NV; vectors++)
            if (vectors == (width + WIDTH - 1) / WIDTH)
                multiply_tile(vectors, c + j, c_m, a, a_m, panels, rows, width, depth, alpha, beta, edge);
    }
}

CPU_KERNEL void gemm(CPU_PARAMETERS)
{
    SELECT_BLOCK;
    __local vec *edge = scratch, *a_panel = edge + MR * NV, *b_panels = a_panel + block_k * (MC / WIDTH);

    for (long p = 0; p < k; p += block_k, beta = 1) {
        const int depth = min(block_k, k - p);
        pack(b_panels, NV, b + p * b_k, b_end, b_k, b_n, depth, n);
        for (long i = 0; i < m; i += MR) {
#if MC
            if (i % MC == 0)
                pack(a_panel, MC / WIDTH, a + i * a_m + p * a_k, a_end, a_k, a_m, depth, min((long)MC, m - i));
            A_POINTER a_rows = (A_POINTER)a_panel + i % MC;
#else
            A_POINTER a_rows = a + i * a_m + p;
#endif
            sweep(c + i * c_m, c_m, a_rows, a_m, b_panels, min((long)MR, m - i), n, depth, alpha, beta, edge);
        }
    }
}

// C = A B on a CPU. C is row-major; A and B are reached through their strides.
//
// A work-group has one work-item, and computes one block of C. For each slice of KC along k it packs
// its part of B into panels that stay in L2, then sweeps them with MR rows of A that stay in L1,
// holding an MR x NR tile of C in vector registers.
//
// Build options: real, WIDTH (lanes of a vector), MR, NV (vectors across a tile), KC, NC.

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define vec JOIN(real, WIDTH)
#define NR (NV * WIDTH)
#define UNROLL _Pragma("unroll")
// Unless told otherwise, LLVM splits 512-bit vectors in two, and the tile no longer fits the registers.
#define WIDE __attribute__((min_vector_width(WIDTH * sizeof(real) * 8)))

// vloadn may be split into narrower loads; a vector type with a scalar's alignment is not.
typedef vec loose_vec __attribute__((aligned(sizeof(real))));

// Lay out depth x columns of B as panels of NR columns, each contiguous along k, padded with zeros.
void pack_b(__local vec *panels, __global const real *b, long k_stride, long n_stride, int depth, int columns)
{
    const int whole = n_stride == 1 ? columns / NR : 0;
    for (int p = 0; p < depth; p++)
        for (int panel = 0; panel < whole; panel++)
            UNROLL for (int v = 0; v < NV; v++)
                panels[(panel * depth + p) * NV + v] =
                    *(__global const loose_vec *)(b + p * k_stride + panel * NR + v * WIDTH);

    for (int panel = whole; panel * NR < columns; panel++) {
        __local real *out = (__local real *)(panels + panel * depth * NV);
        __global const real *in = b + panel * NR * n_stride;
        const int filled = min(NR, columns - panel * NR);
        if (filled < NR)
            for (int i = 0; i < depth * NV; i++)
                panels[panel * depth * NV + i] = 0;
        // Strips of 16 along k keep both the reads and the writes within a few cache lines.
        for (int strip = 0; strip < depth; strip += 16)
            for (int j = 0; j < filled; j++)
                for (int p = strip; p < min(strip + 16, depth); p++)
                    out[p * NR + j] = in[p * k_stride + j * n_stride];
    }
}

// Lay out rows x depth of A as MR rows of KC. Rows past the edge repeat the last; they are never stored.
void pack_a(__local real *out, __global const real *a, long m_stride, long k_stride, int rows, int depth)
{
    for (int i = 0; i < MR; i++) {
        __global const real *in = a + min(i, rows - 1) * m_stride;
        int p = 0;
        if (k_stride == 1)
            for (; p + WIDTH <= depth; p += WIDTH)
                *(__local vec *)(out + i * KC + p) = *(__global const loose_vec *)(in + p);
        for (; p < depth; p++)
            out[i * KC + p] = in[p * k_stride];
    }
}

WIDE void multiply_tile(__global real *c, long ldc, __local const real *a, __local const vec *b,
                   int rows, int columns, int depth, bool accumulate)
{
    vec sum[MR][NV];
    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int v = 0; v < NV; v++)
            sum[i][v] = 0;

    for (int p = 0; p < depth; p++)
        UNROLL for (int i = 0; i < MR; i++)
            UNROLL for (int v = 0; v < NV; v++)
                sum[i][v] += a[i * KC + p] * b[p * NV + v];

    if (rows == MR && columns == NR) {
        UNROLL for (int i = 0; i < MR; i++)
            UNROLL for (int v = 0; v < NV; v++) {
                __global loose_vec *out = (__global loose_vec *)(c + i * ldc + v * WIDTH);
                *out = accumulate ? *out + sum[i][v] : sum[i][v];
            }
        return;
    }
    // Indexing sum by a variable would move it out of the registers, so an edge tile goes through a copy.
    union { vec vectors[MR][NV]; real elements[MR][NR]; } edge;
    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int v = 0; v < NV; v++)
            edge.vectors[i][v] = sum[i][v];
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            c[i * ldc + j] = edge.elements[i][j] + (accumulate ? c[i * ldc + j] : 0);
}

__kernel __attribute__((reqd_work_group_size(1, 1, 1))) WIDE
void gemm(long m, long n, long k,
          __global const real *a, long a_m_stride, long a_k_stride,
          __global const real *b, long b_k_stride, long b_n_stride,
          __global real *c, long block_m, long block_n)
{
    __local vec a_rows[MR * KC / WIDTH];
    __local vec b_panels[KC * NC / WIDTH];

    const long first_row = get_global_id(1) * block_m, first_column = get_global_id(0) * block_n;
    const long rows = min(block_m, m - first_row);
    const int columns = min(block_n, n - first_column);
    a += get_global_id(2) * m * k + first_row * a_m_stride;
    b += get_global_id(2) * k * n + first_column * b_n_stride;
    c += get_global_id(2) * m * n + first_row * n + first_column;

    for (long p = 0; p < k; p += KC) {
        const int depth = min((long)KC, k - p);
        pack_b(b_panels, b + p * b_k_stride, b_k_stride, b_n_stride, depth, columns);
        for (long i = 0; i < rows; i += MR) {
            const int tile_rows = min((long)MR, rows - i);
            pack_a((__local real *)a_rows, a + i * a_m_stride + p * a_k_stride, a_m_stride, a_k_stride,
                   tile_rows, depth);
            for (int j = 0; j < columns; j += NR)
                multiply_tile(c + i * n + j, n, (__local const real *)a_rows, b_panels + j / NR * depth * NV,
                              tile_rows, min(NR, columns - j), depth, p > 0);
        }
    }
}

// C = A B on a GPU. C is row-major; A and B are reached through their strides.
//
// A work-group of SIDE x SIDE items computes a TILE x TILE block of C. It stages DEPTH steps along k
// in local memory, and each item holds EACH x EACH elements, SIDE apart, in registers.
//
// Build options: real, SIDE, EACH, DEPTH.

#define TILE (SIDE * EACH)
#define UNROLL _Pragma("unroll")

// Neighbouring items read neighbouring addresses, whichever way the matrix is stored. Past its edge are zeros.
void stage(__local real *tile, __global const real *in, long stride, long k_stride, long extent, long depth)
{
    for (int i = get_local_id(1) * SIDE + get_local_id(0); i < TILE * DEPTH; i += SIDE * SIDE) {
        const int p = k_stride == 1 ? i % DEPTH : i / TILE;
        const int x = k_stride == 1 ? i / DEPTH : i % TILE;
        tile[p * (TILE + 1) + x] = x < extent && p < depth ? in[x * stride + p * k_stride] : 0;
    }
}

__kernel __attribute__((reqd_work_group_size(SIDE, SIDE, 1)))
void gemm(long m, long n, long k,
          __global const real *a, long a_m_stride, long a_k_stride,
          __global const real *b, long b_k_stride, long b_n_stride,
          __global real *c)
{
    // The extra element in each row spreads a column over the memory banks.
    __local real a_tile[DEPTH * (TILE + 1)], b_tile[DEPTH * (TILE + 1)];

    const long first_row = get_group_id(1) * TILE, first_column = get_group_id(0) * TILE;
    const int y = get_local_id(1), x = get_local_id(0);
    a += get_group_id(2) * m * k + first_row * a_m_stride;
    b += get_group_id(2) * k * n + first_column * b_n_stride;
    c += get_group_id(2) * m * n + first_row * n + first_column;

    real sum[EACH][EACH] = {{0}};
    for (long start = 0; start < k; start += DEPTH) {
        stage(a_tile, a + start * a_k_stride, a_m_stride, a_k_stride, m - first_row, k - start);
        stage(b_tile, b + start * b_k_stride, b_n_stride, b_k_stride, n - first_column, k - start);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int p = 0; p < DEPTH; p++)
            UNROLL for (int i = 0; i < EACH; i++)
                UNROLL for (int j = 0; j < EACH; j++)
                    sum[i][j] += a_tile[p * (TILE + 1) + y + i * SIDE] * b_tile[p * (TILE + 1) + x + j * SIDE];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    UNROLL for (int i = 0; i < EACH; i++)
        UNROLL for (int j = 0; j < EACH; j++)
            if (first_row + y + i * SIDE < m && first_column + x + j * SIDE < n)
                c[(y + i * SIDE) * n + x + j * SIDE] = sum[i][j];
}

// What all paths of C = alpha A B + beta C share. Each matrix is reached through two strides, one of which is 1.

#define GEMM_PARAMETERS                                                  \
    long m, long n, long k, long part_k, real alpha, real beta,          \
    __global const stored *restrict a, long a_start, long a_m, long a_k, \
    __global const stored *restrict b, long b_start, long b_k, long b_n, \
    __global real *restrict c, long c_start, long c_m, long c_n

// Moves a, b and c to the work-group's part of the problem. The third dimension of the NDRange counts the matrices
// of the batch and, within a matrix, the parts along k. Each part writes a separate C.
#define SELECT_PART                                                      \
    const int parts = (k + part_k - 1) / part_k;                         \
    const long matrix = (int)get_group_id(2) / parts;                    \
    const long first_k = (int)get_group_id(2) % parts * part_k;          \
    a += a_start + matrix * m * k + first_k * a_k;                       \
    b += b_start + matrix * k * n + first_k * b_k;                       \
    c += c_start + get_group_id(2) * m * n;                              \
    k = min(part_k, k - first_k)

// As in BLAS, a beta of zero means that C is not read: it may hold NaN.
#define SCALED(sum, old) (beta == 0 ? alpha * (sum) : alpha * (sum) + beta * (old))

// Adds up the parts along k. A C stored as half is always written by this kernel, so that it is rounded only once.
__kernel void add_parts(long size, long parts, real alpha, real beta, __global const real *sums, __global stored *c,
                        long c_start)
{
    const long i = get_global_id(0), matrix = get_global_id(1);
    if (i >= size)
        return;
    real sum = 0;
    _Pragma("unroll 8") for (long part = 0; part < parts; part++)
        sum += sums[(matrix * parts + part) * size + i];
    c += c_start + matrix * size + i;
    store(c, SCALED(sum, load(c)));
}

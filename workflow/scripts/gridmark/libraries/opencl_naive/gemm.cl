// C = alpha A B + beta C with one work-item for each element of C. C is row-major.

__kernel void gemm(long m, long n, long k, real alpha, real beta,
                   __global const real *a, long a_m_stride, long a_k_stride,
                   __global const real *b, long b_k_stride, long b_n_stride,
                   __global real *c)
{
    const long row = get_global_id(0) / n, column = get_global_id(0) % n, item = get_global_id(1);
    if (row >= m)
        return;
    a += item * m * k + row * a_m_stride;
    b += item * k * n + column * b_n_stride;

    real sum = 0;
    for (long p = 0; p < k; p++)
        sum += a[p * a_k_stride] * b[p * b_k_stride];
    c += (item * m + row) * n + column;
    *c = beta == 0 ? alpha * sum : alpha * sum + beta * *c;
}

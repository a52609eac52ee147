// What the CPU form's paths share. A work-group has one work-item, and computes one block of C.

#define CPU_KERNEL __kernel __attribute__((reqd_work_group_size(1, 1, 1))) WIDE
#define CPU_PARAMETERS GEMM_PARAMETERS, long block_m, long block_n, long block_k, __local vec *restrict scratch

// Moves a, b and c to the work-group's block. No vector may be read past a_end or b_end.
#define SELECT_BLOCK                                                     \
    __global const stored *a_end = a + a_start + m * k * (get_num_groups(2) / ((k + part_k - 1) / part_k)); \
    __global const stored *b_end = b + b_start + k * n * (get_num_groups(2) / ((k + part_k - 1) / part_k)); \
    SELECT_PART;                                                         \
    const long first_m = get_group_id(1) * block_m;                      \
    const long first_n = get_group_id(0) * block_n;                      \
    a += first_m * a_m;                                                  \
    b += first_n * b_n;                                                  \
    c += first_m * c_m + first_n * c_n;                                  \
    m = min(block_m, m - first_m);                                       \
    n = min(block_n, n - first_n)

#define LINE (64 / sizeof(stored))
#define fetch_soon(address) __builtin_prefetch((const void *)(size_t)(address), 0, 2)

// Loads `count` elements that are `stride` apart, and fills the remaining lanes with zeros.
static WIDE __attribute__((noinline)) void gather(vec_lanes *to, __global const stored *from, long stride, long count)
{
    for (int i = 0; i < WIDTH; i++)
        to->lanes[i] = i < count ? load(from + i * stride) : 0;
}

INLINE WIDE vec load_some(__global const stored *from, long stride, long count)
{
    if (stride == 1 && count >= WIDTH)
        return load_vec(from);
    vec_lanes some;
    gather(&some, from, stride, count);
    return some.whole;
}

// Loads a vector without reading past `end`. Lanes beyond the matrix's edge hold values that are never stored.
INLINE WIDE vec load_before(__global const stored *from, __global const stored *end)
{
    return load_some(from, 1, end - from);
}

// Each pass separates the even lanes from the odd ones. Compilers turn each assignment into one shuffle instruction.
INLINE WIDE void transpose(vec square[WIDTH])
{
    UNROLL for (int pass = 1; pass < WIDTH; pass *= 2) {
        vec shuffled[WIDTH];
        UNROLL for (int i = 0; i < WIDTH / 2; i++) {
            shuffled[i] = (vec)(square[2 * i].even, square[2 * i + 1].even);
            shuffled[i + WIDTH / 2] = (vec)(square[2 * i].odd, square[2 * i + 1].odd);
        }
        UNROLL for (int i = 0; i < WIDTH; i++)
            square[i] = shuffled[i];
    }
}

static WIDE __attribute__((noinline))
void update_c(__global real *c, long stride, __local const real *sums, int count, real alpha, real beta)
{
    int j = 0;
    for (; stride == 1 && j + WIDTH <= count; j += WIDTH) {
        __global loose_vec *out = (__global loose_vec *)(c + j);
        *out = SCALED(*(__local const loose_vec *)(sums + j), *out);
    }
    for (; j < count; j++)
        c[j * stride] = SCALED(sums[j], c[j * stride]);
}

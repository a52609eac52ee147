// Element-wise operators. All take five inputs, and ignore those that they do not need.
// Build options: SINGLE, 1 if real is float; COLUMNS, for bias_add.

// The last, partial vector is handled after the loop. Testing for it in every step would cost 10% of the bandwidth.
#define ELEMENTWISE(name, expression)                                                     \
    KERNEL void name(uint seed, float setting, long size, __global const real *a, __global const real *b, \
                     __global const real *c, __global const real *d, __global const real *e, __global real *out) \
    {                                                                                     \
        LOOPS(v, size / WIDTH, unused, 1, unused_too, 1) {                                  \
            const long i = v * WIDTH, count = WIDTH;                                      \
            put(out + i, expression, count, true);                                        \
        }                                                                                 \
        const long count = size % WIDTH, i = size - count;                                \
        if (count && get_global_id(0) == 0)                                               \
            put(out + i, expression, count, true);                                        \
    }
#define AT(input) take(input + i, count, 0)
// Like AT, but with a prefetch. A long expression keeps a CPU from starting the next loads early by itself.
// Short expressions are slower with a prefetch.
#if defined(__x86_64__)
#define EARLY(input) (__builtin_prefetch((const void *)((size_t)(input + i) + 4096), 0, 2), AT(input))
#else
#define EARLY AT
#endif

ELEMENTWISE(copy, AT(a))
ELEMENTWISE(cube, AT(a) * AT(a) * AT(a))

#if SINGLE
// The elements of `row` that lie above the vector at index i of a row-major matrix.
INLINE WIDE vec repeating(__global const real *row, long i)
{
    if (i % COLUMNS + WIDTH <= COLUMNS)
        return load_vec(row + i % COLUMNS);
    vec_lanes some;
    for (int lane = 0; lane < WIDTH; lane++)
        some.lanes[lane] = row[(i + lane) % COLUMNS];
    return some.whole;
}

// Dropout. The random bits are a hash of the element's index and the seed.
INLINE WIDE vec dropped(vec x, long i, uint seed, float keep)
{
    union { JOIN(uint, WIDTH) whole; uint lanes[WIDTH]; } places;
    UNROLL for (int lane = 0; lane < WIDTH; lane++)
        places.lanes[lane] = lane;
    JOIN(uint, WIDTH) bits = (places.whole + (uint)i) * 0x9e3779b1u + seed * 0x85ebca6bu;
    bits = (bits ^ bits >> 16) * 0x85ebca6bu;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
    return bits < (uint)(keep * 0x1p32f) ? x * (1 / keep) : 0;
}

ELEMENTWISE(relu, larger(AT(a), 0))
ELEMENTWISE(minimum, smaller(AT(a), setting))
ELEMENTWISE(sigmoid, logistic(AT(a)))
ELEMENTWISE(hyperbolic_tangent, 2 * logistic(2 * AT(a)) - 1)
ELEMENTWISE(gelu, AT(a) * normal_integral(EARLY(a)))
ELEMENTWISE(bias_add, EARLY(a) + repeating(b, i))
ELEMENTWISE(add_n, AT(a) + AT(b) + AT(c) + AT(d))
ELEMENTWISE(sigmoid_product, 1 / ((1 + exponential(AT(a) * -*d)) * (1 + exponential(AT(b) * -*e))) + AT(c))
ELEMENTWISE(dropout, dropped(EARLY(a), i, seed, setting))
ELEMENTWISE(add_scalar, AT(a) + *b)
ELEMENTWISE(sine_of_sum, sin(AT(a) + AT(b)))
ELEMENTWISE(cosine, cos(AT(a)))
#endif

// Operators that make each element from those at the same place. All take five inputs, and ignore those that they
// do not need. Build options: SINGLE, 1 if real is float; COLUMNS, for bias_add.

#define ELEMENTWISE(name, expression)                                                     \
    KERNEL void name(uint seed, float setting, long size, __global const real *a, __global const real *b, \
                     __global const real *c, __global const real *d, __global const real *e, __global real *out) \
    {                                                                                     \
        LOOPS(v, VECTORS_IN(size), unused, 1, nor_this, 1) {                              \
            const long i = v * WIDTH;                                                     \
            put(out + i, expression, size - i, true);                                     \
        }                                                                                 \
    }
#define AT(input) take(input + i, size - i, 0)

ELEMENTWISE(copy, AT(a))
ELEMENTWISE(cube, AT(a) * AT(a) * AT(a))

#if SINGLE
INLINE WIDE vec repeating(__global const real *row, long i)
{
    if (i % COLUMNS + WIDTH <= COLUMNS)
        return load_vec(row + i % COLUMNS);
    vec_lanes some;
    for (int lane = 0; lane < WIDTH; lane++)
        some.lanes[lane] = row[(i + lane) % COLUMNS];
    return some.whole;
}

// A hash of each element's place and the seed.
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
ELEMENTWISE(gelu, AT(a) * normal_integral(AT(a)))
ELEMENTWISE(bias_add, AT(a) + repeating(b, i))
ELEMENTWISE(add_n, AT(a) + AT(b) + AT(c) + AT(d))
ELEMENTWISE(sigmoid_product, 1 / ((1 + exponential(AT(a) * -*d)) * (1 + exponential(AT(b) * -*e))) + AT(c))
ELEMENTWISE(dropout, dropped(AT(a), i, seed, setting))
ELEMENTWISE(add_scalar, AT(a) + *b)
ELEMENTWISE(sine_of_sum, sin(AT(a) + AT(b)))
ELEMENTWISE(cosine, cos(AT(a)))
#endif

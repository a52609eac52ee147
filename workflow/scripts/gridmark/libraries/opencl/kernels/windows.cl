// Pooling, and the steps that turn a convolution into a GEMM. All sizes are build options, so that the compiler can
// unroll the window and vectorise the rest: NHWC, N, C; and for Y and X each LENGTH, TAPS, STRIDE, DILATION, BEFORE,
// AFTER and PLACES.

#define TAPS (Y_TAPS * X_TAPS)
#define PLACES (Y_PLACES * X_PLACES)
#define ELEMENT(AXIS, place, tap) ((place) * AXIS##_STRIDE + (tap) * AXIS##_DILATION - AXIS##_BEFORE)
#define INSIDE(AXIS, element) (!(AXIS##_BEFORE + AXIS##_AFTER) || ((element) >= 0 && (element) < AXIS##_LENGTH))

#if NHWC
#define IMAGE(c, y, x) (((y) * X_LENGTH + (x)) * C + (c))
#define COLUMN(c, tap, place) (((place) * TAPS + (tap)) * C + (c))
#else
#define IMAGE(c, y, x) (((c) * Y_LENGTH + (y)) * X_LENGTH + (x))
#define COLUMN(c, tap, place) (((c) * TAPS + (tap)) * PLACES + (place))
#endif

#ifdef IS_MAX
KERNEL void pool(__global const real *restrict in, __global real *restrict out)
{
#if NHWC
    LOOPS(outer, (long)N * Y_PLACES, x, X_PLACES, c, C) {
        const long n = outer / Y_PLACES, y = outer % Y_PLACES, at = (outer * X_PLACES + x) * C + c;
#else
    LOOPS(outer, (long)N * C, y, Y_PLACES, x, X_PLACES) {
        const long n = outer / C, c = outer % C, at = (outer * Y_PLACES + y) * X_PLACES + x;
#endif
        real result = IS_MAX ? -INFINITY : 0;
        UNROLL for (int tap = 0; tap < TAPS; tap++) {
            const long i = ELEMENT(Y, y, tap / X_TAPS), j = ELEMENT(X, x, tap % X_TAPS);
            if (INSIDE(Y, i) && INSIDE(X, j)) {
                const real value = in[n * C * Y_LENGTH * X_LENGTH + IMAGE(c, i, j)];
                result = IS_MAX ? larger(value, result) : result + value;
            }
        }
        out[at] = IS_MAX ? result : result * (1.0f / TAPS);
    }
}
#else

// im2col for the image that starts at `first`: the element under each filter tap, at each output position.
KERNEL void unfold(long first, __global const real *restrict image, __global real *restrict columns)
{
#if NHWC
    LOOPS(place, PLACES, tap, TAPS, c, C) {
        const long y = place / X_PLACES, x = place % X_PLACES;
#else
    LOOPS(line, (long)C * TAPS, y, Y_PLACES, x, X_PLACES) {
        const long c = line / TAPS, tap = line % TAPS, place = y * X_PLACES + x;
#endif
        const long i = ELEMENT(Y, y, tap / X_TAPS), j = ELEMENT(X, x, tap % X_TAPS);
        columns[COLUMN(c, tap, place)] = INSIDE(Y, i) && INSIDE(X, j) ? image[first + IMAGE(c, i, j)] : 0;
    }
}

// col2im: each element of the image is the sum of the entries that `unfold` would have copied from it.
#define FOR_COVERING(AXIS, element, tap, place)                                           \
    for (int tap = 0, place, moved; tap < AXIS##_TAPS; tap++)                             \
        if (moved = element + AXIS##_BEFORE - tap * AXIS##_DILATION, place = moved / AXIS##_STRIDE, \
            moved >= 0 && moved % AXIS##_STRIDE == 0 && place < AXIS##_PLACES)

KERNEL void fold(long first, __global real *restrict image, __global const real *restrict columns)
{
#if NHWC
    LOOPS(i, Y_LENGTH, j, X_LENGTH, c, C) {
#else
    LOOPS(c, C, i, Y_LENGTH, j, X_LENGTH) {
#endif
        real sum = 0;
        FOR_COVERING(Y, i, r, y)
            FOR_COVERING(X, j, s, x)
                sum += columns[COLUMN(c, r * X_TAPS + s, (long)y * X_PLACES + x)];
        image[first + IMAGE(c, i, j)] = sum;
    }
}
#endif

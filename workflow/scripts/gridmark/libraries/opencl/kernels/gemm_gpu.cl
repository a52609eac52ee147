// What the GPU form's paths share. Vectors have four lanes. A matrix is called aligned if each of its contiguous lines
// has a multiple of four elements.

#define lane_of(whole, lane) ((lane) == 0 ? (whole).x : (lane) == 1 ? (whole).y : (lane) == 2 ? (whole).z : (whole).w)

// Loads `count` elements, and zeros for the rest. Only a load that is known to be aligned becomes one instruction.
INLINE vec load_four(__global const stored *from, int count, const bool aligned)
{
    vec four = 0;
    if (aligned) {
#if HALF
        if (count > 0) four = vloada_half4(0, from);
#else
        if (count > 0) four = *(__global const vec *)from;
#endif
    } else {
        if (count > 0) four.x = load(from);
        if (count > 1) four.y = load(from + 1);
        if (count > 2) four.z = load(from + 2);
        if (count > 3) four.w = load(from + 3);
    }
    return four;
}

INLINE void update_four(__global real *c, long stride, vec sum, int count, real alpha, real beta, const bool aligned)
{
    if (aligned && stride == 1) {
        if (count > 0)
            *(__global vec *)c = SCALED(sum, *(__global vec *)c);
    } else
        UNROLL for (int lane = 0; lane < 4; lane++)
            if (lane < count)
                c[lane * stride] = SCALED(lane_of(sum, lane), c[lane * stride]);
}

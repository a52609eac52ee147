// A compute-bound kernel, for the peak FLOP rate. Build option: VECTORS, the vectors per work-item.

// The vectors are independent, so that their multiply-adds hide each other's latency.
__kernel WIDE void multiply_add(long size, long steps, real factor, real term,
                                __global const real *in, __global real *out)
{
    const long first = get_global_id(0) * VECTORS * WIDTH;
    if (first >= size)
        return;
    vec x[VECTORS];
    UNROLL for (int v = 0; v < VECTORS; v++) {
        vec_lanes some;
        for (int lane = 0; lane < WIDTH; lane++)
            some.lanes[lane] = in[min(first + v * WIDTH + lane, size - 1)];
        x[v] = some.whole;
    }
    _Pragma("unroll 8") for (int step = 0; step < (int)steps; step++)
        UNROLL for (int v = 0; v < VECTORS; v++)
            x[v] = x[v] * factor + term;
    UNROLL for (int v = 0; v < VECTORS; v++) {
        const vec_lanes some = {x[v]};
        for (int lane = 0; lane < WIDTH && first + v * WIDTH + lane < size; lane++)
            out[first + v * WIDTH + lane] = some.lanes[lane];
    }
}

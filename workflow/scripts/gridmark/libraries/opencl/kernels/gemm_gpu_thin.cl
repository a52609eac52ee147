// The paths for matrix-vector and skinny shapes on a GPU: A has few rows, so reading B is all the work.
// B is read once, with coalesced loads. ITEMS_K work-items each compute a share of one sum, and the shares are
// then added up in local memory.
//
// Build options: ROWS, which is m; ITEMS_K, a power of two; ITEMS_N; ALIGNED, 1 if B is.

#define THIN_KERNEL __kernel __attribute__((reqd_work_group_size(ITEMS_K * ITEMS_N, 1, 1)))

// A tree reduction. `slot` is this work-item's index in `shares`, and the shares of one sum are `stride` apart.
#define ADD_SHARES(slot, stride, share)                                  \
    for (int half_way = ITEMS_K / 2; half_way > 0; half_way /= 2) {      \
        barrier(CLK_LOCAL_MEM_FENCE);                                    \
        if (share < half_way)                                            \
            UNROLL for (int i = 0; i < ROWS; i++)                        \
                shares[i][slot] += shares[i][slot + half_way * stride];  \
    }

// For a B that is contiguous along n. An item has four columns.
THIN_KERNEL void rows(GEMM_PARAMETERS)
{
    __local vec shares[ROWS][ITEMS_K * ITEMS_N];
    SELECT_PART;
    const int item = get_local_id(0), share = item / ITEMS_N;
    const long column = (get_group_id(0) * ITEMS_N + item % ITEMS_N) * 4;
    const int count = clamp(n - column, 0L, 4L);

    vec sum[ROWS];
    UNROLL for (int i = 0; i < ROWS; i++)
        sum[i] = 0;
    _Pragma("unroll 8") for (long p = share; p < k; p += ITEMS_K) {
        const vec part = load_four(b + p * b_k + column, count, ALIGNED);
        UNROLL for (int i = 0; i < ROWS; i++)
            sum[i] += load(a + i * a_m + p * a_k) * part;
    }
    UNROLL for (int i = 0; i < ROWS; i++)
        shares[i][item] = sum[i];
    ADD_SHARES(item, ITEMS_N, share)
    if (share == 0)
        UNROLL for (int i = 0; i < ROWS; i++)
            update_four(c + i * c_m + column * c_n, c_n, shares[i][item], count, alpha, beta, ALIGNED);
}

// For a B that is contiguous along k. An item has one column.
THIN_KERNEL void dots(GEMM_PARAMETERS)
{
    __local real shares[ROWS][ITEMS_K * ITEMS_N];
    SELECT_PART;
    const int item = get_local_id(0), share = item % ITEMS_K;
    const long column = get_group_id(0) * ITEMS_N + item / ITEMS_K;

    real sum[ROWS];
    UNROLL for (int i = 0; i < ROWS; i++)
        sum[i] = 0;
    _Pragma("unroll 4") for (long p = share * 4; p < k; p += ITEMS_K * 4) {
        const int count = min(4L, k - p);
        const vec part = load_four(b + min(column, n - 1) * b_n + p, count, ALIGNED);
        UNROLL for (int i = 0; i < ROWS; i++)
            UNROLL for (int lane = 0; lane < 4; lane++)
                if (ALIGNED || lane < count)
                    sum[i] += load(a + i * a_m + (p + lane) * a_k) * lane_of(part, lane);
    }
    UNROLL for (int i = 0; i < ROWS; i++)
        shares[i][item] = sum[i];
    ADD_SHARES(item, 1, share)
    if (share == 0 && column < n)
        UNROLL for (int i = 0; i < ROWS; i++)
            c[i * c_m + column * c_n] = SCALED(shares[i][item], c[i * c_m + column * c_n]);
}

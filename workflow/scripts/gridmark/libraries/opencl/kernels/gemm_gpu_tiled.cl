// The general path on a GPU. C is row-major, and vectors have four lanes.
//
// A work-group computes a TILE_M x TILE_N block of C. It stages DEPTH steps along k in local memory, and fetches the
// next steps into registers while it multiplies. It has SLICES slices of ITEMS_M x ITEMS_N items, which share the
// staged steps, so that a small tile can still keep many items busy. Each item holds VECTORS_M x VECTORS_N squares of
// 4 x 4 elements, spread out so that neighbouring items read neighbouring vectors.
//
// Build options: those sizes; A_ALONG_K and B_ALONG_K, 1 if the matrix is contiguous along k; A_ALIGNED, B_ALIGNED
// and C_ALIGNED.

#define ITEMS (ITEMS_M * ITEMS_N * SLICES)
// The remainder changes nothing, but tells the compiler the range.
#define ITEM ((uint)get_local_id(0) % ITEMS)
#define TILE_M (ITEMS_M * VECTORS_M * 4)
#define TILE_N (ITEMS_N * VECTORS_N * 4)
#define STEPS (DEPTH / SLICES)
// The vectors that one item fetches for a tile.
#define SHARE(tile) (((tile) * DEPTH / 4 + ITEMS - 1) / ITEMS)
// How many neighbouring items fetch from one line that is contiguous along k.
#define RUN (DEPTH < 32 ? DEPTH / 4 : 8)
// The vector at which step p of a staged tile begins. The skew spreads the transposed writes over the memory banks.
#define LINE(tile, p) ((p) * ((tile) / 4) + (p) / 4 * (8 / RUN))
#define STAGED (LINE(TILE_M, DEPTH) + LINE(TILE_N, DEPTH))
#define TILE_VECTORS (TILE_M * TILE_N / 4)
#define SLICE_SUMS (SLICES > 1 ? SLICES * TILE_VECTORS : 0)

// Where an item's i-th vector lies in a tile: .x across it, and .y along k. Items beyond the last vector
// fetch the first ones again, and drop them.
INLINE int2 place(int i, const uint tile, const bool along_k)
{
    const uint index = (i * ITEMS + ITEM) % (tile * DEPTH / 4);
    return along_k ? (int2)(index / RUN % tile, (index / (RUN * tile) * RUN + index % RUN) * 4)
                   : (int2)(index % (tile / 4) * 4, index / (tile / 4));
}

// Points at this item's vectors of a tile. One beyond the matrix's `extent` is replaced by the first of its step, so
// that loading needs no test: it only adds to sums that are never stored.
INLINE void aim(__global const stored **at, __global const stored *in, long stride, int extent, const int tile,
                const bool along_k)
{
    UNROLL for (int i = 0; i < SHARE(tile); i++) {
        const int2 p = place(i, tile, along_k);
        const int across = p.x < extent ? p.x : 0;
        at[i] = in + (along_k ? across * stride + p.y : p.y * stride + across);
    }
}

// Loads the next `depth` steps into registers, with zeros after them, and moves on.
INLINE void fetch(vec *to, __global const stored **at, long k_stride, int extent, int depth, const int tile,
                  const bool along_k, const bool aligned)
{
    UNROLL for (int i = 0; i < SHARE(tile); i++) {
        const int2 p = place(i, tile, along_k);
        const int across = aligned ? 4 : extent - p.x;
        const int count = depth == DEPTH ? (along_k ? 4 : across) : along_k ? depth - p.y : p.y < depth ? across : 0;
        to[i] = load_four(at[i], count, aligned);
        at[i] += along_k ? depth : depth * k_stride;
    }
}

INLINE void stage(__local vec *to, const vec *from, const int tile, const bool along_k)
{
    UNROLL for (int i = 0; i < SHARE(tile); i++) {
        if (i * ITEMS + ITEM >= tile * DEPTH / 4)
            continue;
        const int2 p = place(i, tile, along_k);
        __local vec *line = to + LINE(tile, (uint)p.y);
        if (along_k)
            UNROLL for (int lane = 0; lane < 4; lane++)
                ((__local real *)line)[lane * tile + p.x] = lane_of(from[i], lane);
        else
            line[(uint)p.x / 4] = from[i];
    }
}

#define FETCH(depth)                                                                      \
    fetch(a_next, a_at, a_k, rows, depth, TILE_M, A_ALONG_K, A_ALIGNED);                  \
    fetch(b_next, b_at, b_k, columns, depth, TILE_N, B_ALONG_K, B_ALIGNED)
// Stages what was fetched, and fetches the next steps if there are any. After the barrier, a compiler would put off
// those loads until just before their use, and so wait for them.
#define STAGE(is_last)                                                                    \
    stage(tiles + turn, a_next, TILE_M, A_ALONG_K);                                       \
    stage(tiles + turn + LINE(TILE_M, DEPTH), b_next, TILE_N, B_ALONG_K);                 \
    if (!(is_last)) {                                                                     \
        FETCH(DEPTH);                                                                     \
    }                                                                                     \
    barrier(CLK_LOCAL_MEM_FENCE)
// Reads this item's operands for step p of its slice.
#define READ(p)                                                                           \
    UNROLL for (int i = 0; i < VECTORS_M; i++)                                            \
        a_step[(p) % 2][i] = a_mine[turn + LINE(TILE_M, p) + i * ITEMS_M];                \
    UNROLL for (int j = 0; j < VECTORS_N; j++)                                            \
        b_step[(p) % 2][j] = b_mine[turn + LINE(TILE_N, p) + j * ITEMS_N]

__kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void gemm(GEMM_PARAMETERS)
{
    // The tiles are double-buffered, so that one barrier per stage is enough. Later the slices' sums replace them.
    __local vec tiles[2 * STAGED > SLICE_SUMS ? 2 * STAGED : SLICE_SUMS];

    SELECT_PART;
    // Work-groups go through bands of eight tiles' height, so that those which run together share A and B in L2.
    const uint down = get_num_groups(1), across = get_num_groups(0), group = get_group_id(1) * across + get_group_id(0);
    const uint band = group / (8 * across) * 8, height = min(8u, down - band), within = group % (8 * across);
    const long first_m = (long)(band + within % height) * TILE_M, first_n = (long)(within / height) * TILE_N;
    const int rows = min((long)TILE_M, m - first_m), columns = min((long)TILE_N, n - first_n);
    c += first_m * c_m + first_n;

    // 32 neighbouring items form a 4 x 8 patch of the tile, so together they read few distinct vectors.
    const uint item = ITEM % (ITEMS_M * ITEMS_N), slice = ITEM / (ITEMS_M * ITEMS_N);
    const uint wide = min(8, ITEMS_N), high = min(32 / wide, (uint)ITEMS_M), patch = item / (wide * high);
    const int x = patch % (ITEMS_N / wide) * wide + item % wide, y = patch / (ITEMS_N / wide) * high + item / wide % high;
    __local const vec *a_mine = tiles + slice * LINE(TILE_M, STEPS) + y;
    __local const vec *b_mine = tiles + LINE(TILE_M, DEPTH) + slice * LINE(TILE_N, STEPS) + x;

    __global const stored *a_at[SHARE(TILE_M)], *b_at[SHARE(TILE_N)];
    aim(a_at, a + first_m * a_m, A_ALONG_K ? a_m : a_k, rows, TILE_M, A_ALONG_K);
    aim(b_at, b + first_n * b_n, B_ALONG_K ? b_n : b_k, columns, TILE_N, B_ALONG_K);

    vec a_next[SHARE(TILE_M)], b_next[SHARE(TILE_N)], a_step[2][VECTORS_M], b_step[2][VECTORS_N];
    vec sum[VECTORS_M * 4][VECTORS_N];
    UNROLL for (int i = 0; i < VECTORS_M * 4; i++)
        UNROLL for (int j = 0; j < VECTORS_N; j++)
            sum[i][j] = 0;

    // The steps that do not fill a stage come first, so that the loop tests no bounds.
    int turn = 0;
    FETCH((int)((k - 1) % DEPTH) + 1);
    STAGE(k <= DEPTH);
    READ(0);
    for (int left = (k - 1) / DEPTH; left >= 0; left--) {
        // Each step's operands are read one step ahead, also across the barrier.
        UNROLL for (int p = 0; p < STEPS; p++) {
            if (p == STEPS - 1) {
                turn = STAGED - turn;
                STAGE(left <= 1);
            }
            READ((p + 1) % STEPS);
            UNROLL for (int i = 0; i < VECTORS_M * 4; i++)
                UNROLL for (int j = 0; j < VECTORS_N; j++)
                    sum[i][j] += lane_of(a_step[p % 2][i / 4], i % 4) * b_step[p % 2][j];
        }
    }

#if SLICES > 1
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    UNROLL for (int i = 0; i < VECTORS_M * 4; i++)
        UNROLL for (int j = 0; j < VECTORS_N; j++) {
            const int row = (i / 4 * ITEMS_M + y) * 4 + i % 4, column = (j * ITEMS_N + x) * 4;
            if (SLICES > 1)
                tiles[slice * TILE_VECTORS + (row * TILE_N + column) / 4] = sum[i][j];
            else
                update_four(c + row * c_m + column, 1, sum[i][j], row < rows ? columns - column : 0, alpha, beta, C_ALIGNED);
        }
#if SLICES > 1
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int at = ITEM; at < TILE_VECTORS; at += ITEMS) {
        const int row = at / (TILE_N / 4), column = at % (TILE_N / 4) * 4;
        vec total = 0;
        UNROLL for (int other = 0; other < SLICES; other++)
            total += tiles[other * TILE_VECTORS + at];
        update_four(c + row * c_m + column, 1, total, row < rows ? columns - column : 0, alpha, beta, C_ALIGNED);
    }
#endif
}

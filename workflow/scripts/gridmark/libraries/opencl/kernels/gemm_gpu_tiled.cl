// The general path on a GPU. C is row-major, and vectors have four lanes.
//
// A work-group of ITEMS_M x ITEMS_N items computes a TILE_M x TILE_N block of C. It stages DEPTH steps along k in
// local memory, and fetches the next steps into registers while it multiplies. Each item holds VECTORS_M x VECTORS_N
// squares of 4 x 4 elements, spread out so that neighbouring items read neighbouring vectors.
//
// Build options: those sizes; A_ALONG_K and B_ALONG_K, 1 if the matrix is contiguous along k; ALIGNED, 1 if every
// contiguous line of the three matrices has a multiple of four elements.

#define ITEMS (ITEMS_M * ITEMS_N)
#define TILE_M (ITEMS_M * VECTORS_M * 4)
#define TILE_N (ITEMS_N * VECTORS_N * 4)
// The vectors that one item fetches for a tile.
#define SHARE(tile) (((tile) * DEPTH / 4 + ITEMS - 1) / ITEMS)
// The extra vector spreads the transposed writes over the memory banks.
#define PITCH(tile) ((tile) / 4 + 1)

// Where an item's i-th vector lies in a tile: .x across it, and .y along k.
INLINE int2 place(int i, const int tile, const bool along_k)
{
    const uint index = i * ITEMS + (uint)get_local_id(0);
    return along_k ? (int2)(index / (DEPTH / 4), index % (DEPTH / 4) * 4) : (int2)(index % (tile / 4) * 4, index / (tile / 4));
}

// Loads this item's vectors of a tile into registers. Elements beyond `extent` or `depth` are zero.
INLINE void fetch(vec *to, __global const stored *in, long stride, int extent, int depth, const int tile,
                  const bool along_k)
{
    UNROLL for (int i = 0; i < SHARE(tile); i++) {
        const int2 at = place(i, tile, along_k);
        const int count = at.x < extent && at.y < depth ? (along_k ? depth - at.y : extent - at.x) : 0;
        to[i] = load_four(in + (along_k ? at.x * stride + at.y : at.y * stride + at.x), count);
    }
}

INLINE void stage(__local vec *to, const vec *from, const int tile, const bool along_k)
{
    UNROLL for (int i = 0; i < SHARE(tile); i++) {
        const int2 at = place(i, tile, along_k);
        if (tile * DEPTH / 4 % ITEMS && (at.x >= tile || at.y >= DEPTH))
            continue;
        if (along_k) {
            __local real *out = (__local real *)(to + at.y * PITCH(tile)) + at.x;
            UNROLL for (int lane = 0; lane < 4; lane++)
                out[lane * 4 * PITCH(tile)] = lane_of(from[i], lane);
        } else
            to[at.y * PITCH(tile) + at.x / 4] = from[i];
    }
}

__kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void gemm(GEMM_PARAMETERS)
{
    // The tiles are double-buffered, so that one barrier per step is enough.
    __local vec a_tiles[2][DEPTH * PITCH(TILE_M)], b_tiles[2][DEPTH * PITCH(TILE_N)];

    SELECT_PART;
    // Work-groups go through bands of eight tiles' height, so that those which run together share A and B in L2.
    const uint down = get_num_groups(1), across = get_num_groups(0), group = get_group_id(1) * across + get_group_id(0);
    const uint band = group / (8 * across) * 8, height = min(8u, down - band), within = group % (8 * across);
    const long first_m = (long)(band + within % height) * TILE_M, first_n = (long)(within / height) * TILE_N;
    const int rows = min((long)TILE_M, m - first_m), columns = min((long)TILE_N, n - first_n), depth = k;
    a += first_m * a_m;
    b += first_n * b_n;
    c += first_m * c_m + first_n;

    // 32 neighbouring items form a 4 x 8 patch of the tile, so together they read few distinct vectors.
    const uint item = get_local_id(0), wide = min(8, ITEMS_N), high = min(32 / wide, (uint)ITEMS_M);
    const uint patch = item / (wide * high);
    const int x = patch % (ITEMS_N / wide) * wide + item % wide, y = patch / (ITEMS_N / wide) * high + item / wide % high;

    vec sum[VECTORS_M * 4][VECTORS_N], a_next[SHARE(TILE_M)], b_next[SHARE(TILE_N)];
    UNROLL for (int i = 0; i < VECTORS_M * 4; i++)
        UNROLL for (int j = 0; j < VECTORS_N; j++)
            sum[i][j] = 0;

    fetch(a_next, a, A_ALONG_K ? a_m : a_k, rows, min(DEPTH, depth), TILE_M, A_ALONG_K);
    fetch(b_next, b, B_ALONG_K ? b_n : b_k, columns, min(DEPTH, depth), TILE_N, B_ALONG_K);
    for (int left = depth, turn = 0; left > 0; left -= DEPTH, turn ^= 1) {
        stage(a_tiles[turn], a_next, TILE_M, A_ALONG_K);
        stage(b_tiles[turn], b_next, TILE_N, B_ALONG_K);
        barrier(CLK_LOCAL_MEM_FENCE);
        a += DEPTH * a_k;
        b += DEPTH * b_k;
        fetch(a_next, a, A_ALONG_K ? a_m : a_k, rows, min(DEPTH, left - DEPTH), TILE_M, A_ALONG_K);
        fetch(b_next, b, B_ALONG_K ? b_n : b_k, columns, min(DEPTH, left - DEPTH), TILE_N, B_ALONG_K);
        UNROLL for (int p = 0; p < DEPTH; p++)
            UNROLL for (int i = 0; i < VECTORS_M * 4; i++)
                UNROLL for (int j = 0; j < VECTORS_N; j++)
                    sum[i][j] += lane_of(a_tiles[turn][p * PITCH(TILE_M) + i / 4 * ITEMS_M + y], i % 4) *
                                 b_tiles[turn][p * PITCH(TILE_N) + j * ITEMS_N + x];
    }

    UNROLL for (int i = 0; i < VECTORS_M * 4; i++)
        UNROLL for (int j = 0; j < VECTORS_N; j++) {
            const int row = (i / 4 * ITEMS_M + y) * 4 + i % 4, column = (j * ITEMS_N + x) * 4;
            update_four(c + row * c_m + column, 1, sum[i][j], row < rows ? columns - column : 0, alpha, beta);
        }
}

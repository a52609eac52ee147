// Operators along the rows or the columns of a matrix. Build options: ARGMIN; ROWS_AT_ONCE.

// Loops over one row, with the items of the work-group taking its vectors in turn.
#define ALONG_ROW(j, length) for (long j = get_local_id(0) * WIDTH; j < (length); j += GROUP * WIDTH)
#define plus(a, b) ((a) + (b))

// Combines all lanes of all items, and gives every item the result.
#define COMBINED(name, combine)                                                           \
    INLINE WIDE real name(vec whole, __local real *shares)                                \
    {                                                                                     \
        vec_lanes acc = {whole};                                                          \
        UNROLL for (int half_way = WIDTH / 2; half_way > 0; half_way /= 2)                \
            UNROLL for (int lane = 0; lane < half_way; lane++)                            \
                acc.lanes[lane] = combine(acc.lanes[lane], acc.lanes[lane + half_way]);   \
        SHARE_IN_GROUP(acc.lanes[0], combine)                                             \
        return acc.lanes[0];                                                              \
    }
#if CPU
#define SHARE_IN_GROUP(value, combine)
#else
#define SHARE_IN_GROUP(value, combine)                                                    \
    const int item = get_local_id(0);                                                     \
    barrier(CLK_LOCAL_MEM_FENCE);                                                         \
    shares[item] = value;                                                                 \
    for (int half_way = GROUP / 2; half_way > 0; half_way /= 2) {                         \
        barrier(CLK_LOCAL_MEM_FENCE);                                                     \
        if (item < half_way)                                                              \
            shares[item] = combine(shares[item], shares[item + half_way]);                \
    }                                                                                     \
    barrier(CLK_LOCAL_MEM_FENCE);                                                         \
    value = shares[0];
#endif

COMBINED(total_of, plus)
COMBINED(largest_of, larger)

// The last row may be short.
KERNEL void row_sum(long size, long columns, __global const real *in, __global real *out)
{
    __local real shares[GROUP];
    FOR_GROUPS_SHARE(row, (size + columns - 1) / columns) {
        const long length = min(columns, size - row * columns);
        vec sum = 0;
        ALONG_ROW(j, length)
            sum += take(in + row * columns + j, length - j, 0);
        const real total = total_of(sum, shares);
        if (get_local_id(0) == 0)
            out[row] = total;
    }
}

// Each exponential is computed twice, which costs less than writing the output twice.
KERNEL void softmax(long rows, long columns, __global const real *in, __global real *out)
{
    __local real shares[GROUP];
    FOR_GROUPS_SHARE(row, rows) {
        __global const real *x = in + row * columns;
        vec tops = -INFINITY, sum = 0;
        ALONG_ROW(j, columns) {
            const vec some = take(x + j, columns - j, -INFINITY);
            tops = larger(tops, some);
        }
        const real top = largest_of(tops, shares);
        ALONG_ROW(j, columns) {
#if defined(__x86_64__)
            __builtin_prefetch((const void *)(size_t)(x + columns + j), 0, 2);
#endif
            sum += exponential(take(x + j, columns - j, -INFINITY) - top);
        }
        const real factor = 1 / total_of(sum, shares);
        ALONG_ROW(j, columns)
            put(out + row * columns + j, exponential(take(x + j, columns - j, 0) - top) * factor, columns - j,
                columns % WIDTH == 0);
    }
}

INLINE WIDE void fold_in(vec some, int row, vec *value, int_vec *place)
{
    *place = some < *value ? (int_vec)row : *place;
    *value = ARGMIN ? smaller(some, *value) : *value + some;
}

// Reduces each band of `part_rows` rows to one row of `values`: its column sums or, with ARGMIN, its column minima,
// whose row numbers go to `places`. The rows of both outputs are padded to whole vectors.
KERNEL void fold_columns(long rows, long columns, long part_rows, long block_rows, __global const real *in,
                         __global vec *values, __global int_vec *places)
{
    const long vectors = VECTORS_IN(columns);
    LOOPS(part, (rows + part_rows - 1) / part_rows, block, (part_rows + block_rows - 1) / block_rows, v, vectors) {
        const long first = part * part_rows + block * block_rows, slot = part * vectors + v;
        const long end = min(min(first + block_rows, (part + 1) * part_rows), rows);
        vec value = block ? values[slot] : (vec)(ARGMIN ? INFINITY : 0);
        int_vec place = ARGMIN && block ? places[slot] : (int_vec)first;
        long row = first;
        // Reading several rows together keeps more loads in flight.
        for (; row + ROWS_AT_ONCE <= end && (v + 1) * WIDTH <= columns; row += ROWS_AT_ONCE)
            UNROLL for (int next = 0; next < ROWS_AT_ONCE; next++)
                fold_in(load_vec(in + (row + next) * columns + v * WIDTH), row + next, &value, &place);
        for (; row < end; row++)
            fold_in(take(in + row * columns + v * WIDTH, columns - v * WIDTH, 0), row, &value, &place);
        values[slot] = value;
        if (ARGMIN)
            places[slot] = place;
    }
}

// Combines the rows that fold_columns wrote.
KERNEL void join_parts(long parts, long columns, __global const real *values, __global const int *places,
                       __global void *out)
{
    const long pitch = VECTORS_IN(columns) * WIDTH;
    LOOPS(column, columns, unused, 1, unused_too, 1) {
        long best = column;
        real sum = 0;
        for (long at = column; at < parts * pitch; at += pitch) {
            sum += values[at];
            best = values[at] < values[best] ? at : best;
        }
        if (ARGMIN)
            ((__global long *)out)[column] = places[best];
        else
            ((__global real *)out)[column] = sum;
    }
}

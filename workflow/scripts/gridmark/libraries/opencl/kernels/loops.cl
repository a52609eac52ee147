// What the operators share. Build options: CPU, 1 for the CPU form; GROUP, the items of a work-group; STREAM, 1 if
// the output is too large for the caches.

#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) WIDE
#define VECTORS_IN(count) (((count) + WIDTH - 1) / WIDTH)
#define FOR_GROUPS_SHARE(i, count)                                                        \
    for (long i = (long)(count) * get_group_id(0) / get_num_groups(0),                    \
              end_##i = (long)(count) * (get_group_id(0) + 1) / get_num_groups(0); i < end_##i; i++)

// Three nested loops. On a CPU a work-group takes a share of the outermost; on a GPU each item takes one step.
#if CPU
#define LOOPS(i, I, j, J, l, L) FOR_GROUPS_SHARE(i, I) for (long j = 0; j < (J); j++) for (long l = 0; l < (L); l++)
#else
#define LOOPS(i, I, j, J, l, L)                                                           \
    const long step = get_global_id(0), i = step / (L) / (J), j = step / (L) % (J), l = step % (L); \
    if (i < (I))
#endif

// Loads `count` elements, and fills the remaining lanes with `other`.
INLINE WIDE vec take(__global const real *from, long count, real other)
{
    if (count >= WIDTH)
        return load_vec(from);
    vec_lanes some;
    for (int lane = 0; lane < WIDTH; lane++)
        some.lanes[lane] = lane < count ? from[lane] : other;
    return some.whole;
}

INLINE WIDE void put(__global real *to, vec whole, long count, bool may_stream)
{
    const vec_lanes some = {whole};
    if (count < WIDTH)
        for (int lane = 0; lane < count; lane++)
            to[lane] = some.lanes[lane];
#if STREAM && defined(__x86_64__)
    else if (may_stream)
        __builtin_nontemporal_store(whole, (__global vec *)to);  // an ordinary store would read the line first
#endif
    else
        *(__global loose_vec *)to = whole;
}

#define larger(a, b) ((a) > (b) ? (a) : (b))
#define smaller(a, b) ((a) < (b) ? (a) : (b))

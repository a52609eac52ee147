// Every program starts with this file. Build options: real, the type of the arithmetic; WIDTH, the SIMD lanes of
// a vector; HALF, 1 if the matrices are stored as half.

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define UNROLL _Pragma("unroll")
#define INLINE static inline __attribute__((always_inline))
#define vec JOIN(real, WIDTH)

// Unless told otherwise, LLVM splits 512-bit vectors in two, and a tile no longer fits the registers.
#if defined(__x86_64__)
#define WIDE __attribute__((min_vector_width(WIDTH * sizeof(real) * 8)))
#else
#define WIDE
#endif

// vloadn may be split into narrower loads; a vector type with a scalar's alignment is not.
typedef vec loose_vec __attribute__((aligned(sizeof(real))));
typedef union { vec whole; real lanes[WIDTH]; } vec_lanes;

#if HALF
#define stored half
#define load(from) vload_half(0, from)
#define load_vec(from) JOIN(vload_half, WIDTH)(0, from)
#define store(to, value) vstore_half(value, 0, to)
#else
#define stored real
#define load(from) (*(from))
#define load_vec(from) (*(__global const loose_vec *)(from))
#define store(to, value) (*(to) = (value))
#endif

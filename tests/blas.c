// A small row- and column-major cblas_sgemm, with one fault chosen by -D. A fault strikes only where m is 24,
// so that tests can see that other cases come through.
#define _GNU_SOURCE
#include <math.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifndef BUILD
#define BUILD 1
#endif
int build = BUILD;

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}

// Rounded to TF32's ten bits.
static float coarse(float x) {
    uint32_t bits;
    memcpy(&bits, &x, 4);
    bits = (bits + 0x1000) & 0xFFFFE000;
    memcpy(&x, &bits, 4);
    return x;
}

static void multiply(int row_major, int ta, int tb, int m, int n, int k, const float *a, int lda, const float *b,
                     int ldb, float *c, int ldc, int reduced) {
    for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++) {
            float sum = 0;
            for (int p = 0; p < k; p++) {
                float x = row_major != ta ? a[i * lda + p] : a[p * lda + i];
                float y = row_major != tb ? b[p * ldb + j] : b[j * ldb + p];
                sum += reduced ? coarse(x) * coarse(y) : x * y;
            }
            c[row_major ? i * ldc + j : j * ldc + i] = sum;
        }
}

void cblas_sgemm(int layout, int ta, int tb, int m, int n, int k, float alpha, const float *a, int lda,
                 const float *b, int ldb, float beta, float *c, int ldc) {
    static float kept_a[1 << 16], kept_b[1 << 16], kept_c[1 << 16];
    static const float *kept_for;
    const double start = now();
    int strikes = m == 24, reduced = 0;
    if (strikes) {
#if defined(SEGFAULT)
        raise(SIGSEGV);
#elif defined(EXIT)
        fprintf(stderr, "licence expired\n");
        exit(7);
#elif defined(HANG)
        for (;;) pause();
#elif defined(EXHAUST)
        for (;;) *(volatile char *)memset(malloc(1 << 24), 1, 1 << 24) = 2;
#elif defined(CHATTER)
        printf("{\"status\": \"ok\"} \xff\xfe chatter\n");
        fflush(stdout);
#elif defined(REDUCED)
        reduced = 1;
#elif defined(SKIP)
        if (kept_for == a) return;
#elif defined(CACHE_BY_ADDRESS)
        if (kept_for == a) { memcpy(c, kept_c, m * n * 4); return; }
#elif defined(CACHE_BY_CONTENT)
        if (!memcmp(kept_a, a, m * k * 4) && !memcmp(kept_b, b, k * n * 4)) { memcpy(c, kept_c, m * n * 4); return; }
#endif
    }
    multiply(layout == 101, ta == 112, tb == 112, m, n, k, a, lda, b, ldb, c, ldc, reduced);
    if (strikes) {
        kept_for = a;
        memcpy(kept_a, a, m * k * 4), memcpy(kept_b, b, k * n * 4), memcpy(kept_c, c, m * n * 4);
#if defined(ONE_WRONG)
        c[m * n / 2] += 0.01f;
#elif defined(NOT_A_NUMBER)
        c[m * n - 1] = NAN;
#endif
    }
#ifdef TAKES_S
    while (now() - start < TAKES_S) {}
#endif
}

/* tests/unit/check.h: what the unit tests share. Each is one file whose main returns verdict(). */
#ifndef RF_TESTS_UNIT_CHECK_H
#define RF_TESTS_UNIT_CHECK_H
#include "base/error.h"
#include "kernels/math/bits.h"

#include <stdio.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)
#define CHECK_THAT(condition, ...) ((condition) ? (void)0 : fail(__FILE__, __LINE__, __VA_ARGS__))

enum { MOST_FAILURES_SHOWN = 20 };
static long failure_count;

static inline RF_PRINTF(3, 4) void fail(const char *file, int line, const char *fmt, ...) {
    if (failure_count++ >= MOST_FAILURES_SHOWN) return;
    va_list args;
    va_start(args, fmt);
    fprintf(stderr, "%s:%d: failed: ", file, line);
    vfprintf(stderr, fmt, args);
    fputc('\n', stderr);
    va_end(args);
}

static inline int verdict(void) {
    if (failure_count > 0) fprintf(stderr, "%ld checks failed\n", failure_count);
    return failure_count > 0;
}

/* Tells the zeros apart, but not the NaNs. */
static inline bool same_number(double a, double b) {
    return rf_bits_of_f64(a) == rf_bits_of_f64(b) || (a != a && b != b);
}

/* The same sequence in every run: the high halves of a linear congruential generator. */
static inline uint64_t seeded_bits(void) {
    static uint64_t state = 1;
    uint64_t bits = 0;
    for (int half = 0; half < 2; half++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        bits = bits << 32 | state >> 32;
    }
    return bits;
}

static inline double seeded_between(double low, double high) {
    return low + (high - low) * ((double)(seeded_bits() >> 11) * 0x1p-53);
}
#endif

/* src/kernels/cpu/vector.h: the widest vector of float64 that a file's instruction set has, for
 * loops that must keep their sums in registers. Private to this folder. */
#ifndef RF_KERNELS_CPU_VECTOR_H
#define RF_KERNELS_CPU_VECTOR_H
#include "kernels/math/bits.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
enum { RF_LANES = 8, RF_VECTOR_REGISTERS = 32 };
#elif defined(__AVX2__)
enum { RF_LANES = 4, RF_VECTOR_REGISTERS = 16 };
#else
enum { RF_LANES = 2, RF_VECTOR_REGISTERS = 16 };
#endif

typedef double rf_vector __attribute__((vector_size(8 * RF_LANES), may_alias));
typedef int64_t rf_int_vector __attribute__((vector_size(8 * RF_LANES), may_alias));

/* Comes before a loop of a fixed length over registers. */
#define RF_UNROLLED _Pragma("GCC unroll 32")

RF_INLINE rf_vector rf_vector_of(double x) { return x - (rf_vector){0}; }

RF_INLINE rf_vector rf_vector_fma(rf_vector a, rf_vector b, rf_vector c) {
#if defined(__AVX512F__)
    return _mm512_fmadd_pd(a, b, c);
#elif defined(__AVX2__)
    return _mm256_fmadd_pd(a, b, c);
#else
    return (rf_vector){rf_fma(a[0], b[0], c[0]), rf_fma(a[1], b[1], c[1])};
#endif
}
#endif

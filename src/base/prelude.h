/* src/base/prelude.h: what a header needs to compile both as C11 and under NVRTC.
 * Such headers include no system header, allocate nothing and have no mutable globals. */
#ifndef RF_BASE_PRELUDE_H
#define RF_BASE_PRELUDE_H
#ifdef __CUDACC_RTC__
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;
#define RF_INLINE static __device__ __forceinline__
#define RF_COLD static __device__ __noinline__
#define RF_TABLE static __device__ const
#else
#include <stdbool.h>
#include <stdint.h>
#define RF_INLINE static inline __attribute__((always_inline))
#define RF_COLD static __attribute__((noinline, unused)) /* a rare path, kept out of its caller */
#define RF_TABLE static const __attribute__((unused))
#endif

#define RF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define RF_MAX(a, b) ((a) > (b) ? (a) : (b))
RF_INLINE int64_t rf_ceil_div(int64_t n, int64_t unit) { return n / unit + (n % unit > 0); }
RF_INLINE int64_t rf_round_up(int64_t n, int64_t unit) { return rf_ceil_div(n, unit) * unit; }
#endif

/* bench/kernels/fixtures.h: the data, timers and checks of the kernel benchmarks. Pointers are
 * device memory. All work goes in one stream, and a CUDA error ends the program. */
#ifndef RF_BENCH_FIXTURES_H
#define RF_BENCH_FIXTURES_H
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
enum { HISTOGRAM_BINS = 256, HISTOGRAM_REACH = 4 }; /* the bins span -4 to 4 */

void use_stream(void *stream);
void start_timer(void);
double stop_timer(void); /* milliseconds */

/* Seeded, so the same on every call. */
void fill_floats(void *out, int64_t n);   /* standard normal */
void fill_doubles(void *out, int64_t n);  /* standard normal */
void fill_integers(void *out, int64_t n); /* int32 from -100 to 100 */
void fill_bits(void *out, int64_t n);     /* uint32 */
void fill_places(void *out, int64_t n);   /* uint32 from 0 up */

int64_t last_kept(void); /* by a peer's or a textbook compaction */
bool equal_words(const void *a, const void *b, int64_t n); /* 32 bits each */
void mean_and_square(const void *floats, int64_t n, double moments[2]);
void count_into_bins(const void *floats, int64_t n, uint64_t counts[HISTOGRAM_BINS]);
/* In 128-bit fixed point, which holds the normal data above without error; rounded once. */
double exact_sum(const void *in, int element_bytes, int64_t n);
bool is_exact_cumsum(const void *floats, const void *sums, int64_t n);
#ifdef __cplusplus
}
#endif
#endif

/* bench/kernels/harness.h: what the kernel benchmarks share on the host. Any failure ends the
 * program. */
#ifndef RF_BENCH_HARNESS_H
#define RF_BENCH_HARNESS_H
#include "kernels/cuda/gpu.h"

enum { REPEATS = 15 };

extern rf_processor gpu;
extern rf_error err;

void require(rf_status status);
void open_gpu(void);
void close_gpu(void); /* and the table */

void *zeroed(int64_t bytes); /* on the GPU, padded like a column */
void release(void *memory);
void copy(void *to, const void *from, int64_t bytes); /* between any two memories */

double median(double *times, int count); /* sorts them */

/* Rows of CSV, which go nowhere unless a table has been opened. */
void open_table(const char *path, const char *header);
__attribute__((format(printf, 1, 2))) void add_to_table(const char *format, ...);

typedef struct {
    const char *name, *peer;
    int64_t n;
    double target;      /* for the peer's time over Riffle's */
    const char *tuning; /* NULL for the default, which alone is judged and goes in the table */
    double ours[REPEATS], theirs[REPEATS];
} result;
#define RESULT_COLUMNS "kernel,elements,riffle_ms,peer,peer_ms,target"
void report(result *r);

/* sort.c */
void compare_sorts(void);
void sweep_sorts(void);
#endif

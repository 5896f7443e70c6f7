/* bench/contest.h: what the contests of bench_kernels share. Any failure ends the program. */
#ifndef RF_BENCH_CONTEST_H
#define RF_BENCH_CONTEST_H
#include "kernels/cuda/gpu.h"

enum { REPEATS = 15 };

extern rf_processor gpu;
extern rf_error err;

void require(rf_status status);
void *zeroed(int64_t bytes); /* on the GPU, padded like a column */
/* Prints a row from REPEATS times of each side. Without a label, it says if the target was met. */
void report(const char *name, int log2, double *ours, double *theirs, double target,
            const char *label);

/* sort_contest.c */
void race_sorts(void);
void sweep_sorts(void);
#endif

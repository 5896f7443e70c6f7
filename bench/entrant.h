/* bench/entrant.h: Riffle's side of a contest, on the terms of runner/tools/kernel_bench.h. The
 * job's input is called `x`. Any failure ends the program. */
#ifndef RF_BENCH_ENTRANT_H
#define RF_BENCH_ENTRANT_H
#include "contest.h"
#include "runner/tools/kernel_bench.h"

typedef rf_resident entrant;

/* For up to n elements, with the GPU's present tuning. */
entrant *enter(const char *job, rf_dtype dtype, int64_t n, void *input, void *output);
void withdraw(entrant *e);

/* Runs every step on n elements, and returns the milliseconds. A compaction's include bringing its
 * count to the host. */
double time_entrant(entrant *e, int64_t n);
/* What the last run left: the rows of its array, or its one reduction. */
int64_t entrant_rows(const entrant *e);
double entrant_sum(const entrant *e);
void entrant_counts(const entrant *e, uint64_t *counts);
#endif

/* bench/entrant.h: a job, ready to run on data that is already on the GPU. It goes through the
 * language, the planner and the CUDA back end as in `riffle run`, but its input is one batch.
 * Only the first pass over `x` is run, which may make one array. Any failure ends the program. */
#ifndef RF_BENCH_ENTRANT_H
#define RF_BENCH_ENTRANT_H
#include "contest.h"

typedef struct entrant entrant;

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

/* bench/kernels/gpu_job.h: a job whose data is already on the GPU, on the terms of
 * runner/tools/kernel_bench.h. The job's input is called `x`. Any failure ends the program. */
#ifndef RF_BENCH_GPU_JOB_H
#define RF_BENCH_GPU_JOB_H
#include "harness.h"
#include "runner/tools/kernel_bench.h"

typedef rf_kernel_bench gpu_job;

/* For up to n elements, with the GPU's present tuning. */
gpu_job *open_job(const char *lines, rf_dtype dtype, int64_t n, void *input, void *output);
void close_job(gpu_job *job);

/* Runs every step on n elements, and returns the milliseconds. A compaction's include bringing its
 * count to the host. */
double time_job(gpu_job *job, int64_t n);
/* What the last run left: the rows of its array, or its one reduction. */
int64_t job_rows(const gpu_job *job);
double job_sum(const gpu_job *job);
void job_counts(const gpu_job *job, uint64_t *counts);
#endif

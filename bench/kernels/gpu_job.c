#include "gpu_job.h"

#include "fixtures.h"

#include <stdlib.h>

gpu_job *open_job(const char *lines, rf_dtype dtype, int64_t n, void *input, void *output) {
    gpu_job *job = malloc(sizeof *job);
    if (!job) abort();
    rf_rows_in_memory x = {.data = input, .on_device = true};
    require(rf_kernel_bench_plan(job, lines, x, dtype, n, &err));
    require(rf_kernel_bench_load(job, &gpu, output, &err));
    return job;
}

void close_job(gpu_job *job) {
    rf_kernel_bench_close(job);
    free(job);
}

double time_job(gpu_job *job, int64_t n) {
    require(rf_kernel_bench_reset(job, &err));
    start_timer();
    require(rf_kernel_bench_launch(job, n, &err));
    return stop_timer();
}

int64_t job_rows(const gpu_job *job) {
    return job->pass.rows[job->pass.program->sinks.at[0].space];
}

double job_sum(const gpu_job *job) {
    uint64_t words[RF_MOST_SCAN_WORDS];
    rf_finishing f = {.dtype = RF_F64,
                      .sums_kind = job->pass.program->accumulators.at[0].node->kind_of,
                      .sums = job->pass.bindings.accumulators[0]};
    copy(words, f.sums.words, 8 * rf_cells_copy_words(&f.sums));
    f.sums.words = words;
    return rf_f64_of_bits(rf_finish_total(&f, 0));
}

void job_counts(const gpu_job *job, uint64_t *counts) {
    const rf_cells *cells = &job->pass.bindings.accumulators[0];
    copy(counts, cells->words, 8 * cells->count);
}

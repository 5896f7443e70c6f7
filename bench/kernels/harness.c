#include "harness.h"

#include "fixtures.h"
#include "runner/tools/kernel_bench.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

rf_processor gpu;
rf_error err;
static rf_pool *pool;
static FILE *table;

void require(rf_status status) {
    if (status == RF_OK) return;
    fprintf(stderr, "%s\n", err.text);
    exit(1);
}

void open_gpu(void) {
    rf_gpu_list gpus;
    int64_t free_bytes;
    require(rf_cuda_list(&gpus, &err));
    require(rf_pool_open(1, &pool, &err));
    require(rf_cuda_open(0, pool, &gpu, &free_bytes, &err));
    use_stream(rf_cuda_stream(gpu.device));
    setvbuf(stdout, NULL, _IOLBF, 0);
}

void close_gpu(void) {
    gpu.backend->close(gpu.device);
    rf_pool_close(pool);
    if (table && (ferror(table) || fclose(table)))
        require(rf_fail(&err, RF_ERR_IO, "cannot write the table: %s", strerror(errno)));
}

void *zeroed(int64_t bytes) {
    void *memory;
    require(rf_kernel_bench_zeros(&gpu, bytes, &memory, &err));
    return memory;
}

void release(void *memory) { gpu.backend->release(gpu.device, memory, 0); }

void copy(void *to, const void *from, int64_t bytes) {
    require(gpu.backend->transfer(gpu.device, 0, to, from, bytes, &err));
}

static int by_size(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

double median(double *times, int count) {
    qsort(times, (size_t)count, sizeof *times, by_size);
    return times[count / 2];
}

void open_table(const char *path, const char *header) {
    table = fopen(path, "w");
    if (!table) require(rf_fail(&err, RF_ERR_IO, "cannot create %s: %s", path, strerror(errno)));
    add_to_table("%s\n", header);
}

void add_to_table(const char *format, ...) {
    if (!table) return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(table, format, arguments);
    va_end(arguments);
}

void report(result *r) {
    double ours = median(r->ours, REPEATS), theirs = median(r->theirs, REPEATS);
    printf("%-22s %10" PRId64 " %9.3f %9.3f %7.2fx  ", r->name, r->n, ours, theirs, theirs / ours);
    if (r->tuning) {
        puts(r->tuning);
        return;
    }
    printf("%s %.2fx\n", theirs / ours >= r->target ? "meets" : "MISSES", r->target);
    add_to_table("%s,%" PRId64 ",%.5f,%s,%.5f,%.2f\n", r->name, r->n, ours, r->peer, theirs,
                 r->target);
}

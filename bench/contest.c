#include "contest.h"

#include <stdio.h>
#include <stdlib.h>

rf_processor gpu;
rf_error err;

void require(rf_status status) {
    if (status == RF_OK) return;
    fprintf(stderr, "%s\n", err.text);
    exit(1);
}

void *zeroed(int64_t bytes) {
    void *memory;
    require(gpu.backend->allocate(gpu.device, bytes + RF_COLUMN_ALIGNMENT, &memory, &err));
    require(gpu.backend->zero(gpu.device, memory, bytes, &err));
    return memory;
}

static int by_size(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static double median(double *times) {
    qsort(times, REPEATS, sizeof *times, by_size);
    return times[REPEATS / 2];
}

void report(const char *name, int log2, double *ours, double *theirs, double target,
            const char *label) {
    double ratio = median(theirs) / median(ours);
    printf("%-22s 2^%d %9.3f %9.3f %7.2fx  ", name, log2, median(ours), median(theirs), ratio);
    if (label)
        puts(label);
    else
        printf("%s %.2fx\n", ratio >= target ? "meets" : "MISSES", target);
    fflush(stdout);
}

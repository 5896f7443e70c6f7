/* The fixed costs of libriffle, and whether they grow: 10,000 small computations of each kind on
 * one context, with a failure and a cancellation after every 50. Every answer is checked.
 *
 *     bench_small_computations [DEVICE]      in a folder where it may write small.h5 */
#include "base/clock.h"
#include "riffle.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROWS = 1000, COMPUTATIONS = 10000, SAMPLE = 1000, UPSET_EVERY = 50 };
static const char path[] = "small.h5";
static riffle_context *rf;
static double numbers[ROWS], results[ROWS];

static void require(bool holds) {
    if (holds) return;
    fprintf(stderr, "a wrong answer, or: %s\n", riffle_error());
    exit(1);
}

static riffle_value *call(const char *name, riffle_value *x) {
    return riffle_call(rf, name, 1, &x);
}

/* x[x >= ROWS / 2] + i, which differs each time, so that no earlier result can serve. */
static riffle_value *upper_half(riffle_value *x, int i) {
    riffle_value *kept = riffle_index(rf, x, riffle_binary(rf, x, ">=", riffle_int(rf, ROWS / 2)));
    return riffle_binary(rf, kept, "+", riffle_int(rf, i));
}

static void build_one(riffle_value *x, int i) {
    require(riffle_binary(rf, x, "+", riffle_int(rf, i)));
}

static void reduce(riffle_value *x, int i) {
    double mean = 0;
    riffle_to_float(rf, call("mean", upper_half(x, i)), &mean);
    require(mean == 0.75 * ROWS - 0.5 + i);
}

static void scan(riffle_value *x, int i) {
    riffle_target target = {call("cumsum", upper_half(x, i)),
                            {results, .dtype = RIFFLE_FLOAT64},
                            .capacity = sizeof results};
    require(riffle_compute(rf, 1, &target) == RIFFLE_OK && results[1] == ROWS + 1 + 2 * i);
}

static void upset(riffle_value *x) {
    double unused;
    riffle_value *beyond = riffle_index(rf, x, call("int64", riffle_binary(rf, x, "+", x)));
    require(riffle_to_float(rf, call("sum", beyond), &unused) == RIFFLE_ERROR_DATA);
    riffle_cancel(rf);
    require(riffle_to_float(rf, call("var", x), &unused) == RIFFLE_CANCELLED);
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_microseconds(double *seconds) {
    qsort(seconds, SAMPLE, sizeof *seconds, by_value);
    return seconds[SAMPLE / 2] * 1e6;
}

static double heap_kib(void) {
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd) / 1024;
}

static void measure(const char *name, void (*work)(riffle_value *, int), riffle_value *x) {
    static double seconds[COMPUTATIONS];
    double early_heap = 0;
    for (int i = 0; i < COMPUTATIONS; i++) {
        uint64_t mark = riffle_mark(rf);
        if (i % UPSET_EVERY == 0) upset(x);
        double began = rf_now();
        work(x, i);
        riffle_release_since(rf, mark);
        seconds[i] = rf_now() - began;
        if (i == SAMPLE - 1) early_heap = heap_kib();
    }
    printf("%-44s %10.1f %10.1f %10.0f %10.0f\n", name, median_microseconds(seconds),
           median_microseconds(seconds + COMPUTATIONS - SAMPLE), early_heap, heap_kib());
}

int main(int argc, char **argv) {
    for (int i = 0; i < ROWS; i++) numbers[i] = i;
    rf = riffle_context_new();
    require(riffle_set_option(rf, "device", argc > 1 ? argv[1] : "cpu") == RIFFLE_OK);
    riffle_array array = {numbers, RIFFLE_FLOAT64, 1, {ROWS}, RIFFLE_HOST};
    riffle_value *x = riffle_wrap(rf, &array, NULL, NULL), *name = riffle_text(rf, "x");
    riffle_target file = {.value = riffle_create(rf, path)};
    require(!riffle_assign(rf, file.value, name, x) && !riffle_compute(rf, 1, &file));

    printf("%-44s %21s %21s\n", "", "median microseconds", "heap in KiB after");
    printf("%-44s %10s %10s %10s %10s\n", "", "first 1000", "last 1000", "1000", "10000");
    measure("making x + i, lazily", build_one, x);
    measure("filter and mean of 1,000 rows in memory", reduce, x);
    measure("filter and cumsum of those into a buffer", scan, x);
    measure("filter and mean of 1,000 rows in a file", reduce,
            riffle_index(rf, riffle_open(rf, path), name));
    riffle_context_free(rf);
    return unlink(path) != 0;
}

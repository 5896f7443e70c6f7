/* Times the kernels that jobs run beside CUB's and cuRAND's, on data that is already on the GPU,
 * and checks every result. A peer's count of kept elements stays on the GPU; Riffle's does not. */
#include "gpu_job.h"
#include "peer_kernels.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LARGEST ((int64_t)1 << 30)
static const int64_t sizes[] = {1 << 27, 300000007, LARGEST};

static void *input, *output, *peer_output;

static bool same_array(const gpu_job *job, int64_t n) {
    return job_rows(job) == n && equal_words(output, peer_output, n);
}

static bool same_kept(const gpu_job *job, int64_t n) {
    return last_kept() < n && same_array(job, last_kept());
}

/* The streams differ, so only the moments can agree. */
static bool same_moments(const gpu_job *job, int64_t n) {
    double ours[2], theirs[2];
    mean_and_square(output, job_rows(job), ours);
    mean_and_square(peer_output, n, theirs);
    return fabs(ours[0] - theirs[0]) < 1e-3 && fabs(ours[1] - theirs[1]) < 1e-3;
}

/* CUB rounds as it goes. So Riffle must match the exact answer, and CUB only come near it. */

static bool is_near(double theirs, double exact, int64_t n) {
    return fabs(theirs - exact) < 1e-3 * sqrt((double)n);
}

static double peer_float(int64_t index) {
    float x;
    copy(&x, (float *)peer_output + index, sizeof x);
    return x;
}

static bool right_float_sum(const gpu_job *job, int64_t n) {
    double exact = exact_sum(input, 4, n);
    return job_sum(job) == exact && is_near(peer_float(0), exact, n);
}

static bool right_double_sum(const gpu_job *job, int64_t n) {
    double exact = exact_sum(input, 8, n), theirs;
    copy(&theirs, peer_output, sizeof theirs);
    return job_sum(job) == exact && is_near(theirs, exact, n);
}

static bool right_cumsum(const gpu_job *job, int64_t n) {
    return is_exact_cumsum(input, output, job_rows(job)) &&
           is_near(peer_float(n - 1), exact_sum(input, 4, n), n);
}

static bool right_counts(const gpu_job *job, int64_t n) {
    uint64_t ours[HISTOGRAM_BINS], exact[HISTOGRAM_BINS];
    int32_t theirs[HISTOGRAM_BINS];
    job_counts(job, ours);
    count_into_bins(input, n, exact);
    copy(theirs, peer_output, sizeof theirs);
    for (int i = 0; i < HISTOGRAM_BINS; i++)
        if (ours[i] != exact[i] || llabs(theirs[i] - (int64_t)exact[i]) > n >> 20) return false;
    return true;
}

typedef struct {
    const char *name, *job; /* which may use `limit` */
    rf_dtype dtype;
    void (*peer)(const peer_task *task);
    bool (*is_right)(const gpu_job *job, int64_t n);
    double target;
    float limit;
    bool swept;
} kernel_case;

#define WRITE "create('o')['y'] = "
#define ABOVE WRITE "x[x > limit]", RF_F32, peer_above, same_kept
#define BETWEEN WRITE "x[between(x, -limit, limit)]", RF_F32, peer_between, same_kept

static const kernel_case cases[] = {
    {"int32 scan", WRITE "cumsum(x, dtype='i4', exclusive=True)", RF_I32, peer_scan, same_array,
     .target = 1, .swept = true},
    {"compaction 1%", ABOVE, .target = 1, .limit = 2.3263F},
    {"compaction 50%", ABOVE, .target = 1.1, .limit = 0, .swept = true},
    {"compaction 99%", ABOVE, .target = 1, .limit = -2.3263F},
    {"between 1%", BETWEEN, .target = 1, .limit = 0.012533F},
    {"between 50%", BETWEEN, .target = 1.1, .limit = 0.67449F},
    {"between 99%", BETWEEN, .target = 1, .limit = 2.5758F},
    {"exact float32 sum", "print(total=sum(x))", RF_F32, peer_sum_floats, right_float_sum,
     .target = 0.93},
    {"exact float64 sum", "print(total=sum(x))", RF_F64, peer_sum_doubles, right_double_sum,
     .target = 0.93},
    {"256-bin histogram", "print(counts=histogram(x, bins=256, range=(-4, 4))[0])", RF_F32,
     peer_histogram, right_counts, .target = 0.95, .swept = true},
    {"exact float32 cumsum", WRITE "cumsum(x)", RF_F32, peer_cumsum, right_cumsum, .target = 0.4},
    {"uniform float32", WRITE "default_rng(1).random(len(x), dtype='f4')", RF_F32, peer_uniform,
     same_moments, .target = 0.9},
    {"normal float32", WRITE "default_rng(1).standard_normal(len(x), dtype='f4')", RF_F32,
     peer_normal, same_moments, .target = 0.9},
};
enum { CASES = sizeof cases / sizeof *cases };

/* False if the result is wrong. */
static bool compare(const kernel_case *c, int64_t n, const char *tuning) {
    char text[256];
    snprintf(text, sizeof text, "limit = %.17e\n%s", c->limit, c->job);
    gpu_job *job = open_job(text, c->dtype, n, input, output);
    (c->dtype == RF_I32   ? fill_integers
     : c->dtype == RF_F32 ? fill_floats
                          : fill_doubles)(input, n);
    fill_bits(output, n); /* so that an element left unwritten shows */
    result r = {.name = c->name,
                .peer = c->is_right == same_moments ? "cuRAND" : "CUB",
                .n = n,
                .target = c->target,
                .tuning = tuning};
    for (int i = 0; i < REPEATS; i++) {
        r.ours[i] = time_job(job, n);
        start_timer();
        c->peer(&(peer_task){input, peer_output, n, c->limit});
        r.theirs[i] = stop_timer();
    }
    bool right = c->is_right(job, n);
    if (right)
        report(&r);
    else
        printf("%-22s %10" PRId64 " WRONG %s\n", c->name, n, tuning ? tuning : "");
    close_job(job);
    return right;
}

/* Tunings near the default. */
static bool sweep(const kernel_case *c) {
    static const rf_tile_tuning chained[] = {
        {256, 8, 800, 0},     {256, 8, 800, 1024},  {256, 8, 800, 2048}, {256, 8, 800, 8192},
        {256, 8, 0, 4096},    {256, 8, 300, 4096},  {256, 4, 300, 4096}, {128, 8, 300, 4096},
        {128, 16, 300, 4096}, {256, 11, 300, 4096}, {512, 4, 300, 4096}};
    static const rf_tile_tuning maps[] = {
        {256, 1, 0, 0}, {256, 2, 0, 0}, {128, 4, 0, 0}, {512, 4, 0, 0}};
    bool right = true, is_map = c->peer == peer_histogram;
    size_t count = (is_map ? sizeof maps : sizeof chained) / sizeof *maps;
    for (size_t i = 0; i < count; i++) {
        rf_tile_tuning tile = (is_map ? maps : chained)[i];
        char label[80];
        snprintf(label, sizeof label, "threads %d, packs %d, pause %d, ahead %d", tile.threads,
                 tile.packs, tile.pause_ns, tile.ahead_kib);
        rf_cuda_tuning tuning = rf_cuda_default_tuning;
        tuning.map = tuning.compact = tuning.scan = tile;
        rf_cuda_tune(gpu.device, &tuning);
        right &= compare(c, sizes[0], label);
    }
    return right;
}

int main(int argc, char **argv) {
    bool sweeps_tiles = false, sweeps_sorts = false, right = true;
    for (int i = 1; i < argc; i++)
        if (!strcmp(argv[i], "--csv") && i + 1 < argc)
            open_table(argv[++i], RESULT_COLUMNS);
        else if (!strcmp(argv[i], "--sweep=tiles"))
            sweeps_tiles = true;
        else if (!strcmp(argv[i], "--sweep=sort"))
            sweeps_sorts = true;
        else
            require(rf_fail(&err, RF_ERR_JOB,
                            "usage: bench_kernels [--csv FILE] [--sweep=tiles] [--sweep=sort]"));
    open_gpu();
    input = zeroed(8 * LARGEST);
    output = zeroed(4 * LARGEST);
    peer_output = zeroed(4 * LARGEST);

    printf("%s, medians of %d\n", gpu.name, REPEATS);
    printf("%-22s %10s %9s %9s %8s\n", "kernel", "elements", "Riffle ms", "peer ms", "speed");
    for (int i = 0; i < CASES; i++)
        for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++)
            right &= compare(&cases[i], sizes[s], NULL);
    compare_sorts();
    for (int i = 0; sweeps_tiles && i < CASES; i++)
        if (cases[i].swept) right &= sweep(&cases[i]);
    if (sweeps_sorts) sweep_sorts();
    close_gpu();
    return !right;
}

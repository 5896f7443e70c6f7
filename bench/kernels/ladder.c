/* Times a ladder of algorithms, from a serial loop to Riffle, for an exclusive scan of int32 and
 * for keeping the positive half of some float32. Every algorithm's result is compared with CUB's at
 * every size, and so CUB's with the serial loop's. */
#include "base/clock.h"
#include "gpu_job.h"
#include "peer_kernels.h"
#include "textbook_scans.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { SMALLEST_LOG2 = 10, LARGEST_LOG2 = 30, SMALLEST_BLOCK = 128, BLOCKS = 4 };
#define LARGEST ((int64_t)1 << LARGEST_LOG2)
#define ENOUGH_MS 20.0 /* of repeats, for one figure */

/* Checked but not timed, as they are not powers of two. */
static const int64_t odd_sizes[] = {1, 1000, 5000003};

static void *input, *output, *expected, *host_input, *host_output;
static int32_t *marks, *places, *scratch;

typedef struct {
    bool compacts;
    int64_t n, rows; /* in and out */
    int block;
    scan_function *scan;
    gpu_job *riffle;
} trial;

/* Each of these returns milliseconds, and leaves its result in `output` when asked to deliver. */

static double run_serial(trial *t, bool delivers) {
    const int64_t n = t->n;
    int64_t rows = 0;
    double started = rf_now();
    if (t->compacts) {
        const float *in = host_input;
        float *out = host_output;
        for (int64_t i = 0; i < n; i++) { /* without a branch to mispredict */
            out[rows] = in[i];
            rows += in[i] > 0;
        }
    } else {
        const int32_t *in = host_input;
        int32_t *out = host_output;
        for (int32_t sum = 0; rows < n; rows++) {
            out[rows] = sum;
            sum += in[rows];
        }
    }
    double milliseconds = 1e3 * (rf_now() - started);
    t->rows = rows;
    if (delivers && rows) copy(output, host_output, 4 * rows);
    return milliseconds;
}

static double stop_and_count(trial *t, bool delivers) {
    double milliseconds = stop_timer();
    if (delivers) t->rows = t->compacts ? last_kept() : t->n;
    return milliseconds;
}

static double run_textbook(trial *t, bool delivers) {
    scan_task task = {input, t->compacts ? places : output, scratch, t->n, t->block};
    start_timer();
    if (t->compacts)
        compact_by_scan(t->scan, task, marks, input, output);
    else
        t->scan(&task);
    return stop_and_count(t, delivers);
}

static double run_cub_into(trial *t, bool delivers, void *out) {
    start_timer();
    (t->compacts ? peer_above : peer_scan)(&(peer_task){input, out, t->n, 0});
    return stop_and_count(t, delivers);
}

static double run_cub(trial *t, bool delivers) { return run_cub_into(t, delivers, output); }

static double run_riffle(trial *t, bool delivers) {
    double milliseconds = time_job(t->riffle, t->n);
    if (delivers) t->rows = job_rows(t->riffle);
    return milliseconds;
}

typedef struct {
    const char *name;
    double (*run)(trial *t, bool delivers);
    int blocks; /* sizes to try, or 0 if it has no such setting */
    scan_function *scan;
} algorithm;

static const algorithm algorithms[] = {
    {"serial CPU", run_serial, 0, NULL},
    {"Hillis-Steele", run_textbook, BLOCKS, scan_hillis_steele},
    {"Blelloch", run_textbook, BLOCKS, scan_blelloch},
    {"Blelloch compacted", run_textbook, BLOCKS, scan_blelloch_compacted},
    {"Blelloch shared", run_textbook, BLOCKS, scan_blelloch_shared},
    {"CUB", run_cub, 0, NULL},
    {"Riffle", run_riffle, BLOCKS, NULL},
};
enum { ALGORITHMS = sizeof algorithms / sizeof *algorithms };

static const char *problem_of(const trial *t) { return t->compacts ? "compaction" : "scan"; }

/* Returns the milliseconds of the run that it checks. */
static double verify(const algorithm *r, trial *t, int64_t expected_rows) {
    fill_bits(output, t->n); /* so that an element left unwritten shows */
    double milliseconds = r->run(t, true);
    if (t->rows != expected_rows || !equal_words(output, expected, expected_rows))
        require(rf_fail(&err, RF_ERR_DATA,
                        "%s by %s differs from CUB's, for %" PRId64 " elements in blocks of %d",
                        problem_of(t), r->name, t->n, t->block));
    return milliseconds;
}

/* A first run that is long needs no warming up, and stands alone. */
static double measure(const algorithm *r, trial *t, double first) {
    if (first > 5 * ENOUGH_MS) return first;
    double times[REPEATS], spent = 0;
    int count = 0;
    for (; count < REPEATS && spent < ENOUGH_MS; count++) spent += times[count] = r->run(t, false);
    return median(times, count);
}

/* If timed, prints a line with each algorithm's best block size. */
static void run_size(trial t, gpu_job *const *riffles, bool timed) {
    run_cub_into(&t, true, expected);
    const int64_t expected_rows = t.rows;
    if (timed) printf("%-10s %10" PRId64, problem_of(&t), t.n);
    for (const algorithm *r = algorithms; r < algorithms + ALGORITHMS; r++) {
        double best = 0;
        for (int b = 0; b < RF_MAX(r->blocks, 1); b++) {
            t.block = r->blocks ? SMALLEST_BLOCK << b : 0;
            t.scan = r->scan;
            t.riffle = riffles[b];
            double milliseconds = verify(r, &t, expected_rows);
            if (!timed) continue;
            milliseconds = measure(r, &t, milliseconds);
            best = b ? RF_MIN(best, milliseconds) : milliseconds;
            add_to_table("%s,%s,%" PRId64 ",%d,%.6f\n", problem_of(&t), r->name, t.n, t.block,
                         milliseconds);
        }
        if (timed) printf(" %*.4f", (int)RF_MAX(strlen(r->name), 9), best);
    }
    if (timed) putchar('\n');
}

static void run_problem(bool compacts) {
    (compacts ? fill_floats : fill_integers)(input, LARGEST);
    copy(host_input, input, 4 * LARGEST);
    gpu_job *riffles[BLOCKS];
    for (int b = 0; b < BLOCKS; b++) {
        rf_cuda_tuning tuning = rf_cuda_default_tuning;
        tuning.scan.threads = tuning.compact.threads = SMALLEST_BLOCK << b;
        rf_cuda_tune(gpu.device, &tuning);
        riffles[b] = open_job(compacts ? "create('o')['y'] = x[x > 0]"
                                       : "create('o')['y'] = cumsum(x, dtype='i4', exclusive=True)",
                              compacts ? RF_F32 : RF_I32, LARGEST, input, output);
    }
    for (size_t i = 0; i < sizeof odd_sizes / sizeof *odd_sizes; i++)
        run_size((trial){.compacts = compacts, .n = odd_sizes[i]}, riffles, false);
    for (int log2 = SMALLEST_LOG2; log2 <= LARGEST_LOG2; log2 += 2)
        run_size((trial){.compacts = compacts, .n = (int64_t)1 << log2}, riffles, true);
    for (int b = 0; b < BLOCKS; b++) close_job(riffles[b]);
}

int main(int argc, char **argv) {
    if (argc == 3 && !strcmp(argv[1], "--csv"))
        open_table(argv[2], "problem,rung,elements,block,ms");
    else if (argc > 1)
        require(rf_fail(&err, RF_ERR_JOB, "usage: bench_ladder [--csv FILE]"));
    open_gpu();
    input = zeroed(4 * LARGEST);
    output = zeroed(4 * LARGEST);
    expected = zeroed(4 * LARGEST);
    marks = zeroed(4 * LARGEST);
    places = zeroed(4 * LARGEST);
    scratch = zeroed(4 * LARGEST);
    /* Pinned, so that the serial loop meets no page faults. */
    require(gpu.backend->allocate_staging(gpu.device, 4 * LARGEST, &host_input, &err));
    require(gpu.backend->allocate_staging(gpu.device, 4 * LARGEST, &host_output, &err));

    printf("%s; milliseconds, at each algorithm's best block size\n%-10s %10s", gpu.name, "problem",
           "elements");
    for (int r = 0; r < ALGORITHMS; r++) printf(" %9s", algorithms[r].name);
    putchar('\n');
    run_problem(false);
    run_problem(true);
    close_gpu();
    return 0;
}

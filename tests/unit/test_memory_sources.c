/* A job on an array in memory must print what it does on the same rows from a callback, which are
 * read as a file's are. Host arrays are read-only, and end where their mapping does.
 * It runs on any number of ranks. An argument, "nccl" or "mpi", makes it compute on the GPU with
 * those collectives, from device memory too. */
#include "check.h"
#include "io/memory/source.h"
#include "runner/engine/run.h"
#include "runner/machine/runtime.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_RANKS = 16, ROWS = 6000 };

static rf_runtime runtime;
static rf_options options = {.device = RF_DEVICE_CPU, .threads = 2};

typedef struct {
    rf_source_shape shape;
    int64_t row_bytes;
    char *bytes;
} sample;

typedef enum { REPLICATED, ABOUT_EVEN, NONE_ON_THE_FIRST, ALL_ON_THE_LAST } partition;

typedef struct {
    partition partition;
    int batch_rows, misalignment;
    bool on_device;
} placement;

typedef struct {
    rf_job job;
    const rf_dataset_info *x;
    rf_arena arena;
    rf_outcome outcome;
    rf_error err;
} trial;

static rf_status build(void *context, const rf_job_host *host, rf_graph *graph, rf_error *err) {
    const trial *t = context;
    return rf_job_evaluate_on(&t->job, t->x, host, graph, err);
}

static void ignore_notice(void *context, const char *text) { (void)context, (void)text; }

static void ignore_progress(void *context, int pass, int count, int64_t done, int64_t rows,
                            int64_t bytes) {
    (void)context, (void)pass, (void)count, (void)done, (void)rows, (void)bytes;
}

static void run(trial *t, const char *text, int batch_rows) {
    t->job = (rf_job){.file = "job", .text = text, .size = strlen(text)};
    rf_request request = {.runtime = &runtime,
                          .ranks = &runtime.ranks,
                          .front_end = {t, build},
                          .job = t->job,
                          .options = options,
                          .observer = {NULL, ignore_notice, ignore_progress},
                          .arena = &t->arena};
    request.options.batch_rows = batch_rows;
    if (t->x) rf_run(&request, &t->outcome, &t->err);
}

static void end(trial *t) {
    rf_arena_free(&t->arena);
    rf_memory_source_close(t->x);
}

static void deal(partition how, int64_t rows, int64_t *counts) {
    int ranks = runtime.ranks.count;
    for (int rank = 0; rank < ranks - 1; rank++) {
        bool has_none = how == ALL_ON_THE_LAST || (how == NONE_ON_THE_FIRST && !rank);
        counts[rank] = has_none ? 0 : rows / (ranks - rank) * 9 / 8;
        rows -= counts[rank];
    }
    counts[ranks - 1] = rows;
}

/* Runs the job with this rank's rows copied to where the placement wants them. */
static void run_placed(trial *t, const sample *s, const char *text, placement where) {
    int64_t counts[MOST_RANKS], first = 0, rows = s->shape.dim[0];
    rf_rows_in_memory x = {.on_device = where.on_device};
    if (where.partition != REPLICATED) {
        deal(where.partition, rows, counts);
        for (int rank = 0; rank < runtime.ranks.rank; rank++) first += counts[rank];
        rows = counts[runtime.ranks.rank];
        x.rank_rows = counts;
    }
    int64_t page = sysconf(_SC_PAGESIZE), bytes = rows * s->row_bytes;
    int64_t readable = rf_round_up(bytes + where.misalignment, page);
    char *pages = mmap(NULL, (size_t)(readable + page), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) abort();
    x.data = memcpy(pages + readable - bytes - where.misalignment, s->bytes + first * s->row_bytes,
                    (size_t)bytes);
    CHECK(!mprotect(pages, (size_t)readable, PROT_READ));
    CHECK(!mprotect(pages + readable, (size_t)page, PROT_NONE));

    const rf_processor *gpu = &runtime.devices->gpu;
    void *device = NULL;
    if (where.on_device && options.device == RF_DEVICE_CUDA && bytes) {
        gpu->backend->allocate(gpu->device, bytes + where.misalignment, &device, &t->err);
        if (!device) abort();
        char *copy = (char *)device + where.misalignment;
        gpu->backend->transfer(gpu->device, 0, copy, x.data, bytes, &t->err);
        x.data = copy;
    }
    rf_memory_source_open(&s->shape, x, runtime.ranks.rank, runtime.ranks.count, &t->x, &t->err);
    run(t, text, where.batch_rows);
    if (device) gpu->backend->release(gpu->device, device, bytes + where.misalignment);
    munmap(pages, (size_t)(readable + page));
}

static int read_sample(void *user, int64_t first_row, int64_t rows, void *to) {
    const sample *s = user;
    memcpy(to, s->bytes + first_row * s->row_bytes, (size_t)(rows * s->row_bytes));
    return 0;
}

static bool same_array(const rf_array *a, const rf_array *b) {
    size_t bytes = (size_t)(rf_array_size(a) * rf_dtype_size(a->dtype));
    return a->dtype == b->dtype && a->ndim == b->ndim &&
           !memcmp(a->dim, b->dim, (size_t)a->ndim * sizeof *a->dim) &&
           (!bytes || !memcmp(a->data, b->data, bytes));
}

/* The expected rows may be other bytes than the array's. */
static void check_job(const sample *s, sample *expected_rows, const char *text) {
    static const placement placements[] = {
        {REPLICATED, .batch_rows = 0},
        {REPLICATED, .batch_rows = 512},
        {REPLICATED, .batch_rows = 701, .misalignment = 1},
        {ABOUT_EVEN, .batch_rows = 0},
        {NONE_ON_THE_FIRST, .batch_rows = 512},
        {ALL_ON_THE_LAST, .batch_rows = 0},
    };
    trial expected = {0};
    rf_callback_source_open(&s->shape, read_sample, expected_rows, 1, &expected.x, &expected.err);
    run(&expected, text, 0);
    CHECK_THAT(expected.err.status == RF_OK && expected.outcome.result_count, "%s: %s", text,
               expected.err.text);
    int media = options.device == RF_DEVICE_CUDA ? 2 : 1;
    for (int i = 0; expected.err.status == RF_OK && i < media * COUNT(placements); i++) {
        placement where = placements[i / media];
        where.on_device = i % media;
        if (runtime.ranks.count == 1 && where.partition > ABOUT_EVEN) continue;
        trial t = {0};
        run_placed(&t, s, text, where);
        CHECK_THAT(t.err.status == RF_OK, "placement %d of %s: %s", i, text, t.err.text);
        for (int k = 0; t.err.status == RF_OK && k < expected.outcome.result_count; k++)
            CHECK_THAT(same_array(&t.outcome.results[k].value.array,
                                  &expected.outcome.results[k].value.array),
                       "%s, in placement %d of %s", t.outcome.results[k].name, i, text);
        end(&t);
    }
    end(&expected);
}

/* Floats are whole numbers below 256, and half of all bytes are zero. */
static sample make_sample(rf_dtype dtype, int64_t rows, int64_t width) {
    sample s = {{"x", dtype, 2, {rows, width}}, width * rf_dtype_size(dtype), NULL};
    s.bytes = malloc((size_t)(rows * s.row_bytes + 1));
    if (!s.bytes) abort();
    for (int64_t i = 0; i < rows * width; i++) {
        uint64_t bits = seeded_bits();
        if (dtype == RF_F32)
            ((float *)s.bytes)[i] = (float)(bits % 256);
        else
            s.bytes[i] = (char)(bits >> 63 ? bits : 0);
    }
    return s;
}

static void test_ways_of_reading(sample *s) {
    static const char *const jobs[] = {
        "r = sum(x * x, axis=1)[x[:, 0] > 99]\nprint(z=(r - mean(r)) / std(r), c=cumsum(r))",
        "print(a=x[1001:5003], b=x[5::7], c=x[::-1], d=x[5900:10:-13], e=x[1:] - x[:-1])",
        "print(a=x.reshape(-1), b=x.reshape(-1, 2)[4:], c=x.T.reshape(-1), d=x.reshape(-1)[::5])",
        "print(a=concatenate([x[4000:], x[:300] + 1, x[:2500]]), b=roll(x, 77, axis=0))",
        "i = arange(len(x))\nprint(a=x[i * 37 % len(x)], b=x[i[:900] * 5], c=x[argsort(x[:, 1])])",
        "print(a=(x * 2)[arange(len(x)) % 2500 < 3])",
    };
    for (int i = 0; i < COUNT(jobs); i++) check_job(s, s, jobs[i]);
}

static void test_wide_and_empty_arrays(void) {
    sample wide = make_sample(RF_U8, 3, RF_WIDEST_ROW + 5), empty = make_sample(RF_F32, 0, 3);
    check_job(&wide, &wide, "print(a=sum(x, axis=1), b=x[:, ::1001])");
    check_job(&empty, &empty, "print(a=sum(x), b=x)");
    free(wide.bytes);
    free(empty.bytes);
}

static void test_any_nonzero_byte_is_true(void) {
    sample loose = make_sample(RF_BOOL, ROWS, 1), strict = make_sample(RF_BOOL, ROWS, 1);
    for (int i = 0; i < ROWS; i++) strict.bytes[i] = loose.bytes[i] != 0;
    check_job(&loose, &strict, "print(a=x, b=sum(x), c=~x[::-3], d=arange(len(x))[x[:, 0]])");
    free(loose.bytes);
    free(strict.bytes);
}

static void test_who_computes_which_rows(const sample *s) {
    int ranks = runtime.ranks.count;
    int64_t counts[MOST_RANKS];
    deal(ABOUT_EVEN, ROWS, counts);
    trial own = {0}, shared = {0};
    run_placed(&own, s, "print(a=sum(x))", (placement){.partition = ABOUT_EVEN});
    run_placed(&shared, s, "print(a=sum(x))", (placement){ALL_ON_THE_LAST, .batch_rows = 100});
    CHECK(own.outcome.pass_count == 1 && shared.outcome.pass_count == 1);
    for (int rank = 0; own.outcome.pass_count && shared.outcome.pass_count && rank < ranks;
         rank++) {
        CHECK(own.outcome.passes[rank].rounds == 1 &&
              own.outcome.passes[rank].rows == counts[rank]);
        CHECK(shared.outcome.passes[rank].rounds == rf_ceil_div(ROWS / 100, ranks));
        CHECK(shared.outcome.passes[rank].rows >= ROWS / ranks - 100);
    }
    end(&own);
    end(&shared);
}

static void test_device_array_on_the_cpu(const sample *s) {
    trial t = {0};
    run_placed(&t, s, "print(a=sum(x))", (placement){ALL_ON_THE_LAST, .on_device = true});
    CHECK_THAT(t.err.status == RF_ERR_JOB && strstr(t.err.text, "x is in GPU memory"), "%s",
               t.err.text);
    end(&t);
}

static void give_up(void *context, const char *text) {
    (void)context;
    fprintf(stderr, "%s\n", text);
    abort();
}

int main(int argc, char **argv) {
    setenv("RIFFLE_TABLE_MEMORY", "4096", 1); /* so that gathers go to the array itself */
    runtime.ranks = rf_ranks_alone;
    const rf_fatal_handler handler = {.fatal = give_up};
    if (rf_ranks_start(&runtime.ranks, 0, handler, handler, &(rf_error){0}) != RF_OK ||
        runtime.ranks.count > MOST_RANKS)
        return 1;
    if (argc > 1) {
        options.device = RF_DEVICE_CUDA;
        options.collectives = strcmp(argv[1], "nccl") ? RF_COLLECTIVES_MPI : RF_COLLECTIVES_NCCL;
        options.device_memory = 1 << 30;
    }
    sample points = make_sample(RF_F32, ROWS, 3);
    test_ways_of_reading(&points);
    test_wide_and_empty_arrays();
    test_any_nonzero_byte_is_true();
    test_who_computes_which_rows(&points);
    if (argc == 1) test_device_array_on_the_cpu(&points);
    free(points.bytes);
    rf_runtime_close(&runtime);
    rf_ranks_stop(&runtime.ranks);
    return verdict();
}

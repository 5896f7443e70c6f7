/* Arrays that go to memory and to callbacks must be those that the same job prints.
 * It runs on any number of ranks. An argument, "nccl" or "mpi", makes it compute on the GPU with
 * those collectives, and deliver to device memory too. A second one, "idle", leaves out all that
 * needs a kernel, for the stand-in driver. */
#include "check.h"
#include "lang/lower/deliver.h"
#include "runner/engine/run.h"
#include "runner/machine/runtime.h"

#include <stdlib.h>

enum { MOST_ARRAYS = 4, NEVER = -1 };

static rf_runtime runtime;
static rf_options options = {.device = RF_DEVICE_CPU, .threads = 2};

/* One run of a job, whose printed arrays go to `sink` unless its kind is RF_TO_STORE. */
typedef struct {
    const char *text;
    rf_array_sink sink;
    const rf_result *expected;
    int failing_call; /* on the last rank */
    rf_arena arena;
    rf_graph *graph;
    rf_outcome outcome;
    rf_error err;
    int calls, passes_begun;
    int64_t rows_taken, next_row;
    rf_array_share shares[MOST_ARRAYS];
    void *memory[MOST_ARRAYS];
} trial;

static void deliver_prints(void *context) {
    trial *t = context;
    rf_effects *effects = &t->graph->effects;
    rf_node *nodes[MOST_ARRAYS];
    for (int i = 0; i < effects->prints.count; i++) nodes[i] = effects->prints.at[i].value.node;
    rf_deliver(&(rf_context){.arena = t->graph->arena, .g = t->graph}, &t->sink, nodes,
               effects->prints.count);
    effects->prints.count = 0;
}

static rf_job job_of(const trial *t) {
    return (rf_job){.file = "job", .text = t->text, .size = strlen(t->text)};
}

static rf_status build(void *context, const rf_job_host *host, rf_graph *graph, rf_error *err) {
    trial *t = context;
    rf_job job = job_of(t);
    t->graph = graph;
    if (rf_job_evaluate(&job, host, graph, err) == RF_OK && t->sink.kind != RF_TO_STORE)
        rf_arena_guard(graph->arena, deliver_prints, t, err);
    return err->status;
}

static void ignore_notice(void *context, const char *text) { (void)context, (void)text; }

static void note_pass(void *context, int pass, int count, int64_t done, int64_t rows,
                      int64_t bytes) {
    (void)count, (void)done, (void)rows, (void)bytes;
    ((trial *)context)->passes_begun = pass;
}

static int64_t bytes_of(const rf_array *array) {
    return rf_array_size(array) * rf_dtype_size(array->dtype);
}

/* The array must be the expected one's rows from `first` on. */
static void check_rows(const trial *t, int index, rf_array rows, int64_t first) {
    rf_array whole = t->expected[index].value.array, before = whole;
    before.dim[0] = first;
    bool fits = rows.dtype == whole.dtype && rows.ndim == whole.ndim &&
                first + rows.dim[0] <= whole.dim[0] &&
                !memcmp(rows.dim + 1, whole.dim + 1, (size_t)(whole.ndim - 1) * sizeof *rows.dim);
    CHECK_THAT(fits, "the shape of array %d of %s", index, t->text);
    int64_t bytes = bytes_of(&rows);
    if (!fits || !bytes) return;
    void *copy = t->sink.on_device ? malloc((size_t)bytes) : NULL;
    const rf_processor *gpu = &runtime.devices->gpu;
    if (copy) gpu->backend->transfer(gpu->device, 0, copy, rows.data, bytes, &(rf_error){0});
    CHECK_THAT(!memcmp(copy ? copy : rows.data, (const char *)whole.data + bytes_of(&before),
                       (size_t)bytes),
               "the rows of array %d of %s", index, t->text);
    free(copy);
}

static bool fails_now(trial *t) {
    return t->calls++ == t->failing_call && runtime.ranks.rank == runtime.ranks.count - 1;
}

static const rf_processor *holder(const trial *t) {
    return t->sink.on_device ? &runtime.devices->gpu : NULL;
}

static rf_status reserve(void *context, int array, const rf_array_share *share, void **data,
                         rf_error *err) {
    trial *t = context;
    if (fails_now(t)) return rf_fail(err, RF_ERR_JOB, "the caller refuses");
    int64_t bytes = bytes_of(&share->rows);
    if (bytes && holder(t)) holder(t)->backend->allocate(holder(t)->device, bytes, data, err);
    if (bytes && !holder(t)) *data = calloc(1, (size_t)bytes);
    t->shares[array] = *share;
    t->shares[array].rows.data = t->memory[array] = *data;
    return err->status;
}

static rf_status take(void *context, int64_t first_row, const rf_array *arrays, int count,
                      rf_error *err) {
    trial *t = context;
    if (fails_now(t)) return rf_fail(err, RF_ERR_STOPPED, "the caller refuses");
    CHECK(first_row >= t->next_row);
    for (int i = 0; i < count; i++) check_rows(t, i, arrays[i], first_row);
    t->next_row = first_row + arrays->dim[0];
    t->rows_taken += arrays->dim[0];
    return RF_OK;
}

static rf_status run(trial *t) {
    t->sink.context = t;
    t->sink.reserve = reserve;
    t->sink.take = take;
    rf_request request = {.runtime = &runtime,
                          .ranks = &runtime.ranks,
                          .front_end = {t, build},
                          .job = job_of(t),
                          .options = options,
                          .observer = {t, ignore_notice, note_pass},
                          .arena = &t->arena};
    rf_value_cache_clear(&runtime.values); /* so that no length is known from an earlier run */
    return rf_run(&request, &t->outcome, &t->err);
}

static void end(trial *t) {
    for (int i = 0; i < MOST_ARRAYS; i++) {
        if (holder(t))
            holder(t)->backend->release(holder(t)->device, t->memory[i],
                                        bytes_of(&t->shares[i].rows));
        else
            free(t->memory[i]);
    }
    rf_arena_free(&t->arena);
}

static int64_t total(int64_t mine) {
    uint64_t sum = (uint64_t)mine;
    rf_ranks_reduce(&runtime.ranks, RF_COMBINE_ADD, &sum, 1);
    return (int64_t)sum;
}

static void check_shares(const trial *t, int count) {
    CHECK(t->calls == count);
    for (int i = 0; i < count; i++) {
        const rf_array_share *share = &t->shares[i];
        int64_t rows = t->expected[i].value.array.dim[0], first = 0, mine = rows;
        for (int rank = 0; t->sink.is_split && rank <= runtime.ranks.rank; rank++) {
            mine = rf_ceil_div(rows - first, runtime.ranks.count - rank);
            if (rank < runtime.ranks.rank) first += mine;
        }
        CHECK(share->total_rows == rows && share->first_row == first && share->rows.dim[0] == mine);
        check_rows(t, i, share->rows, share->first_row);
    }
}

static void test_job(const char *text, int64_t batch_rows) {
    options.batch_rows = batch_rows;
    trial printed = {.text = text};
    CHECK_THAT(run(&printed) == RF_OK, "%s: %s", text, printed.err.text);
    const rf_array_sink sinks[] = {
        {.kind = RF_TO_MEMORY}, {.kind = RF_TO_MEMORY, .is_split = true}, {.kind = RF_TO_CALLBACK}};
    int memories = options.device == RF_DEVICE_CUDA ? 2 : 1;
    for (int i = 0; i < memories * COUNT(sinks) && printed.err.status == RF_OK; i++) {
        trial t = {text, sinks[i % COUNT(sinks)], printed.outcome.results, .failing_call = NEVER};
        t.sink.on_device = i >= COUNT(sinks);
        CHECK_THAT(run(&t) == RF_OK, "%s: %s", text, t.err.text);
        if (t.sink.kind == RF_TO_MEMORY) {
            check_shares(&t, printed.outcome.result_count);
        } else {
            CHECK(total(t.rows_taken) == t.expected->value.array.dim[0]);
            CHECK(total(t.calls) == (int64_t)t.calls * runtime.ranks.count);
        }
        end(&t);
    }
    end(&printed);
}

#define DRAWS "x = default_rng(1).random(100003)\n"

static void test_literals(void) {
    test_job("print(a=array([[1, 2], [3, 4], [5, 6], [7, 8]]))", 0);
    test_job("print(a=array(list(range(70001)) * 7))", 150000);
}

static void test_shapes(void) {
    test_job(DRAWS "print(a=x, b=(x * 99).astype(int8), c=log(x - 0.5), d=x)", 7001);
    test_job(DRAWS "y = x[x > 0.9]\nprint(a=y, b=cumsum(y), c=y - mean(y))", 7001);
    test_job(DRAWS "print(a=x[x > 0.99999])", 7001);
    test_job(DRAWS "print(a=x[x > 0.5], b=x[::-1][x[::-1] > 0.5])", 7001);
    test_job(DRAWS "print(a=sort(x), b=argsort(x))", 0);
    test_job(DRAWS "print(a=cumsum(x)[:100000].reshape(-1, 4))", 7001);
    test_job("print(a=cumsum(default_rng(1).random(120000)).reshape(-1, 3))", 7001);
    test_job("print(a=default_rng(1).random((7001, 5, 3)).reshape(-1, 3))", 500);
    test_job("print(a=default_rng(1).random(1000003))", 0);
    test_job("print(a=default_rng(1).random((2, 3, 700001)), b=arange(2))", 0);
    test_job("print(a=default_rng(1).random((0, 3)))", 0);
    test_job("print(a=zeros((5, 0)))", 0);
    test_job(DRAWS "print(a=x[x > 2])", 0);
    test_job("print(a=array([[1, 2], [3, 4]]), b=arange(2) * 0.5)", 0);
    test_job(DRAWS "h = histogram(x, 10, (0, 1))[0]\nprint(a=h, b=cumsum(h))", 0);
    test_job(DRAWS "print(a=bincount((x * 70000).astype(int64)))", 0);
}

static void test_passes(void) {
    const char *text = DRAWS "print(a=x[x > 0.5])";
    options.batch_rows = 7001;
    trial printed = {.text = text};
    run(&printed);
    trial t = {text, {.kind = RF_TO_CALLBACK}, printed.outcome.results, .failing_call = NEVER};
    CHECK(run(&t) == RF_OK && t.outcome.pass_count == 1);
    end(&t);

    t = (trial){text, {.kind = RF_TO_CALLBACK}, printed.outcome.results, .failing_call = 1};
    CHECK(run(&t) == RF_ERR_STOPPED && strstr(t.err.text, "the caller refuses") && t.calls == 2);
    end(&t);
    end(&printed);
}

static void check_refusal(const char *text, rf_array_sink sink, int passes, const char *phrase) {
    trial t = {text, sink, .failing_call = sink.kind == RF_TO_MEMORY ? 0 : NEVER};
    CHECK_THAT(run(&t) != RF_OK && strstr(t.err.text, phrase), "%s: %s", text, t.err.text);
    CHECK_THAT(t.passes_begun == passes, "%s: %d passes", text, t.passes_begun);
    end(&t);
}

static void test_refusals(void) {
    const rf_array_sink memory = {.kind = RF_TO_MEMORY}, callback = {.kind = RF_TO_CALLBACK};
    check_refusal(DRAWS "print(a=x - mean(x))", memory, 0, "the caller refuses");
    check_refusal(DRAWS "print(a=x[x > 0.5])", memory, 1, "the caller refuses");
    check_refusal(DRAWS "print(a=x, b=x[1:])", callback, 0, "the lengths do not match");
    check_refusal(DRAWS "print(a=x, b=x[x > 0.5])", callback, 1, "the lengths do not match");
    rf_options usual = options;
    options.memory = options.device_memory = 16 << 20;
    check_refusal("print(a=default_rng(1).random((2, 9000000)))", callback, 0, "even one row");
    options = usual;
    if (runtime.ranks.count > 1) return;
    if (options.device == RF_DEVICE_CUDA) return;
    trial t = {DRAWS "print(a=x)", {.kind = RF_TO_CALLBACK, .on_device = true}, .calls = 0};
    CHECK(run(&t) == RF_ERR_JOB && strstr(t.err.text, "runs on the CPU") && !t.calls);
    rf_arena_free(&t.arena);
}

static void give_up(void *context, const char *text) {
    (void)context;
    fprintf(stderr, "%s\n", text);
    abort();
}

int main(int argc, char **argv) {
    runtime.ranks = rf_ranks_alone;
    const rf_fatal_handler handler = {.fatal = give_up};
    if (rf_ranks_start(&runtime.ranks, 0, handler, handler, &(rf_error){0}) != RF_OK) return 1;
    if (argc > 1) {
        options.device = RF_DEVICE_CUDA;
        options.collectives = strcmp(argv[1], "nccl") ? RF_COLLECTIVES_MPI : RF_COLLECTIVES_NCCL;
        options.device_memory = 1 << 30;
    }
    test_literals();
    if (argc <= 2) {
        test_shapes();
        test_passes();
        test_refusals();
    }
    rf_runtime_close(&runtime);
    rf_ranks_stop(&runtime.ranks);
    return verdict();
}

/* Values that one computation has found serve the later ones of its runtime, and only rightly. */
#include "check.h"
#include "io/memory/source.h"
#include "plan/rewrite.h"
#include "runner/engine/run.h"
#include "runner/machine/runtime.h"

#include <stdlib.h>
#include <unistd.h>

static rf_runtime runtime;

static void ignore_notice(void *context, const char *text) { (void)context, (void)text; }

static void ignore_progress(void *context, int pass, int pass_count, int64_t rows_done,
                            int64_t rows, int64_t bytes_per_row) {
    (void)context, (void)pass, (void)pass_count, (void)rows_done, (void)rows, (void)bytes_per_row;
}

typedef struct {
    rf_status status;
    int passes;
    int64_t printed; /* the first value, which is an int64 */
} summary;

static rf_request request_for(rf_front_end front_end, rf_arena *arena) {
    return (rf_request){.runtime = &runtime,
                        .ranks = &runtime.ranks,
                        .front_end = front_end,
                        .job = {.file = "job.rf", .text = ""},
                        .options = {.device = RF_DEVICE_CPU, .threads = 1, .overwrite = true},
                        .observer = {NULL, ignore_notice, ignore_progress},
                        .arena = arena};
}

static summary run(rf_front_end front_end) {
    rf_arena arena = {0};
    rf_request request = request_for(front_end, &arena);
    rf_outcome outcome = {0};
    rf_error err = {0};
    summary s = {.status = rf_run(&request, &outcome, &err)};
    s.passes = outcome.pass_count;
    if (s.status == RF_OK && outcome.result_count)
        s.printed = *(const int64_t *)outcome.results->value.array.data;
    rf_arena_free(&arena);
    return s;
}

static summary run_job(const char *text) {
    return run(rf_job_front_end(&(rf_job){.file = "job.rf", .text = text, .size = strlen(text)}));
}

static void explain_job(const char *text) {
    rf_arena arena = {0};
    rf_job job = {.file = "job.rf", .text = text, .size = strlen(text)};
    rf_request request = request_for(rf_job_front_end(&job), &arena);
    FILE *nowhere = fopen("/dev/null", "w");
    CHECK(rf_explain(&request, false, nowhere, &(rf_error){0}) == RF_OK);
    fclose(nowhere);
    rf_arena_free(&arena);
}

#define CHECK_RUN(s, expected_passes, expected_value)                                              \
    do {                                                                                           \
        summary got = (s);                                                                         \
        CHECK_THAT(got.status == RF_OK && got.passes == (expected_passes) &&                       \
                       got.printed == (expected_value),                                            \
                   "status %d, %d passes, value %lld", got.status, got.passes,                     \
                   (long long)got.printed);                                                        \
    } while (0)

#define WRITE(x) "out = create('in.h5')\nout['x'] = " x "\nout['y'] = arange(100) * 3\n"
#define READ "x, y = open('in.h5')['x'], open('in.h5')['y']\n"

static void test_files(void) {
    CHECK(run_job(WRITE("arange(100)")).status == RF_OK);
    CHECK_RUN(run_job(READ "print(n=len(range(sum(x))))"), 1, 4950);
    CHECK_RUN(run_job(READ "z = y * 2\nprint(n=sum(x) + 1)"), 0, 4951);
    CHECK_RUN(run_job(READ "print(n=sum(y))"), 1, 14850);
    CHECK_RUN(run_job(READ "print(n=sum(x[1:99]))"), 1, 4851);
    CHECK_RUN(run_job(READ "print(n=sum(x[2:]))"), 1, 4949);
    CHECK_RUN(run_job(READ "print(n=sum(x + 1))"), 1, 5050);
    CHECK_RUN(run_job(READ "print(n=sum(x - 1))"), 1, 4850);
    CHECK_RUN(run_job(READ "print(n=sum(x + 2))"), 1, 5150);

    /* An explanation runs the passes that shapes need, and no others. */
    explain_job(READ "print(a=len(range(max(x))), b=min(x + 7))");
    CHECK_RUN(run_job(READ "print(n=max(x))"), 0, 99);
    CHECK_RUN(run_job(READ "print(n=min(x + 7))"), 1, 7);

    for (int turn = 0; turn < 2; turn++)
        CHECK(run_job(READ "print(n=sum(arange(50)[x]))").status == RF_ERR_DATA);

    CHECK(run_job(WRITE("arange(100) * 2")).status == RF_OK);
    CHECK_RUN(run_job(READ "print(n=sum(x))"), 1, 9900);
    unlink("in.h5");
}

static rf_node *sum_of(rf_graph *g, rf_node *x) {
    return rf_graph_reduce(g, &(rf_reduction){.what = RF_SUM, .x = x, .dtype = RF_I64});
}

typedef struct {
    const rf_dataset_info *input;
    rf_graph *graph;
    rf_node *sum;
} summing;

static void add_sum(void *context) {
    summing *s = context;
    s->sum = sum_of(s->graph, rf_graph_source(s->graph, s->input));
    rf_print print = {"sum", .value = {.kind = RF_VALUE_ARRAY, .node = s->sum}};
    RF_PUSH(s->graph->arena, s->graph->effects.prints, print);
}

/* Asks for the sum while planning, and prints it too. */
static rf_status build_sum(void *input, const rf_job_host *host, rf_graph *graph, rf_error *err) {
    summing s = {*(const rf_dataset_info **)input, .graph = graph};
    if (rf_arena_guard(graph->arena, add_sum, &s, err) != RF_OK) return err->status;
    return host->compute(host->context, s.sum, &(rf_scalar){0}, err);
}

static void test_memory(void) {
    int64_t rows[] = {1, 2, 3};
    const rf_dataset_info *input;
    rf_source_shape shape = {"rows", RF_I64, 1, {COUNT(rows)}};
    CHECK(rf_memory_source_open(&shape, (rf_rows_in_memory){.data = rows}, 0, 1, &input,
                                &(rf_error){0}) == RF_OK);
    CHECK_RUN(run((rf_front_end){&input, build_sum}), 1, 6);
    rows[0] = 10;
    CHECK_RUN(run((rf_front_end){&input, build_sum}), 1, 15);
    rf_memory_source_close(input);
}

/* Each value is the length of a filter of as many rows as the value before. */
static void plan_a_chain(void *graph) {
    enum { LINKS = 200, MOST_NODES = 16 };
    rf_graph *g = graph;
    rf_memo memo = {.graph = g};
    rf_node *length = rf_graph_int(g, 1000);
    for (int64_t i = 1; i <= LINKS; i++) {
        rf_shape shape = rf_shape_of(rf_graph_rows(g, length), 1, NULL);
        rf_node *places = rf_graph_iota(g, &shape, 0);
        length = rf_graph_count(g, rf_graph_map(g, RF_OP_LT, rf_graph_int(g, 0), places, NULL));
        rf_print wanted = {.value = {.kind = RF_VALUE_ARRAY, .node = length}};
        rf_arena brief = {0};
        rf_plan plan;
        rf_error err = {0};
        rf_plan_rewrite(&brief, &memo, &(rf_effects){.prints = {&wanted, 1, 1}}, &plan, &err);
        CHECK(plan.passes.count == 1 && plan.graph.nodes.count <= MOST_NODES);
        rf_memo_add(&memo, length, &(rf_array){RF_I64, .data = &(int64_t){1000 - i}}, &err);
        CHECK(err.status == RF_OK);
        rf_arena_free(&brief);
    }
    rf_memo_clear(&memo);
}

static void test_plans_stay_small(void) {
    rf_arena arena = {0};
    CHECK(rf_arena_guard(&arena, plan_a_chain, &(rf_graph){.arena = &arena}, &(rf_error){0}) ==
          RF_OK);
    rf_arena_free(&arena);
}

static void test_the_cache_is_bounded(void) {
    static const char large[RF_MEMO_ARRAY_BYTES];
    const rf_hash128 used = {1, 1}, unused = {2, 1};
    const int64_t value = 42;
    rf_value_cache cache = {0};
    rf_error err = {0};
    rf_value_cache_add(&cache, unused, &value, sizeof value, &err);
    for (uint64_t i = 0; i < 1000; i++)
        rf_value_cache_add(&cache, (rf_hash128){i, 2}, large, sizeof large, &err);
    CHECK(rf_value_cache_find(&cache, unused) && !rf_value_cache_find(&cache, (rf_hash128){0, 2}));
    for (uint64_t i = 0; i < 200000; i++) {
        rf_value_cache_add(&cache, (rf_hash128){i, 3}, &i, sizeof i, &err);
        if (i % 10000 == 0) rf_value_cache_add(&cache, used, &value, sizeof value, &err);
    }
    const int64_t *found = rf_value_cache_find(&cache, used);
    CHECK(found && *found == value && !rf_value_cache_find(&cache, unused));
    size_t bytes = cache.scalars.recent.arena.bytes + cache.scalars.older.arena.bytes +
                   cache.arrays.recent.arena.bytes + cache.arrays.older.arena.bytes;
    CHECK(err.status == RF_OK && bytes < 6 * (size_t)RF_VALUE_CACHE_TABLE_BYTES);
    rf_value_cache_clear(&cache);
}

int main(void) {
    char folder[] = "values-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0) return 1;
    runtime.ranks = rf_ranks_alone;
    test_files();
    test_memory();
    test_plans_stay_small();
    test_the_cache_is_bounded();
    rf_runtime_close(&runtime);
    CHECK(chdir("..") == 0 && rmdir(folder) == 0);
    return verdict();
}

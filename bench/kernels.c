/* Times the kernels that jobs run beside CUB's and cuRAND's, on data that is already on the GPU.
 * Each job goes through the language, the planner and the CUDA back end as in `riffle run`; only
 * its input is made up, and is one batch. With --sweep, tries other tunings too. */
#include "contest.h"
#include "cub_peer.h"
#include "kernels/math/finish.h"
#include "lang/lang.h"
#include "plan/plan.h"

#include <math.h>
#include <stdio.h>

enum { MOST_SLOTS = 8, STATE_BYTES = 4096, LARGEST_LOG2 = 30 };

typedef enum { SCAN, COMPACTION, SUM, UNIFORM, NORMAL } contest_kind;
typedef struct {
    const char *name, *job;
    rf_dtype dtype;
    void (*peer)(const void *in, void *out, int64_t n);
    double target;
} contest;

static const contest contests[] = {
    [SCAN] = {"int32 scan", "create('o')['y'] = cumsum(open('i')['x'], dtype='i4', exclusive=True)",
              RF_I32, peer_scan, 0.85},
    [COMPACTION] = {"compaction, half kept", "x = open('i')['x']\ncreate('o')['y'] = x[x > 0]",
                    RF_F32, peer_compact, 0.85},
    [SUM] = {"exact float32 sum", "print(total=sum(open('i')['x']))", RF_F32, peer_sum, 0.85},
    [UNIFORM] = {"uniform float32",
                 "create('o')['y'] = default_rng(1).random(len(open('i')['x']), dtype='f4')",
                 RF_F32, peer_uniform, 0.9},
    [NORMAL] =
        {"normal float32",
         "create('o')['y'] = default_rng(1).standard_normal(len(open('i')['x']), dtype='f4')",
         RF_F32, peer_normal, 0.9},
};

static void *input, *output, *peer_output;

/* A host whose every file holds the one dataset that is its context, under any name. */

static rf_status open_any(void *context, const char *const *patterns, int count, bool skip_missing,
                          void **file, rf_error *failure) {
    (void)patterns, (void)count, (void)skip_missing;
    *file = context;
    return failure->status;
}

static rf_status the_file(void *context, void *file, void *const **files, const char *const **paths,
                          int *count, rf_error *failure) {
    static void *const only[1];
    (void)file;
    *files = only;
    *paths = &((const rf_dataset_info *)context)->file;
    *count = 1;
    return failure->status;
}

static rf_status the_entry(void *context, void *file, const char *name, rf_entry *out,
                           rf_error *failure) {
    static rf_type type = {.kind = RF_TYPE_NUMBER, .leaf_count = 1};
    const rf_dataset_info *dataset = context;
    (void)file;
    type.dtype = dataset->dtype;
    *out = (rf_entry){.kind = name[1] ? RF_ENTRY_DATASET : RF_ENTRY_GROUP,
                      .file = dataset->file,
                      .type = &type,
                      .ndim = 1,
                      .dim = {dataset->dim[0]}};
    return failure->status;
}

static rf_status the_leaf(void *context, void *file, const char *name, int leaf,
                          const rf_dataset_info **out, rf_error *failure) {
    (void)file, (void)name, (void)leaf;
    *out = context;
    return failure->status;
}

/* The first pass of a job, which has one step, bound to the resident columns. */
typedef struct {
    rf_arena arena;
    rf_dataset_info dataset;
    const rf_program *program;
    uint64_t scalars[MOST_SLOTS];
    void *columns[MOST_SLOTS];
    rf_cells cells;
    rf_bindings bindings;
    rf_executable *executable;
    int64_t kept;
} entrant;

static void enter(entrant *e, const contest *c, int64_t n) {
    *e = (entrant){.dataset = {"i", "/x", c->dtype, 1, {n}, NULL, 0}};
    rf_job job = {.file = c->name, .text = c->job, .size = strlen(c->job)};
    rf_job_host host = {.context = &e->dataset,
                        .open_many = open_any,
                        .files = the_file,
                        .entry = the_entry,
                        .leaf = the_leaf};
    rf_graph graph = {.arena = &e->arena};
    rf_plan plan;
    require(rf_job_evaluate(&job, &host, &graph, &err));
    require(rf_plan_make(&graph, &graph.effects, &plan, &err));
    const rf_program *program = e->program = &plan.passes.at[0].program;
    if (program->steps.count != 1)
        require(rf_fail(&err, RF_ERR_JOB, "%s is not one kernel", c->name));

    for (int i = 0; i < program->scalars.count; i++)
        e->scalars[i] = program->scalars.at[i]->value.bits;
    for (int i = 0; i < program->columns.count; i++)
        e->columns[i] = program->feeds.count && i == program->feeds.at[0].column ? input : output;
    e->cells = (rf_cells){.words = zeroed(STATE_BYTES),
                          .count = 1,
                          .flags = RF_FLAG_WORDS,
                          .planes = rf_acc_planes(RF_ACC_FLOAT32),
                          .copies = 1};
    e->bindings = (rf_bindings){.capacity = n,
                                .scalars = e->scalars,
                                .accumulators = &e->cells,
                                .faults = zeroed(STATE_BYTES)};
    e->bindings.workspace = zeroed(gpu.backend->workspace_bytes(gpu.device, program, &e->bindings));
    require(gpu.backend->load(gpu.device, program, &e->bindings, &e->executable, &err));
}

static void withdraw(entrant *e) {
    gpu.backend->unload(e->executable);
    gpu.backend->release(gpu.device, e->cells.words, 0);
    gpu.backend->release(gpu.device, e->bindings.faults, 0);
    gpu.backend->release(gpu.device, e->bindings.workspace, 0);
    rf_arena_free(&e->arena);
}

/* A compaction's time includes bringing its count to the host; CUB's count stays on the GPU. */
static double time_riffle(entrant *e, int64_t n) {
    rf_launch launch = {.columns = e->columns, .rows = n};
    uint64_t *words = e->cells.words;
    rf_scan_state state = {words, words + 1, words + 2, words + 2, 0, 1};
    require(gpu.backend->zero(gpu.device, words, STATE_BYTES, &err));
    peer_start_timer();
    if (e->program->steps.at[0].kind == RF_STEP_SCAN) {
        require(gpu.backend->scan_total(e->executable, &launch, &state, &err));
        require(gpu.backend->scan_apply(e->executable, &launch, &state, &err));
    } else {
        require(gpu.backend->run(e->executable, &launch, &e->kept, &err));
    }
    return peer_stop_timer();
}

static bool agrees(contest_kind kind, const entrant *e, int64_t n) {
    if (kind == SCAN) return peer_equal_words(output, peer_output, n);
    if (kind == COMPACTION)
        return e->kept == peer_compacted() && peer_equal_words(output, peer_output, e->kept);
    if (kind != SUM) /* other streams, so only the moments can agree */
        return fabs(peer_sum_in_float64(output, n) - peer_sum_in_float64(peer_output, n)) <
                   1e-3 * (double)n &&
               fabs(peer_squares(output, n) - peer_squares(peer_output, n)) < 1e-3 * (double)n;
    uint64_t words[STATE_BYTES / 8];
    require(gpu.backend->transfer(gpu.device, 0, words, e->cells.words, STATE_BYTES, &err));
    rf_finishing f = {.dtype = RF_F64, .sums_kind = RF_ACC_FLOAT32, .sums = e->cells};
    f.sums.words = words;
    return fabs(rf_f64_of_bits(rf_finish_total(&f, 0)) - peer_sum_in_float64(input, n)) < 1e-6;
}

static void race(contest_kind kind, int log2, const char *label) {
    const contest *c = &contests[kind];
    int64_t n = (int64_t)1 << log2;
    entrant e;
    enter(&e, c, n);
    (c->dtype == RF_I32 ? peer_fill_integers : peer_fill_floats)(input, n);
    peer_fill_integers(output, n); /* so that an element left unwritten shows */
    double ours[REPEATS], theirs[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        ours[i] = time_riffle(&e, n);
        peer_start_timer();
        c->peer(input, peer_output, n);
        theirs[i] = peer_stop_timer();
    }
    if (!agrees(kind, &e, n))
        require(rf_fail(&err, RF_ERR_DATA, "%s differs from its peer", c->name));
    report(c->name, log2, ours, theirs, c->target, label);
    withdraw(&e);
}

static void sweep(contest_kind kind) {
    static const int shapes[][2] = {{128, 8}, {128, 12}, {128, 16}, {256, 2}, {256, 4},
                                    {256, 6}, {256, 8},  {256, 11}, {512, 4}, {512, 8}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        for (int pause = kind == SUM ? 0 : 400; pause <= (kind == SUM ? 0 : 1200); pause += 400) {
            rf_tile_tuning tile = {shapes[i][0], shapes[i][1], pause};
            char label[64];
            snprintf(label, sizeof label, "threads %d, packs %d, pause %d", tile.threads,
                     tile.packs, pause);
            rf_cuda_tuning tuning = rf_cuda_default_tuning;
            tuning.map = tuning.compact = tuning.scan = tile;
            rf_cuda_tune(gpu.device, &tuning);
            race(kind, 27, label);
        }
}

int main(int argc, char **argv) {
    bool sweeps_all = argc == 2 && !strcmp(argv[1], "--sweep");
    bool sweeps_sorts = sweeps_all || (argc == 2 && !strcmp(argv[1], "--sweep=sort"));
    if (argc > 1 && !sweeps_sorts)
        require(rf_fail(&err, RF_ERR_JOB, "usage: bench_kernels [--sweep | --sweep=sort]"));
    rf_pool *pool;
    rf_gpu_list gpus;
    int64_t free_bytes;
    require(rf_cuda_list(&gpus, &err));
    require(rf_pool_open(1, &pool, &err));
    require(rf_cuda_open(0, pool, &gpu, &free_bytes, &err));
    peer_use_stream(rf_cuda_stream(gpu.device));
    input = zeroed((int64_t)4 << LARGEST_LOG2);
    output = zeroed((int64_t)4 << LARGEST_LOG2);
    peer_output = zeroed((int64_t)4 << LARGEST_LOG2);

    printf("%s, medians of %d\n", gpu.name, REPEATS);
    printf("%-22s %4s %9s %9s %8s\n", "kernel", "size", "Riffle ms", "peer ms", "speed");
    for (contest_kind kind = SCAN; kind <= NORMAL; kind++)
        for (int log2 = 27; log2 <= LARGEST_LOG2; log2 += 3) race(kind, log2, NULL);
    race_sorts();
    for (contest_kind kind = SCAN; sweeps_all && kind <= SUM; kind++) sweep(kind);
    if (sweeps_sorts) sweep_sorts();
    gpu.backend->close(gpu.device);
    rf_pool_close(pool);
    return 0;
}

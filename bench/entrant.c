#include "entrant.h"

#include "fixtures.h"
#include "kernels/scan_layout.h"
#include "lang/lang.h"
#include "plan/plan.h"
#include "runner/known.h"

#include <assert.h>
#include <stdlib.h>

enum { MOST_SLOTS = 64 };

/* A pass, with all that it needs on the GPU. */
typedef struct {
    const rf_program *program;
    uint64_t scalars[MOST_SLOTS];
    rf_span tables[MOST_SLOTS];
    rf_cells cells[MOST_SLOTS];
    rf_scan_state scans[MOST_SLOTS];
    void *columns[MOST_SLOTS];
    int64_t rows[MOST_SLOTS]; /* of each space */
    rf_bindings bindings;
    rf_executable *executable;
} bound_pass;

struct entrant {
    const char *job;
    void *input, *output;
    rf_arena arena;
    rf_dataset_info dataset;
    rf_graph graph;
    rf_known known;
    RF_LIST(void *) owned;
    rf_span *made; /* by node id: what minor passes have made, such as a histogram's edges */
    bound_pass pass;
};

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

static void *own(entrant *e, int64_t bytes) {
    void *memory = zeroed(bytes);
    RF_PUSH(&e->arena, e->owned, memory);
    return memory;
}

static rf_scalar known_scalar(entrant *e, const rf_node *node) {
    rf_scalar value;
    require(rf_known_scalar(&e->known, node, &value, &err));
    return value;
}

static int64_t cell_bytes(const rf_cells *cells) {
    return 8 * (cells->copies * rf_cells_copy_words(cells) + cells->fronts * cells->count);
}

static void bind_states(entrant *e, bound_pass *p, int64_t n) {
    const rf_program *program = p->program;
    for (int i = 0; i < program->accumulators.count; i++) {
        const rf_tally *tally = &program->accumulators.at[i];
        rf_cells *cells = &p->cells[i];
        *cells = (rf_cells){.count = known_scalar(e, program->families.at[tally->family].cells).i64,
                            .flags = rf_acc_first_plane(tally->node->kind_of),
                            .planes = rf_acc_planes(tally->node->kind_of),
                            .copies = 1};
        gpu.backend->spread_cells(gpu.device, tally->node, n, cells);
        cells->words = own(e, cell_bytes(cells));
    }
    for (int i = 0; i < program->steps.count; i++) {
        if (program->steps.at[i].kind != RF_STEP_SCAN) continue;
        int64_t words = rf_scan_row_words(&program->steps.at[i]);
        uint64_t *all = own(e, 3 * words * 8);
        p->scans[i] = (rf_scan_state){all, all + words, all + 2 * words, all + 2 * words, 0, 1};
    }
}

/* Gives memory to the columns that have none yet. */
static void bind(entrant *e, bound_pass *p, int64_t n) {
    const rf_program *program = p->program;
    assert(program->scalars.count + program->columns.count + program->steps.count <= MOST_SLOTS);
    for (int i = 0; i < program->scalars.count; i++)
        p->scalars[i] = known_scalar(e, program->scalars.at[i]).bits;
    for (int i = 0; i < program->tables.count; i++) {
        p->tables[i] = e->made[program->tables.at[i]->id];
        assert(p->tables[i].data);
    }
    for (int i = 0; i < program->columns.count; i++) {
        const rf_column *column = &program->columns.at[i];
        if (!p->columns[i])
            p->columns[i] = own(e, n * column->elements * rf_dtype_size(column->dtype));
    }
    bind_states(e, p, n);
    p->bindings = (rf_bindings){.capacity = n,
                                .scalars = p->scalars,
                                .tables = p->tables,
                                .accumulators = p->cells,
                                .faults = own(e, program->faults.count * RF_FAULT_WORDS * 8L)};
    p->bindings.workspace = own(e, gpu.backend->workspace_bytes(gpu.device, program, &p->bindings));
    require(gpu.backend->load(gpu.device, program, &p->bindings, &p->executable, &err));
}

static void run_steps(bound_pass *p, int64_t n) {
    p->rows[0] = n;
    for (int i = 0; i < p->program->steps.count; i++) {
        const rf_step *step = &p->program->steps.at[i];
        rf_launch launch = {.step = i, .columns = p->columns, .rows = p->rows[step->space]};
        if (step->kind == RF_STEP_SCAN) {
            require(gpu.backend->scan_total(p->executable, &launch, &p->scans[i], &err));
            require(gpu.backend->scan_apply(p->executable, &launch, &p->scans[i], &err));
            continue;
        }
        int64_t kept;
        require(gpu.backend->run(p->executable, &launch, &kept, &err));
        if (step->kind == RF_STEP_KERNEL && step->kernel.defines >= 0)
            p->rows[step->kernel.defines] = kept;
    }
    for (int i = 0; i < p->program->accumulators.count; i++)
        require(gpu.backend->settle(p->executable, i, false, &err));
}

static void run_minor_pass(entrant *e, const rf_program *program) {
    bound_pass p = {.program = program};
    int64_t rows;
    require(rf_known_length(&e->known, program->spaces.at[0].rows, &rows, &err));
    bind(e, &p, rows);
    run_steps(&p, rows);
    require(gpu.backend->wait(gpu.device, &err));
    gpu.backend->unload(p.executable);
    for (int i = 0; i < program->sinks.count; i++) {
        const rf_sink *sink = &program->sinks.at[i];
        e->made[sink->node->id] = (rf_span){p.columns[sink->column], p.rows[sink->space]};
    }
}

static void prepare(void *context) {
    entrant *e = context;
    const char *text = rf_arena_printf(&e->arena, "x = open('i')['x']\n%s\n", e->job);
    rf_job_host host = {.context = &e->dataset,
                        .open_many = open_any,
                        .files = the_file,
                        .entry = the_entry,
                        .leaf = the_leaf};
    rf_plan plan;
    e->graph.arena = &e->arena;
    require(rf_job_evaluate(&(rf_job){.file = "job", .text = text, .size = strlen(text)}, &host,
                            &e->graph, &err));
    require(rf_plan_make(&e->graph, &e->graph.effects, &plan, &err));
    require(rf_known_open(&e->known, &e->graph, NULL, NULL, &err));
    e->made = RF_NEW(&e->arena, rf_span, e->graph.nodes.count);

    const rf_pass *pass = plan.passes.at;
    for (; pass->minor; pass++) run_minor_pass(e, &pass->program);
    const rf_program *program = e->pass.program = &pass->program;
    if (program->feeds.count) e->pass.columns[program->feeds.at[0].column] = e->input;
    if (program->sinks.count) e->pass.columns[program->sinks.at[0].column] = e->output;
    bind(e, &e->pass, e->dataset.dim[0]);
}

entrant *enter(const char *job, rf_dtype dtype, int64_t n, void *input, void *output) {
    entrant *e = malloc(sizeof *e);
    if (!e) abort();
    *e = (entrant){.job = job,
                   .input = input,
                   .output = output,
                   .dataset = {.file = "i", .name = "/x", .dtype = dtype, .ndim = 1, .dim = {n}}};
    require(rf_arena_guard(&e->arena, prepare, e, &err));
    return e;
}

void withdraw(entrant *e) {
    gpu.backend->unload(e->pass.executable);
    for (int i = 0; i < e->owned.count; i++) release(e->owned.at[i]);
    rf_known_close(&e->known);
    rf_arena_free(&e->arena);
    free(e);
}

double time_entrant(entrant *e, int64_t n) {
    bound_pass *p = &e->pass;
    for (int i = 0; i < p->program->accumulators.count; i++)
        require(gpu.backend->zero(gpu.device, p->cells[i].words, cell_bytes(&p->cells[i]), &err));
    for (int i = 0; i < p->program->steps.count; i++)
        if (p->scans[i].carry)
            require(gpu.backend->zero(gpu.device, p->scans[i].carry,
                                      rf_scan_row_words(&p->program->steps.at[i]) * 8, &err));
    start_timer();
    run_steps(p, n);
    return stop_timer();
}

int64_t entrant_rows(const entrant *e) { return e->pass.rows[e->pass.program->sinks.at[0].space]; }

double entrant_sum(const entrant *e) {
    uint64_t words[RF_MOST_SCAN_WORDS];
    rf_finishing f = {.dtype = RF_F64,
                      .sums_kind = e->pass.program->accumulators.at[0].node->kind_of,
                      .sums = e->pass.cells[0]};
    copy(words, f.sums.words, cell_bytes(&f.sums));
    f.sums.words = words;
    return rf_f64_of_bits(rf_finish_total(&f, 0));
}

void entrant_counts(const entrant *e, uint64_t *counts) {
    copy(counts, e->pass.cells[0].words, e->pass.cells[0].count * 8);
}

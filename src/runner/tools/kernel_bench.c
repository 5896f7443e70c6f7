#include "runner/tools/kernel_bench.h"

#include "kernels/scan_layout.h"
#include "lang/lang.h"

static rf_status open_any(void *context, const char *const *patterns, int count, bool skip_missing,
                          void **file, rf_error *err) {
    (void)patterns, (void)count, (void)skip_missing;
    *file = context;
    return err->status;
}

static rf_status the_file(void *context, void *file, void *const **files, const char *const **paths,
                          int *count, rf_error *err) {
    static void *const only[1];
    (void)file;
    *files = only;
    *paths = &((const rf_resident *)context)->dataset.file;
    *count = 1;
    return err->status;
}

static rf_status the_entry(void *context, void *file, const char *name, rf_entry *out,
                           rf_error *err) {
    const rf_resident *r = context;
    (void)file;
    *out = (rf_entry){.kind = name[1] ? RF_ENTRY_DATASET : RF_ENTRY_GROUP,
                      .file = r->dataset.file,
                      .type = &r->type,
                      .ndim = 1,
                      .dim = {r->dataset.dim[0]}};
    return err->status;
}

static rf_status no_names(void *context, void *file, const char *object, bool attributes,
                          const char *const **names, int *count, rf_error *err) {
    (void)context, (void)file, (void)object, (void)attributes;
    *names = NULL;
    *count = 0;
    return err->status;
}

static rf_status the_leaf(void *context, void *file, const char *name, int leaf,
                          const rf_dataset_info **out, rf_error *err) {
    (void)file, (void)name, (void)leaf;
    *out = &((const rf_resident *)context)->dataset;
    return err->status;
}

rf_status rf_resident_plan(rf_resident *r, const char *job, rf_dtype dtype, int64_t rows,
                           rf_error *err) {
    *r = (rf_resident){
        .dataset = {.file = "i", .name = "/x", .dtype = dtype, .ndim = 1, .dim = {rows}},
        .type = {.kind = RF_TYPE_NUMBER, .dtype = dtype, .leaf_count = 1}};
    rf_job text = {.file = "resident", .text = job, .size = strlen(job)};
    rf_job_host host = {.context = r,
                        .open_many = open_any,
                        .files = the_file,
                        .entry = the_entry,
                        .names = no_names,
                        .leaf = the_leaf};
    r->graph.arena = &r->arena;
    RF_TRY(rf_job_evaluate(&text, &host, &r->graph, err));
    RF_TRY(rf_plan_make(&r->graph, &r->graph.effects, &r->plan, err));
    for (int i = r->plan.passes.count - 1; i >= 0; i--)
        if (!r->plan.passes.at[i].local) r->pass.program = &r->plan.passes.at[i].program;
    if (!r->pass.program) return rf_fail(err, RF_ERR_JOB, "this needs no kernel: %s", job);
    rf_results_open(&r->results, &r->graph, NULL, NULL, err);
done:
    return err->status;
}

rf_status rf_resident_zeros(const rf_processor *processor, int64_t bytes, void **out,
                            rf_error *err) {
    if (processor->backend->allocate(processor->device, bytes + RF_COLUMN_ALIGNMENT, out, err))
        return err->status;
    return processor->backend->zero(processor->device, *out, bytes, err);
}

void rf_resident_release(const rf_processor *processor, void *memory, int64_t bytes) {
    if (memory) processor->backend->release(processor->device, memory, bytes + RF_COLUMN_ALIGNMENT);
}

static rf_status run_steps(const rf_resident *r, rf_resident_pass *p, int64_t rows, rf_error *err) {
    const rf_backend *backend = r->processor->backend;
    p->rows[0] = rows;
    for (int i = 0; i < p->program->steps.count; i++) {
        const rf_step *step = &p->program->steps.at[i];
        rf_launch launch = {.step = i, .columns = p->columns, .rows = p->rows[step->space]};
        if (step->kind == RF_STEP_SCAN) {
            RF_TRY(backend->scan_total(p->executable, &launch, &p->scans[i], err));
            RF_TRY(backend->scan_apply(p->executable, &launch, &p->scans[i], err));
            continue;
        }
        int64_t kept;
        RF_TRY(backend->run(p->executable, &launch, &kept, err));
        if (step->kind == RF_STEP_KERNEL && step->kernel.defines >= 0)
            p->rows[step->kernel.defines] = kept;
    }
    for (int i = 0; i < p->program->accumulators.count; i++)
        RF_TRY(backend->flush(p->executable, i, false, err));
done:
    return err->status;
}

/* Loading runs inside a guard, and fails by raising. */
typedef struct {
    rf_resident *r;
    void *input, *output;
    rf_error err;
} loading;

static void require(loading *l, rf_status status) {
    if (status != RF_OK) rf_reraise(&l->r->arena, &l->err, (rf_pos){0});
}

static void *own(loading *l, int64_t bytes, bool is_state) {
    rf_resident *r = l->r;
    int index = RF_PUSH(&r->arena, r->blocks, (rf_resident_block){NULL, bytes, is_state});
    require(l, rf_resident_zeros(r->processor, bytes, &r->blocks.at[index].memory, &l->err));
    return r->blocks.at[index].memory;
}

static rf_scalar known_scalar(loading *l, const rf_node *node) {
    rf_scalar value;
    require(l, rf_results_scalar(&l->r->results, node, &value, &l->err));
    return value;
}

static const rf_cells *make_cells(loading *l, const rf_program *program, int64_t rows) {
    const rf_processor *processor = l->r->processor;
    rf_cells *all = RF_NEW(&l->r->arena, rf_cells, program->accumulators.count);
    for (int i = 0; i < program->accumulators.count; i++) {
        const rf_accumulator_slot *tally = &program->accumulators.at[i];
        rf_cells *cells = &all[i];
        *cells = (rf_cells){.count = known_scalar(l, program->families.at[tally->family].cells).i64,
                            .flags = rf_acc_first_limb(tally->node->kind_of),
                            .limbs = rf_acc_limbs(tally->node->kind_of),
                            .copies = 1};
        processor->backend->spread_cells(processor->device, tally->node, rows, cells);
        int64_t words =
            cells->copies * rf_cells_copy_words(cells) + cells->register_words * cells->count;
        cells->words = own(l, 8 * words, true);
    }
    return all;
}

static rf_scan_state *make_scan_states(loading *l, const rf_program *program) {
    rf_scan_state *scans = RF_NEW(&l->r->arena, rf_scan_state, program->steps.count);
    for (int i = 0; i < program->steps.count; i++) {
        if (program->steps.at[i].kind != RF_STEP_SCAN) continue;
        int64_t words = rf_scan_row_words(&program->steps.at[i]);
        uint64_t *all = own(l, 3 * words * 8, true);
        scans[i] = (rf_scan_state){all, all + words, all + 2 * words, all + 2 * words, 0, 1};
    }
    return scans;
}

static void **make_columns(loading *l, const rf_program *program, int64_t rows) {
    void **columns = RF_NEW(&l->r->arena, void *, program->columns.count);
    if (program == l->r->pass.program) {
        if (program->sources.count) columns[program->sources.at[0].column] = l->input;
        if (program->sinks.count) columns[program->sinks.at[0].column] = l->output;
    }
    for (int i = 0; i < program->columns.count; i++) {
        const rf_column *column = &program->columns.at[i];
        if (!columns[i])
            columns[i] = own(l, rows * column->elements * rf_dtype_size(column->dtype), false);
    }
    return columns;
}

static void load_pass(loading *l, rf_resident_pass *p, int64_t rows) {
    rf_resident *r = l->r;
    const rf_program *program = p->program;
    uint64_t *scalars = RF_NEW(&r->arena, uint64_t, program->scalars.count);
    for (int i = 0; i < program->scalars.count; i++)
        scalars[i] = known_scalar(l, program->scalars.at[i]).bits;
    rf_span *tables = RF_NEW(&r->arena, rf_span, program->tables.count);
    for (int i = 0; i < program->tables.count; i++) tables[i] = r->made[program->tables.at[i]->id];
    p->columns = make_columns(l, program, rows);
    p->rows = RF_NEW(&r->arena, int64_t, program->spaces.count);
    p->scans = make_scan_states(l, program);
    p->bindings = (rf_bindings){.capacity = rows, .scalars = scalars, .tables = tables};
    p->bindings.accumulators = make_cells(l, program, rows);
    p->bindings.faults = own(l, 8L * RF_FAULT_WORDS * program->faults.count, false);

    const rf_backend *backend = r->processor->backend;
    rf_device *device = r->processor->device;
    p->bindings.workspace = own(l, backend->workspace_bytes(device, program, &p->bindings), false);
    require(l, backend->load(device, program, &p->bindings, &p->executable, &l->err));
}

static void run_minor_pass(loading *l, const rf_program *program) {
    rf_resident *r = l->r;
    rf_resident_pass p = {.program = program};
    int64_t rows;
    require(l, rf_results_length(&r->results, program->spaces.at[0].rows, &rows, &l->err));
    load_pass(l, &p, rows);
    if (run_steps(r, &p, rows, &l->err) == RF_OK)
        r->processor->backend->wait(r->processor->device, &l->err);
    r->processor->backend->unload(p.executable);
    require(l, l->err.status);
    for (int i = 0; i < program->sinks.count; i++) {
        const rf_sink *sink = &program->sinks.at[i];
        r->made[sink->node->id] = (rf_span){p.columns[sink->column], p.rows[sink->space]};
    }
}

static void load(void *context) {
    loading *l = context;
    rf_resident *r = l->r;
    r->made = RF_NEW(&r->arena, rf_span, r->graph.nodes.count);
    for (const rf_pass *pass = r->plan.passes.at; pass->local; pass++)
        run_minor_pass(l, &pass->program);
    load_pass(l, &r->pass, r->dataset.dim[0]);
}

rf_status rf_resident_load(rf_resident *r, const rf_processor *processor, void *input, void *output,
                           rf_error *err) {
    r->processor = processor;
    return rf_arena_guard(&r->arena, load, &(loading){.r = r, .input = input, .output = output},
                          err);
}

rf_status rf_resident_reset(rf_resident *r, rf_error *err) {
    for (int i = 0; i < r->blocks.count && err->status == RF_OK; i++) {
        const rf_resident_block *block = &r->blocks.at[i];
        if (block->is_state)
            r->processor->backend->zero(r->processor->device, block->memory, block->bytes, err);
    }
    return err->status;
}

rf_status rf_resident_launch(rf_resident *r, int64_t rows, rf_error *err) {
    return run_steps(r, &r->pass, rows, err);
}

void rf_resident_close(rf_resident *r) {
    if (r->processor) r->processor->backend->unload(r->pass.executable);
    for (int i = 0; r->processor && i < r->blocks.count; i++)
        rf_resident_release(r->processor, r->blocks.at[i].memory, r->blocks.at[i].bytes);
    rf_results_close(&r->results);
    rf_arena_free(&r->arena);
    *r = (rf_resident){0};
}

#include "runner/resident.h"

#include "lang/lang.h"
#include "plan/plan.h"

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
                        .leaf = the_leaf};
    rf_graph graph = {.arena = &r->arena};
    rf_plan plan;
    RF_TRY(rf_job_evaluate(&text, &host, &graph, err));
    RF_TRY(rf_plan_make(&graph, &graph.effects, &plan, err));
    const rf_program *program = r->program = &plan.passes.at[0].program;
    if (program->steps.count != 1 || program->accumulators.count > 1 || program->tables.count ||
        RF_MAX(program->scalars.count, program->columns.count) > RF_RESIDENT_SLOTS)
        return rf_fail(err, RF_ERR_JOB, "this is not one plain kernel: %s", job);
    for (int i = 0; i < program->scalars.count; i++)
        r->scalars[i] = program->scalars.at[i]->value.bits;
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

rf_status rf_resident_load(rf_resident *r, const rf_processor *processor, void *input, void *output,
                           rf_error *err) {
    const rf_program *program = r->program;
    r->processor = processor;
    for (int i = 0; i < program->columns.count; i++)
        r->columns[i] = program->feeds.count && i == program->feeds.at[0].column ? input : output;
    r->cells = (rf_cells){
        .count = 1, .flags = RF_FLAG_WORDS, .planes = rf_acc_planes(RF_ACC_FLOAT32), .copies = 1};
    r->bindings = (rf_bindings){
        .capacity = r->dataset.dim[0], .scalars = r->scalars, .accumulators = &r->cells};
    r->workspace_bytes =
        processor->backend->workspace_bytes(processor->device, program, &r->bindings);
    RF_TRY(rf_resident_zeros(processor, RF_RESIDENT_STATE_BYTES, (void **)&r->cells.words, err));
    RF_TRY(
        rf_resident_zeros(processor, RF_RESIDENT_STATE_BYTES, (void **)&r->bindings.faults, err));
    RF_TRY(rf_resident_zeros(processor, r->workspace_bytes, &r->bindings.workspace, err));
    processor->backend->load(processor->device, program, &r->bindings, &r->executable, err);
done:
    return err->status;
}

rf_status rf_resident_reset(rf_resident *r, rf_error *err) {
    return r->processor->backend->zero(r->processor->device, r->cells.words,
                                       RF_RESIDENT_STATE_BYTES, err);
}

rf_status rf_resident_launch(rf_resident *r, rf_error *err) {
    const rf_backend *backend = r->processor->backend;
    rf_launch launch = {.columns = r->columns, .rows = r->dataset.dim[0]};
    if (r->program->steps.at[0].kind != RF_STEP_SCAN)
        return backend->run(r->executable, &launch, &r->kept, err);
    uint64_t *words = r->cells.words;
    rf_scan_state state = {words, words + 1, words + 2, words + 2, 0, 1};
    if (backend->scan_total(r->executable, &launch, &state, err) != RF_OK) return err->status;
    return backend->scan_apply(r->executable, &launch, &state, err);
}

void rf_resident_close(rf_resident *r) {
    if (r->processor) {
        r->processor->backend->unload(r->executable);
        rf_resident_release(r->processor, r->cells.words, RF_RESIDENT_STATE_BYTES);
        rf_resident_release(r->processor, r->bindings.faults, RF_RESIDENT_STATE_BYTES);
        rf_resident_release(r->processor, r->bindings.workspace, r->workspace_bytes);
    }
    rf_arena_free(&r->arena);
    *r = (rf_resident){0};
}

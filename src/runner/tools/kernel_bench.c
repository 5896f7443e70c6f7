#include "runner/tools/kernel_bench.h"

#include "io/memory/source.h"
#include "kernels/scan_layout.h"
#include "lang/lang.h"

rf_status rf_kernel_bench_plan(rf_kernel_bench *bench, const char *job, rf_rows_in_memory x,
                               rf_dtype dtype, int64_t rows, rf_error *err) {
    static const rf_job_host no_host;
    rf_job text = {.file = "benchmark", .text = job, .size = strlen(job)};
    *bench = (rf_kernel_bench){.graph = {.arena = &bench->arena}};
    RF_TRY(rf_memory_source_open(&(rf_source_shape){"x", dtype, 1, {rows}}, x, 0, 1, &bench->input,
                                 err));
    RF_TRY(rf_job_evaluate_on(&text, bench->input, &no_host, &bench->graph, err));
    RF_TRY(rf_plan_make(&bench->graph, &bench->graph.effects, &bench->plan, err));
    for (int i = bench->plan.passes.count - 1; i >= 0; i--)
        if (!bench->plan.passes.at[i].local)
            bench->pass.program = &bench->plan.passes.at[i].program;
    if (!bench->pass.program) return rf_fail(err, RF_ERR_JOB, "this needs no kernel: %s", job);
    rf_results_open(&bench->results, &bench->graph, NULL, NULL, err);
done:
    return err->status;
}

rf_status rf_kernel_bench_zeros(const rf_processor *processor, int64_t bytes, void **out,
                                rf_error *err) {
    if (processor->backend->allocate(processor->device, bytes + RF_COLUMN_ALIGNMENT, out, err))
        return err->status;
    return processor->backend->zero(processor->device, *out, bytes, err);
}

void rf_kernel_bench_release(const rf_processor *processor, void *memory, int64_t bytes) {
    if (memory) processor->backend->release(processor->device, memory, bytes + RF_COLUMN_ALIGNMENT);
}

static rf_status run_steps(const rf_kernel_bench *bench, rf_kernel_bench_pass *p, int64_t rows,
                           rf_error *err) {
    const rf_backend *backend = bench->processor->backend;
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
    rf_kernel_bench *bench;
    void *output;
    rf_error err;
} loading;

static void require(loading *l, rf_status status) {
    if (status != RF_OK) rf_reraise(&l->bench->arena, &l->err, (rf_pos){0});
}

static void *own(loading *l, int64_t bytes, bool is_state) {
    rf_kernel_bench *bench = l->bench;
    int index =
        RF_PUSH(&bench->arena, bench->blocks, (rf_kernel_bench_block){NULL, bytes, is_state});
    require(l, rf_kernel_bench_zeros(bench->processor, bytes, &bench->blocks.at[index].memory,
                                     &l->err));
    return bench->blocks.at[index].memory;
}

static rf_scalar scalar_of(loading *l, const rf_node *node) {
    rf_scalar value;
    require(l, rf_results_scalar(&l->bench->results, node, &value, &l->err));
    return value;
}

static const rf_cells *make_cells(loading *l, const rf_program *program, int64_t rows) {
    const rf_processor *processor = l->bench->processor;
    rf_cells *all = RF_NEW(&l->bench->arena, rf_cells, program->accumulators.count);
    for (int i = 0; i < program->accumulators.count; i++) {
        const rf_accumulator_slot *accumulator = &program->accumulators.at[i];
        rf_cells *cells = &all[i];
        *cells =
            (rf_cells){.count = scalar_of(l, program->families.at[accumulator->family].cells).i64,
                       .flags = rf_acc_first_limb(accumulator->node->kind_of),
                       .limbs = rf_acc_limbs(accumulator->node->kind_of),
                       .copies = 1};
        processor->backend->spread_cells(processor->device, accumulator->node, rows, cells);
        int64_t words =
            cells->copies * rf_cells_copy_words(cells) + cells->register_words * cells->count;
        cells->words = own(l, 8 * words, true);
    }
    return all;
}

static rf_scan_state *make_scan_states(loading *l, const rf_program *program) {
    rf_scan_state *scans = RF_NEW(&l->bench->arena, rf_scan_state, program->steps.count);
    for (int i = 0; i < program->steps.count; i++) {
        if (program->steps.at[i].kind != RF_STEP_SCAN) continue;
        int64_t words = rf_scan_row_words(&program->steps.at[i]);
        uint64_t *all = own(l, 3 * words * 8, true);
        scans[i] = (rf_scan_state){all, all + words, all + 2 * words, all + 2 * words, 0, 1};
    }
    return scans;
}

static void **make_columns(loading *l, const rf_program *program, int64_t rows) {
    void **columns = RF_NEW(&l->bench->arena, void *, program->columns.count);
    if (program == l->bench->pass.program) {
        const rf_source *source = program->sources.at;
        if (program->sources.count)
            columns[source->column] = (void *)source->origin->dataset->handle->in_memory->data;
        if (program->sinks.count) columns[program->sinks.at[0].column] = l->output;
    }
    for (int i = 0; i < program->columns.count; i++) {
        const rf_column *column = &program->columns.at[i];
        if (!columns[i])
            columns[i] = own(l, rows * column->elements * rf_dtype_size(column->dtype), false);
    }
    return columns;
}

static void load_pass(loading *l, rf_kernel_bench_pass *p, int64_t rows) {
    rf_kernel_bench *bench = l->bench;
    const rf_program *program = p->program;
    uint64_t *scalars = RF_NEW(&bench->arena, uint64_t, program->scalars.count);
    for (int i = 0; i < program->scalars.count; i++)
        scalars[i] = scalar_of(l, program->scalars.at[i]).bits;
    rf_span *tables = RF_NEW(&bench->arena, rf_span, program->tables.count);
    for (int i = 0; i < program->tables.count; i++)
        tables[i] = bench->made[program->tables.at[i]->id];
    p->columns = make_columns(l, program, rows);
    p->rows = RF_NEW(&bench->arena, int64_t, program->spaces.count);
    p->scans = make_scan_states(l, program);
    p->bindings = (rf_bindings){.capacity = rows, .scalars = scalars, .tables = tables};
    p->bindings.accumulators = make_cells(l, program, rows);
    p->bindings.faults = own(l, 8L * RF_FAULT_WORDS * program->faults.count, false);

    const rf_backend *backend = bench->processor->backend;
    rf_device *device = bench->processor->device;
    p->bindings.workspace = own(l, backend->workspace_bytes(device, program, &p->bindings), false);
    require(l, backend->load(device, program, &p->bindings, &p->executable, &l->err));
}

static void run_local_pass(loading *l, const rf_program *program) {
    rf_kernel_bench *bench = l->bench;
    rf_kernel_bench_pass p = {.program = program};
    int64_t rows;
    require(l, rf_results_length(&bench->results, program->spaces.at[0].rows, &rows, &l->err));
    load_pass(l, &p, rows);
    if (run_steps(bench, &p, rows, &l->err) == RF_OK)
        bench->processor->backend->wait(bench->processor->device, &l->err);
    bench->processor->backend->unload(p.executable);
    require(l, l->err.status);
    for (int i = 0; i < program->sinks.count; i++) {
        const rf_sink *sink = &program->sinks.at[i];
        bench->made[sink->node->id] = (rf_span){p.columns[sink->column], p.rows[sink->space]};
    }
}

static void load(void *context) {
    loading *l = context;
    rf_kernel_bench *bench = l->bench;
    bench->made = RF_NEW(&bench->arena, rf_span, bench->graph.nodes.count);
    for (const rf_pass *pass = bench->plan.passes.at; pass->local; pass++)
        run_local_pass(l, &pass->program);
    load_pass(l, &bench->pass, bench->input->dim[0]);
}

rf_status rf_kernel_bench_load(rf_kernel_bench *bench, const rf_processor *processor, void *output,
                               rf_error *err) {
    bench->processor = processor;
    return rf_arena_guard(&bench->arena, load, &(loading){.bench = bench, .output = output}, err);
}

rf_status rf_kernel_bench_reset(rf_kernel_bench *bench, rf_error *err) {
    for (int i = 0; i < bench->blocks.count && err->status == RF_OK; i++) {
        const rf_kernel_bench_block *block = &bench->blocks.at[i];
        if (block->is_state)
            bench->processor->backend->zero(bench->processor->device, block->memory, block->bytes,
                                            err);
    }
    return err->status;
}

rf_status rf_kernel_bench_launch(rf_kernel_bench *bench, int64_t rows, rf_error *err) {
    return run_steps(bench, &bench->pass, rows, err);
}

void rf_kernel_bench_close(rf_kernel_bench *bench) {
    if (bench->processor) bench->processor->backend->unload(bench->pass.executable);
    for (int i = 0; bench->processor && i < bench->blocks.count; i++)
        rf_kernel_bench_release(bench->processor, bench->blocks.at[i].memory,
                                bench->blocks.at[i].bytes);
    rf_results_close(&bench->results);
    rf_arena_free(&bench->arena);
    rf_memory_source_close(bench->input);
    *bench = (rf_kernel_bench){0};
}

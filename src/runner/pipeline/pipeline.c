#include "runner/pipeline/pipeline.h"

#include "kernels/cpu/cpu.h"
#include "kernels/cuda/memory.h"

/* The CPU's kernels would give no second thread a share of the first number of elements. Local
 * passes get the second, since they are light work, and a computation may have dozens. */
enum { ONE_THREAD_ELEMENTS = 1 << 12, ONE_THREAD_LOCAL_ELEMENTS = 1 << 16 };

static void make_lists(void *context) {
    rf_pipeline *p = context;
    const rf_program *program = p->program;
    rf_arena *arena = &p->arena;
    int ranks = p->ranks->count, threads = rf_pool_threads(p->pool);
    p->tables = RF_NEW(arena, rf_array, program->tables.count);
    p->bindings.scalars = RF_NEW(arena, uint64_t, program->scalars.count);
    p->bindings.tables = RF_NEW(arena, rf_span, program->tables.count);
    p->bindings.accumulators = RF_NEW(arena, rf_cells, program->accumulators.count);
    p->spaces = RF_NEW(arena, rf_space_state, program->spaces.count);
    for (int i = 0; i < program->spaces.count; i++)
        p->spaces[i].counts = RF_NEW(arena, int64_t, ranks);
    for (int i = 0; i < RF_RING_SLOTS; i++)
        p->slots[i] = (rf_slot){.pipeline = p,
                                .starts = RF_NEW(arena, int64_t, ranks + 1),
                                .own_columns = RF_NEW(arena, void *, program->columns.count),
                                .columns = RF_NEW(arena, void *, program->columns.count)};
    p->transfers = p->collectives.transfer = RF_NEW(arena, rf_transfer, threads);
    for (int worker = 0; worker < threads; worker++)
        p->transfers[worker] = (rf_transfer){.processor = &p->memory->processor, .worker = worker};
}

/* Every thread of a device has a workspace and copies of the cells, to be cleared and merged. In a
 * small pass that would take longer than the rows do. */
static rf_status compute_on_driver(rf_pipeline *p, rf_error *err) {
    rf_pool *pool;
    rf_processor cpu;
    if (rf_pool_open(1, &pool, err) != RF_OK) return err->status;
    if (rf_cpu_open(pool, &cpu, err) != RF_OK) {
        rf_pool_close(pool);
        return err->status;
    }
    p->driver_alone = pool;
    p->device = cpu.device;
    return RF_OK;
}

rf_status rf_pipeline_open(rf_pipeline *p, const rf_pass_context *context, const rf_pass *pass,
                           rf_error *err) {
    const rf_program *program = &pass->program;
    rf_machine *machine = context->machine;
    bool on_host = pass->local || context->role != RF_WHOLE_PASS;
    rf_memory_pool *memory = on_host ? &machine->host : machine->main;
    const rf_ranks *ranks = pass->local ? &rf_ranks_alone : context->request->ranks;
    *p = (rf_pipeline){.context = context,
                       .program = program,
                       .local = pass->local,
                       .ranks = ranks,
                       .memory = memory,
                       .medium = rf_memory_is_host(memory) ? RF_IN_HOST : RF_IN_DEVICE,
                       .backend = memory->processor.backend,
                       .device = memory->processor.device,
                       .pool = machine->pool,
                       .collectives = {.ranks = ranks, .nccl = on_host ? NULL : machine->nccl}};
    if (rf_runs_beside_others(context)) {
        RF_TRY(compute_on_driver(p, err));
        p->pool = p->driver_alone;
    }
    RF_TRY(rf_arena_guard(&p->arena, make_lists, p, err));
    RF_TRY(rf_results_length(context->results, program->spaces.at[0].rows, &p->rows, err));
    int64_t few = pass->local ? ONE_THREAD_LOCAL_ELEMENTS : ONE_THREAD_ELEMENTS;
    if (!p->driver_alone && p->medium == RF_IN_HOST &&
        p->rows / ranks->count <= few / program->widest)
        compute_on_driver(p, err);
done:
    return err->status;
}

rf_status rf_pipeline_bind(rf_pipeline *p, rf_error *err) {
    const rf_program *program = p->program;
    rf_results *results = p->context->results;
    for (int i = 0; i < program->scalars.count; i++) {
        rf_scalar scalar;
        RF_TRY(rf_results_scalar(results, program->scalars.at[i], &scalar, err));
        ((uint64_t *)p->bindings.scalars)[i] = scalar.bits;
    }
    for (int i = 0; i < program->tables.count; i++) {
        RF_TRY(rf_results_array(results, program->tables.at[i], &p->tables[i], err));
        ((rf_span *)p->bindings.tables)[i].count = rf_array_size(&p->tables[i]);
    }
done:
    return err->status;
}

typedef struct rf_pinned_source {
    const rf_array_source *source;
    struct rf_pinned_source *next;
} pinned_source;

rf_status rf_pipeline_pin(rf_pipeline *p, const rf_dataset_info *input, rf_error *err) {
    const rf_array_source *source = input->handle;
    bool may_be_written = source->gpu_number && !source->stored;
    if (!source->pinning.pin && !source->pinning.unpin && !may_be_written) return err->status;
    for (const pinned_source *earlier = p->pinned; earlier; earlier = earlier->next)
        if (earlier->source == source) return err->status;
    pinned_source *pinned = RF_PASS_NEW(p, pinned_source, 1, err);
    if (!pinned) return err->status;
    int code = source->pinning.pin ? source->pinning.pin(source->pinning.user) : 0;
    if (code)
        return rf_fail(err, RF_ERR_IO, "%s can no longer be read: its callback returned %d",
                       input->name, code);
    *pinned = (pinned_source){source, p->pinned};
    p->pinned = pinned;
    return may_be_written ? rf_cuda_synchronize(source->gpu_number - 1, err) : err->status;
}

void rf_pipeline_close(rf_pipeline *p) {
    for (const pinned_source *pinned = p->pinned; pinned; pinned = pinned->next)
        if (pinned->source->pinning.unpin)
            pinned->source->pinning.unpin(pinned->source->pinning.user);
    if (p->driver_alone) p->backend->close(p->device);
    rf_pool_close(p->driver_alone);
    rf_arena_free(&p->arena);
}

typedef struct {
    rf_arena *arena;
    size_t count, size;
    void *memory;
} allocation;

static void allocate(void *context) {
    allocation *a = context;
    a->memory = rf_arena_alloc(a->arena, a->count, a->size);
}

void *rf_pipeline_allocate(rf_pipeline *p, int64_t count, size_t size, rf_error *err) {
    allocation a = {&p->arena, (size_t)count, size, NULL};
    if (err->status == RF_OK) rf_arena_guard(&p->arena, allocate, &a, err);
    return a.memory;
}

/* An exchange gains more from large batches than from reading ahead. */
int rf_ring_slots(const rf_program *program) {
    return rf_program_exchanges(program) ? 2 : RF_RING_SLOTS;
}

/* Two slots overlap a batch only with the writing of the last. */
int rf_ring_copies(const rf_program *program, int column, int slots) {
    if (!program->columns.at[column].crosses_edge) return 1;
    if (slots > 2) return slots;
    for (int i = 0; i < program->sinks.count; i++)
        if (program->sinks.at[i].column == column) return slots;
    return 1;
}

void rf_pipeline_carve(rf_pipeline *p, rf_pass_layout *layout) {
    const rf_program *program = p->program;
    rf_slab *working = &layout->working;
    rf_span *tables = (rf_span *)p->bindings.tables;
    for (int i = 0; i < program->tables.count; i++)
        tables[i].data =
            p->medium == RF_IN_HOST
                ? (void *)p->tables[i].data
                : rf_slab_carve(working, tables[i].count * rf_dtype_size(p->tables[i].dtype));
    for (int i = 0; i < program->columns.count; i++) {
        int64_t bytes =
            rf_column_bytes(&program->columns.at[i], p->bindings.capacity) + RF_COLUMN_ALIGNMENT;
        int copies = rf_ring_copies(program, i, p->slot_count);
        for (int s = 0; s < p->slot_count; s++)
            p->slots[s].columns[i] = p->slots[s].own_columns[i] =
                s < copies ? rf_slab_carve(working, bytes) : p->slots[0].own_columns[i];
    }
    p->arrived = rf_slab_carve(working, RF_MAX(layout->arrived, layout->swapped));
    rf_collectives *c = &p->collectives;
    c->outgoing =
        (rf_location){.medium = c->nccl ? RF_IN_DEVICE : RF_IN_HOST,
                      .memory = rf_slab_carve(c->nccl ? working : &layout->host, layout->swapped)};
}

void rf_spaces_place(rf_pipeline *p, int space) {
    rf_space_state *state = &p->spaces[space];
    state->first = state->before;
    for (int rank = 0; rank < p->ranks->rank; rank++) state->first += state->counts[rank];
    for (int child = space + 1; child < p->program->spaces.count; child++) {
        const rf_space *finer = &p->program->spaces.at[child];
        if (finer->parent != space || finer->rows->mask) continue;
        for (int rank = 0; rank < p->ranks->count; rank++)
            p->spaces[child].counts[rank] = state->counts[rank] * finer->rows->factor;
        rf_spaces_place(p, child);
    }
}

void rf_spaces_advance(rf_pipeline *p) {
    for (int i = 0; i < p->program->spaces.count; i++)
        for (int rank = 0; rank < p->ranks->count; rank++)
            p->spaces[i].before += p->spaces[i].counts[rank];
}

/* Sizes a pass's batches to the budgets, and lays out its memory. */
#include "kernels/scan_layout.h"
#include "runner/reduce/reductions.h"
#include "runner/sink/sink.h"
#include "runner/source/sparse_upload.h"
#include "runner/source/strided.h"

#include <math.h>

enum {
    /* On the CPU a batch should still be in cache when the next step wants it. A GPU wants long
     * kernels, and enough pieces in a batch to keep all the reading threads busy. */
    CPU_BATCH_BYTES_PER_THREAD = 2 << 20,
    GPU_BATCH_BYTES = 128 << 20,
    MOST_STRETCH = 8,
    /* Of all columns together. Larger pieces of runs are read no faster. */
    CPU_RUN_PIECE_BYTES = 256 << 10,
    GPU_RUN_PIECE_BYTES = 16 << 20,
    LARGEST_PIECE = 1 << 20,
    /* Larger uploads and writes go a quarter faster, which may repay the time to pin more. */
    LARGEST_STAGED_PIECE = RF_FILLER_PAGE_BYTES,
    LONG_PASS_ELEMENTS = 1 << 29,
    SMALLEST_PIECE = 4 << 10,
};

static int64_t column_bytes(const rf_column *column, int64_t rows) {
    return rf_bytes_times(rf_bytes_times(column->elements, rf_dtype_size(column->dtype)), rows);
}

/* A merged batch has a piece of every run, and batches of b rows out of n give pieces of b * b / n.
 * A GPU sorts all that it can hold at once, and then there is nothing to merge. */
static int64_t rows_for_exchange(const rf_program *program, const rf_options *options, bool on_gpu,
                                 int64_t rows, int64_t row_bytes) {
    if (options->batch_rows)
        return (int64_t)sqrt((double)rows); /* or pieces would outnumber rows */
    if (on_gpu && rf_program_makes_runs(program)) return rows;
    double piece_rows =
        (double)(on_gpu ? GPU_RUN_PIECE_BYTES : CPU_RUN_PIECE_BYTES) / (double)row_bytes;
    return (int64_t)sqrt((double)rows * fmax(piece_rows, 1));
}

static int64_t longest_chunk(const rf_program *program, int threads) {
    int64_t rows = 1;
    for (int i = 0; i < program->sources.count; i++) {
        const rf_source *planned = &program->sources.at[i];
        if (planned->origin->kind == RF_NODE_SOURCE && planned->part->kind != RF_NODE_STRIDED)
            rows = RF_MAX(rows, planned->origin->dataset->handle->ops
                                    ->layout(planned->origin->dataset->handle, threads, 0)
                                    .chunk_rows);
    }
    return rows;
}

int64_t rf_pass_preferred_rows(const rf_program *program, const rf_options *options, bool on_gpu,
                               int64_t rows) {
    int64_t row_bytes = 1, wanted = options->batch_rows;
    for (int i = 0; i < program->columns.count; i++)
        row_bytes += column_bytes(&program->columns.at[i], 1);
    if (!wanted) {
        int64_t bytes =
            on_gpu ? GPU_BATCH_BYTES : (int64_t)CPU_BATCH_BYTES_PER_THREAD * options->threads;
        wanted = RF_MAX(bytes / RF_MAX(row_bytes, program->widest), 1);
        /* A chunk is decoded by one thread, so a batch should have one for each, within reason. */
        int64_t for_all_threads = longest_chunk(program, options->threads) * options->threads;
        wanted = RF_MAX(wanted, RF_MIN(for_all_threads, MOST_STRETCH * wanted));
    }
    if (rf_program_exchanges(program))
        wanted = RF_MAX(wanted, rows_for_exchange(program, options, on_gpu, rows, row_bytes));
    return RF_MAX(RF_MIN(wanted, RF_MOST_BATCH_ELEMENTS / program->widest), 1);
}

/* An exchange gains more from large batches than from reading ahead. */
static int ring_slots(const rf_program *program) {
    return rf_program_exchanges(program) ? 2 : RF_RING_SLOTS;
}

/* Whether each slot needs its own. Two slots overlap a batch only with the writing of the last. */
static bool is_in_ring(const rf_program *program, int column, int slots) {
    if (slots > 2 || !program->columns.at[column].crosses_edge)
        return program->columns.at[column].crosses_edge;
    for (int i = 0; i < program->sinks.count; i++)
        if (program->sinks.at[i].column == column) return true;
    return false;
}

int64_t rf_pass_column_bytes(const rf_program *program, int64_t batch_rows, bool on_gpu) {
    int64_t bytes = on_gpu ? ring_slots(program) * rf_inbox_bytes(program, batch_rows) : 0;
    for (int i = 0; i < program->columns.count; i++) {
        const rf_column *column = &program->columns.at[i];
        bytes += column_bytes(column, batch_rows) *
                 (is_in_ring(program, i, ring_slots(program)) ? ring_slots(program) : 1);
    }
    return bytes;
}

static int64_t longest_gather(const rf_pipeline *p) {
    int64_t words = rf_round_status_words(p->program);
    for (int i = 0; i < p->program->steps.count; i++) {
        const rf_step *step = &p->program->steps.at[i];
        if (step->kind == RF_STEP_SCAN) words = RF_MAX(words, rf_scan_row_words(step));
    }
    return p->ranks->count > 1 ? rf_bytes_times(words * 8, p->ranks->count) : 0;
}

/* What must start as zero. False if the host is out of memory. */
static bool carve_state(rf_pipeline *p, rf_slab *working) {
    const rf_program *program = p->program;
    rf_reductions_carve_cells(p, working);
    for (int i = 0; i < program->steps.count; i++) {
        if (program->steps.at[i].kind != RF_STEP_SCAN) continue;
        int64_t bytes = rf_scan_row_words(&program->steps.at[i]) * 8;
        rf_scan_state *scan = &p->scans[i];
        scan->carry = rf_slab_carve(working, bytes);
        scan->start = rf_slab_carve(working, bytes);
        scan->total = rf_slab_carve(working, bytes);
        scan->totals =
            p->ranks->count > 1 ? rf_slab_carve(working, bytes * p->ranks->count) : scan->total;
        scan->rank = p->ranks->rank;
        scan->ranks = p->ranks->count;
    }
    p->bindings.faults =
        rf_slab_carve(working, (int64_t)program->faults.count * RF_FAULT_WORDS * 8);
    p->collectives.device_words =
        rf_slab_carve(working, p->collectives.nccl ? longest_gather(p) : 0);
    int64_t workspace = p->backend->workspace_bytes(p->device, program, &p->bindings);
    p->bindings.workspace = rf_slab_carve(working, RF_MAX(workspace, 0));
    return workspace >= 0;
}

static void carve_data(rf_pipeline *p, rf_slab *working) {
    const rf_program *program = p->program;
    rf_span *tables = (rf_span *)p->bindings.tables;
    rf_reductions_carve_results(p, working);
    for (int i = 0; i < program->tables.count; i++)
        tables[i].data =
            p->medium == RF_IN_HOST
                ? (void *)p->tables[i].data
                : rf_slab_carve(working, tables[i].count * rf_dtype_size(p->tables[i].dtype));
    for (int i = 0; i < program->columns.count; i++) {
        const rf_column *column = &program->columns.at[i];
        int64_t bytes = column_bytes(column, p->bindings.capacity) + RF_COLUMN_ALIGNMENT;
        for (int s = 0; s < p->slot_count; s++)
            p->slots[s].columns[i] = p->slots[s].own_columns[i] =
                s == 0 || is_in_ring(program, i, p->slot_count) ? rf_slab_carve(working, bytes)
                                                                : p->slots[0].own_columns[i];
    }
    for (int s = 0; p->medium == RF_IN_DEVICE && s < p->slot_count; s++)
        p->slots[s].inbox_bytes =
            rf_slab_carve(working, rf_inbox_bytes(program, p->bindings.capacity));
}

/* Bytes of each buffer. `reading` is what the datasets' readers cache. */
typedef struct {
    int64_t working, staging_each, swapping, writing, reading;
    bool are_known;
} needs;

static needs measure(rf_pipeline *p) {
    rf_slab working = {0}, swapping = {0};
    bool are_known = carve_state(p, &working);
    carve_data(p, &working);
    int64_t capacity = p->bindings.capacity, staged = rf_exchange_carve(p, &working, &swapping);
    needs n = {.working = working.used,
               .swapping = swapping.used,
               .writing = rf_sinks_bytes(p->sinks),
               .reading = rf_gathers_cache_bytes(p),
               .are_known = are_known};
    staged = RF_MAX(staged, rf_sinks_least_staging(p->sinks));
    for (int i = 0; i < p->program->families.count; i++) /* results may go to scratch */
        staged = RF_MAX(staged, RF_MIN(p->windows[i].count * 8, p->piece_bytes));
    for (int i = 0; i < p->program->columns.count; i++)
        if (p->program->columns.at[i].crosses_edge || rf_program_exchanges(p->program))
            staged = RF_MAX(
                staged, RF_MIN(column_bytes(&p->program->columns.at[i], capacity), p->piece_bytes));
    for (int i = 0; i < p->program->sources.count; i++) {
        rf_source_state *source = &p->sources[i];
        if (source->planned->follows) continue;
        int64_t unit = source->dataset && source->range.step == 1 && !source->walk
                           ? source->layout.chunk_rows
                           : 1;
        int64_t units = p->piece_bytes / RF_MAX(rf_source_joint_row_bytes(p, source), 1) / unit;
        source->piece_rows = RF_MIN(RF_MAX(units, 1) * unit, capacity);
        staged = RF_MAX(staged, rf_source_staging_bytes(p, source));
        if (source->walk && rf_source_needs_exchange(p, source))
            n.swapping = RF_MAX(n.swapping, rf_strided_swapping_bytes(p, source));
    }
    n.reading += rf_readers_bytes(p);
    if (p->medium == RF_IN_DEVICE) n.staging_each = rf_round_up(staged, RF_COLUMN_ALIGNMENT);
    return n;
}

static int64_t staging_bytes(const rf_pipeline *p, const needs *n) {
    return p->medium == RF_IN_DEVICE
               ? n->staging_each * rf_pool_threads(p->pool) + longest_gather(p)
               : 0;
}

static int64_t host_bytes(const rf_pipeline *p, const needs *n) {
    return staging_bytes(p, n) + n->swapping + n->writing + n->reading +
           (p->medium == RF_IN_HOST ? n->working : 0);
}

/* Batches may take half of what is free beyond the least that the pass needs. An exchange may take
 * three quarters of the host's: by the time that it wants them, the store could hold little. */
static bool is_modest(const rf_pipeline *p, const needs *n, const needs *least) {
    int64_t host_free = rf_memory_free(&p->context->machine->host) - host_bytes(p, least);
    int quarters = rf_program_exchanges(p->program) ? 3 : 2;
    return host_bytes(p, n) - host_bytes(p, least) <= host_free / 4 * quarters &&
           (p->medium == RF_IN_HOST ||
            2 * n->working <= rf_memory_free(p->memory) + least->working);
}

/* Takes a whole ring at the present capacity, unless one batch is all. Whether that is modest. */
static bool try_ring(rf_pipeline *p, int64_t share, const needs *least) {
    p->slot_count = p->bindings.capacity >= share && !p->followed ? 1 : ring_slots(p->program);
    needs n = measure(p);
    return is_modest(p, &n, least);
}

static void choose_capacity(rf_pipeline *p) {
    rf_options options = p->context->machine->options;
    int64_t *capacity = &p->bindings.capacity, share = rf_ceil_div(p->rows, p->ranks->count);
    if (p->local) options.batch_rows = 0;
    *capacity = p->slot_count = 1;
    needs least = measure(p);
    int64_t wanted =
        rf_pass_preferred_rows(p->program, &options, p->medium == RF_IN_DEVICE, p->rows);
    int64_t step = rf_program_exchanges(p->program) ? 8 : 2;
    for (*capacity = RF_MAX(RF_MIN(wanted, share), 1);
         *capacity > 1 && !try_ring(p, share, &least);)
        *capacity -= rf_ceil_div(*capacity, step);
    int64_t chunk = longest_chunk(p->program, options.threads);
    if (!options.batch_rows && *capacity < share && chunk < *capacity)
        *capacity -= *capacity % chunk;

    *capacity = rf_ranks_least(p->ranks, *capacity);
    rf_batches_choose(p);
    /* All ranks need the same, since it orders the collectives. */
    int slots = try_ring(p, share, &least) ? p->slot_count : 1;
    p->slot_count = (int)rf_ranks_least(p->ranks, slots);
}

static rf_status allocate(rf_pipeline *p, const needs *n, rf_error *err) {
    rf_memory_pool *host = &p->context->machine->host;
    const char *what = "a pass over these rows, even one row or chunk at a time,";
    if (!n->are_known) return rf_fail_memory(err);
    int64_t held = p->medium == RF_IN_HOST ? p->working.bytes : 0;
    RF_TRY(rf_memory_require(host, host_bytes(p, n) - held, what, (rf_pos){0}, err));
    if (!p->working.data) return rf_memory_require(p->memory, n->working, what, (rf_pos){0}, err);
    RF_TRY(rf_sinks_allocate(p->sinks, err));
    RF_TRY(rf_sparse_uploads_open(p, err));
    if (n->swapping) RF_TRY(rf_buffer_allocate(host, n->swapping, &p->swapping, err));
    if (!staging_bytes(p, n)) return RF_OK;
    RF_TRY(rf_buffer_allocate_staging(host, &p->memory->processor, staging_bytes(p, n), &p->staging,
                                      err));
    rf_slab staging = {p->staging.data, 0};
    for (int worker = 0; worker < rf_pool_threads(p->pool); worker++) {
        p->transfers[worker].staging = rf_slab_carve(&staging, n->staging_each);
        p->transfers[worker].staging_bytes = n->staging_each;
    }
    p->collectives.host_words = rf_slab_carve(&staging, longest_gather(p));
done:
    return err->status;
}

static rf_status load(rf_pipeline *p, rf_error *err) {
    rf_slab working = {p->working.data, 0};
    if (!carve_state(p, &working)) return rf_fail_memory(err);
    rf_moment started = rf_stage_begin();
    RF_TRY(p->backend->zero(p->device, working.base, working.used, err));
    RF_TRY(p->backend->wait(p->device, err));
    rf_stage_end(RF_STAGE_COMPUTE, 0, started);
    carve_data(p, &working);
    rf_exchange_carve(p, &working, &(rf_slab){p->swapping.data, 0});
    for (int i = 0; p->medium == RF_IN_DEVICE && i < p->program->tables.count; i++)
        RF_TRY(rf_move(p->transfers, rf_pipeline_place(p, p->bindings.tables[i].data),
                       rf_place_in_host(p->tables[i].data),
                       p->bindings.tables[i].count * rf_dtype_size(p->tables[i].dtype), err));
    started = rf_stage_begin();
    p->backend->load(p->device, p->program, &p->bindings, &p->executable, err);
    rf_reductions_compile(p, err);
    rf_stage_end(RF_STAGE_COMPILE, 0, started);
done:
    return err->status;
}

/* Collective. Also gets the working memory, unless that exceeds the budget. Each refusal lowers the
 * budget, so this ends. */
static needs size_batches(rf_pipeline *p) {
    const rf_observer *observer = &p->context->request->observer;
    for (bool first = true;; first = false) {
        choose_capacity(p);
        needs n = measure(p);
        if (rf_ranks_least(p->ranks, rf_buffer_try(p->memory, n.working, &p->working))) return n;
        if (first)
            observer->notice(observer->context,
                             "memory within the budget was refused; trying smaller batches");
        rf_buffer_free(&p->working);
        p->followed = NULL;
    }
}

rf_status rf_pipeline_equip(rf_pipeline *p, rf_error *err) {
    rf_readers_plan(p);
    int64_t per_thread = p->context->machine->host.limit / 8 / rf_pool_threads(p->pool);
    bool is_long = p->rows >= LONG_PASS_ELEMENTS / p->program->widest;
    bool pins_more = p->medium == RF_IN_DEVICE && (is_long || rf_program_writes(p->program));
    int64_t largest = pins_more ? LARGEST_STAGED_PIECE : LARGEST_PIECE;
    p->piece_bytes = RF_MAX(RF_MIN(per_thread, largest), SMALLEST_PIECE);
    needs n = size_batches(p);
    if (allocate(p, &n, err) == RF_OK) load(p, err);
    return rf_agree(p->ranks, err);
}

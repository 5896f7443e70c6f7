#include "runner/engine/pass_memory.h"

#include "runner/engine/pass.h"

#include <math.h>

enum {
    /* On the CPU a batch should still be in cache when the next step wants it. A GPU wants long
     * kernels, and enough pieces in a batch to keep all the reading threads busy. */
    CPU_BATCH_BYTES_PER_THREAD = 2 << 20,
    GPU_BATCH_BYTES = 128 << 20,
    /* With nothing to read or write, a GPU takes a smaller batch sooner than a round ends. */
    RESIDENT_BATCHES_IN_ONE = 16,
    MOST_STRETCH = 8,
    MOST_STRETCH_IN_PLACE = 4,
    /* Of all columns together. Larger pieces of runs are read no faster. */
    CPU_RUN_PIECE_BYTES = 256 << 10,
    GPU_RUN_PIECE_BYTES = 16 << 20,
    LARGEST_PIECE = 1 << 20,
    /* Larger uploads and writes go a quarter faster, which may repay the time to pin more. */
    LARGEST_STAGED_PIECE = RF_PARALLEL_WRITE_PAGE_BYTES,
    LONG_PASS_ELEMENTS = 1 << 26,
    SMALLEST_PIECE = 4 << 10,
    /* A rank with more than this many even shares of an array gives some rows away. */
    MOST_SHARES_IN_A_PART = 2,
};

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

static int64_t bytes_in_a_row(const rf_program *program) {
    int64_t bytes = 1;
    for (int i = 0; i < program->columns.count; i++)
        bytes += rf_column_bytes(&program->columns.at[i], 1);
    return bytes;
}

int64_t rf_pass_preferred_rows(const rf_program *program, const rf_options *options, bool on_gpu,
                               int64_t rows) {
    int64_t row_bytes = bytes_in_a_row(program), wanted = options->batch_rows;
    if (!wanted) {
        int64_t bytes =
            on_gpu ? GPU_BATCH_BYTES : (int64_t)CPU_BATCH_BYTES_PER_THREAD * options->threads;
        wanted =
            RF_MAX(bytes / RF_MAX(row_bytes, program->widest), RF_MAX(program->fewest_rows, 1));
        /* A chunk is decoded by one thread, so a batch should have one for each, within reason. */
        int64_t for_all_threads = rf_sources_rows_for_threads(program, options->threads, on_gpu);
        wanted = RF_MAX(wanted, RF_MIN(for_all_threads, MOST_STRETCH * wanted));
    }
    if (rf_program_exchanges(program))
        wanted = RF_MAX(wanted, rows_for_exchange(program, options, on_gpu, rows, row_bytes));
    return RF_MAX(RF_MIN(wanted, RF_MOST_BATCH_ELEMENTS / program->widest), 1);
}

int64_t rf_pass_column_bytes(const rf_program *program, int64_t batch_rows, bool on_gpu) {
    int slots = rf_ring_slots(program);
    int64_t bytes = on_gpu ? slots * rf_sources_upload_bytes(program, batch_rows) : 0;
    for (int i = 0; i < program->columns.count; i++)
        bytes += rf_column_bytes(&program->columns.at[i], batch_rows) *
                 rf_ring_copies(program, i, slots);
    return bytes;
}

/* The bytes of the longest gather from all ranks. */
static int64_t gathered_bytes(const rf_running_pass *pass) {
    int ranks = pass->pipeline->ranks->count;
    int64_t words =
        RF_MAX(rf_round_reports_words(pass->reports), rf_steps_gathered_words(pass->steps));
    return ranks > 1 ? rf_bytes_times(words * 8, ranks) : 0;
}

/* The bytes that a pass takes at the present capacity. */
typedef struct {
    int64_t working, zeroed; /* in the back end's memory, and the first of those, to be cleared */
    int64_t host;            /* all that is in the host's memory, `working` too if that is */
    int64_t host_slab, cached, staging, staging_each;
    bool are_known;
} needs;

/* Hands out the buffers of `memory` to the stages. While they are empty, it only measures. */
static needs lay_out(const rf_running_pass *pass, const rf_pass_memory *memory) {
    rf_pipeline *p = pass->pipeline;
    rf_pass_layout layout = {.working = {memory->working.data}, .host = {memory->host.data}};
    rf_reductions_carve_cells(pass->reductions, &layout);
    rf_round_reports_carve(pass->reports, &layout);
    p->collectives.device_words =
        rf_slab_carve(&layout.working, p->collectives.nccl ? gathered_bytes(pass) : 0);
    needs n = {.are_known = rf_steps_carve(pass->steps, &layout)};
    n.zeroed = layout.working.used;

    rf_reductions_carve_results(pass->reductions, &layout);
    rf_sources_carve(pass->sources, &layout);
    rf_exchange_carve(pass->exchange, &layout);
    rf_pipeline_carve(p, &layout);
    n.working = layout.working.used;
    n.host_slab = layout.host.used;
    n.cached = layout.cached;
    n.staging_each = layout.staging;
    return n;
}

/* The least staging with which the column can go to or from the scratch file in whole pieces. */
static int64_t staging_for(const rf_pipeline *p, int column) {
    return RF_MIN(rf_column_bytes(&p->program->columns.at[column], p->bindings.capacity),
                  p->piece_bytes);
}

static needs measure(const rf_running_pass *pass) {
    const rf_pipeline *p = pass->pipeline;
    const rf_program *program = p->program;
    needs n = lay_out(pass, &(rf_pass_memory){0});
    if (p->medium == RF_IN_DEVICE) {
        int64_t each = RF_MAX(n.staging_each, rf_sinks_least_staging(pass->sinks));
        for (int i = 0; i < program->sinks.count; i++)
            each = RF_MAX(each, staging_for(p, program->sinks.at[i].column));
        for (int i = 0; rf_program_exchanges(program) && i < program->columns.count; i++)
            each = RF_MAX(each, staging_for(p, i));
        n.staging_each = rf_round_up(each, RF_COLUMN_ALIGNMENT);
        n.staging = n.staging_each * rf_pool_threads(p->pool) + gathered_bytes(pass);
    }
    n.host = n.staging + n.host_slab + rf_sinks_bytes(pass->sinks) + n.cached +
             (p->medium == RF_IN_HOST ? n.working : 0);
    return n;
}

/* Batches may take half of what is free beyond the least that the pass needs. An exchange, or a
 * read of blocks, may take three quarters of the host's: by the time that it wants them, the store
 * could hold little. */
static bool is_modest(const rf_running_pass *pass, const needs *least) {
    const rf_pipeline *p = pass->pipeline;
    needs n = measure(pass);
    int64_t host_free = rf_memory_free(&p->context->machine->host) - least->host;
    int quarters =
        rf_program_exchanges(p->program) || rf_sources_block_rows(pass->sources) > 1 ? 3 : 2;
    return n.host - least->host <= host_free / 4 * quarters &&
           (p->medium == RF_IN_HOST || 2 * n.working <= rf_memory_free(p->memory) + least->working);
}

/* Collective. If the ranks have about equal parts of an array, and each can take its own
 * in one batch, none of its rows need move. */
static bool try_own_parts(const rf_running_pass *pass, int64_t share, const needs *least) {
    rf_pipeline *p = pass->pipeline;
    int64_t rows = rf_sources_largest_part(pass->sources);
    if (!rows || rows > MOST_SHARES_IN_A_PART * share ||
        rows > RF_MOST_BATCH_ELEMENTS / p->program->widest)
        return false;
    p->bindings.capacity = rows;
    p->slot_count = 1;
    bool fits = !p->context->machine->options.batch_rows && rf_sources_follow(pass->sources) &&
                is_modest(pass, least);
    if (rf_ranks_least(p->ranks, fits)) return true;
    rf_sources_unfollow(pass->sources);
    return false;
}

/* Collective. Whether the rows come from device memory and stay there. There is then no copy to
 * overlap with the kernels, so one slot serves. */
static bool is_resident(const rf_running_pass *pass) {
    const rf_pipeline *p = pass->pipeline;
    const rf_program *program = p->program;
    if (p->medium != RF_IN_DEVICE || rf_program_exchanges(program)) return false;
    for (int i = 0; i < program->gathers.count; i++)
        if (program->gathers.at[i].table < 0) return false;
    for (int i = 0; i < program->sinks.count; i++) {
        const rf_sink *sink = &program->sinks.at[i];
        if (sink->kind == RF_TO_FILE || sink->kind == RF_TO_CALLBACK ||
            (sink->kind == RF_TO_MEMORY &&
             !p->context->outputs->arrays[sink->target].wanted->sink.on_device))
            return false;
    }
    return rf_ranks_least(p->ranks, rf_sources_are_on_device(pass->sources));
}

/* On the CPU, rows that are read in place need not stay in the cache. */
static int64_t stretched(const rf_running_pass *pass, int64_t rows, bool resident) {
    const rf_pipeline *p = pass->pipeline;
    if (resident) {
        rows *= RESIDENT_BATCHES_IN_ONE;
    } else if (p->bindings.reads_in_place && !rf_program_exchanges(p->program)) {
        int64_t all = bytes_in_a_row(p->program),
                own = all - rf_sources_host_row_bytes(pass->sources);
        rows = RF_MIN(rows * all / RF_MAX(own, 1), rows * MOST_STRETCH_IN_PLACE);
    }
    return RF_MAX(RF_MIN(rows, RF_MOST_BATCH_ELEMENTS / p->program->widest), 1);
}

/* Less by one part in `step`, but a block is tried before anything below it. */
static int64_t smaller_capacity(int64_t rows, int64_t step, int64_t block) {
    int64_t fewer = rows - rf_ceil_div(rows, step);
    return rows > block ? RF_MAX(fewer, block) : fewer;
}

/* Collective. */
static void choose_capacity(const rf_running_pass *pass) {
    rf_pipeline *p = pass->pipeline;
    rf_options options = p->context->machine->options;
    int64_t *capacity = &p->bindings.capacity, share = rf_ceil_div(p->rows, p->ranks->count);
    if (p->local) options.batch_rows = 0;
    *capacity = p->slot_count = 1;
    needs least = measure(pass);
    if (try_own_parts(pass, share, &least)) return;

    int64_t wanted =
        rf_pass_preferred_rows(p->program, &options, p->medium == RF_IN_DEVICE, p->rows);
    bool resident = is_resident(pass);
    int64_t block = options.batch_rows ? 1 : rf_sources_block_rows(pass->sources);
    if (!options.batch_rows) {
        wanted = stretched(pass, wanted, resident);
        if (!rf_program_exchanges(p->program))
            wanted = RF_MIN(wanted, rf_sources_most_rows(pass->sources));
        wanted = RF_MAX(wanted, block);
    }
    wanted = RF_MIN(rf_sources_fit_to_cuts(pass->sources, wanted),
                    RF_MAX(RF_MOST_BATCH_ELEMENTS / p->program->widest, 1));
    share = RF_MIN(rf_round_up(share, rf_sources_cut_rows(pass->sources)), p->rows);
    int slots = resident ? 1 : rf_ring_slots(p->program);
    int64_t step = rf_program_exchanges(p->program) ? 8 : 2;
    for (*capacity = RF_MAX(RF_MIN(wanted, share), 1); *capacity > 1;
         *capacity = smaller_capacity(*capacity, step, block)) {
        p->slot_count = *capacity >= share ? 1 : slots;
        if (is_modest(pass, &least)) break;
        /* Whole blocks gain more than reading ahead does. */
        if (*capacity > block || p->slot_count <= 2) continue;
        p->slot_count = slots = 2;
        if (is_modest(pass, &least)) break;
    }
    int64_t unit = rf_sources_batch_unit(pass->sources);
    if (!options.batch_rows && *capacity < share && unit < *capacity) *capacity -= *capacity % unit;

    *capacity = rf_ranks_least(p->ranks, *capacity);
    bool follows = rf_sources_follow(pass->sources);
    p->slot_count = *capacity >= share && !follows ? 1 : slots;
    if (resident && !follows) rf_sources_set_tail_apart(pass->sources);
    if (p->slot_count > 1 && !is_modest(pass, &least)) p->slot_count = 1;
    /* All ranks need the same, since it orders the collectives. */
    p->slot_count = (int)rf_ranks_least(p->ranks, p->slot_count);
}

/* Collective. Also gets the working memory, unless that exceeds the budget. Each refusal lowers the
 * budget, so this ends. */
static needs size_batches(const rf_running_pass *pass, rf_buffer *working) {
    rf_pipeline *p = pass->pipeline;
    const rf_observer *observer = &p->context->request->observer;
    for (bool first = true;; first = false) {
        choose_capacity(pass);
        needs n = measure(pass);
        if (rf_ranks_least(p->ranks, rf_buffer_try(p->memory, n.working, working))) return n;
        if (first)
            observer->notice(observer->context,
                             "memory within the budget was refused; trying smaller batches");
        rf_buffer_free(working);
        rf_sources_unfollow(pass->sources);
    }
}

static rf_status allocate(rf_pass_memory *memory, const rf_running_pass *pass, const needs *n,
                          rf_error *err) {
    rf_pipeline *p = pass->pipeline;
    rf_memory_pool *host = &p->context->machine->host;
    const char *what = "a pass over these rows, even one row or chunk at a time,";
    if (!n->are_known) return rf_fail_memory(err);
    int64_t held = p->medium == RF_IN_HOST ? memory->working.bytes : 0;
    RF_TRY(rf_memory_require(host, n->host - held, what, (rf_pos){0}, err));
    if (!memory->working.data)
        return rf_memory_require(p->memory, n->working, what, (rf_pos){0}, err);
    RF_TRY(rf_sinks_allocate(pass->sinks, err));
    RF_TRY(rf_sources_allocate(pass->sources, err));
    if (n->host_slab) RF_TRY(rf_buffer_allocate(host, n->host_slab, &memory->host, err));
    if (!n->staging) return RF_OK;
    RF_TRY(
        rf_buffer_allocate_staging(host, &p->memory->processor, n->staging, &memory->staging, err));
    rf_slab staging = {memory->staging.data, 0};
    for (int worker = 0; worker < rf_pool_threads(p->pool); worker++) {
        p->transfers[worker].staging = rf_slab_carve(&staging, n->staging_each);
        p->transfers[worker].staging_bytes = n->staging_each;
    }
    p->collectives.host_words = rf_slab_carve(&staging, gathered_bytes(pass));
done:
    return err->status;
}

typedef struct {
    const rf_pipeline *pipeline;
    rf_location to, from;
    int64_t bytes;
} table_upload;

static rf_status upload_piece(void *context, int64_t piece, int worker, rf_error *err) {
    const table_upload *u = context;
    int64_t size = u->pipeline->piece_bytes, at = piece * size;
    return rf_move_staged(&u->pipeline->transfers[worker], rf_place_after(u->to, at),
                          rf_place_after(u->from, at), RF_MIN(u->bytes - at, size), err);
}

static rf_status upload_table(const rf_pipeline *p, int table, rf_error *err) {
    table_upload u = {p, rf_pipeline_place(p, p->bindings.tables[table].data),
                      rf_place_in_host(p->tables[table].data),
                      p->bindings.tables[table].count * rf_dtype_size(p->tables[table].dtype)};
    if (u.bytes <= p->piece_bytes) return upload_piece(&u, 0, 0, err);
    return rf_pool_run(p->pool, rf_ceil_div(u.bytes, p->piece_bytes), upload_piece, &u, err);
}

static rf_status load(const rf_pass_memory *memory, const rf_running_pass *pass, rf_error *err) {
    rf_pipeline *p = pass->pipeline;
    needs n = lay_out(pass, memory);
    if (!n.are_known) return rf_fail_memory(err);
    rf_moment started = rf_stage_begin();
    RF_TRY(p->backend->zero(p->device, memory->working.data, n.zeroed, err));
    RF_TRY(p->backend->wait(p->device, err));
    rf_stage_end(RF_STAGE_COMPUTE, 0, started);
    for (int i = 0; p->medium == RF_IN_DEVICE && i < p->program->tables.count; i++)
        RF_TRY(upload_table(p, i, err));
    started = rf_stage_begin();
    p->backend->load(p->device, p->program, &p->bindings, &p->executable, err);
    rf_reductions_compile(pass->reductions, err);
    rf_stage_end(RF_STAGE_COMPILE, 0, started);
done:
    return err->status;
}

rf_status rf_pass_memory_acquire(rf_pass_memory *memory, const rf_running_pass *pass,
                                 rf_error *err) {
    rf_pipeline *p = pass->pipeline;
    int64_t per_thread = p->context->machine->host.limit / 8 / rf_pool_threads(p->pool);
    bool is_long = p->rows >= LONG_PASS_ELEMENTS / p->program->widest;
    bool pins_more = p->medium == RF_IN_DEVICE && (is_long || rf_program_writes(p->program));
    int64_t largest = pins_more ? LARGEST_STAGED_PIECE : LARGEST_PIECE;
    p->piece_bytes = RF_MAX(RF_MIN(per_thread, largest), SMALLEST_PIECE);
    p->bindings.reads_in_place =
        p->medium == RF_IN_HOST && rf_sources_host_row_bytes(pass->sources);
    needs n = size_batches(pass, &memory->working);
    memory->host_bytes = n.host;
    if (allocate(memory, pass, &n, err) == RF_OK) load(memory, pass, err);
    return rf_agree(p->ranks, err);
}

void rf_pass_memory_release(rf_pass_memory *memory, rf_pipeline *p) {
    p->backend->unload(p->executable);
    rf_buffer_free(&memory->working);
    rf_buffer_free(&memory->staging);
    rf_buffer_free(&memory->host);
}

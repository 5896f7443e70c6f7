/* A rank that fails in a round goes on with no rows, so that it takes part in the round's
 * collectives, and reports at the round's end. Then all ranks stop together. */
#include "runner/checkpoint/pass.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "kernels/scan_layout.h"
#include "runner/checkpoint/checkpoint.h"
#include "runner/comm/signals.h"
#include "runner/reduce/reductions.h"
#include "runner/source/sparse_upload.h"
#include "runner/source/strided.h"

#include <inttypes.h>

/* Well before 2^31 additions could overflow a plane. */
#define SETTLE_EVERY ((int64_t)1 << 29)

static void make_lists(void *context) {
    rf_pipeline *p = context;
    const rf_program *program = p->program;
    rf_arena *arena = &p->arena;
    int ranks = p->ranks->count, threads = rf_pool_threads(p->pool);
    p->sources = RF_NEW(arena, rf_source_state, program->sources.count);
    p->targets = RF_NEW(arena, rf_read_target, (int64_t)threads * program->sources.count);
    p->tables = RF_NEW(arena, rf_array, program->tables.count);
    p->bindings.scalars = RF_NEW(arena, uint64_t, program->scalars.count);
    p->bindings.tables = RF_NEW(arena, rf_span, program->tables.count);
    p->bindings.accumulators = RF_NEW(arena, rf_cells, program->accumulators.count);
    p->scans = RF_NEW(arena, rf_scan_state, program->steps.count);
    p->round_statuses = RF_NEW(arena, uint64_t, rf_round_status_words(program) * (ranks + 2));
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

static bool is_stored(const rf_results *results, const rf_node *origin) {
    return origin->kind != RF_NODE_SOURCE && origin->kind != RF_NODE_LITERAL &&
           !results->nodes[origin->id].whole.data;
}

rf_status rf_source_find(rf_pipeline *p, const rf_source *planned, rf_source_state *source,
                         rf_error *err) {
    rf_results *results = p->context->results;
    const rf_node *origin = planned->origin;
    rf_scalar start = {.i64 = 0}, step = {.i64 = 1}, first = {.i64 = 0}, end = {.i64 = p->rows};
    if (planned->start) RF_TRY(rf_results_scalar(results, planned->start, &start, err));
    if (planned->step) RF_TRY(rf_results_scalar(results, planned->step, &step, err));
    if (planned->first) RF_TRY(rf_results_scalar(results, planned->first, &first, err));
    if (planned->end) RF_TRY(rf_results_scalar(results, planned->end, &end, err));
    int64_t rows = end.i64 - first.i64;
    *source = (rf_source_state){.planned = planned,
                                .range = {start.i64, rows > 1 ? step.i64 : 1, rows},
                                .first_row = first.i64,
                                .row_bytes = rf_node_row_bytes(origin)};
    if (origin->kind == RF_NODE_SOURCE) {
        source->dataset = origin->dataset->handle;
        source->layout = source->dataset->ops->layout(source->dataset, rf_pool_threads(p->pool), 0);
    } else if (!is_stored(results, origin)) {
        rf_array whole;
        rf_results_array(results, origin, &whole, err);
        source->whole = whole.data;
    } else {
        const rf_stored *stored = &results->nodes[origin->id].stored;
        *(planned->key_holder && stored->segment_count > 1 ? &source->runs : &source->stored) =
            stored;
    }
    if (planned->part->kind == RF_NODE_STRIDED && err->status == RF_OK)
        rf_strided_open(p, source, err);
done:
    return err->status;
}

/* Works out, on the host, all that the program takes from earlier passes. */
static rf_status find_inputs(rf_pipeline *p, rf_error *err) {
    const rf_program *program = p->program;
    rf_results *results = p->context->results;
    rf_scalar scalar;
    RF_TRY(rf_results_length(results, program->spaces.at[0].rows, &p->rows, err));
    for (int i = 0; i < program->sources.count; i++)
        RF_TRY(rf_source_find(p, &program->sources.at[i], &p->sources[i], err));
    for (int i = 0; i < program->scalars.count; i++) {
        RF_TRY(rf_results_scalar(results, program->scalars.at[i], &scalar, err));
        ((uint64_t *)p->bindings.scalars)[i] = scalar.bits;
    }
    for (int i = 0; i < program->tables.count; i++) {
        RF_TRY(rf_results_array(results, program->tables.at[i], &p->tables[i], err));
        ((rf_span *)p->bindings.tables)[i].count = rf_array_size(&p->tables[i]);
    }
    rf_exchange_open(p, err);
done:
    return err->status;
}

/* So that a result too large to hold is refused before the rows are read. */
static rf_status make_room_for_results(rf_pipeline *p, rf_error *err) {
    const rf_program *program = p->program;
    rf_results *results = p->context->results;
    if (program->widest > RF_MOST_BATCH_ELEMENTS)
        return rf_fail(
            err, RF_ERR_MEMORY,
            "this work needs whole rows, which would take %s of memory each; one has %" PRId64
            " elements, and the limit is 2^30. Slice or reshape them into shorter rows",
            rf_size_text(rf_pass_column_bytes(program, 1, false)).text, program->widest);
    for (int i = 0; i < program->sinks.count; i++) {
        const rf_sink *sink = &program->sinks.at[i];
        if (sink->kind == RF_TO_STORE && (p->local || (sink->replicated && sink->space == 0)))
            RF_TRY(rf_results_allocate(results, sink->node,
                                       p->rows * program->spaces.at[sink->space].scale, err));
    }
done:
    return err->status;
}

/* Once a space's counts are in, this rank's place follows, and so do the spaces cut from it. */
static void place_space(rf_pipeline *p, int index) {
    rf_space_state *space = &p->spaces[index];
    space->first = space->before;
    for (int rank = 0; rank < p->ranks->rank; rank++) space->first += space->counts[rank];
    for (int child = index + 1; child < p->program->spaces.count; child++) {
        const rf_space *finer = &p->program->spaces.at[child];
        if (finer->parent != index || finer->rows->mask) continue;
        for (int rank = 0; rank < p->ranks->count; rank++)
            p->spaces[child].counts[rank] = space->counts[rank] * finer->rows->factor;
        place_space(p, child);
    }
}

static void run_step(rf_slot *slot, int index, rf_error *err) {
    rf_pipeline *p = slot->pipeline;
    const rf_step *step = &p->program->steps.at[index];
    const rf_space_state *space = &p->spaces[step->space];
    const rf_scan_state *scan = &p->scans[index];
    rf_launch launch = {index, slot->columns, space->counts[p->ranks->rank], space->first};
    if (step->kind == RF_STEP_SCAN) {
        if (err->status == RF_OK) p->backend->scan_total(p->executable, &launch, scan, err);
        rf_collectives_gather(&p->collectives, p->medium, scan->total, scan->totals,
                              rf_scan_row_words(step), err);
        if (err->status == RF_OK) p->backend->scan_apply(p->executable, &launch, scan, err);
        return;
    }
    int64_t kept = 0;
    if (err->status == RF_OK) p->backend->run(p->executable, &launch, &kept, err);
    if (step->kind != RF_STEP_KERNEL || step->kernel.defines < 0) return;
    rf_collectives_gather(&p->collectives, RF_IN_HOST, (const uint64_t *)&kept,
                          (uint64_t *)p->spaces[step->kernel.defines].counts, 1, err);
    place_space(p, step->kernel.defines);
}

/* Collective. Gets the rest of what is needed in every row, and from that what the gates want. */
static void open_gates(rf_slot *slot, rf_error *err) {
    rf_pipeline *p = slot->pipeline;
    rf_source_exchange(slot, err);
    rf_merges_run(slot, err);
    rf_pool_await(p->pool, &slot->reading, err);
    if (!p->program->predicates.count) return;
    rf_moment started = rf_stage_begin();
    rf_launch launch = {0, slot->columns, rf_slot_rows(slot, p->ranks->rank),
                        slot->starts[p->ranks->rank]};
    for (int64_t kept; launch.step < p->program->predicate_steps && err->status == RF_OK;
         launch.step++)
        p->backend->run(p->executable, &launch, &kept, err);
    p->backend->wait(p->device, err);
    rf_stage_end(RF_STAGE_COMPUTE, 0, started);
    if (err->status == RF_OK) rf_source_start_deferred(slot);
}

/* What the feeds bring in for each row. The parts of a JOIN share theirs. */
static int64_t fed_row_bytes(const rf_pipeline *p) {
    int64_t bytes = 0;
    for (int i = 0; i < p->program->sources.count; i++)
        if (!p->sources[i].planned->first) bytes += p->sources[i].row_bytes;
    return bytes;
}

static void compute(rf_slot *slot, rf_error *err) {
    rf_pipeline *p = slot->pipeline;
    rf_moment started = rf_stage_begin();
    for (int rank = 0; rank < p->ranks->count; rank++)
        p->spaces[0].counts[rank] = rf_slot_rows(slot, rank);
    place_space(p, 0);
    rf_sparse_uploads_unpack(slot, err);
    int64_t rows = rf_slot_rows(slot, p->ranks->rank);
    p->unsettled += rows * p->program->widest;
    if (p->unsettled > SETTLE_EVERY) {
        rf_reductions_flush(p, err);
        p->unsettled = rows * p->program->widest;
    }
    for (int index = p->program->predicate_steps; index <= p->program->steps.count; index++) {
        rf_gathers_run(slot, index, err);
        if (index < p->program->steps.count) run_step(slot, index, err);
    }
    p->backend->wait(p->device, err);
    rf_stage_end(RF_STAGE_COMPUTE, rows * fed_row_bytes(p), started);
    p->stats->rows += rows;
    p->stats->rounds++;
}

/* Adds this round's faults to the rank's verdict, as 1 + the row and the value. A fault stays in
 * the verdict, since one of an exclusive scan may not count until a later round. */
static void note_faults(rf_pipeline *p, uint64_t *verdict, uint64_t *faults, rf_error *err) {
    const rf_program *program = p->program;
    if (!program->faults.count || err->status != RF_OK) return;
    p->backend->transfer(p->device, 0, faults, p->bindings.faults,
                         (int64_t)program->faults.count * RF_FAULT_WORDS * 8, err);
    for (int i = 0; i < program->faults.count; i++, faults += RF_FAULT_WORDS) {
        const rf_fault_site *site = &program->faults.at[i];
        const rf_step *step = &program->steps.at[site->step];
        if (verdict[1 + 2 * i] || !rf_fault_happened(faults)) continue;
        int64_t row = p->spaces[step->space].first + rf_fault_element(faults) / step->width;
        verdict[1 + 2 * i] = (uint64_t)(1 + row + rf_scan_fault_lead(step));
        verdict[2 + 2 * i] = rf_fault_value(faults);
    }
}

static rf_status judge_fault(rf_pipeline *p, int index, const uint64_t *round_statuses,
                             rf_error *err) {
    const rf_fault_site *site = &p->program->faults.at[index];
    const rf_node *node = site->node;
    uint64_t lowest[2] = {0};
    for (int rank = 0; rank < p->ranks->count; rank++) {
        const uint64_t *fault =
            round_statuses + rank * rf_round_status_words(p->program) + 1 + 2 * (int64_t)index;
        if (fault[0] && (!lowest[0] || fault[0] < lowest[0])) memcpy(lowest, fault, sizeof lowest);
    }
    if (!lowest[0]) return RF_OK;
    int64_t row = (int64_t)lowest[0] - 1;
    if (row >= p->spaces[p->program->steps.at[site->step].space].before) return RF_OK;
    if (node->kind == RF_NODE_CHECK)
        return rf_results_fail_check(p->context->results, node,
                                     rf_scalar_at(node->args[2]->dtype, &lowest[1], 0),
                                     row / RF_MAX(node->check_message.pieces, 1), err);
    return rf_fail_at(err, RF_ERR_DATA, node->check_message.at,
                      "this cumulative sum overflows %s at row %" PRId64
                      "; integer sums do not wrap",
                      rf_dtype_name(node->dtype), row);
}

typedef enum { GO_ON, SAVE_DUE, STOP_WANTED, FAILED } round_verdict;

/* A checkpoint has all of a minor pass, or none of it. */
static round_verdict own_wish(const rf_pipeline *p) {
    rf_checkpoint *checkpoint = p->context->checkpoint;
    if (checkpoint && p->local) return GO_ON;
    bool is_due = checkpoint && rf_checkpoint_is_due(checkpoint);
    return rf_interrupt_signal() ? STOP_WANTED : is_due ? SAVE_DUE : GO_ON;
}

/* Collective, and the same on all ranks. After FAILED, `err` is yet to be agreed. */
static round_verdict end_round(rf_pipeline *p, rf_error *err) {
    int64_t words = rf_round_status_words(p->program);
    uint64_t *mine = p->round_statuses, *all = mine + 2 * words;
    note_faults(p, mine, mine + words, err);
    mine[0] = err->status != RF_OK ? FAILED : own_wish(p);
    rf_collectives_gather(&p->collectives, RF_IN_HOST, mine, all, words, err);
    for (int i = 0; i < p->program->spaces.count; i++)
        for (int rank = 0; rank < p->ranks->count; rank++)
            p->spaces[i].before += p->spaces[i].counts[rank];
    uint64_t worst = GO_ON;
    for (int rank = 0; rank < p->ranks->count; rank++) worst = RF_MAX(worst, all[rank * words]);
    if (worst >= FAILED) return FAILED;
    for (int i = 0; i < p->program->faults.count; i++)
        if (judge_fault(p, i, all, err) != RF_OK) return FAILED;
    return (round_verdict)worst;
}

static void show_progress(const rf_pipeline *p) {
    const rf_observer *observer = &p->context->request->observer;
    if (!p->local)
        observer->progress(observer->context, p->context->number, p->context->count,
                           p->spaces[0].before, p->rows, fed_row_bytes(p));
}

/* Collective. */
static void deliver(rf_slot *slot, rf_error *err) {
    rf_pipeline *p = slot->pipeline;
    rf_delivery *deliveries = rf_sinks_address(p->sinks, slot, err);
    if (rf_program_makes_runs(p->program) && rf_sinks_await(p->sinks, NULL, err) == RF_OK)
        rf_runs_sort(slot, deliveries, err);
    rf_sinks_start(p->sinks, slot, err);
}

static rf_status run_rounds(rf_pipeline *p, rf_error *err) {
    int64_t begun = 0, ahead = RF_MAX(p->slot_count - 1, 1);
    int64_t opened = 0, opened_ahead = p->program->predicates.count ? RF_MAX(ahead - 1, 1) : 1;
    show_progress(p);
    round_verdict verdict = GO_ON;
    for (int64_t round = 0; verdict < STOP_WANTED; round++) {
        for (; begun < round + ahead && p->cursor.at + p->cursor.count < p->rows; begun++) {
            rf_slot *next = &p->slots[begun % p->slot_count];
            rf_sinks_await(p->sinks, next, err);
            rf_batches_next(p, next->starts);
            rf_source_start(next);
        }
        if (round == begun) break;
        rf_slot *slot = &p->slots[round % p->slot_count];
        for (; opened < RF_MIN(round + opened_ahead, begun); opened++)
            open_gates(&p->slots[opened % p->slot_count], err);
        rf_pool_await(p->pool, &slot->deferred_reading, err);
        compute(slot, err);
        verdict = end_round(p, err);
        if (verdict == FAILED) break;
        deliver(slot, err);
        rf_reductions_follow(slot, err);
        show_progress(p);
        if (verdict != GO_ON && p->context->checkpoint && rf_checkpoint_save_pass(p, err) != RF_OK)
            verdict = FAILED;
    }
    for (int i = 0; i < p->slot_count; i++) {
        rf_pool_await(p->pool, &p->slots[i].reading, err);
        rf_pool_await(p->pool, &p->slots[i].deferred_reading, err);
    }
    rf_sinks_await(p->sinks, NULL, err);
    p->backend->wait(p->device, err);
    /* Here every round up to the verdict is whole and written. */
    return verdict == STOP_WANTED ? rf_stop_agree(p->ranks, err) : rf_agree(p->ranks, err);
}

static rf_status publish(rf_pipeline *p, bool *unfinished, rf_error *err) {
    const rf_program *program = p->program;
    rf_results *results = p->context->results;
    for (int i = 0; i < program->spaces.count; i++)
        results->lengths[program->spaces.at[i].rows->id] = p->spaces[i].before;
    return rf_reductions_finish(p, unfinished, err) == RF_OK ? rf_sinks_replicate(p->sinks, err)
                                                             : err->status;
}

static rf_status stream(const rf_pass_context *context, const rf_pass *pass, rf_pass_stats *stats,
                        bool *unfinished, rf_error *err) {
    double began = rf_now();
    rf_stages_take(&(rf_stage_totals){0}); /* what came before is no part of the pass */
    rf_machine *machine = context->machine;
    rf_memory_pool *memory = pass->local ? &machine->host : machine->main;
    const rf_ranks *all = context->request->ranks, *ranks = pass->local ? &rf_ranks_alone : all;
    rf_pipeline p = {.context = context,
                     .program = &pass->program,
                     .local = pass->local,
                     .ranks = ranks,
                     .memory = memory,
                     .medium = rf_memory_is_host(memory) ? RF_IN_HOST : RF_IN_DEVICE,
                     .backend = memory->processor.backend,
                     .device = memory->processor.device,
                     .pool = machine->pool,
                     .stats = stats,
                     .collectives = {.ranks = ranks, .nccl = pass->local ? NULL : machine->nccl}};
    if (rf_arena_guard(&p.arena, make_lists, &p, err) == RF_OK && find_inputs(&p, err) == RF_OK)
        make_room_for_results(&p, err);
    RF_TRY(rf_agree(all, err));
    RF_TRY(rf_reductions_open(&p, err));
    RF_TRY(rf_outputs_lay_out(context->outputs, context->results, p.program, err));
    RF_TRY(rf_sinks_open(&p, rf_checkpoint_write_observer(&p), &p.sinks, err));
    RF_TRY(rf_pipeline_equip(&p, err));
    RF_TRY(rf_checkpoint_begin_pass(&p, err));
    RF_TRY(run_rounds(&p, err));
    RF_TRY(rf_sinks_finish(p.sinks, err));
    RF_TRY(publish(&p, unfinished, err));
    stats->seconds += rf_now() - began;
    rf_stages_take(&stats->stages);
    for (int i = 0; i < p.program->sources.count; i++)
        if (p.sources[i].dataset) p.sources[i].dataset->ops->release(p.sources[i].dataset);
    rf_gathers_release(&p);
done:
    rf_sinks_close(p.sinks);
    p.backend->unload(p.executable);
    rf_buffer_free(&p.working);
    rf_buffer_free(&p.staging);
    rf_buffer_free(&p.swapping);
    rf_arena_free(&p.arena);
    return rf_agree(all, err);
}

rf_status rf_pass_run(const rf_pass_context *context, const rf_pass *pass, rf_pass_stats *stats,
                      rf_error *err) {
    rf_pass again = *pass;
    /* A reduction's result may have turned out too large for each rank to hold. */
    for (int i = 0; i < pass->program.sources.count; i++)
        again.local &= !is_stored(context->results, pass->program.sources.at[i].origin);
    for (int i = 0; i < pass->program.gathers.count; i++)
        again.local &= !is_stored(context->results, pass->program.gathers.at[i].leaves.at->origin);
    *stats = (rf_pass_stats){0};
    if (rf_checkpoint_repeats(context->checkpoint)) again.program.sinks.count = 0;
    bool unfinished = true;
    while (unfinished && stream(context, &again, stats, &unfinished, err) == RF_OK)
        again.program.sinks.count = 0;
    return err->status;
}

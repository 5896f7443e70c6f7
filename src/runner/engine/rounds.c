/* A rank that fails in a round goes on with no rows, so that it takes part in the round's
 * collectives, and reports at the round's end. Then all ranks stop together. */
#include "runner/engine/rounds.h"

#include "base/interrupt.h"
#include "runner/comm/stop.h"

/* Collective. Gets the rest of what is needed in every row, computes the pushed-down predicates
 * from that, and starts reading what they keep. */
static void prepare(const rf_running_pass *pass, const rf_slot *slot, rf_error *err) {
    rf_sources_swap(pass->sources, slot, err);
    rf_exchange_merge(pass->exchange, slot, err);
    rf_sources_await(pass->sources, slot, err);
    if (!pass->pipeline->program->predicates.count) return;
    rf_steps_run_predicates(slot, err);
    if (err->status == RF_OK) rf_sources_start_deferred(pass->sources, slot);
}

static void compute(const rf_running_pass *pass, const rf_slot *slot, rf_error *err) {
    rf_pipeline *p = pass->pipeline;
    int64_t rows = rf_slot_rows(slot, p->ranks->rank);
    rf_moment started = rf_stage_begin();
    for (int rank = 0; rank < p->ranks->count; rank++)
        p->spaces[0].counts[rank] = rf_slot_rows(slot, rank);
    rf_spaces_place(p, 0);
    rf_sources_unpack(pass->sources, slot, err);
    rf_reductions_begin_batch(pass->reductions, rows, err);
    for (int step = p->program->predicate_steps; step <= p->program->steps.count; step++) {
        rf_exchange_gather(pass->exchange, slot, step, err);
        if (step < p->program->steps.count) rf_steps_run(pass->steps, slot, step, err);
    }
    p->backend->wait(p->device, err);
    rf_stage_end(RF_STAGE_COMPUTE, rows * rf_sources_row_bytes(pass->sources), started);
}

/* A checkpoint has all of a local or shared pass, or none of it. */
static rf_round_status own_wish(const rf_pipeline *p, const rf_error *err) {
    rf_checkpoint *checkpoint = p->context->checkpoint;
    if (err->status != RF_OK) return RF_ROUND_FAILED;
    if (checkpoint && (p->local || p->context->role != RF_WHOLE_PASS)) return RF_ROUND_GO_ON;
    bool is_due = checkpoint && rf_checkpoint_is_due(checkpoint);
    if (rf_interrupt_signal()) return RF_ROUND_STOP_WANTED;
    return is_due ? RF_ROUND_SAVE_DUE : RF_ROUND_GO_ON;
}

/* Collective. */
static void deliver(const rf_running_pass *pass, rf_slot *slot, rf_error *err) {
    rf_delivery *deliveries = rf_sinks_address(pass->sinks, slot, err);
    if (rf_program_makes_runs(pass->pipeline->program) &&
        rf_sinks_await(pass->sinks, NULL, err) == RF_OK)
        rf_exchange_form_runs(pass->exchange, slot, deliveries, err);
    rf_sinks_start(pass->sinks, slot, err);
}

static void show_progress(const rf_running_pass *pass) {
    const rf_pipeline *p = pass->pipeline;
    const rf_observer *observer = &p->context->request->observer;
    if (!p->local && p->context->role == RF_WHOLE_PASS)
        observer->progress(observer->context, p->context->number, p->context->count,
                           p->spaces[0].before, p->rows, rf_sources_row_bytes(pass->sources));
}

static rf_round_status run_round(const rf_running_pass *pass, rf_slot *slot, rf_error *err) {
    const rf_pipeline *p = pass->pipeline;
    rf_sources_await_deferred(pass->sources, slot, err);
    compute(pass, slot, err);
    rf_round_status status = rf_round_end(pass->reports, own_wish(p, err), err);
    if (status == RF_ROUND_FAILED) return status;
    deliver(pass, slot, err);
    rf_reductions_follow(pass->reductions, slot, err);
    show_progress(pass);
    if (status == RF_ROUND_GO_ON || !p->context->checkpoint) return status;
    rf_sinks_await(pass->sinks, NULL, err);
    return rf_checkpoint_save_pass(pass, err) == RF_OK ? status : RF_ROUND_FAILED;
}

void rf_rounds_stop_reading(const rf_running_pass *pass, rf_error *err) {
    rf_sources_stop(pass->sources, err);
    rf_exchange_stop(pass->exchange);
}

rf_status rf_rounds_run(const rf_running_pass *pass, rf_pass_stats *stats, rf_error *err) {
    rf_pipeline *p = pass->pipeline;
    int64_t started = 0, started_ahead = RF_MAX(p->slot_count - 1, 1);
    int64_t prepared = 0,
            prepared_ahead = p->program->predicates.count ? RF_MAX(started_ahead - 1, 1) : 1;
    show_progress(pass);
    rf_round_status status = RF_ROUND_GO_ON;
    for (int64_t round = 0; status < RF_ROUND_STOP_WANTED; round++) {
        for (; started < round + started_ahead && rf_sources_have_rows(pass->sources); started++) {
            rf_slot *next = &p->slots[started % p->slot_count];
            rf_sinks_await(pass->sinks, next, err);
            rf_sources_start(pass->sources, next);
        }
        if (round == started) break;
        for (; prepared < RF_MIN(round + prepared_ahead, started); prepared++)
            prepare(pass, &p->slots[prepared % p->slot_count], err);
        rf_slot *slot = &p->slots[round % p->slot_count];
        status = run_round(pass, slot, err);
        stats->rows += rf_slot_rows(slot, p->ranks->rank);
        stats->rounds++;
    }
    if (!rf_runs_beside_others(p->context)) rf_rounds_stop_reading(pass, err);
    rf_sinks_await(pass->sinks, NULL, err);
    p->backend->wait(p->device, err);
    /* Here every round that was computed is also written. */
    return status == RF_ROUND_STOP_WANTED ? rf_stop_agree(p->ranks, err) : rf_agree(p->ranks, err);
}

#include "runner/engine/pass.h"

#include "base/clock.h"
#include "base/text.h"
#include "runner/checkpoint/checkpoint.h"
#include "runner/engine/rounds.h"
#include "runner/source/origin.h"

#include <inttypes.h>

/* Where one process has memory to spare, a filter's rows go straight to their table, without a copy
 * in the store. The pages beyond them are never touched. */
static bool has_room_for_most(const rf_pipeline *p, int64_t bytes) {
    const rf_memory_pool *host = p->context->results->host;
    return p->ranks->count == 1 && !p->context->checkpoint && p->medium == RF_IN_HOST &&
           host->used + bytes <= host->limit / 4;
}

/* So that a result too large to hold is refused before the rows are read. */
static rf_status allocate_results(rf_pipeline *p, rf_error *err) {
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
        if (sink->kind != RF_TO_STORE || !(p->local || sink->replicated)) continue;
        int64_t rows = p->rows * program->spaces.at[sink->space].scale;
        if (p->local || sink->space == 0 ||
            has_room_for_most(p, rf_bytes_times(rows, rf_node_row_bytes(sink->node))))
            RF_TRY(rf_results_allocate(results, sink->node, rows, err));
    }
done:
    return err->status;
}

/* Local. Opens the stages that need only the results of earlier passes. */
static rf_status open_stages(rf_running_pass *pass, rf_error *err) {
    rf_pipeline *p = pass->pipeline;
    RF_TRY(rf_sources_open(p, &pass->sources, err));
    RF_TRY(rf_pipeline_bind(p, err));
    RF_TRY(rf_exchange_open(p, &pass->exchange, err));
    RF_TRY(rf_steps_open(p, &pass->steps, err));
    RF_TRY(rf_round_reports_open(p, &pass->reports, err));
    RF_TRY(allocate_results(p, err));
    RF_TRY(rf_reductions_open(p, &pass->reductions, err));
    rf_checkpoint_limit_windows(pass);
done:
    return err->status;
}

/* Those that must stop if this one fails. */
static const rf_ranks *peers_in(const rf_pass_context *context) {
    return rf_runs_beside_others(context) ? &rf_ranks_alone : context->request->ranks;
}

rf_status rf_trip_open(rf_trip *trip, const rf_pass_context *context, const rf_pass *planned,
                       rf_error *err) {
    rf_pipeline *p = &trip->pipeline;
    rf_running_pass *pass = &trip->stages;
    *pass = (rf_running_pass){.pipeline = p};
    trip->memory = (rf_pass_memory){0};
    if (rf_pipeline_open(p, context, planned, err) == RF_OK) open_stages(pass, err);
    RF_TRY(rf_agree(peers_in(context), err));
    rf_reductions_choose_windows(pass->reductions, err);
    RF_TRY(p->local ? rf_agree(peers_in(context), err) : err->status);
    if (context->role == RF_WHOLE_PASS)
        RF_TRY(rf_outputs_lay_out(context->outputs, context->results, p->program, err));
    RF_TRY(rf_sinks_open(p, rf_checkpoint_write_observer(p), &pass->sinks, err));
    RF_TRY(rf_pass_memory_acquire(&trip->memory, pass, err));
    rf_checkpoint_begin_pass(pass, err);
done:
    return err->status;
}

/* Every rank must know the same lengths, and only one may have run a part. */
rf_status rf_trip_finish(rf_trip *trip, bool *unfinished, rf_error *err) {
    const rf_pipeline *p = &trip->pipeline;
    RF_TRY(rf_sinks_finish(trip->stages.sinks, err));
    for (int i = 0; p->context->role == RF_WHOLE_PASS && i < p->program->spaces.count; i++)
        p->context->results->lengths[p->program->spaces.at[i].rows->id] = p->spaces[i].before;
    RF_TRY(rf_reductions_finish(trip->stages.reductions, unfinished, err));
    rf_sinks_replicate(trip->stages.sinks, err);
done:
    return err->status;
}

void rf_trip_close(rf_trip *trip) {
    rf_sinks_close(trip->stages.sinks);
    rf_pass_memory_release(&trip->memory, &trip->pipeline);
    rf_pipeline_close(&trip->pipeline);
}

/* Collective, and agrees. Goes over the rows once. */
static rf_status stream(const rf_pass_context *context, const rf_pass *planned,
                        rf_pass_stats *stats, bool *unfinished, rf_error *err) {
    double began = rf_now();
    if (context->role == RF_WHOLE_PASS)
        rf_stages_take(&(rf_stage_totals){0}); /* what came before is no part of the pass */
    rf_trip trip;
    RF_TRY(rf_trip_open(&trip, context, planned, err));
    RF_TRY(rf_rounds_run(&trip.stages, stats, err));
    if (rf_runs_beside_others(context)) rf_rounds_stop_reading(&trip.stages, err);
    RF_TRY(rf_trip_finish(&trip, unfinished, err));
    stats->seconds += rf_now() - began;
    if (context->role == RF_WHOLE_PASS) rf_stages_take(&stats->stages);
done:
    rf_trip_close(&trip);
    return rf_agree(peers_in(context), err);
}

bool rf_pass_reads_store(const rf_results *results, const rf_program *program) {
    for (int i = 0; i < program->sources.count; i++)
        if (rf_origin_is_in_store(results, program->sources.at[i].origin)) return true;
    for (int i = 0; i < program->gathers.count; i++)
        if (rf_origin_is_in_store(results, program->gathers.at[i].leaves.at->origin)) return true;
    return false;
}

rf_status rf_pass_run(const rf_pass_context *context, const rf_pass *pass, rf_pass_stats *stats,
                      rf_error *err) {
    rf_pass again = *pass;
    /* A reduction's result may have turned out too large for each rank to hold. */
    again.local = pass->local && !rf_pass_reads_store(context->results, &pass->program);
    *stats = (rf_pass_stats){0};
    if (rf_checkpoint_repeats(context->checkpoint)) again.program.sinks.count = 0;
    bool unfinished = true;
    while (unfinished && stream(context, &again, stats, &unfinished, err) == RF_OK)
        again.program.sinks.count = 0;
    return err->status;
}

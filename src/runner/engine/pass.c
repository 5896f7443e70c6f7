#include "runner/engine/pass.h"

#include "base/clock.h"
#include "base/text.h"
#include "runner/checkpoint/checkpoint.h"
#include "runner/engine/pass_memory.h"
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

/* Collective, and agrees. Puts what the rounds have found among the results. */
static rf_status publish(const rf_running_pass *pass, bool *unfinished, rf_error *err) {
    const rf_pipeline *p = pass->pipeline;
    for (int i = 0; i < p->program->spaces.count; i++)
        p->context->results->lengths[p->program->spaces.at[i].rows->id] = p->spaces[i].before;
    if (rf_reductions_finish(pass->reductions, unfinished, err) != RF_OK) return err->status;
    return rf_sinks_replicate(pass->sinks, err);
}

/* Collective, and agrees. Goes over the rows once. */
static rf_status stream(const rf_pass_context *context, const rf_pass *planned,
                        rf_pass_stats *stats, bool *unfinished, rf_error *err) {
    double began = rf_now();
    rf_stages_take(&(rf_stage_totals){0}); /* what came before is no part of the pass */
    const rf_ranks *all = context->request->ranks;
    rf_pipeline p;
    rf_running_pass pass = {.pipeline = &p};
    rf_pass_memory memory = {0};
    if (rf_pipeline_open(&p, context, planned, err) == RF_OK) open_stages(&pass, err);
    RF_TRY(rf_agree(all, err));
    RF_TRY(rf_reductions_choose_windows(pass.reductions, err));
    RF_TRY(rf_outputs_lay_out(context->outputs, context->results, p.program, err));
    RF_TRY(rf_sinks_open(&p, rf_checkpoint_write_observer(&p), &pass.sinks, err));
    RF_TRY(rf_pass_memory_acquire(&memory, &pass, err));
    RF_TRY(rf_checkpoint_begin_pass(&pass, err));
    RF_TRY(rf_rounds_run(&pass, stats, err));
    RF_TRY(rf_sinks_finish(pass.sinks, err));
    RF_TRY(publish(&pass, unfinished, err));
    stats->seconds += rf_now() - began;
    rf_stages_take(&stats->stages);
done:
    rf_sinks_close(pass.sinks);
    rf_pass_memory_release(&memory, &p);
    rf_pipeline_close(&p);
    return rf_agree(all, err);
}

rf_status rf_pass_run(const rf_pass_context *context, const rf_pass *pass, rf_pass_stats *stats,
                      rf_error *err) {
    rf_pass again = *pass;
    /* A reduction's result may have turned out too large for each rank to hold. */
    for (int i = 0; i < pass->program.sources.count; i++)
        again.local &= !rf_origin_is_in_store(context->results, pass->program.sources.at[i].origin);
    for (int i = 0; i < pass->program.gathers.count; i++)
        again.local &=
            !rf_origin_is_in_store(context->results, pass->program.gathers.at[i].leaves.at->origin);
    *stats = (rf_pass_stats){0};
    if (rf_checkpoint_repeats(context->checkpoint)) again.program.sinks.count = 0;
    bool unfinished = true;
    while (unfinished && stream(context, &again, stats, &unfinished, err) == RF_OK)
        again.program.sinks.count = 0;
    return err->status;
}

/* Runs plans: the one for a job's results, and those for the values that its evaluation needs. */
#include "base/clock.h"
#include "plan/rewrite.h"
#include "plan/table_memory.h"
#include "runner/engine/engine.h"
#include "runner/engine/shared_pass.h"
#include "runner/engine/timing.h"

#include <stdlib.h>

/* Assertions may be checked twice, so warnings go only to an observer that is given. */
static rf_status check_assertion(rf_results *results, const rf_assertion *assertion,
                                 const rf_observer *warned, rf_error *err) {
    rf_scalar holds;
    rf_value message;
    rf_pos at = assertion->message.at;
    RF_TRY(rf_results_scalar(results, assertion->holds, &holds, err));
    if (holds.b8 || (assertion->only_warns && !warned)) return RF_OK;
    RF_TRY(rf_results_value(results, &assertion->message, &message, err));
    if (!assertion->only_warns)
        return rf_fail_at(err, RF_BECAUSE(RF_ERR_DATA, RF_CAUSE_ASSERTION), at, "%s", message.text);
    char text[1024];
    if (at.file)
        snprintf(text, sizeof text, "%.300s:%d: warning: %s", at.file, at.line_no, message.text);
    else
        snprintf(text, sizeof text, "warning: %s", message.text);
    warned->notice(warned->context, text);
done:
    return err->status;
}

rf_status rf_engine_make_plan(rf_engine *engine, rf_arena *arena, const rf_effects *effects,
                              rf_plan *plan, rf_error *err) {
    if (engine->rewrites) return rf_plan_rewrite(arena, &engine->memo, effects, plan, err);
    rf_graph plain = engine->graph;
    plain.arena = arena;
    return rf_plan_make(&plain, effects, plan, err);
}

/* The small arrays that the last pass reads stay, to be remembered: a job that asks for counts[0]
 * is likely to ask for counts[1] next. */
static void forget_expired(rf_results *results, const rf_plan *plan, int index) {
    const rf_pass *pass = &plan->passes.at[index];
    bool spares_some = plan->copies.count && index == plan->passes.count - 1;
    for (int i = 0; i < pass->expiring.count; i++) {
        const rf_node *node = pass->expiring.at[i];
        bool is_small =
            rf_results_holds(results, node) &&
            results->nodes[node->id].rows * rf_node_row_bytes(node) <= RF_MEMO_ARRAY_BYTES;
        if (!spares_some || !is_small) rf_results_forget(results, node);
    }
}

/* So that a result that is too large fails as soon as a pass has counted its rows. */
static rf_status reserve_counted(rf_engine *engine, rf_error *err) {
    int count = engine->plan.graph.effects.arrays.count;
    for (int i = 0; i < count && err->status == RF_OK; i++)
        rf_array_reserve_if_counted(&engine->outputs.arrays[i], &engine->results, err);
    return count ? rf_agree(engine->request->ranks, err) : err->status;
}

/* The graph and plan of a job with many inputs take their memory out of the budget, but for a
 * quarter of that. Those of other jobs do not grow with the data. */
static void charge_plan(rf_engine *engine, const rf_plan *plan) {
    enum { FREE_BYTES = 32 << 20 };
    rf_memory_pool *host = &engine->machine.host;
    if (!rf_graph_has_many_inputs(&engine->graph)) return;
    size_t bytes = engine->graph.arena->bytes + rf_catalog_bytes(&engine->catalog) +
                   engine->memo.found.arena.bytes +
                   (size_t)plan->graph.nodes.count * sizeof(rf_node_result);
    if (plan->graph.arena != engine->graph.arena) bytes += plan->graph.arena->bytes;
    host->used -= host->planned;
    host->planned = RF_MIN(RF_MAX((int64_t)bytes - FREE_BYTES, 0), host->limit / 4 * 3);
    host->used += host->planned;
}

rf_status rf_engine_execute(rf_engine *engine, const rf_plan *plan, rf_error *err) {
    const rf_effects *effects = &plan->graph.effects;
    const rf_ranks *ranks = engine->request->ranks;
    rf_results *results = &engine->results;
    rf_pass_context context = {engine->request,
                               &engine->machine,
                               results,
                               &engine->outputs,
                               .count = engine->pass_count + plan->distributed_count,
                               .checkpoint = engine->checkpoint};
    /* An engine that does not run stays open, and ranks do not keep to the same rows. */
    if (engine->will_run && ranks->count == 1) context.input_cache = &engine->input_cache;
    rf_catalog_release(&engine->catalog);
    rf_results_close(results);
    rf_store_collect_garbage(&engine->store, engine->machine.pool);
    charge_plan(engine, plan);
    /* Shared passes run on the host, and could not reach what is kept on a GPU. */
    bool keeps_on_gpu = engine->machine.gpu.processor.device && !plan->shares_passes;
    engine->store.tiers[0] = keeps_on_gpu ? &engine->machine.gpu : NULL;
    engine->store.table_bytes = rf_plan_table_bytes(plan);
    rf_results_open(results, &plan->graph, &engine->machine.host, &engine->store, err);
    rf_pass_stats *longer = realloc(engine->passes, ((size_t)context.count + 1) * sizeof *longer);
    if (longer)
        engine->passes = longer;
    else
        rf_fail_memory(err);

    int first;
    RF_TRY(rf_checkpoint_resume(engine->checkpoint, plan, &context, &first, err));
    for (int index = 0; index < first; index++)
        if (!plan->passes.at[index].local)
            engine->passes[engine->pass_count++] = (rf_pass_stats){0};
    for (int index = first; index < plan->passes.count; index++) {
        const rf_pass *pass = &plan->passes.at[index];
        for (int i = 0; i < pass->assertions.count && err->status == RF_OK; i++)
            check_assertion(results, pass->assertions.at[i], NULL, err);
        RF_TRY(rf_agree(ranks, err));
        context.number = engine->pass_count + 1;
        rf_input_cache_begin_pass(&engine->input_cache, plan, index, plan == &engine->plan);
        double began = rf_now();
        rf_pass_stats *stats = &engine->passes[engine->pass_count];
        RF_TRY(pass->draft.root ? rf_pass_run(&context, pass, stats, err)
                                : rf_shared_pass_run(&context, plan, pass, stats, err));
        if (!pass->local) rf_timing_name_pass(context.number, &pass->program, effects, began);
        engine->pass_count += !pass->local;
        forget_expired(results, plan, index);
        if (plan == &engine->plan) RF_TRY(reserve_counted(engine, err));
        rf_store_collect_garbage(&engine->store, engine->machine.pool);
        RF_TRY(rf_checkpoint_passed(engine->checkpoint, err));
    }
    for (int i = 0; i < effects->assertions.count && err->status == RF_OK; i++)
        check_assertion(results, &effects->assertions.at[i], &engine->request->observer, err);
done:
    return rf_agree(ranks, err);
}

static rf_status agree_on_memo(rf_engine *engine, rf_error *err) {
    if (rf_agree(engine->request->ranks, err) == RF_OK) return RF_OK;
    /* Ranks that knew different values would make different plans. */
    rf_memo_clear(&engine->memo);
    rf_value_cache_clear(engine->memo.cache);
    return err->status;
}

enum {
    BITS_IN_A_WORD = 64,
    WORDS_AT_A_TIME = 256,
    COPIES_AT_A_TIME = BITS_IN_A_WORD * WORDS_AT_A_TIME
};

/* Collective. Only the rank that has run a part of a shared pass has worked out its scalars. */
static void remember_some(rf_engine *engine, const rf_plan *plan, int first, rf_error *err) {
    const rf_node_pair *pairs = plan->copies.at + first;
    int count = RF_MIN(plan->copies.count - first, COPIES_AT_A_TIME);
    uint64_t lacked[WORDS_AT_A_TIME] = {0};
    for (int i = 0; i < count; i++)
        if (!rf_results_holds(&engine->results, pairs[i].copy))
            lacked[i / BITS_IN_A_WORD] |= (uint64_t)1 << i % BITS_IN_A_WORD;
    if (plan->shares_passes) rf_ranks_overlay(engine->request->ranks, lacked, sizeof lacked);
    for (int i = 0; i < count && err->status == RF_OK; i++) {
        rf_array value;
        if (!(lacked[i / BITS_IN_A_WORD] >> i % BITS_IN_A_WORD & 1) &&
            rf_results_array(&engine->results, pairs[i].copy, &value, err) == RF_OK)
            rf_memo_add(&engine->memo, pairs[i].original, &value, err);
    }
}

rf_status rf_engine_remember(rf_engine *engine, const rf_plan *plan, rf_error *err) {
    rf_results_note_counts(&engine->results, &plan->numbering);
    if (plan->copies.count) rf_memo_update(&engine->memo, err); /* a stored plan has not done so */
    for (int first = 0; first < plan->copies.count; first += COPIES_AT_A_TIME)
        remember_some(engine, plan, first, err);
    return agree_on_memo(engine, err);
}

rf_status rf_engine_recall(rf_engine *engine, const rf_effects *effects, rf_error *err) {
    rf_script_plan *plan = &engine->script_plan;
    if (!engine->request->script) return err->status;
    *plan = (rf_script_plan){engine->request, &engine->machine, .graph = &engine->graph};
    RF_TRY(rf_agree(engine->request->ranks, err));
    RF_TRY(rf_engine_start(engine, &(rf_plan){.graph = engine->graph}, err));
    RF_TRY(rf_script_plan_open(plan, &engine->catalog, effects, err));
    rf_script_plan_recall(plan, &engine->results, &engine->store, &engine->memo,
                          &engine->is_recalled, err);
    RF_TRY(agree_on_memo(engine, err));
    if (!engine->is_recalled && plan->is_repeatable)
        rf_checkpoint_open_for(plan, &engine->checkpoint, err);
done:
    return err->status;
}

rf_status rf_engine_record(rf_engine *engine, const rf_plan *plan, rf_error *err) {
    if (!engine->request->script) return err->status;
    return rf_script_plan_record(&engine->script_plan, &plan->graph.effects, &engine->results,
                                 &engine->outputs, &engine->memo, err);
}

rf_status rf_engine_leave_plan(rf_engine *engine, rf_error *err) {
    if (!engine->request->script) return err->status;
    rf_checkpoint_conclude(engine->checkpoint, err);
    rf_checkpoint_close(engine->checkpoint);
    rf_script_plan_close(&engine->script_plan);
    engine->checkpoint = NULL;
    engine->is_recalled = false;
    return err->status;
}

/* A rank whose evaluation has failed agrees at its end, while the others agree on entering here. */
rf_status rf_engine_compute(void *context, rf_node *scalar, rf_scalar *out, rf_error *err) {
    rf_engine *engine = rf_engine_of(context);
    rf_print wanted = {.value = {.kind = RF_VALUE_ARRAY, .node = scalar}};
    rf_effects effects = {.prints = {&wanted, 1, 1}};
    rf_arena brief = {0}; /* there may be thousands of these plans */
    rf_plan plan;
    bool is_planned;
    RF_TRY(rf_engine_recall(engine, &effects, err));
    RF_TRY(rf_checkpoint_enter(engine->checkpoint, &engine->catalog, &brief, &effects, &plan,
                               &is_planned, err));
    *out = (rf_scalar){.dtype = scalar->dtype};
    if (engine->is_recalled) {
        RF_TRY(rf_results_scalar(&engine->results, scalar, out, err));
    } else if (rf_checkpoint_recall(engine->checkpoint, &out->bits)) {
        rf_checkpoint_recall_scalars(engine->checkpoint, &engine->memo, err);
        RF_TRY(agree_on_memo(engine, err));
    } else {
        if (!is_planned) rf_engine_make_plan(engine, &brief, &effects, &plan, err);
        RF_TRY(rf_agree(engine->request->ranks, err));
        RF_TRY(rf_engine_start(engine, &plan, err));
        RF_TRY(rf_engine_execute(engine, &plan, err));
        RF_TRY(rf_results_scalar(&engine->results, plan.graph.effects.prints.at->value.node, out,
                                 err));
        RF_TRY(rf_engine_remember(engine, &plan, err));
        RF_TRY(rf_engine_record(engine, &plan, err));
    }
    rf_checkpoint_remember(engine->checkpoint, out->bits);
done:
    rf_checkpoint_save_if_stopped(engine->checkpoint, err);
    rf_engine_leave_plan(engine, err);
    rf_arena_free(&brief);
    return err->status;
}

rf_status rf_engine_compute_aside(void *context, rf_node *scalar, rf_scalar *out, rf_error *err) {
    rf_engine *engine = rf_engine_of(context);
    rf_checkpoint *checkpoint = engine->checkpoint;
    engine->checkpoint = NULL;
    rf_engine_compute(context, scalar, out, err);
    engine->checkpoint = checkpoint;
    return err->status;
}

/* No checkpoint holds the elements, so the plan is not among those that one lists. */
rf_status rf_engine_compute_array(void *context, rf_node *array, rf_array *out, rf_error *err) {
    rf_engine *engine = rf_engine_of(context);
    rf_print wanted = {.value = {.kind = RF_VALUE_ARRAY, .node = array}};
    rf_checkpoint *checkpoint = engine->checkpoint;
    rf_arena brief = {0};
    rf_plan plan;
    rf_value value = {0};
    engine->checkpoint = NULL;
    rf_engine_make_plan(engine, &brief, &(rf_effects){.prints = {&wanted, 1, 1}}, &plan, err);
    RF_TRY(rf_agree(engine->request->ranks, err));
    RF_TRY(rf_engine_start(engine, &plan, err));
    RF_TRY(rf_engine_execute(engine, &plan, err));
    engine->results.arena = engine->graph.arena; /* which outlasts the plan */
    rf_results_value(&engine->results, &plan.graph.effects.prints.at->value, &value, err);
    RF_TRY(rf_engine_remember(engine, &plan, err));
    *out = value.array;
done:
    engine->checkpoint = checkpoint;
    rf_arena_free(&brief);
    return err->status;
}

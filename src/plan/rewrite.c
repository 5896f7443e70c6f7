#include "plan/rewrite.h"

#include "plan/planner.h"

/* Gives a node of copier->to with the plain node's values, or NULL if it does not apply. It gets
 * the operands that it wants from rf_copy_node, and builds on them with the graph's constructors.
 */
typedef rf_node *rewrite(rf_copier *copier, const rf_memo *memo, const rf_node *plain);

/* A value that is known already needs none of the passes that found it. */
static rf_node *use_known_value(rf_copier *copier, const rf_memo *memo, const rf_node *plain) {
    rf_array value = {plain->dtype, plain->shape.ndim, .data = rf_memo_find(memo, plain)};
    if (!value.data) return NULL;
    memcpy(value.dim, plain->shape.dim, sizeof value.dim);
    return rf_graph_literal(copier->to, &value);
}

/* Each node gets the first that applies. */
static rewrite *const rewrites[] = {
    use_known_value,
};

static rf_node *apply_rewrites(rf_copier *copier, const rf_node *plain) {
    rf_node *better = NULL;
    for (size_t i = 0; !better && i < sizeof rewrites / sizeof *rewrites; i++)
        better = rewrites[i](copier, copier->context, plain);
    return better;
}

typedef struct {
    const rf_memo *memo;
    const rf_effects *effects;
    rf_plan *plan;
} rewriting;

static void rewrite_and_plan(void *context) {
    const rewriting *r = context;
    rf_plan *plan = r->plan;
    rf_copier copier = {r->memo->graph, &plan->graph, apply_rewrites, .context = r->memo};
    plan->graph.effects = rf_copy_effects(&copier, r->effects);
    plan->copies = copier.pairs;
    rf_planner_run(plan);
}

rf_status rf_plan_rewrite(rf_arena *arena, rf_memo *memo, const rf_effects *effects, rf_plan *plan,
                          rf_error *err) {
    *plan = (rf_plan){.graph = {arena, .broadcast_threshold = memo->graph->broadcast_threshold,
                                .ranks = memo->graph->ranks},
                      .is_rewritten = true};
    if (rf_memo_update(memo, err) != RF_OK) return err->status;
    return rf_arena_guard_planning(arena, &(rf_pos){0}, rewrite_and_plan,
                                   &(rewriting){memo, effects, plan}, err);
}

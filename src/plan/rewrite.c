#include "plan/rewrite.h"

#include "plan/planner.h"

/* Gives a node of the new graph with the plain node's values, or NULL if it does not apply. It gets
 * the operands that it wants from rf_copy_node, and builds on them with the graph's constructors.
 */
typedef rf_node *rewrite(const rf_memo *memo, rf_copier *copier, rf_graph *g, const rf_node *plain);

/* A value that is known already needs none of the passes that found it. A literal lies on a row set
 * of known length that has no parent. */
static rf_node *use_known_value(const rf_memo *memo, rf_copier *copier, rf_graph *g,
                                const rf_node *plain) {
    const void *elements = rf_memo_find(memo, plain);
    if (!elements) return NULL;
    rf_shape shape = rf_copy_shape(copier, &plain->shape);
    if (shape.ndim && (shape.rows->parent || shape.dim[0] == RF_UNKNOWN)) return NULL;
    rf_array value = {plain->dtype, shape.ndim, .data = elements};
    memcpy(value.dim, shape.dim, sizeof value.dim);
    return rf_graph_literal(g, &value);
}

/* Each node gets the first that applies. */
static rewrite *const rewrites[] = {
    use_known_value,
};

static rf_node *apply_rewrites(const void *memo, rf_copier *copier, rf_graph *g,
                               const rf_node *plain) {
    rf_node *better = NULL;
    for (size_t i = 0; !better && i < sizeof rewrites / sizeof *rewrites; i++)
        better = rewrites[i](memo, copier, g, plain);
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
    plan->copies = rf_graph_copy(&plan->graph, r->memo->graph, r->effects, apply_rewrites, r->memo);
    rf_planner_run(plan);
}

rf_status rf_plan_rewrite(rf_arena *arena, rf_memo *memo, const rf_effects *effects, rf_plan *plan,
                          rf_error *err) {
    *plan =
        (rf_plan){.graph = {arena, .broadcast_threshold = memo->graph->broadcast_threshold,
                            .runs_on_cpu = memo->graph->runs_on_cpu, .ranks = memo->graph->ranks},
                  .is_rewritten = true};
    if (rf_memo_update(memo, err) != RF_OK) return err->status;
    return rf_arena_guard_planning(arena, &(rf_pos){0}, rewrite_and_plan,
                                   &(rewriting){memo, effects, plan}, err);
}

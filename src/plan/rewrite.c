#include "plan/rewrite.h"

#include "base/brief_arena.h"
#include "graph/blocks.h"
#include "graph/layout.h"
#include "graph/move.h"
#include "graph/strips.h"
#include "plan/crops.h"
#include "plan/planner.h"
#include "plan/read_weights.h"

typedef struct {
    const rf_memo *memo;
    const rf_effects *effects;
    rf_plan *plan;
    rf_read_weights *weights;
    rf_crops *crops;
} rewriting;

/* Gives a node of the new graph with the plain node's values, or NULL if it does not apply. It gets
 * the operands that it wants from rf_copy_node, and builds on them with the graph's constructors.
 */
typedef rf_node *rewrite(const rewriting *r, rf_copier *copier, rf_graph *g, const rf_node *plain);

/* A value that is known already needs none of the passes that found it. A literal lies on a row set
 * of known length that has no parent. */
static rf_node *use_known_value(const rewriting *r, rf_copier *copier, rf_graph *g,
                                const rf_node *plain) {
    const void *elements = rf_memo_find(r->memo, plain);
    if (!elements) return NULL;
    rf_shape shape = rf_copy_shape(copier, &plain->shape);
    if (shape.ndim && (shape.rows->parent || shape.dim[0] == RF_UNKNOWN)) return NULL;
    rf_array value = {plain->dtype, shape.ndim, .data = elements};
    memcpy(value.dim, shape.dim, sizeof value.dim);
    return rf_graph_literal(g, &value);
}

/* Short strings are the usual case. */
static rf_node *pick_whole_rows(const rewriting *r, rf_copier *copier, rf_graph *g,
                                const rf_node *plain) {
    const rf_node *index =
        plain->kind == RF_NODE_LOOKUP ? rf_graph_rows_to_pick(r->memo->graph, plain) : NULL;
    if (!index) return NULL;
    rf_node *table = rf_copy_node(copier, plain->args[0]);
    return rf_graph_pick(g, table, rf_copy_node(copier, index));
}

static bool is_op_with(const rf_node *node, rf_op op, int64_t constant) {
    return node->kind == RF_NODE_MAP && node->op == op && node->args[1]->kind == RF_NODE_CONST &&
           node->args[1]->value.i64 == constant;
}

/* Whether `last` is the number of the last row. */
static bool is_last_row(const rf_node *last, const rf_rows *rows) {
    if (last->kind == RF_NODE_CONST && rows->length->kind == RF_NODE_CONST)
        return last->value.i64 == rows->length->value.i64 - 1;
    return is_op_with(last, RF_OP_SUB, 1) && last->args[0] == rows->length;
}

/* A gather of each row's neighbour, as finds runs after a sort, needs no index. One thread would go
 * through that, and on a GPU it would travel to the host and back. */
static rf_node *slice_neighbours(const rewriting *r, rf_copier *copier, rf_graph *g,
                                 const rf_node *plain) {
    (void)r;
    if (plain->kind != RF_NODE_GATHER || plain->span_rows) return NULL;
    const rf_node *x = plain->args[0], *index = plain->args[1];
    if (x->shape.rows != plain->shape.rows || index->kind != RF_NODE_MAP) return NULL;
    bool forward = index->op == RF_OP_MINIMUM && is_last_row(index->args[1], x->shape.rows);
    if (!(forward || is_op_with(index, RF_OP_MAXIMUM, 0)) ||
        !is_op_with(index->args[0], RF_OP_ADD, forward ? 1 : -1) ||
        index->args[0]->args[0]->kind != RF_NODE_IOTA)
        return NULL;
    return rf_graph_neighbours(g, rf_copy_node(copier, x), forward);
}

static rf_node *read_in_blocks(const rewriting *r, rf_copier *copier, rf_graph *g,
                               const rf_node *plain) {
    if (!rf_node_may_need_blocks(plain)) return NULL;
    return rf_graph_read_in_blocks(g, rf_copy_read(copier, plain),
                                   rf_read_weight(r->weights, plain));
}

static rf_node *crop_reads(const rewriting *r, rf_copier *copier, rf_graph *g,
                           const rf_node *plain) {
    (void)g;
    return rf_crops_rewrite(r->crops, copier, plain);
}

/* A reduction along time joins the pass of a quantile that the job asked for after it. */
static rf_node *share_series(const rewriting *r, rf_copier *copier, rf_graph *g,
                             const rf_node *plain) {
    (void)g;
    const rf_node *substitute = rf_strips_substitute(r->memo->graph, plain);
    return substitute && substitute != plain ? rf_copy_node(copier, substitute) : NULL;
}

/* Each node gets the first that applies. */
static rewrite *const rewrites[] = {
    use_known_value, share_series, pick_whole_rows, slice_neighbours, crop_reads, read_in_blocks,
};

static rf_node *apply_rewrites(const void *r, rf_copier *copier, rf_graph *g,
                               const rf_node *plain) {
    rf_node *better = NULL;
    for (size_t i = 0; !better && i < sizeof rewrites / sizeof *rewrites; i++)
        better = rewrites[i](r, copier, g, plain);
    return better;
}

static void copy_rewritten(void *context, rf_arena *brief) {
    rewriting *r = context;
    rf_graph *g = &r->plan->graph;
    r->crops = rf_crops_find(brief, g, r->memo, r->effects);
    r->plan->copies = rf_graph_copy(brief, g, r->memo->graph, r->effects, apply_rewrites, r);
}

static void rewrite_and_plan(void *context) {
    rf_plan *plan = ((rewriting *)context)->plan;
    plan->graph.arena->most_bytes += rf_graph_more_memory(&plan->graph);
    rf_with_brief_arena(plan->graph.arena, copy_rewritten, context);
    rf_planner_run(plan);
}

rf_status rf_plan_rewrite(rf_arena *arena, rf_memo *memo, const rf_effects *effects, rf_plan *plan,
                          rf_error *err) {
    *plan = (rf_plan){.graph = {arena, .broadcast_threshold = memo->graph->broadcast_threshold,
                                .runs_on_cpu = memo->graph->runs_on_cpu,
                                .ranks = memo->graph->ranks, .edition = memo->graph->edition},
                      .is_rewritten = true};
    plan->graph.input_count = memo->graph->input_count;
    plan->graph.memory_budget = memo->graph->memory_budget;
    plan->graph.many_datasets = memo->graph->many_datasets;
    if (rf_memo_update(memo, err) != RF_OK) return err->status;
    return rf_arena_guard_planning(
        arena, &(rf_pos){0}, rewrite_and_plan,
        &(rewriting){memo, effects, plan, &(rf_read_weights){arena, .effects = effects}, NULL},
        err);
}

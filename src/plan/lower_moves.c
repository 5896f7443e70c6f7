/* Lowers what the runner does between steps and after them: gathers, and the sorting of runs. */
#include "plan/lowering.h"

static bool reads_with(const rf_gather *gather, int index, const rf_node *node) {
    const rf_node *first = gather->leaves.at[0].origin, *origin = node->args[0];
    return gather->index == index && gather->table < 0 && gather->span_rows == node->span_rows &&
           first->kind == RF_NODE_SOURCE && origin->kind == RF_NODE_SOURCE &&
           first->dataset->handle == origin->dataset->handle;
}

int rf_lowering_gather(rf_lowering *l, const rf_node *node, int column) {
    rf_program *program = l->program;
    rf_source leaf = {.column = column, .origin = node->args[0], .part = node, .next_leaf = -1};
    int index = rf_lowering_column(l, node->args[1]), at = 0;
    bool picks = node->kind != RF_NODE_GATHER;
    while (at < program->gathers.count &&
           (picks || !reads_with(&program->gathers.at[at], index, node)))
        at++;
    if (at == program->gathers.count) {
        rf_gather made = {.index = index,
                          .space = rf_lowered_rows(l, node->shape.rows)->index,
                          .table = picks ? rf_lowering_table(l, leaf.origin) : -1,
                          .span_rows = node->span_rows};
        RF_PUSH(l->arena, program->gathers, made);
    }
    RF_PUSH(l->arena, program->gathers.at[at].leaves, leaf);
    return rf_lowering_submit(
        l, (rf_step_request){.stage = rf_lowered_node(l, node->args[1])->column_stage,
                             .domain = rf_shape_of(node->shape.rows, 1, NULL),
                             .child = -1,
                             .gather = 1 + at});
}

static bool sorted_alike(const rf_node *a, const rf_node *b) {
    return a->kind == b->kind && a->args[1] == b->args[1];
}

/* Of the pass's arrays that have these keys, the keys themselves or else the narrowest, since it is
 * kept as long as any of them. */
static const rf_node *choose_key_holder(const rf_draft *draft, const rf_node *runs) {
    const rf_node *holder = runs;
    for (int i = 0; i < draft->goals.count; i++) {
        const rf_node *other = draft->goals.at[i].node;
        if (!sorted_alike(other, runs)) continue;
        if (draft->goals.at[i].key_holder) return draft->goals.at[i].key_holder;
        if (other->args[0] == other->args[1]) return other;
        if (rf_node_row_bytes(other) < rf_node_row_bytes(holder)) holder = other;
    }
    return holder;
}

static void add_sink(rf_lowering *l, const rf_node *unsorted, rf_sink sink) {
    sink.unsorted = rf_lowering_column(l, unsorted);
    sink.column = rf_lowering_new_column(l, unsorted);
    sink.space = rf_lowered_rows(l, unsorted->shape.rows)->index;
    RF_PUSH(l->arena, l->program->sinks, sink);
}

void rf_lowering_runs(rf_lowering *l, const rf_node *runs) {
    const rf_draft *draft = l->draft;
    if (l->planner->facts[runs->id].key_holder) return;
    const rf_node *holder = choose_key_holder(draft, runs), *keys = runs->args[1];
    add_sink(l, keys, (rf_sink){.node = keys, .role = RF_SINK_KEYS, .key_holder = holder});
    for (int i = 0; i < draft->goals.count; i++) {
        const rf_node *other = draft->goals.at[i].node;
        if (!sorted_alike(other, runs)) continue;
        l->planner->facts[other->id].key_holder = holder;
        if (other->args[0] != keys)
            add_sink(l, other->args[0], (rf_sink){.node = other, .role = RF_SINK_SORTED});
    }
}

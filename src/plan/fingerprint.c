#include "plan/fingerprint.h"

void rf_fingerprint_add(uint64_t *print, const int64_t *numbers, int count) {
    for (int i = 0; i < count; i++)
        *print = rf_hash((const uint64_t[]){*print, (uint64_t)numbers[i]}, 2 * sizeof(uint64_t));
}

static int64_t id_of(const rf_node *node) { return node ? node->id : -1; }

static void add_rows(uint64_t *print, const rf_rows *rows) {
    RF_FINGERPRINT(print, rows->id, id_of(rows->length), rows->parent ? rows->parent->id : -1,
                   id_of(rows->mask), rows->factor);
}

static void add_node(uint64_t *print, const rf_node *node) {
    RF_FINGERPRINT(print, node->kind, node->dtype, node->shape.ndim, node->arg_count, node->axis,
                   node->op, node->op_type, node->combine, node->exclusive, node->kind_of,
                   node->cell_rule, node->statistic, (int64_t)node->value.bits);
    rf_fingerprint_add(print, node->shape.dim, node->shape.ndim);
    if (node->shape.ndim) add_rows(print, node->shape.rows);
    for (int i = 0; i < node->arg_count; i++) RF_FINGERPRINT(print, node->args[i]->id);
    for (int axis = 1; node->view && axis < RF_MAX_DIMS; axis++)
        RF_FINGERPRINT(print, node->view->start[axis], node->view->step[axis],
                       node->view->from[axis]);
    int64_t contents = 0;
    if (node->kind == RF_NODE_LITERAL)
        contents =
            (int64_t)rf_hash(node->data, (size_t)(node->shape.dim[0] * rf_node_row_bytes(node)));
    if (node->kind == RF_NODE_SOURCE)
        contents = (int64_t)(rf_hash(node->dataset->name, strlen(node->dataset->name)) +
                             (uint64_t)node->dataset->leaf);
    RF_FINGERPRINT(print, contents);
}

static void add_reductions(uint64_t *print, const rf_program *program) {
    RF_FINGERPRINT(print, program->accumulators.count, program->families.count,
                   program->finishes.count);
    for (int i = 0; i < program->accumulators.count; i++) {
        const rf_tally *tally = &program->accumulators.at[i];
        RF_FINGERPRINT(print, tally->node->id, tally->counted_space, tally->owner, tally->family);
    }
    for (int i = 0; i < program->families.count; i++) {
        const rf_family *family = &program->families.at[i];
        RF_FINGERPRINT(print, family->cells->id, family->unit, family->group_column >= 0);
    }
    for (int i = 0; i < program->finishes.count; i++)
        RF_FINGERPRINT(print, program->finishes.at[i].node->id, program->finishes.at[i].whole);
}

static void add_pass(uint64_t *print, const rf_pass *pass) {
    const rf_program *program = &pass->program;
    RF_FINGERPRINT(print, pass->minor, pass->expiring.count, program->spaces.count,
                   program->faults.count, program->sinks.count);
    for (int i = 0; i < pass->expiring.count; i++) RF_FINGERPRINT(print, pass->expiring.at[i]->id);
    for (int i = 0; i < program->spaces.count; i++) add_rows(print, program->spaces.at[i].rows);
    for (int i = 0; i < program->faults.count; i++)
        RF_FINGERPRINT(print, program->faults.at[i].node->id);
    for (int i = 0; i < program->sinks.count; i++) {
        const rf_sink *sink = &program->sinks.at[i];
        RF_FINGERPRINT(print, sink->node->id, sink->dataset, sink->whole, sink->role,
                       id_of(sink->key_holder));
    }
    for (int i = 0; i < program->steps.count; i++)
        if (program->steps.at[i].kind == RF_STEP_SCAN)
            RF_FINGERPRINT(print, program->steps.at[i].scan->id);
    add_reductions(print, program);
}

uint64_t rf_plan_fingerprint(const rf_graph *graph, const rf_plan *plan) {
    uint64_t print = 0;
    RF_FINGERPRINT(&print, graph->nodes.count, plan->passes.count);
    for (int id = 0; id < graph->nodes.count; id++) add_node(&print, graph->nodes.at[id]);
    for (int i = 0; i < plan->passes.count; i++) add_pass(&print, &plan->passes.at[i]);
    return print;
}

#include "plan/fingerprint.h"

void rf_fingerprint_add(uint64_t *print, const int64_t *numbers, int count) {
    for (int i = 0; i < count; i++)
        *print = rf_hash((const uint64_t[]){*print, (uint64_t)numbers[i]}, 2 * sizeof(uint64_t));
}

typedef struct {
    uint64_t print;
    const rf_numbering *numbering;
} digest;

static int64_t number_of(const digest *d, const rf_node *node) {
    return rf_node_number(d->numbering, node);
}

static void add_rows(digest *d, const rf_rows *rows) {
    RF_FINGERPRINT(&d->print, number_of(d, rows->length),
                   rf_rows_number(d->numbering, rows->parent), number_of(d, rows->mask),
                   rows->factor);
}

static uint64_t contents_of(const rf_node *node) {
    if (node->kind == RF_NODE_LITERAL)
        return rf_hash(node->data, (size_t)(node->shape.dim[0] * rf_node_row_bytes(node)));
    if (node->kind == RF_NODE_SOURCE)
        return rf_hash(node->dataset->name, strlen(node->dataset->name)) +
               (uint64_t)node->dataset->leaf;
    return node->kind == RF_NODE_AGGREGATE ? 0 : node->value.bits;
}

/* The axis of a MAP and the value of an AGGREGATE hold ids, only to keep nodes apart. */
static void add_node(digest *d, const rf_node *node) {
    RF_FINGERPRINT(&d->print, node->kind, node->dtype, node->shape.ndim, node->arg_count,
                   node->kind == RF_NODE_MAP ? 0 : node->axis, node->op, node->op_type,
                   node->combine, node->exclusive, node->kind_of, node->cell_rule, node->statistic,
                   (int64_t)contents_of(node), rf_rows_number(d->numbering, node->shape.rows));
    rf_fingerprint_add(&d->print, node->shape.dim, node->shape.ndim);
    for (int i = 0; i < node->arg_count; i++)
        RF_FINGERPRINT(&d->print, number_of(d, node->args[i]));
    for (int axis = 1; node->view && axis < RF_MAX_DIMS; axis++)
        RF_FINGERPRINT(&d->print, node->view->start[axis], node->view->step[axis],
                       node->view->from[axis]);
}

static void add_reductions(digest *d, const rf_program *program) {
    RF_FINGERPRINT(&d->print, program->accumulators.count, program->families.count,
                   program->finishes.count);
    for (int i = 0; i < program->accumulators.count; i++) {
        const rf_accumulator_slot *slot = &program->accumulators.at[i];
        RF_FINGERPRINT(&d->print, number_of(d, slot->node), slot->counted_space, slot->owner,
                       slot->family);
    }
    for (int i = 0; i < program->families.count; i++) {
        const rf_family *family = &program->families.at[i];
        RF_FINGERPRINT(&d->print, number_of(d, family->cells), family->unit,
                       family->group_column >= 0);
    }
    for (int i = 0; i < program->finishes.count; i++)
        RF_FINGERPRINT(&d->print, number_of(d, program->finishes.at[i].node),
                       program->finishes.at[i].replicated);
}

static void add_pass(digest *d, const rf_pass *pass) {
    const rf_program *program = &pass->program;
    RF_FINGERPRINT(&d->print, pass->local, pass->expiring.count, program->spaces.count,
                   program->faults.count, program->sinks.count);
    for (int i = 0; i < pass->expiring.count; i++)
        RF_FINGERPRINT(&d->print, number_of(d, pass->expiring.at[i]));
    for (int i = 0; i < program->spaces.count; i++)
        RF_FINGERPRINT(&d->print, rf_rows_number(d->numbering, program->spaces.at[i].rows));
    for (int i = 0; i < program->faults.count; i++)
        RF_FINGERPRINT(&d->print, number_of(d, program->faults.at[i].node));
    for (int i = 0; i < program->sinks.count; i++) {
        const rf_sink *sink = &program->sinks.at[i];
        int dataset = sink->kind == RF_TO_FILE ? sink->target : -1;
        RF_FINGERPRINT(&d->print, number_of(d, sink->node), dataset, sink->replicated, sink->role,
                       number_of(d, sink->key_holder));
    }
    for (int i = 0; i < program->steps.count; i++)
        if (program->steps.at[i].kind == RF_STEP_SCAN)
            RF_FINGERPRINT(&d->print, number_of(d, program->steps.at[i].scan));
    add_reductions(d, program);
}

uint64_t rf_plan_fingerprint(const rf_plan *plan) {
    const rf_numbering *numbering = &plan->numbering;
    digest d = {0, numbering};
    RF_FINGERPRINT(&d.print, numbering->nodes.count, numbering->row_sets.count, plan->passes.count);
    for (int i = 0; i < numbering->nodes.count; i++) add_node(&d, numbering->nodes.at[i]);
    for (int i = 0; i < numbering->row_sets.count; i++) add_rows(&d, numbering->row_sets.at[i]);
    for (int i = 0; i < plan->passes.count; i++) add_pass(&d, &plan->passes.at[i]);
    return d.print;
}

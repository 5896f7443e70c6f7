/* Requests the steps that multiply matrices. */
#include "graph/products.h"
#include "plan/lowering.h"

/* What a batch should have, to repay the work on the second operand or on the cells. */
enum { LINES_IN_A_BATCH = 384, SUMMED_ROWS_IN_A_BATCH = 4096 };

static rf_step_request with_factors(rf_lowering *l, const rf_node *node) {
    rf_step_request request = {.kind = RF_STEP_PRODUCT,
                               .node = node,
                               .resets = -1,
                               .ranks = -1,
                               .out = -1,
                               .domain = node->shape,
                               .child = -1};
    for (int i = 0; i < 2 && rf_node_streams(node, i); i++) {
        *(i ? &request.ranks : &request.in) = rf_lowering_column(l, node->args[i]);
        request.stage = RF_MAX(request.stage, rf_lowered_node(l, node->args[i])->column_stage);
    }
    return request;
}

static void ask_for_rows(rf_lowering *l, const rf_node *node, int64_t rows) {
    int space = rf_lowering_space(l, node->shape.rows);
    rows = rf_ceil_div(rows, RF_MAX(l->program->spaces.at[space].scale, 1));
    l->program->fewest_rows = RF_MAX(l->program->fewest_rows, rows);
}

int rf_lowering_product(rf_lowering *l, const rf_node *node, int column) {
    rf_product p = rf_product_of(node);
    rf_step_request request = with_factors(l, node);
    request.out = column;
    if (p.shared) {
        request.emit.slot = rf_lowering_table(l, node->args[1]);
        ask_for_rows(l, node, rf_ceil_div(LINES_IN_A_BATCH, p.lines));
    }
    return rf_lowering_submit(l, request);
}

void rf_lowering_product_sums(rf_lowering *l, int slot) {
    const rf_node *node = l->program->accumulators.at[slot].node;
    rf_step_request request = with_factors(l, node);
    request.emit.slot = slot;
    ask_for_rows(l, node, SUMMED_ROWS_IN_A_BATCH);
    rf_lowering_submit(l, request);
}

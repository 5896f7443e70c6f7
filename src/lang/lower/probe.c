#include "lang/lower/probe.h"

#include "graph/move.h"
#include "lang/lower/range_analysis.h"

enum { QUICK_STEPS = 6, FIRST_ROWS = 4096, MANY_LABELS = 1 << 18 };

static bool is_quick(const rf_node *x, int steps) {
    if (x->kind == RF_NODE_SOURCE || x->kind == RF_NODE_LITERAL || rf_is_const(x)) return true;
    bool quick = steps && (x->kind == RF_NODE_MAP || x->kind == RF_NODE_CHECK ||
                           x->kind == RF_NODE_VIEW || x->kind == RF_NODE_SCAN ||
                           (x->kind == RF_NODE_SLICE && x->args[0]->kind == RF_NODE_SOURCE));
    for (int i = 0; quick && i < x->arg_count; i++) quick = is_quick(x->args[i], steps - 1);
    return quick;
}

bool rf_is_worth_reading(const rf_context *cx, const rf_node *x) {
    return cx->host->will_run && is_quick(x, QUICK_STEPS);
}

typedef rf_node *exception_finder(rf_context *cx, rf_node *x);

static bool has_any(rf_context *cx, rf_node *mask) {
    return rf_compute_now(cx, rf_graph_count(cx->g, mask)).i64 > 0;
}

/* If there are exceptions, the first rows nearly always have one, and finding it costs no pass. */
static bool turns_out_true(rf_context *cx, rf_node *x, exception_finder *exceptions) {
    if (x->shape.ndim != 1 || !rf_dtype_is_integer(x->dtype) || !rf_is_worth_reading(cx, x))
        return false;
    if (x->addressable && x->shape.dim[0] > FIRST_ROWS) {
        const rf_rows *first = rf_graph_rows(cx->g, rf_int(cx, FIRST_ROWS));
        rf_node *start = rf_graph_slice(cx->g, x, first, rf_int(cx, 0), rf_int(cx, 1));
        if (has_any(cx, exceptions(cx, start))) return false;
    }
    return !has_any(cx, exceptions(cx, x));
}

static rf_node *descents(rf_context *cx, rf_node *x) {
    x = rf_cast(cx, x, RF_I64);
    rf_node *highest = rf_graph_scan(cx->g, RF_MAX, x, RF_I64, false);
    return rf_binary(cx, RF_OP_LT, x, rf_with(cx, RF_OP_MAXIMUM, highest, 0));
}

void rf_learn_order(rf_context *cx, rf_node *x) {
    if (!rf_value_range_of(cx, x).ascends && !rf_graph_fits(cx->g, x) &&
        turns_out_true(cx, x, descents))
        rf_declare_ascending(cx, x);
}

static rf_node *not_labels(rf_context *cx, rf_node *x) {
    rf_node *is_negative = rf_with(cx, RF_OP_LT, x, rf_dtype_is_signed(x->dtype) ? -1 : 0);
    return rf_binary(cx, RF_OP_OR, is_negative, rf_at_least(cx, x, RF_MOST_LABELS));
}

/* A program often computes from the same value several times, and would sort each time. */
bool rf_learn_if_labels(rf_context *cx, rf_node *x) {
    bool are_many =
        !rf_graph_fits(cx->g, x) || (cx->keeps_objects && x->shape.dim[0] >= MANY_LABELS);
    return are_many && turns_out_true(cx, x, not_labels);
}

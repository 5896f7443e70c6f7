#include "lang/lower/range_analysis.h"

#include "lang/lower/promotion.h"
#include "lang/lower/shape.h"

enum { DEEPEST = 64 }; /* how far back through the graph it looks */
#define MOST_ROWS ((rf_wide)1 << 60)

static rf_value_range derive(rf_context *cx, const rf_node *x, int depth);

static rf_value_range **slot_of(rf_context *cx, const rf_node *x) {
    return (rf_value_range **)rf_map_slot(cx->arena, &cx->value_ranges, &x->id, sizeof x->id);
}

static rf_value_range unknown(const rf_node *x) {
    rf_dtype dtype = rf_dtype_is_float(x->dtype) ? RF_I64 : x->dtype;
    return (rf_value_range){rf_dtype_least(dtype), rf_dtype_greatest(dtype), !x->shape.ndim};
}

static rf_value_range range_at(rf_context *cx, const rf_node *x, int depth) {
    if (*slot_of(cx, x)) return **slot_of(cx, x);
    if (depth > DEEPEST || rf_dtype_is_float(x->dtype)) return unknown(x);
    rf_value_range range = derive(cx, x, depth + 1);
    if (!rf_dtype_holds(x->dtype, range.least) || !rf_dtype_holds(x->dtype, range.most))
        range = unknown(x); /* it may have wrapped */
    range.ascends = !x->shape.ndim || (range.ascends && x->shape.ndim == 1);
    rf_value_range *kept = rf_arena_copy(cx->arena, &range, sizeof range);
    *slot_of(cx, x) = kept;
    return range;
}

static rf_wide most_rows(rf_context *cx, const rf_rows *rows, int depth) {
    while (rows->mask) rows = rows->parent;
    rf_wide most = range_at(cx, rows->length, depth).most;
    return RF_MIN(most, MOST_ROWS);
}

static rf_wide integer_of(rf_scalar x) {
    return x.dtype == RF_U64 ? (rf_wide)x.u64 : (rf_wide)rf_scalar_cast(x, RF_I64).i64;
}

static rf_value_range of_literal(const rf_node *x) {
    rf_value_range range = {.ascends = true};
    for (int64_t i = 0; i < x->shape.dim[0] * rf_shape_width(&x->shape); i++) {
        rf_wide value = integer_of(rf_scalar_at(x->dtype, x->data, i));
        if (!i) range.least = range.most = value;
        range.ascends &= value >= range.most;
        range.least = RF_MIN(range.least, value);
        range.most = RF_MAX(range.most, value);
    }
    return range;
}

static rf_value_range of_arithmetic(const rf_node *x, rf_value_range a, rf_value_range b) {
    bool both_ascend = a.ascends && b.ascends, by_scalar = !x->args[1]->shape.ndim;
    switch (x->op) {
    case RF_OP_ADD: return (rf_value_range){a.least + b.least, a.most + b.most, both_ascend};
    case RF_OP_SUB:
        return (rf_value_range){a.least - b.most, a.most - b.least, a.ascends && by_scalar};
    case RF_OP_MINIMUM:
        return (rf_value_range){RF_MIN(a.least, b.least), RF_MIN(a.most, b.most), both_ascend};
    case RF_OP_MAXIMUM:
        return (rf_value_range){RF_MAX(a.least, b.least), RF_MAX(a.most, b.most), both_ascend};
    case RF_OP_MOD:
        return b.least < 0 ? unknown(x) : (rf_value_range){0, RF_MAX(b.most - 1, 0), false};
    default: break;
    }
    if (a.least < 0 || b.least < 0 || a.most > INT64_MAX || b.most > INT64_MAX) return unknown(x);
    if (x->op == RF_OP_MUL)
        return (rf_value_range){a.least * b.least, a.most * b.most, both_ascend};
    rf_wide divisor = x->op == RF_OP_FLOOR_DIV ? RF_MAX(b.least, 1) : 1;
    return (rf_value_range){0, a.most / divisor, a.ascends && by_scalar};
}

static rf_value_range of_map(rf_context *cx, const rf_node *x, int depth) {
    rf_node *const *args = x->args;
    switch (x->op) {
    case RF_OP_ADD:
    case RF_OP_SUB:
    case RF_OP_MUL:
    case RF_OP_FLOOR_DIV:
    case RF_OP_SHIFT_RIGHT:
    case RF_OP_MOD:
    case RF_OP_MINIMUM:
    case RF_OP_MAXIMUM:
        return of_arithmetic(x, range_at(cx, args[0], depth), range_at(cx, args[1], depth));
    case RF_OP_CAST:
        return rf_dtype_is_float(x->op_type) ? unknown(x) : range_at(cx, args[0], depth);
    case RF_OP_RANDOM_UP_TO: return (rf_value_range){0, range_at(cx, args[2], depth).most, false};
    case RF_OP_FROM_MAX_KEY: /* of a scan, it is cummax() */
        if (args[0]->kind != RF_NODE_SCAN || args[0]->arg_count > 1) return unknown(x);
        return (rf_value_range){unknown(x).least, unknown(x).most, true};
    case RF_OP_WHERE: {
        rf_value_range a = range_at(cx, args[1], depth), b = range_at(cx, args[2], depth);
        return (rf_value_range){RF_MIN(a.least, b.least), RF_MAX(a.most, b.most),
                                a.ascends && b.ascends && !args[0]->shape.ndim};
    }
    default: return unknown(x);
    }
}

/* A sum that would wrap fails the run instead. */
static rf_value_range of_running_sum(rf_context *cx, const rf_node *x, int depth) {
    rf_value_range term = range_at(cx, x->args[0], depth);
    if (x->combine != RF_COMBINE_ADD || x->arg_count > 1 || term.least < 0) return unknown(x);
    rf_wide most = term.most * most_rows(cx, x->shape.rows, depth);
    return (rf_value_range){x->exclusive ? 0 : term.least, RF_MIN(most, unknown(x).most), true};
}

static rf_value_range derive(rf_context *cx, const rf_node *x, int depth) {
    if (x->kind != RF_NODE_CONST && x->dtype == RF_I64 && rf_is_length(cx, x))
        return (rf_value_range){0, MOST_ROWS, false};
    switch (x->kind) {
    case RF_NODE_CONST: return (rf_value_range){integer_of(x->value), integer_of(x->value), true};
    case RF_NODE_LITERAL: return of_literal(x);
    case RF_NODE_IOTA: {
        rf_wide length = x->axis ? x->shape.dim[x->axis] : most_rows(cx, x->shape.rows, depth);
        return (rf_value_range){0, RF_MAX(length - 1, 0), true};
    }
    case RF_NODE_MAP: return of_map(cx, x, depth);
    case RF_NODE_SCAN: return of_running_sum(cx, x, depth);
    case RF_NODE_SLICE: {
        rf_value_range whole = range_at(cx, x->args[0], depth);
        whole.ascends &= range_at(cx, x->args[2], depth).least >= 0;
        return whole;
    }
    case RF_NODE_FULL:
    case RF_NODE_CHECK:
    case RF_NODE_VIEW:
    case RF_NODE_RESHAPE:
    case RF_NODE_FILTER: return range_at(cx, x->args[0], depth);
    default: return unknown(x);
    }
}

rf_value_range rf_value_range_of(rf_context *cx, const rf_node *x) { return range_at(cx, x, 0); }

rf_node *rf_declare_value_range(rf_context *cx, rf_node *x, rf_value_range range) {
    if (rf_dtype_is_float(x->dtype)) return x;
    rf_value_range derived = rf_value_range_of(cx, x);
    **slot_of(cx, x) =
        (rf_value_range){RF_MAX(derived.least, range.least), RF_MIN(derived.most, range.most),
                         derived.ascends || (range.ascends && x->shape.ndim == 1)};
    return x;
}

rf_node *rf_declare_ascending(rf_context *cx, rf_node *x) {
    return rf_declare_value_range(cx, x, (rf_value_range){0, INT64_MAX, true});
}

void rf_declare_index_into(rf_context *cx, const rf_node *index, const rf_rows *rows) {
    int pair[] = {index->id, rows->id};
    *rf_map_slot(cx->arena, &cx->value_ranges, pair, sizeof pair) = cx;
}

bool rf_is_index_into(rf_context *cx, const rf_node *index, const rf_rows *rows) {
    int pair[] = {index->id, rows->id};
    return rf_map_find(&cx->value_ranges, pair, sizeof pair) != NULL;
}

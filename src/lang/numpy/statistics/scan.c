/* Running totals, products and extremes, and differences. */
#include "graph/strips.h"
#include "lang/lower/product.h"
#include "lang/lower/shape.h"
#include "lang/numpy/common/sums.h"
#include "lang/numpy/groups/distinct.h"
#include "lang/numpy/groups/groupby.h"
#include "lang/numpy/manipulation/concatenate.h"
#include "lang/numpy/statistics/scan_lines.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/slice.h"
#include "lang/object/views.h"

/* Each group's rows are brought together, with a reset at the first. */
static rf_scanned in_groups(rf_context *cx, rf_scanned s, const rf_grouping *by) {
    if (s.axis) RF_REFUSE(cx, "by= has a group for each row, so it needs axis=0");
    by = rf_ready_to_arrange(cx, by);
    const rf_rows *rows = by->index->shape.rows;
    rf_node *resets = by->starts;
    if (s.resets)
        resets = rf_binary(cx, RF_OP_OR, resets, rf_arrange(cx, by, rf_align(cx, s.resets, rows)));
    return (rf_scanned){rf_arrange(cx, by, rf_align(cx, s.x, rows)), resets, 0, by};
}

static rf_object *scan_result(rf_context *cx, const rf_grouping *by, rf_node *scanned) {
    return rf_new_array(cx, by ? rf_unarrange(cx, by, scanned) : scanned);
}

/* From a call that starts (a, axis). With no axis, resets or groups, the array is flattened. */
static rf_scanned read_scanned(rf_context *cx, const rf_call *call, rf_object *reset,
                               rf_object *by) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    if (!(call->arg[1] || reset || by) || !x->shape.ndim) x = rf_flatten(cx, x);
    int axis = call->arg[1] ? rf_to_axis(cx, call->arg[1], x->shape.ndim) : 0;
    const rf_grouping *groups = by ? rf_to_grouping(cx, by, call->name) : NULL;
    rf_scanned s = {.x = x, .axis = axis};
    if (!reset) return by ? in_groups(cx, s, groups) : s;
    if (axis) RF_REFUSE(cx, "reset= has one flag for each row, so it needs axis=0");
    rf_node *pair[] = {x, rf_cast(cx, rf_to_node(cx, reset), RF_BOOL)};
    if (pair[1]->shape.ndim != 1)
        RF_REFUSE(cx, "reset= needs one flag for each row, not shape %s",
                  rf_shape_text(cx, &pair[1]->shape));
    rf_align_all(cx, pair, 2);
    s = (rf_scanned){.x = pair[0], .resets = pair[1]};
    return by ? in_groups(cx, s, groups) : s;
}

static rf_node *cumsum_across_rows(rf_context *cx, rf_scanned s, rf_dtype dtype, bool exclusive) {
    rf_dtype from = s.x->dtype, working = dtype;
    if (rf_dtype_is_float(dtype) && !rf_dtype_is_float(from))
        s.x = rf_cast(cx, s.x, rf_dtype_size(from) <= 2 ? RF_F32 : RF_F64);
    if (!rf_dtype_is_float(dtype) && (dtype == RF_BOOL || rf_promote(from, dtype) != dtype))
        working = rf_widest_integer(from);
    rf_node *sums = rf_graph_segmented_scan(cx->g, RF_SUM, s.x, s.resets, working, exclusive);
    return working == dtype ? sums : rf_narrow_sum(cx, sums, dtype);
}

/* x moved one place up a later axis, with zeros coming in. */
static rf_node *delayed(rf_context *cx, rf_node *x, int axis) {
    int64_t length = x->shape.dim[axis];
    rf_shape edge = x->shape;
    edge.dim[axis] = RF_MIN(length, 1);
    rf_node *zeros = rf_graph_full(cx->g, &edge, rf_int_as(cx, 0, x->dtype));
    if (length <= 1) return zeros;
    return rf_graph_concat(
        cx->g, (rf_node *[]){zeros, rf_take_range(cx, x, axis, 0, 1, length - 1)}, 2, axis);
}

static rf_node *running_sum(rf_context *cx, rf_scanned s, rf_dtype dtype, bool exclusive) {
    if (!s.axis) return cumsum_across_rows(cx, s, dtype, exclusive);
    rf_node *x = exclusive ? delayed(cx, s.x, s.axis) : s.x;
    return rf_sum_within_rows(cx, rf_graph_row_scan, x, rf_axis(s.axis), dtype);
}

static rf_node *running_product(rf_context *cx, rf_scanned s, rf_dtype dtype, bool exclusive) {
    rf_product_terms terms = rf_terms_of_factors(cx, s.x, dtype);
    for (int i = 0; i < terms.count; i++) {
        s.x = terms.at[i];
        terms.at[i] = running_sum(cx, s, rf_dtype_of_term_sum(s.x), exclusive);
    }
    return rf_product_of_sums(cx, &terms, dtype);
}

/* A variant is one of the first two, which is the value that changes nothing, and perhaps others.
 * cumsum() takes wide rows whole, as the checkpoints of earlier releases expect. */
enum { SUMS = 0, PRODUCTS = 1, SKIPS_NAN = 2, WHOLE_ROWS = 4 };

static rf_node *neutral_for(rf_context *cx, const rf_call *call, const rf_node *x) {
    return rf_int_as(cx, call->variant & PRODUCTS, x->dtype);
}

static rf_object *accumulate(rf_context *cx, const rf_call *call, rf_scanned s,
                             rf_object *exclusive) {
    bool is_cut = rf_node_is_wide(s.x) && s.x->shape.dim[0] && !(call->variant & WHOLE_ROWS) &&
                  (s.axis || !rf_has_tall_chunks(cx->g, s.x));
    rf_scan_lines lines = is_cut ? rf_lay_out_lines(cx, s) : (rf_scan_lines){.narrow = s};
    const rf_grouping *by = s.by;
    s = lines.narrow;
    if (call->variant & SKIPS_NAN && rf_dtype_is_float(s.x->dtype))
        s.x = rf_choose(cx, rf_unary(cx, RF_OP_ISNAN, s.x), neutral_for(cx, call, s.x), s.x);
    rf_dtype dtype = rf_prepare_sum(cx, &s.x, call->arg[2]);
    rf_node *result = (call->variant & PRODUCTS ? running_product : running_sum)(
        cx, s, dtype, rf_to_flag(cx, exclusive, false));
    return scan_result(cx, by, is_cut ? rf_restore_lines(cx, &lines, result) : result);
}

static rf_object *call_cumsum(rf_context *cx, const rf_call *call) {
    rf_scanned s = read_scanned(cx, call, call->arg[5], call->arg[6]);
    return accumulate(cx, call, s, call->arg[4]);
}

static rf_object *call_running_extreme(rf_context *cx, const rf_call *call) {
    rf_statistic what = (rf_statistic)call->variant;
    rf_scanned s = read_scanned(cx, call, call->arg[2], call->arg[3]);
    if (s.axis) return rf_new_array(cx, rf_graph_row_scan(cx->g, what, s.x, rf_axis(s.axis)));
    return scan_result(cx, s.by,
                       rf_graph_segmented_scan(cx->g, what, s.x, s.resets, s.x->dtype, false));
}

/* x without the first element of a non-empty axis, or without the last. */
static rf_node *without_end(rf_context *cx, rf_node *x, int axis, bool first) {
    if (!axis) return rf_trim_rows(cx, x, first, !first);
    return rf_take_range(cx, x, axis, first, 1, x->shape.dim[axis] - 1);
}

/* What diff() puts before or after x. One number stands for a whole slice. */
static rf_object *as_end(rf_context *cx, rf_object *given, const rf_node *x, int axis) {
    rf_node *end = rf_to_node(cx, given);
    if (end->shape.ndim) return given;
    rf_shape slice = x->shape;
    slice.dim[axis] = 1;
    if (!axis) slice = rf_graph_known_shape(cx->g, slice.ndim, slice.dim);
    return rf_new_array(cx, rf_graph_full(cx->g, &slice, end));
}

/* The Array API's spelling, which does not flatten. */
static rf_object *call_cumulative(rf_context *cx, const rf_call *call) {
    if (!call->arg[1] && rf_to_node(cx, call->arg[0])->shape.ndim > 1)
        RF_REFUSE(cx, "%s() needs axis= for an array with several axes", call->name);
    rf_scanned s = read_scanned(cx, call, NULL, NULL);
    if (rf_to_flag(cx, call->arg[4], false)) {
        rf_object *first = as_end(cx, rf_new_array(cx, neutral_for(cx, call, s.x)), s.x, s.axis);
        s.x = rf_concatenate_along(cx, (rf_node *[]){first->node, s.x}, 2, s.axis);
    }
    return accumulate(cx, call, s, NULL);
}

static rf_node *with_ends(rf_context *cx, const rf_call *call, rf_node *x, int axis) {
    enum { PREPEND = 3, APPEND };
    rf_object *parts[3];
    int count = 0;
    if (call->arg[PREPEND]) parts[count++] = as_end(cx, call->arg[PREPEND], x, axis);
    parts[count++] = rf_new_array(cx, x);
    if (call->arg[APPEND]) parts[count++] = as_end(cx, call->arg[APPEND], x, axis);
    return count == 1 ? x : rf_to_node(cx, rf_concatenate(cx, call->name, parts, count, axis));
}

static rf_object *call_diff(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    if (!x->shape.ndim) RF_REFUSE(cx, "diff() needs an array, not one number");
    int64_t order = call->arg[1] ? rf_compute_now(cx, rf_to_length(cx, call->arg[1], "n")).i64 : 1;
    int axis = call->arg[2] ? rf_to_axis(cx, call->arg[2], x->shape.ndim) : x->shape.ndim - 1;
    if (!order) return rf_new_alias(cx, x, call->arg[0]);
    x = with_ends(cx, call, x, axis);
    for (; order > 0 && x->shape.dim[axis] != 0; order--) {
        rf_node *later = without_end(cx, x, axis, true), *earlier = without_end(cx, x, axis, false);
        x = rf_binary(cx, x->dtype == RF_BOOL ? RF_OP_NE : RF_OP_SUB, later, earlier);
    }
    return rf_new_array(cx, x);
}

#define CUMSUM "a axis? dtype? out! exclusive? reset? by?"
#define CUMULATIVE "x axis? dtype? out! include_initial?"

const rf_function rf_scan_functions[] = {
    {"cumsum", CUMSUM, RF_FUNCTION_OR_METHOD, call_cumsum, SUMS | WHOLE_ROWS},
    {"cumprod", CUMSUM, RF_FUNCTION_OR_METHOD, call_cumsum, PRODUCTS},
    {"nancumsum", CUMSUM, RF_FUNCTION, call_cumsum, SUMS | SKIPS_NAN},
    {"nancumprod", CUMSUM, RF_FUNCTION, call_cumsum, PRODUCTS | SKIPS_NAN},
    {"cumulative_sum", CUMULATIVE, RF_FUNCTION, call_cumulative, SUMS},
    {"cumulative_prod", CUMULATIVE, RF_FUNCTION, call_cumulative, PRODUCTS},
    {"cummin", "a axis? reset? by?", RF_FUNCTION_OR_METHOD, call_running_extreme, RF_MIN},
    {"cummax", "a axis? reset? by?", RF_FUNCTION_OR_METHOD, call_running_extreme, RF_MAX},
    {"diff", "a n? axis? prepend? append?", RF_FUNCTION, call_diff, 0},
    {0},
};

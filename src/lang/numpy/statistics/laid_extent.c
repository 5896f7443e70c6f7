#include "lang/numpy/statistics/laid_extent.h"

#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/key_sums.h"
#include "lang/lower/shape.h"

/* Groups are padded to the longest, which may make a series so many times as long. */
enum { MOST_STRETCH = 4 };

/* Cuts each series into a line for each group. False if those are too uneven. */
static bool split_by_group(rf_context *cx, const rf_extent *e, rf_laid_extent *out) {
    rf_graph *g = cx->g;
    rf_extent *laid = &out->extent;
    rf_node *key = rf_align(cx, e->key, out->strips->shape.rows);
    int64_t groups = rf_compute_now(cx, e->shape.rows->length).i64, rows = key->shape.dim[0];
    if (!groups || groups > rows || !rf_graph_fits(g, key)) return false;
    rf_node *sizes = rf_sum_by_key(cx, key, rf_int(cx, groups), NULL);
    int64_t longest = RF_MAX(rf_compute_now(cx, rf_reduce_all(cx, RF_MAX, sizes, RF_I64)).i64, 1);
    rf_shape lines = rf_shape_of(laid->x->shape.rows, 3, (int64_t[]){0, groups, longest});
    if (groups * longest > MOST_STRETCH * rows || !rf_graph_holds_rows(g, &lines)) return false;

    rf_node *group = rf_graph_iota(g, &lines, 1), *place = rf_graph_iota(g, &lines, 2);
    rf_node *first = rf_graph_lookup(g, rf_graph_scan(g, RF_SUM, sizes, RF_I64, true), group);
    rf_node *order = rf_graph_argsort(g, rf_cast(cx, key, RF_U64));
    rf_node *taken = rf_graph_lookup(g, order, rf_binary(cx, RF_OP_ADD, first, place));
    rf_node *where = laid->where;
    *laid = rf_extent_of(cx, rf_graph_row_take(g, laid->x, taken), rf_axis(2), false);
    laid->where = rf_binary(cx, RF_OP_LT, place, rf_graph_lookup(g, sizes, group));
    if (where) rf_extent_narrow(cx, laid, rf_graph_row_take(g, where, taken));

    out->cells = rf_shape_of(rf_graph_rows(g, rf_int(cx, groups)), e->shape.ndim, e->shape.dim);
    out->strips = rf_strips_as(g, out->strips, &out->cells);
    out->gone = 0;
    return true;
}

bool rf_lay_extent(rf_context *cx, const rf_extent *e, rf_laid_extent *out) {
    rf_graph *g = cx->g;
    bool spans_rows = rf_extent_spans_rows(e), may_compute = cx->host->will_run;
    if (!rf_has_cut_rows(g, e->x) ||
        (e->key && (!may_compute || e->axes != rf_axis(0) || e->x->shape.ndim == RF_MAX_DIMS)))
        return false;
    rf_node *x = spans_rows && may_compute ? rf_measure(cx, e->x) : e->x;
    rf_strip_needs needs = {RF_SERIES_BY_SERIES, e->axes & rf_later_axes(&x->shape),
                            .is_costly_in_rows = true, .drops_rows = !e->key};
    const rf_strips *s = spans_rows ? rf_strips_for(g, x, needs) : rf_strips_holding(g, x, e->axes);
    if (!s) return false;
    if (spans_rows) rf_strips_note_series(g, s, x);
    x = rf_to_strips(g, s, x);
    if (!rf_graph_holds_rows(g, &x->shape)) return false;
    *out = (rf_laid_extent){
        rf_extent_of(cx, x, spans_rows ? rf_later_axes(&x->shape) : e->axes, false), s,
        rf_extent_of(cx, e->x, e->axes, false).shape, e->axes};
    if (e->where) out->extent.where = rf_to_strips(g, s, rf_align(cx, e->where, s->shape.rows));
    return !e->key || split_by_group(cx, e, out);
}

rf_extent rf_extent_in_any_order(rf_context *cx, rf_extent e) {
    rf_strip_needs needs = {RF_ROW_BY_ROW, .drops_rows = true};
    bool is_total = !e.key && e.axes == rf_axis(e.x->shape.ndim) - 1;
    const rf_strips *s = is_total ? rf_strips_for(cx->g, e.x, needs) : NULL;
    if (!s) return e;
    e.x = rf_to_strips(cx->g, s, e.x);
    if (e.where) e.where = rf_to_strips(cx->g, s, e.where);
    rf_node *within = rf_strips_within(cx->g, s, e.axes);
    if (within) rf_extent_narrow(cx, &e, within);
    return e;
}

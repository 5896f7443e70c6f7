#include "lang/lower/grouping.h"

#include "graph/move.h"
#include "graph/strips.h"
#include "lang/lower/gather.h"

/* Gaps between the groups cost little up to this many cells, whatever is kept of each row. */
enum { FEW_CELLS = 1 << 16 };
enum { FEW_COLUMNS = 8 }; /* a scan carries an exact sum for each */

/* Whether its rows are better picked where they lie than sent through a sort. */
static bool stays(rf_context *cx, const rf_node *x) {
    return rf_node_is_wide(x) || rf_has_tall_chunks(cx->g, x);
}

rf_node *rf_arrange(rf_context *cx, const rf_grouping *by, rf_node *x) {
    if (!by->sort_count || stays(cx, x)) return rf_take_rows(cx, x, by->order);
    for (int i = 0; i < by->sort_count; i++) x = rf_graph_sort(cx->g, x, by->sort_keys[i]);
    return x;
}

rf_node *rf_unarrange(rf_context *cx, const rf_grouping *by, rf_node *arranged) {
    rf_node *numbers = rf_row_numbers(cx, arranged);
    if (by->order == numbers) return arranged;
    if (!stays(cx, arranged)) return rf_graph_place(cx->g, arranged, by->order);
    return rf_take_rows(cx, arranged, rf_graph_place(cx->g, numbers, by->order));
}

rf_node *rf_places_in_runs(rf_context *cx, rf_node *starts) {
    rf_node *ones = rf_graph_full(cx->g, &starts->shape, rf_bool(cx, true));
    return rf_graph_segmented_scan(cx->g, RF_SUM, ones, starts, RF_I64, true);
}

/* Into the cells, of which the groups are then picked out. No pass has to number the groups first.
 */
static rf_node *reduce_by_cell(rf_context *cx, const rf_grouping *by, rf_reduction r) {
    r.key = by->cell;
    r.shape = rf_shape_of(by->occupied->shape.rows, r.shape.ndim, r.shape.dim);
    return rf_graph_filter(cx->g, rf_graph_reduce(cx->g, &r), by->occupied);
}

/* Whether a scan of each group ends with the result. No sum on the way may overflow. */
static bool is_end_of_scan(const rf_reduction *r) {
    const rf_shape *terms = &r->x->shape;
    bool keeps_rows = r->shape.ndim == terms->ndim && r->kept == rf_later_axes(terms);
    if (!keeps_rows || r->where || r->initial || rf_shape_width(terms) > FEW_COLUMNS) return false;
    if (r->what != RF_SUM) return r->what == RF_MIN || r->what == RF_MAX;
    if (rf_dtype_is_float(r->x->dtype)) return true;
    int64_t rows = rf_rows_at_most(terms->rows);
    return r->dtype == RF_I64 && rf_dtype_size(r->x->dtype) <= 4 && rows != RF_UNKNOWN &&
           rows <= INT32_MAX;
}

/* The terms travel with the sort that finds the groups. */
static rf_node *reduce_arranged(rf_context *cx, const rf_grouping *by, rf_reduction r) {
    if (r.x->kind != RF_NODE_FULL) r.x = rf_arrange(cx, by, r.x);
    if (by->ends && is_end_of_scan(&r)) /* which costs less than a cell for every few rows */
        return rf_graph_filter(
            cx->g, rf_graph_segmented_scan(cx->g, r.what, r.x, by->starts, r.dtype, false),
            by->ends);
    if (r.where) r.where = rf_arrange(cx, by, r.where);
    r.key = rf_last_true(cx, by->starts);
    r.keys_ascend = true;
    return rf_graph_reduce(cx->g, &r);
}

rf_node *rf_reduce_groups(rf_context *cx, const rf_grouping *by, const rf_reduction *reduction) {
    rf_reduction r = *reduction;
    r.unordered = r.x;
    if (r.initial && r.initial->shape.ndim) return rf_graph_reduce(cx->g, &r);
    bool in_strips = cx->host->will_run && rf_has_tall_chunks(cx->g, r.x);
    if (!by->cell && !in_strips) return reduce_arranged(cx, by, r);
    int64_t kept = rf_shape_width(&r.shape);
    if (!in_strips &&
        (kept == 1 || !cx->host->will_run || by->occupied->shape.dim[0] <= FEW_CELLS / kept))
        return reduce_by_cell(cx, by, r);
    r.key = rf_measured_index(cx, by);
    r.shape =
        rf_shape_of(rf_graph_rows(cx->g, rf_int(cx, rf_compute_now(cx, by->groups->length).i64)),
                    r.shape.ndim, r.shape.dim);
    return rf_graph_slice(cx->g, rf_graph_reduce(cx->g, &r), by->groups, rf_int(cx, 0),
                          rf_int(cx, 1));
}

rf_node *rf_measured_index(rf_context *cx, const rf_grouping *by) {
    int64_t groups = rf_compute_now(cx, by->groups->length).i64;
    return by->cell && groups == by->occupied->shape.dim[0] ? by->cell : by->index;
}

rf_node *rf_group_sizes(rf_context *cx, const rf_grouping *by) {
    rf_node *ones = rf_graph_full(cx->g, &by->index->shape, rf_bool(cx, true));
    rf_shape groups = rf_shape_of(by->groups, 1, NULL);
    return rf_reduce_groups(
        cx, by, &(rf_reduction){RF_SUM, ones, RF_I64, .key = by->index, .shape = groups});
}

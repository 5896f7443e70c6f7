#include "lang/lower/hits.h"

#include "graph/layout.h"
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/order.h"
#include "lang/lower/range_analysis.h"

enum { SPARSE_SHARE = 16 }; /* with fewer updates than one in this many rows, sorting is cheaper */

bool rf_targets_are_dense(rf_context *cx, const rf_targets *t, const rf_node *cells) {
    int64_t updates = rf_rows_at_most(t->index->shape.rows), rows = rf_rows_at_most(t->base);
    if (!rf_graph_fits(cx->g, cells)) return rows != RF_UNKNOWN && updates >= rows;
    return updates == RF_UNKNOWN || updates >= rows / SPARSE_SHARE;
}

rf_sorted_targets rf_sort_targets(rf_context *cx, const rf_targets *t) {
    rf_node *index = t->index;
    bool is_narrow = rf_value_range_of(cx, t->base->length).most <= UINT32_MAX;
    rf_node *order = rf_value_range_of(cx, index).ascends
                         ? rf_row_numbers(cx, index)
                         : rf_graph_argsort(cx->g, rf_cast(cx, index, is_narrow ? RF_U32 : RF_U64));
    rf_node *sorted = rf_take_rows(cx, index, order), *starts = rf_run_starts(cx, sorted);
    return (rf_sorted_targets){order, starts, rf_graph_filter(cx->g, sorted, starts)};
}

rf_node *rf_merge_hits(rf_context *cx, rf_node *base, rf_node *is_hit, rf_node *changed) {
    /* The rows before the first hit need one to ignore, even if there is no hit at all. */
    rf_shape one_row =
        rf_shape_of(rf_graph_rows(cx->g, rf_int(cx, 1)), base->shape.ndim, base->shape.dim);
    rf_node *parts[] = {rf_graph_full(cx->g, &one_row, rf_int_as(cx, 0, base->dtype)), changed};
    rf_node *latest = rf_take_rows_ascending(cx, rf_graph_concat_rows(cx->g, parts, 2),
                                             rf_graph_scan(cx->g, RF_SUM, is_hit, RF_I64, false));
    return rf_choose(cx, rf_extend_to(cx, is_hit, &base->shape), latest, base);
}

rf_winners rf_find_winners(rf_context *cx, const rf_targets *t) {
    rf_reduction last = {.what = RF_MAX,
                         .x = rf_row_numbers(cx, t->index),
                         .dtype = RF_I64,
                         .key = t->index,
                         .shape = rf_shape_of(t->base, 1, (int64_t[]){0})};
    if (rf_targets_are_dense(cx, t, rf_graph_iota(cx->g, &last.shape, 0))) {
        rf_node *of_each_row = rf_graph_reduce(cx->g, &last);
        rf_node *is_hit = rf_at_least(cx, of_each_row, 0);
        return (rf_winners){is_hit, rf_graph_filter(cx->g, of_each_row, is_hit)};
    }
    rf_sorted_targets s = rf_sort_targets(cx, t);
    rf_node *ends = rf_run_ends(cx, s.starts);
    return (rf_winners){rf_mask_at(cx, s.rows, t->base), rf_graph_filter(cx->g, s.order, ends)};
}

#include "lang/object/selection.h"

#include "graph/layout.h"
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/nulls.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"
#include "lang/object/columns.h"
#include "lang/object/convert.h"
#include "lang/object/entries.h"
#include "lang/object/slice.h"

enum { MOST_COMPUTED_COLUMNS = 1024 };

/* The mask is the first entry, and becomes the whole of the filtered axis. */
static void filter_rows(rf_context *cx, rf_selection *s) {
    rf_node *pair[] = {s->x, rf_fitted_mask(cx, s->x, s->at[0])};
    int axes = pair[1]->shape.ndim;
    rf_align_all(cx, pair, 2);
    rf_node *mask = rf_flatten(cx, pair[1]);
    rf_node *rows = rf_align(cx, rf_merge_axes(cx, pair[0], axes), mask->shape.rows);
    s->x = rf_graph_filter(cx->g, rows, mask);
    s->at[0] = (rf_index_entry){.kind = RF_BY_RANGE};
    for (int i = 1; i < s->count; i++) s->at[i].axis -= axes - 1;
    s->arrays--;
}

/* Whether x is replicated on every rank in any case. */
static bool is_at_hand(rf_context *cx, const rf_node *x) {
    return (x->kind == RF_NODE_LITERAL || x->kind == RF_NODE_FINISH) && rf_graph_fits(cx->g, x);
}

/* Cuts x down to the rows that a slice or an integer picks, so that no others are read. */
static void narrow_rows(rf_context *cx, rf_selection *s) {
    rf_index_entry *e = s->at;
    while (e->kind < RF_BY_RANGE) e++;
    if (e->kind == RF_BY_RANGE) {
        s->x = rf_slice_rows(cx, s->x, e->slice);
        e->slice = NULL;
    } else if (e->kind == RF_BY_POSITION && !is_at_hand(cx, s->x)) {
        rf_node *one = rf_int(cx, 1), *row = rf_checked_index(cx, s->x, 0, e->node);
        s->x = rf_graph_slice(cx->g, s->x, rf_graph_rows(cx->g, one), row, one);
        e->node = rf_int(cx, 0);
    }
}

/* x at a list of positions on a later axis. Evenly spaced ones are taken together. */
static rf_node *take_columns(rf_context *cx, rf_node *x, rf_index_entry e, int64_t count) {
    int64_t *at = RF_NEW(cx->arena, int64_t, count);
    for (int64_t i = 0; i < count; i++)
        at[i] = rf_computed_position(cx, x, e.axis, rf_graph_lookup(cx->g, e.node, rf_int(cx, i)));
    RF_LIST(rf_node *) runs = {0};
    for (int64_t first = 0, end; first < count; first = end) {
        int64_t step = first + 1 < count ? at[first + 1] - at[first] : 1;
        for (end = first + 1; end < count && at[end] - at[end - 1] == step;) end++;
        RF_PUSH(cx->arena, runs, rf_take_range(cx, x, e.axis, at[first], step, end - first));
    }
    if (!count) return rf_take_range(cx, x, e.axis, 0, 1, 0);
    return rf_graph_concat(cx->g, runs.at, runs.count, e.axis);
}

/* Applies the one array in x[:, columns], if the job itself decides its values. */
static void apply_columns(rf_context *cx, rf_selection *s) {
    if (s->arrays != 1 || s->at[0].kind != RF_BY_RANGE || !rf_place_of_arrays(s)) return;
    rf_index_entry *e = s->at;
    while (e->kind != RF_BY_POSITIONS) e++;
    if (e->node->from_data || e->node->shape.ndim != 1) return;
    int64_t count = rf_computed_dim(cx, e->node, 0);
    if (e->node->kind != RF_NODE_LITERAL && count > MOST_COMPUTED_COLUMNS) return;
    s->x = take_columns(cx, s->x, *e, count);
    e->kind = RF_BY_RANGE;
    s->arrays--;
}

/* For an index that keeps axis 0 and has no arrays. */
static rf_node *select_by_view(rf_context *cx, const rf_selection *s) {
    rf_view view = {0};
    int64_t dim[RF_MOST_ENTRIES] = {0};
    int ndim = 1;
    for (int i = 1; i < s->count; i++) {
        rf_index_entry e = s->at[i];
        if (e.kind == RF_NEW_AXIS) dim[ndim++] = 1;
        if (e.kind == RF_BY_POSITION)
            view.start[e.axis] = rf_computed_position(cx, s->x, e.axis, e.node);
        if (e.kind != RF_BY_RANGE) continue;
        rf_py_range range = rf_compute_slice(cx, e.slice, s->x->shape.dim[e.axis]);
        view.start[e.axis] = range.start;
        view.step[e.axis] = range.step;
        view.from[e.axis] = ndim;
        dim[ndim++] = range.count;
    }
    rf_check_ndim(cx, ndim);
    return rf_graph_view(cx->g, s->x, ndim, dim, &view);
}

/* For any other index that has no arrays. Axis 0 is taken whole, or at one position. */
static rf_node *select_by_strides(rf_context *cx, const rf_selection *s) {
    rf_stride strides[RF_MAX_DIMS] = {{0}};
    int64_t dim[RF_MOST_ENTRIES] = {0};
    int ndim = 0;
    for (const rf_index_entry *e = s->at; e < s->at + s->count; e++) {
        if (e->kind == RF_NEW_AXIS) dim[ndim++] = 1;
        if (e->kind == RF_BY_POSITION)
            strides[e->axis].start = rf_checked_index(cx, s->x, e->axis, e->node);
        if (e->kind != RF_BY_RANGE) continue;
        rf_py_range range = rf_compute_slice(cx, e->slice, rf_computed_dim(cx, s->x, e->axis));
        strides[e->axis] = (rf_stride){rf_int(cx, range.start), range.step, ndim};
        dim[ndim++] = range.count;
    }
    rf_check_ndim(cx, ndim);
    rf_shape shape = rf_graph_known_shape(cx->g, ndim, dim);
    return rf_graph_restride(cx->g, s->x, &shape, strides);
}

static int64_t stride_of(const rf_node *x, int axis, int axes) {
    int64_t stride = 1;
    while (++axis < axes) stride *= x->shape.dim[axis];
    return stride;
}

/* What the integers and index arrays on the first `axes` axes, broadcast together, add to the flat
 * index of those axes. */
static rf_node *offset_of_positions(rf_context *cx, const rf_selection *s, int axes) {
    rf_node *offset = rf_int(cx, 0);
    for (int i = 0; i < s->count; i++) {
        rf_index_entry e = s->at[i];
        if (e.kind < RF_BY_POSITION || e.axis >= axes) continue;
        rf_node *position = rf_checked_index(cx, s->x, e.axis, e.node);
        int64_t stride = stride_of(s->x, e.axis, axes);
        rf_node *terms[] = {offset, rf_with(cx, RF_OP_MUL, position, stride)};
        rf_broadcast(cx, terms, 2);
        offset = rf_binary(cx, RF_OP_ADD, terms[0], terms[1]);
    }
    return offset;
}

/* How many entries there are up to the last array, if all of them are positions; otherwise 0. */
static int leading_positions(const rf_selection *s) {
    int count = 0;
    for (int arrays = 0; arrays < s->arrays; count++) {
        if (s->at[count].kind < RF_BY_POSITION) return 0;
        arrays += s->at[count].kind == RF_BY_POSITIONS;
    }
    return count;
}

/* x[i, j, ...]: the first `axes` axes become one, whose rows are taken. The other entries are
 * applied first, so that less is moved. */
static rf_node *select_by_rows(rf_context *cx, const rf_selection *s, int axes) {
    rf_selection rest = *s;
    for (int axis = 0; axis < axes; axis++)
        rest.at[axis] = (rf_index_entry){.kind = RF_BY_RANGE, .axis = axis};
    rf_node *rows = select_by_view(cx, &rest);
    if (axes == 1) return rf_index_rows(cx, rows, s->at[0].node);
    rf_node *index = offset_of_positions(cx, s, axes);
    rows = rf_merge_axes(cx, rows, axes);
    const rf_node *first = s->at[0].node;
    bool one_from_each_row = first->kind == RF_NODE_IOTA && index->shape.ndim == 1 &&
                             first->shape.rows == index->shape.rows;
    return one_from_each_row ? rf_take_rows_ascending(cx, rows, index)
                             : rf_take_rows(cx, rows, index);
}

/* Whether the selection is sure to visit x's elements in order, as x[:, mask] does. */
static bool keeps_order(rf_context *cx, const rf_selection *s) {
    if (s->arrays > 1 || (s->arrays && !rf_place_of_arrays(s))) return false;
    for (const rf_index_entry *e = s->at; e < s->at + s->count; e++) {
        if (e->kind == RF_BY_RANGE && e->axis &&
            rf_compute_slice(cx, e->slice, s->x->shape.dim[e->axis]).step < 0)
            return false;
        if (e->kind != RF_BY_POSITIONS || e->was_mask) continue;
        rf_value_range values = rf_value_range_of(cx, e->node);
        if (!values.ascends || values.least < 0 || e->axis != s->x->shape.ndim - 1) return false;
    }
    return true;
}

/* An axis of the result: its length, and how far one step along it moves in x. */
typedef struct {
    rf_node *length;
    int64_t stride;
} result_axis;

/* Any selection, one element at a time. */
static rf_node *select_by_elements(rf_context *cx, const rf_selection *s) {
    rf_node *x = s->x, *offset = offset_of_positions(cx, s, x->shape.ndim);
    result_axis axes[RF_MOST_ENTRIES + RF_MAX_DIMS] = {{0}};
    int ndim = 0, arrays_end = 0, place = rf_place_of_arrays(s);
    for (int i = 0; i < s->count; i++) {
        rf_index_entry e = s->at[i];
        for (int k = 0; i == place && k < offset->shape.ndim; k++, arrays_end = ndim)
            axes[ndim++].length = rf_dim(cx, offset, k);
        if (e.kind == RF_NEW_AXIS) axes[ndim++].length = rf_int(cx, 1);
        if (e.kind != RF_BY_RANGE) continue;
        int64_t stride = stride_of(x, e.axis, x->shape.ndim);
        if (!e.axis) {
            axes[ndim++] = (result_axis){x->shape.rows->length, stride};
            continue;
        }
        rf_py_range range = rf_compute_slice(cx, e.slice, x->shape.dim[e.axis]);
        offset = rf_with(cx, RF_OP_ADD, offset, range.start * stride);
        axes[ndim++] = (result_axis){rf_int(cx, range.count), range.step * stride};
    }
    rf_check_ndim(cx, ndim);

    int64_t dim[RF_MAX_DIMS] = {0};
    for (int axis = 1; axis < ndim; axis++) dim[axis] = rf_compute_now(cx, axes[axis].length).i64;
    bool arrays_lead = arrays_end && arrays_end == offset->shape.ndim;
    rf_shape shape = rf_checked_shape(
        cx, arrays_lead ? offset->shape.rows : rf_graph_rows(cx->g, axes[0].length), ndim, dim);
    for (int axis = arrays_end; arrays_end && axis < ndim; axis++)
        offset = rf_insert_axis(cx, offset, offset->shape.ndim);
    rf_node *index = rf_broadcast_to(cx, offset, &shape);
    for (int axis = 0; axis < ndim; axis++)
        if (axes[axis].stride)
            index = rf_binary(
                cx, RF_OP_ADD, index,
                rf_with(cx, RF_OP_MUL, rf_graph_iota(cx->g, &shape, axis), axes[axis].stride));
    if (rf_graph_fits(cx->g, x)) return rf_graph_lookup(cx->g, x, index);
    return keeps_order(cx, s) ? rf_take_rows_ascending(cx, rf_flatten(cx, x), index)
                              : rf_take_rows(cx, rf_flatten(cx, x), index);
}

static rf_node *apply_to_values(rf_context *cx, rf_selection *s) {
    rf_add_axes_of_flags(cx, s);
    if (!s->x->shape.ndim) {
        for (int i = 0; i < s->count; i++)
            if (s->at[i].kind == RF_NEW_AXIS) s->x = rf_insert_axis(cx, s->x, 0);
        return s->x;
    }
    if (rf_has_pieces(cx, s->x)) {
        rf_array_box box = rf_split_box(cx, s);
        s->x = rf_take_box(cx, s->x, &box);
    }
    if (s->at[0].kind == RF_BY_MASK && s->arrays == 1) filter_rows(cx, s);
    if (rf_selection_crops(cx, s)) {
        narrow_rows(cx, s);
        rf_crop_selection(cx, s);
    }
    rf_list_masks(cx, s);
    narrow_rows(cx, s);
    apply_columns(cx, s);
    if (!s->arrays)
        return s->at[0].kind == RF_BY_RANGE ? select_by_view(cx, s) : select_by_strides(cx, s);
    int axes = leading_positions(s);
    bool is_list_of_rows = axes == 1 && s->at[0].node->shape.ndim == 1;
    return is_list_of_rows || (axes && !rf_graph_fits(cx->g, s->x)) ? select_by_rows(cx, s, axes)
                                                                    : select_by_elements(cx, s);
}

/* A null that is not selected does no harm. */
static rf_node *apply(rf_context *cx, rf_selection *s) {
    rf_nullable x = rf_split_nulls(s->x);
    if (x.valid) {
        rf_selection same = *s;
        same.x = x.valid;
        x.valid = apply_to_values(cx, &same);
    }
    s->x = x.values;
    x.values = apply_to_values(cx, s);
    return rf_join_nulls(cx, x);
}

rf_selected rf_select(rf_context *cx, rf_node *x, rf_object *index) {
    rf_selection s = rf_read_entries(cx, x, index);
    rf_node *part = apply(cx, &s);
    return (rf_selected){part, s.copies, rf_selects_scalar(&s, part)};
}

const rf_selection *rf_read_selection(rf_context *cx, rf_node *x, rf_object *index) {
    rf_spend(cx, sizeof(rf_selection));
    rf_selection s = rf_read_entries(cx, x, index);
    return rf_arena_copy(cx->arena, &s, sizeof s);
}

rf_node *rf_apply_selection(rf_context *cx, const rf_selection *read, rf_node *x) {
    rf_selection s = rf_selection_for(read, x);
    return apply(cx, &s);
}

bool rf_selects_copy(const rf_selection *read) { return read->copies; }

bool rf_selects_scalar(const rf_selection *read, const rf_node *part) {
    return !part->shape.ndim && !read->has_ellipsis;
}

rf_node *rf_flat_positions(rf_context *cx, rf_node *x, const rf_object *indices) {
    rf_check_index_count(cx, x, indices->count);
    rf_selection s = {.x = x, .count = indices->count};
    for (int axis = 0; axis < s.count; axis++)
        s.at[axis] =
            (rf_index_entry){.kind = RF_BY_POSITIONS,
                             .axis = axis,
                             .node = rf_to_indices(cx, indices->items[axis], "the indices")};
    return offset_of_positions(cx, &s, s.count);
}

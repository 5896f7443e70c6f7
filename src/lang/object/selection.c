#include "lang/object/selection.h"

#include "graph/layout.h"
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"
#include "lang/object/convert.h"
#include "lang/object/slice.h"
#include "lang/object/strings.h"

#include <inttypes.h>

enum { MOST_ENTRIES = 2 * RF_MAX_DIMS + 1, MOST_COMPUTED_COLUMNS = 1024 };

/* GAP is a `...` that stands for no axes, yet separates the entries around it. */
typedef enum { NEW_AXIS, GAP, RANGE, POSITION, POSITIONS, MASK } entry_kind;

typedef struct {
    entry_kind kind;
    int axis;               /* of the indexed array */
    const rf_object *slice; /* RANGE; NULL for the whole axis */
    rf_node *node;          /* the kinds after RANGE */
    bool was_mask;          /* POSITIONS */
} entry;

/* An index with an entry for every axis of x. */
typedef struct rf_selection {
    rf_node *x;
    entry at[MOST_ENTRIES];
    int count, arrays;
    bool copies, has_ellipsis;
} selection;

static entry read_entry(rf_context *cx, rf_object *item) {
    if (item->kind == RF_OBJECT_NONE) return (entry){.kind = NEW_AXIS};
    if (item->kind == RF_OBJECT_ELLIPSIS) return (entry){.kind = GAP};
    if (item->kind == RF_OBJECT_SLICE) return (entry){.kind = RANGE, .slice = item};
    if (rf_is_texts(item))
        RF_REFUSE_AS(cx, INDEX,
                     "an array of numbers has no fields, so it cannot be indexed by a string");
    bool is_empty_list = rf_is_sequence(item) && !item->count;
    rf_node *node = is_empty_list ? rf_to_node_as(cx, item, RF_I64) : rf_to_node(cx, item);
    if (rf_dtype_is_float(node->dtype))
        RF_REFUSE_AS(cx, INDEX, "an index must be an integer or a mask, not %s; convert it with %s",
                     rf_describe(cx, item), node->shape.ndim ? "astype(int64)" : "int()");
    if (node->dtype != RF_BOOL)
        return (entry){.kind = node->shape.ndim ? POSITIONS : POSITION, .node = node};
    return (entry){.kind = MASK, .node = node};
}

static int axes_taken(entry e) { return e.kind == MASK ? e.node->shape.ndim : e.kind >= RANGE; }

/* A flag is a mask of no axes. */
static bool is_flag(entry e) { return e.kind == MASK && !e.node->shape.ndim; }

static void check_index_count(rf_context *cx, const rf_node *x, int count) {
    if (count > x->shape.ndim)
        RF_REFUSE_AS(cx, INDEX, "too many indices: %d, for an array of shape %s", count,
                     rf_shape_text(cx, &x->shape));
}

static selection read_selection(rf_context *cx, rf_node *x, rf_object *index) {
    int count = index->kind == RF_OBJECT_TUPLE ? index->count : 1, taken = 0, gaps = 0, added = 0;
    entry *written = RF_NEW(cx->arena, entry, count + 1);
    bool copies = false;
    for (int i = 0; i < count; i++) {
        rf_object *item = index->kind == RF_OBJECT_TUPLE ? index->items[i] : index;
        written[i] = read_entry(cx, item);
        copies |= written[i].kind >= POSITIONS || item->memory; /* even an array of no axes */
        taken += axes_taken(written[i]);
        gaps += written[i].kind == GAP;
        added += written[i].kind == NEW_AXIS || is_flag(written[i]);
    }
    if (gaps > 1) RF_REFUSE_AS(cx, INDEX, "an index can have only one '...'");
    check_index_count(cx, x, taken);
    rf_check_ndim(cx, added);
    if (!gaps) written[count++].kind = GAP;

    selection s = {.x = x, .copies = copies, .has_ellipsis = gaps};
    for (int i = 0, axis = 0; i < count; i++) {
        entry e = written[i];
        bool expands = e.kind == GAP && taken < x->shape.ndim;
        if (expands) e.kind = RANGE;
        for (int copies = expands ? x->shape.ndim - taken : 1; copies > 0; copies--) {
            e.axis = axis;
            axis += axes_taken(e);
            if (e.kind != GAP || s.count) s.at[s.count++] = e;
        }
        s.arrays += e.kind >= POSITIONS;
    }
    return s;
}

/* A flag adds an axis of length 1, and picks the one position on it, or none. */
static void add_axes_of_flags(rf_context *cx, selection *s) {
    int added = 0;
    for (entry *e = s->at; e < s->at + s->count; e++) {
        e->axis += added;
        if (!is_flag(*e)) continue;
        s->x = rf_insert_axis(cx, s->x, e->axis);
        rf_shape picked = rf_vector_shape(cx, rf_int(cx, rf_compute_now(cx, e->node).b8));
        *e = (entry){POSITIONS, e->axis, .node = rf_graph_iota(cx->g, &picked, 0)};
        added++;
    }
}

/* The mask, in the shape of the axes that it covers. As in NumPy, an axis of length 0 fits any. */
static rf_node *fitted_mask(rf_context *cx, const rf_node *x, entry e) {
    const rf_shape *own = &e.node->shape;
    bool has_empty_misfit = false;
    for (int k = 0; k < own->ndim; k++) {
        bool on_rows = !k && !e.axis;
        int64_t length = on_rows ? own->dim[0] : rf_computed_dim(cx, e.node, k);
        int64_t wanted = x->shape.dim[e.axis + k];
        if (length == wanted || (on_rows && (length == RF_UNKNOWN || wanted == RF_UNKNOWN)))
            continue;
        has_empty_misfit |= !length;
        if (!length) continue;
        if (on_rows)
            rf_raise(cx->arena, RF_BECAUSE(RF_ERR_DATA, RF_CAUSE_INDEX), cx->g->at,
                     "the lengths do not match: %" PRId64 " rows and %" PRId64 " rows", wanted,
                     length);
        if (own->ndim == 1)
            RF_REFUSE_AS(cx, INDEX,
                         "a mask of length %" PRId64
                         " does not fit axis %d of an array of shape %s",
                         length, e.axis, rf_shape_text(cx, &x->shape));
        RF_REFUSE_AS(cx, INDEX, "a mask of shape %s does not fit an array of shape %s",
                     rf_shape_text(cx, own), rf_shape_text(cx, &x->shape));
    }
    if (!has_empty_misfit) return e.node;
    const rf_rows *rows = e.axis ? rf_graph_rows(cx->g, rf_dim(cx, x, e.axis)) : x->shape.rows;
    rf_shape shape = rf_shape_of(rows, own->ndim, x->shape.dim + e.axis);
    return rf_graph_full(cx->g, &shape, rf_bool(cx, false));
}

/* The mask is the first entry, and becomes the whole of the filtered axis. */
static void filter_rows(rf_context *cx, selection *s) {
    rf_node *pair[] = {s->x, fitted_mask(cx, s->x, s->at[0])};
    int axes = pair[1]->shape.ndim;
    rf_align_all(cx, pair, 2);
    s->x = rf_graph_filter(cx->g, rf_merge_axes(cx, pair[0], axes), rf_flatten(cx, pair[1]));
    s->at[0] = (entry){.kind = RANGE};
    for (int i = 1; i < s->count; i++) s->at[i].axis -= axes - 1;
    s->arrays--;
}

/* Where the mask is true, counted in C order over its axes. */
static rf_node *mask_positions(rf_context *cx, const rf_node *x, entry e) {
    rf_node *mask = fitted_mask(cx, x, e);
    if (!e.axis) return rf_flatnonzero(cx, rf_align(cx, mask, x->shape.rows));
    if (mask->kind != RF_NODE_LITERAL) return rf_flatnonzero(cx, mask);
    int64_t length = rf_size(cx, &mask->shape)->value.i64;
    int64_t *positions = RF_NEW(cx->arena, int64_t, length);
    rf_array literal = {.dtype = RF_I64, .ndim = 1, .data = positions};
    for (int64_t i = 0; i < length; i++)
        if (rf_scalar_at(RF_BOOL, mask->data, i).b8) positions[literal.dim[0]++] = i;
    return rf_graph_literal(cx->g, &literal);
}

/* Makes each mask a list of positions. The axes that one covers become one axis. */
static void list_masks(rf_context *cx, selection *s) {
    int merged = 0;
    for (entry *e = s->at; e < s->at + s->count; e++) {
        e->axis -= merged;
        if (e->kind != MASK) continue;
        int axes = e->node->shape.ndim;
        *e = (entry){POSITIONS, e->axis, .node = mask_positions(cx, s->x, *e), .was_mask = true};
        if (axes == 1) continue;
        merged += axes - 1;
        if (!e->axis) {
            s->x = rf_merge_axes(cx, s->x, axes);
            continue;
        }
        int64_t dim[RF_MAX_DIMS] = {0};
        for (int axis = 1, to = 0; axis < s->x->shape.ndim; axis++) {
            if (axis <= e->axis || axis >= e->axis + axes) dim[++to] = 1;
            dim[to] *= s->x->shape.dim[axis];
        }
        s->x = rf_graph_reshape(cx->g, s->x, s->x->shape.ndim - axes + 1, dim);
    }
}

/* Whether x is replicated on every rank in any case. */
static bool is_at_hand(rf_context *cx, const rf_node *x) {
    return (x->kind == RF_NODE_LITERAL || x->kind == RF_NODE_FINISH) && rf_graph_fits(cx->g, x);
}

/* Cuts x down to the rows that a slice or an integer picks, so that no others are read. */
static void narrow_rows(rf_context *cx, selection *s) {
    entry *e = s->at;
    while (e->kind < RANGE) e++;
    if (e->kind == RANGE) {
        s->x = rf_slice_rows(cx, s->x, e->slice);
        e->slice = NULL;
    } else if (e->kind == POSITION && !is_at_hand(cx, s->x)) {
        rf_node *one = rf_int(cx, 1), *row = rf_checked_index(cx, s->x, 0, e->node);
        s->x = rf_graph_slice(cx->g, s->x, rf_graph_rows(cx->g, one), row, one);
        e->node = rf_int(cx, 0);
    }
}

/* NumPy puts the axes of the index arrays where the first of them stands, unless another kind of
 * entry comes between those and the integers; then they go first. Returns that entry's number. */
static int place_of_arrays(const selection *s) {
    int first = -1;
    for (int i = 0; i < s->count; i++) {
        if (s->at[i].kind < POSITION) continue;
        if (first >= 0 && s->at[i - 1].kind < POSITION) return 0;
        if (first < 0) first = i;
    }
    return first;
}

static int64_t computed_position(rf_context *cx, const rf_node *x, int axis, rf_node *index) {
    rf_node *constant = rf_graph_const(cx->g, rf_compute_now(cx, index));
    return rf_checked_index(cx, x, axis, constant)->value.i64;
}

/* x at a list of positions on a later axis. Evenly spaced ones are taken together. */
static rf_node *take_columns(rf_context *cx, rf_node *x, entry e, int64_t count) {
    int64_t *at = RF_NEW(cx->arena, int64_t, count);
    for (int64_t i = 0; i < count; i++)
        at[i] = computed_position(cx, x, e.axis, rf_graph_lookup(cx->g, e.node, rf_int(cx, i)));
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
static void apply_columns(rf_context *cx, selection *s) {
    if (s->arrays != 1 || s->at[0].kind != RANGE || !place_of_arrays(s)) return;
    entry *e = s->at;
    while (e->kind != POSITIONS) e++;
    if (e->node->from_data || e->node->shape.ndim != 1) return;
    int64_t count = rf_computed_dim(cx, e->node, 0);
    if (e->node->kind != RF_NODE_LITERAL && count > MOST_COMPUTED_COLUMNS) return;
    s->x = take_columns(cx, s->x, *e, count);
    e->kind = RANGE;
    s->arrays--;
}

/* For an index that keeps axis 0 and has no arrays. */
static rf_node *select_by_view(rf_context *cx, const selection *s) {
    rf_view view = {0};
    int64_t dim[MOST_ENTRIES] = {0};
    int ndim = 1;
    for (int i = 1; i < s->count; i++) {
        entry e = s->at[i];
        if (e.kind == NEW_AXIS) dim[ndim++] = 1;
        if (e.kind == POSITION) view.start[e.axis] = computed_position(cx, s->x, e.axis, e.node);
        if (e.kind != RANGE) continue;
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
static rf_node *select_by_strides(rf_context *cx, const selection *s) {
    rf_stride strides[RF_MAX_DIMS] = {{0}};
    int64_t dim[MOST_ENTRIES] = {0};
    int ndim = 0;
    for (const entry *e = s->at; e < s->at + s->count; e++) {
        if (e->kind == NEW_AXIS) dim[ndim++] = 1;
        if (e->kind == POSITION)
            strides[e->axis].start = rf_checked_index(cx, s->x, e->axis, e->node);
        if (e->kind != RANGE) continue;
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
static rf_node *offset_of_positions(rf_context *cx, const selection *s, int axes) {
    rf_node *offset = rf_int(cx, 0);
    for (int i = 0; i < s->count; i++) {
        entry e = s->at[i];
        if (e.kind < POSITION || e.axis >= axes) continue;
        rf_node *position = rf_checked_index(cx, s->x, e.axis, e.node);
        int64_t stride = stride_of(s->x, e.axis, axes);
        rf_node *terms[] = {offset, rf_with(cx, RF_OP_MUL, position, stride)};
        rf_broadcast(cx, terms, 2);
        offset = rf_binary(cx, RF_OP_ADD, terms[0], terms[1]);
    }
    return offset;
}

/* How many entries there are up to the last array, if all of them are positions; otherwise 0. */
static int leading_positions(const selection *s) {
    int count = 0;
    for (int arrays = 0; arrays < s->arrays; count++) {
        if (s->at[count].kind < POSITION) return 0;
        arrays += s->at[count].kind == POSITIONS;
    }
    return count;
}

/* x[i, j, ...]: the first `axes` axes become one, whose rows are taken. The other entries are
 * applied first, so that less is moved. */
static rf_node *select_by_rows(rf_context *cx, const selection *s, int axes) {
    selection rest = *s;
    for (int axis = 0; axis < axes; axis++) rest.at[axis] = (entry){.kind = RANGE, .axis = axis};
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
static bool keeps_order(rf_context *cx, const selection *s) {
    if (s->arrays > 1 || (s->arrays && !place_of_arrays(s))) return false;
    for (const entry *e = s->at; e < s->at + s->count; e++) {
        if (e->kind == RANGE && e->axis &&
            rf_compute_slice(cx, e->slice, s->x->shape.dim[e->axis]).step < 0)
            return false;
        if (e->kind != POSITIONS || e->was_mask) continue;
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
static rf_node *select_by_elements(rf_context *cx, const selection *s) {
    rf_node *x = s->x, *offset = offset_of_positions(cx, s, x->shape.ndim);
    result_axis axes[MOST_ENTRIES + RF_MAX_DIMS] = {{0}};
    int ndim = 0, arrays_end = 0, place = place_of_arrays(s);
    for (int i = 0; i < s->count; i++) {
        entry e = s->at[i];
        for (int k = 0; i == place && k < offset->shape.ndim; k++, arrays_end = ndim)
            axes[ndim++].length = rf_dim(cx, offset, k);
        if (e.kind == NEW_AXIS) axes[ndim++].length = rf_int(cx, 1);
        if (e.kind != RANGE) continue;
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

static rf_node *apply(rf_context *cx, selection *s) {
    add_axes_of_flags(cx, s);
    if (!s->x->shape.ndim) {
        for (int i = 0; i < s->count; i++)
            if (s->at[i].kind == NEW_AXIS) s->x = rf_insert_axis(cx, s->x, 0);
        return s->x;
    }
    if (s->at[0].kind == MASK && s->arrays == 1) filter_rows(cx, s);
    list_masks(cx, s);
    narrow_rows(cx, s);
    apply_columns(cx, s);
    if (!s->arrays)
        return s->at[0].kind == RANGE ? select_by_view(cx, s) : select_by_strides(cx, s);
    int axes = leading_positions(s);
    bool is_list_of_rows = axes == 1 && s->at[0].node->shape.ndim == 1;
    return is_list_of_rows || (axes && !rf_graph_fits(cx->g, s->x)) ? select_by_rows(cx, s, axes)
                                                                    : select_by_elements(cx, s);
}

rf_selected rf_select(rf_context *cx, rf_node *x, rf_object *index) {
    selection s = read_selection(cx, x, index);
    rf_node *part = apply(cx, &s);
    return (rf_selected){part, s.copies, rf_selects_scalar(&s, part)};
}

const rf_selection *rf_read_selection(rf_context *cx, rf_node *x, rf_object *index) {
    rf_spend(cx, sizeof(selection));
    selection s = read_selection(cx, x, index);
    return rf_arena_copy(cx->arena, &s, sizeof s);
}

rf_node *rf_apply_selection(rf_context *cx, const rf_selection *read, rf_node *x) {
    selection s = *read;
    for (int axis = s.x->shape.ndim; axis < x->shape.ndim; axis++)
        s.at[s.count++] = (entry){.kind = RANGE, .axis = axis};
    s.x = x;
    return apply(cx, &s);
}

bool rf_selects_copy(const rf_selection *read) { return read->copies; }

bool rf_selects_scalar(const rf_selection *read, const rf_node *part) {
    return !part->shape.ndim && !read->has_ellipsis;
}

rf_node *rf_flat_positions(rf_context *cx, rf_node *x, const rf_object *indices) {
    check_index_count(cx, x, indices->count);
    selection s = {.x = x, .count = indices->count};
    for (int axis = 0; axis < s.count; axis++)
        s.at[axis] = (entry){.kind = POSITIONS,
                             .axis = axis,
                             .node = rf_to_indices(cx, indices->items[axis], "the indices")};
    return offset_of_positions(cx, &s, s.count);
}

#include "lang/object/entries.h"

#include "lang/lower/gather.h"
#include "lang/object/convert.h"
#include "lang/object/slice.h"
#include "lang/object/strings.h"

#include <inttypes.h>

static rf_index_entry read_entry(rf_context *cx, rf_object *item) {
    if (item->kind == RF_OBJECT_NONE) return (rf_index_entry){.kind = RF_NEW_AXIS};
    if (item->kind == RF_OBJECT_ELLIPSIS) return (rf_index_entry){.kind = RF_GAP};
    if (item->kind == RF_OBJECT_SLICE) return (rf_index_entry){.kind = RF_BY_RANGE, .slice = item};
    if (rf_is_texts(item))
        RF_REFUSE_AS(cx, INDEX,
                     "an array of numbers has no fields, so it cannot be indexed by a string");
    bool is_empty_list = rf_is_sequence(item) && !item->count;
    rf_node *node = is_empty_list ? rf_to_node_as(cx, item, RF_I64) : rf_to_node(cx, item);
    if (rf_dtype_is_float(node->dtype))
        RF_REFUSE_AS(cx, INDEX, "an index must be an integer or a mask, not %s; convert it with %s",
                     rf_describe(cx, item), node->shape.ndim ? "astype(int64)" : "int()");
    if (node->dtype != RF_BOOL)
        return (rf_index_entry){.kind = node->shape.ndim ? RF_BY_POSITIONS : RF_BY_POSITION,
                                .node = node};
    return (rf_index_entry){.kind = RF_BY_MASK, .node = node};
}

static int axes_taken(rf_index_entry e) {
    return e.kind == RF_BY_MASK ? e.node->shape.ndim : e.kind >= RF_BY_RANGE;
}

/* A flag is a mask of no axes. */
static bool is_flag(rf_index_entry e) { return e.kind == RF_BY_MASK && !e.node->shape.ndim; }

void rf_check_index_count(rf_context *cx, const rf_node *x, int count) {
    if (count > x->shape.ndim)
        RF_REFUSE_AS(cx, INDEX, "too many indices: %d, for an array of shape %s", count,
                     rf_shape_text(cx, &x->shape));
}

rf_selection rf_read_entries(rf_context *cx, rf_node *x, rf_object *index) {
    int count = index->kind == RF_OBJECT_TUPLE ? index->count : 1, taken = 0, gaps = 0, added = 0;
    rf_index_entry *written = RF_NEW(cx->arena, rf_index_entry, count + 1);
    bool copies = false;
    for (int i = 0; i < count; i++) {
        rf_object *item = index->kind == RF_OBJECT_TUPLE ? index->items[i] : index;
        written[i] = read_entry(cx, item);
        copies |= written[i].kind >= RF_BY_POSITIONS || item->memory; /* even an array of no axes */
        taken += axes_taken(written[i]);
        gaps += written[i].kind == RF_GAP;
        added += written[i].kind == RF_NEW_AXIS || is_flag(written[i]);
    }
    if (gaps > 1) RF_REFUSE_AS(cx, INDEX, "an index can have only one '...'");
    rf_check_index_count(cx, x, taken);
    rf_check_ndim(cx, added);
    if (!gaps) written[count++].kind = RF_GAP;

    rf_selection s = {.x = x, .copies = copies, .has_ellipsis = gaps};
    for (int i = 0, axis = 0; i < count; i++) {
        rf_index_entry e = written[i];
        bool expands = e.kind == RF_GAP && taken < x->shape.ndim;
        if (expands) e.kind = RF_BY_RANGE;
        for (int copies = expands ? x->shape.ndim - taken : 1; copies > 0; copies--) {
            e.axis = axis;
            axis += axes_taken(e);
            if (e.kind != RF_GAP || s.count) s.at[s.count++] = e;
        }
        s.arrays += e.kind >= RF_BY_POSITIONS;
    }
    return s;
}

void rf_add_axes_of_flags(rf_context *cx, rf_selection *s) {
    int added = 0;
    for (rf_index_entry *e = s->at; e < s->at + s->count; e++) {
        e->axis += added;
        if (!is_flag(*e)) continue;
        s->x = rf_insert_axis(cx, s->x, e->axis);
        rf_shape picked = rf_vector_shape(cx, rf_int(cx, rf_compute_now(cx, e->node).b8));
        *e = (rf_index_entry){RF_BY_POSITIONS, e->axis, .node = rf_graph_iota(cx->g, &picked, 0)};
        added++;
    }
}

rf_node *rf_fitted_mask(rf_context *cx, const rf_node *x, rf_index_entry e) {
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

rf_node *rf_mask_positions(rf_context *cx, const rf_node *x, rf_index_entry e) {
    rf_node *mask = rf_fitted_mask(cx, x, e);
    if (!e.axis) return rf_flatnonzero(cx, rf_align(cx, mask, x->shape.rows));
    if (mask->kind != RF_NODE_LITERAL) return rf_flatnonzero(cx, mask);
    int64_t length = rf_size(cx, &mask->shape)->value.i64;
    int64_t *positions = RF_NEW(cx->arena, int64_t, length);
    rf_array literal = {.dtype = RF_I64, .ndim = 1, .data = positions};
    for (int64_t i = 0; i < length; i++)
        if (rf_scalar_at(RF_BOOL, mask->data, i).b8) positions[literal.dim[0]++] = i;
    return rf_graph_literal(cx->g, &literal);
}

void rf_list_masks(rf_context *cx, rf_selection *s) {
    int merged = 0;
    for (rf_index_entry *e = s->at; e < s->at + s->count; e++) {
        e->axis -= merged;
        if (e->kind != RF_BY_MASK) continue;
        int axes = e->node->shape.ndim;
        *e = (rf_index_entry){RF_BY_POSITIONS, e->axis, .node = rf_mask_positions(cx, s->x, *e),
                              .was_mask = true};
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

int rf_place_of_arrays(const rf_selection *s) {
    int first = -1;
    for (int i = 0; i < s->count; i++) {
        if (s->at[i].kind < RF_BY_POSITION) continue;
        if (first >= 0 && s->at[i - 1].kind < RF_BY_POSITION) return 0;
        if (first < 0) first = i;
    }
    return first;
}

int64_t rf_computed_position(rf_context *cx, const rf_node *x, int axis, rf_node *index) {
    rf_node *constant = rf_graph_const(cx->g, rf_compute_now(cx, index));
    return rf_checked_index(cx, x, axis, constant)->value.i64;
}

rf_selection rf_selection_for(const rf_selection *read, rf_node *x) {
    rf_selection s = *read;
    for (int axis = s.x->shape.ndim; axis < x->shape.ndim; axis++)
        s.at[s.count++] = (rf_index_entry){.kind = RF_BY_RANGE, .axis = axis};
    s.x = x;
    return s;
}

static void bound_rows(rf_context *cx, const rf_node *x, const rf_index_entry *e,
                       rf_array_box *box) {
    const rf_rows *rows;
    if (e->kind == RF_BY_POSITION) {
        rows = rf_graph_rows(cx->g, rf_int(cx, 1));
        box->first_row = rf_checked_index(cx, x, 0, e->node);
    } else { /* a slice of what is kept is one node, whose operands are the bounds */
        const rf_node *slice =
            rf_slice_rows(cx, rf_graph_kept(cx->g, rf_row_numbers(cx, x)), e->slice);
        rows = slice->shape.rows;
        box->first_row = slice->args[1];
        box->row_step = slice->args[2];
        rf_object *step = e->slice->items[2];
        if (step->kind != RF_OBJECT_NONE &&
            rf_compute_now(cx, rf_to_node_as(cx, step, RF_F64)).f64 < 0)
            box->step[0] = -1;
    }
    box->shape = rf_shape_of(rows, box->shape.ndim, box->shape.dim);
}

rf_array_box rf_split_box(rf_context *cx, rf_selection *s) {
    const rf_node *x = s->x;
    rf_array_box box = {x->shape, rf_int(cx, 0), .row_step = rf_int(cx, 1)};
    for (int axis = 0; axis < x->shape.ndim; axis++) box.step[axis] = 1;
    for (rf_index_entry *e = s->at; e < s->at + s->count; e++) {
        if (e->kind != RF_BY_POSITION && !e->slice) continue;
        if (e->axis) {
            rf_py_range range =
                e->slice ? rf_compute_slice(cx, e->slice, x->shape.dim[e->axis])
                         : (rf_py_range){rf_computed_position(cx, x, e->axis, e->node), 1, 1};
            box.start[e->axis] = range.start;
            box.step[e->axis] = range.step;
            box.shape.dim[e->axis] = range.count;
        } else {
            bound_rows(cx, x, e, &box);
        }
        e->slice = NULL;
        e->node = rf_int(cx, 0);
    }
    return box;
}

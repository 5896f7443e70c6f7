#include "lang/object/update.h"

#include "graph/expand.h"
#include "graph/layout.h"
#include "lang/lower/gather.h"
#include "lang/lower/hits.h"
#include "lang/lower/range_analysis.h"
#include "lang/object/entries.h"

#include <assert.h>

/* An axis of x[index] is an axis of x, a new one, or PICKED + an axis of the index arrays. */
enum { NEW = -1, PICKED = RF_MAX_DIMS };

/* What an index points at, once its box has been taken and its masks are lists of positions. */
typedef struct {
    rf_node *x;
    int ndim, role[RF_MOST_ENTRIES + RF_MAX_DIMS]; /* of x[index] */
    int count, axis[RF_MAX_DIMS];                  /* of x: those that arrays index... */
    rf_node *position[RF_MAX_DIMS];                /* ...and the arrays, as they were given */
    rf_shape picked;                               /* of those, broadcast together */
} target;

static target target_of(rf_context *cx, const rf_selection *s) {
    target t = {.x = s->x};
    for (const rf_index_entry *e = s->at; e < s->at + s->count; e++) {
        if (e->kind != RF_BY_POSITIONS) continue;
        t.axis[t.count] = e->axis;
        t.position[t.count++] = e->node;
    }
    rf_node *together[RF_MAX_DIMS];
    memcpy(together, t.position, sizeof together);
    t.picked = rf_broadcast(cx, together, t.count);
    int place = rf_place_of_arrays(s);
    for (int i = 0; i < s->count; i++) {
        for (int k = 0; i == place && k < t.picked.ndim; k++) t.role[t.ndim++] = PICKED + k;
        if (s->at[i].kind == RF_NEW_AXIS) t.role[t.ndim++] = NEW;
        if (s->at[i].kind == RF_BY_RANGE) t.role[t.ndim++] = s->at[i].axis;
    }
    rf_check_ndim(cx, t.ndim);
    return t;
}

static rf_node *length_of(rf_context *cx, const target *t, int role) {
    if (role == NEW) return rf_int(cx, 1);
    const rf_shape *shape = role < PICKED ? &t->x->shape : &t->picked;
    assert(role % PICKED < shape->ndim && shape->rows);
    return role % PICKED ? rf_int(cx, shape->dim[role % PICKED]) : shape->rows->length;
}

/* The value. */

static int role_of_value_axis(const target *t, const rf_node *value, int axis) {
    int at = axis + t->ndim - value->shape.ndim;
    return at < 0 || value->shape.dim[axis] == 1 ? NEW : t->role[at];
}

static _Noreturn void refuse_shape(rf_context *cx, const target *t, const rf_node *value) {
    const char *text = "";
    for (int axis = 0; axis < t->ndim; axis++) {
        const rf_node *length = length_of(cx, t, t->role[axis]);
        text = rf_arena_printf(cx->arena, "%s%s%s", text, axis ? ", " : "",
                               rf_is_const(length) ? rf_wide_text(cx->arena, length->value.i64)
                                                   : "rows");
    }
    RF_REFUSE(cx,
              "a value of shape %s cannot be broadcast to the shape (%s%s) that it is assigned to",
              rf_shape_text(cx, &value->shape), text, t->ndim == 1 ? "," : "");
}

/* Rows whose number the data decide are compared during the run. */
static void check_shape(rf_context *cx, const target *t, const rf_node *value) {
    for (int axis = 0; axis < value->shape.ndim; axis++) {
        int role = role_of_value_axis(t, value, axis);
        rf_node *own = rf_dim(cx, value, axis), *wanted = length_of(cx, t, role);
        bool both_are_rows = !axis && (role == 0 || role == PICKED);
        if (own == wanted || (both_are_rows && !(rf_is_const(own) && rf_is_const(wanted))))
            continue;
        if (rf_compute_now(cx, own).i64 != rf_compute_now(cx, wanted).i64)
            refuse_shape(cx, t, value);
    }
}

static bool varies_with_index(const target *t, const rf_node *value) {
    for (int axis = 0; axis < value->shape.ndim; axis++)
        if (role_of_value_axis(t, value, axis) >= PICKED) return true;
    return false;
}

/* The value in a shape whose axes have those roles, and repeated along the ones that it lacks. */
static rf_node *arranged(rf_context *cx, const target *t, rf_node *value, const rf_shape *shape,
                         const int *role) {
    if (!value->shape.ndim) return rf_graph_full(cx->g, shape, value);
    rf_stride strides[RF_MAX_DIMS] = {{0}};
    rf_view view = {0};
    bool fills_rows = false;
    for (int axis = 0; axis < value->shape.ndim; axis++) {
        int own = role_of_value_axis(t, value, axis);
        for (int to = 0; own != NEW && to < shape->ndim; to++) {
            if (role[to] != own) continue;
            strides[axis] = (rf_stride){.step = 1, .from = to};
            view.step[axis] = 1;
            view.from[axis] = to;
            fills_rows |= !axis && !to;
        }
    }
    if (!fills_rows && (value->shape.dim[0] != 1 || shape->dim[0] != 1))
        return rf_graph_restride(cx->g, value, shape, strides);
    return rf_graph_view(cx->g, rf_align(cx, value, shape->rows), shape->ndim, shape->dim, &view);
}

static const int own_axes[RF_MAX_DIMS] = {0, 1, 2, 3, 4, 5, 6, 7};

rf_node *rf_filling(rf_context *cx, const rf_shape *shape, rf_node *value) {
    target t = {rf_graph_flat_index(cx->g, shape), .ndim = shape->ndim};
    memcpy(t.role, own_axes, sizeof own_axes);
    check_shape(cx, &t, value);
    return arranged(cx, &t, value, shape, own_axes);
}

/* The index arrays. */

/* A list in the job is checked at once, since the array may never be computed. */
static void check_listed_positions(rf_context *cx, const target *t, int i) {
    if (t->position[i]->kind != RF_NODE_LITERAL) return;
    rf_value_range range = rf_value_range_of(cx, t->position[i]);
    rf_checked_index(cx, t->x, t->axis[i], rf_int(cx, (int64_t)range.least));
    rf_checked_index(cx, t->x, t->axis[i], rf_int(cx, (int64_t)range.most));
}

/* The positions in a mask that nonzero() has split into t's arrays, or NULL. */
static rf_node *joined_positions(rf_context *cx, const target *t) {
    rf_node *flat = t->position[0];
    for (int i = 1; i < t->count; i++)
        if (flat->kind == RF_NODE_MAP && flat->op == RF_OP_FLOOR_DIV) flat = flat->args[0];
    if (flat->kind != RF_NODE_FILTER || flat->args[0] != rf_row_numbers(cx, flat->args[1]))
        return NULL;
    rf_node *rest = flat;
    for (int i = t->count - 1; i > 0; i--) {
        int64_t length = t->x->shape.dim[t->axis[i]];
        if (t->position[i] != rf_with(cx, RF_OP_MOD, rest, length)) return NULL;
        rest = rf_with(cx, RF_OP_FLOOR_DIV, rest, length);
    }
    return rest == t->position[0] ? flat : NULL;
}

/* If the arrays list the true elements of a mask, that mask on `cells`; and otherwise NULL. */
static rf_node *listed_mask(rf_context *cx, const target *t, const rf_rows *cells) {
    const rf_node *positions = joined_positions(cx, t);
    rf_node *mask = positions ? positions->args[1] : NULL;
    return mask && mask->shape.rows->length == cells->length ? rf_align(cx, mask, cells) : NULL;
}

/* The positions among the indexed axes, once those are made one. They are 1-D. */
static rf_node *flat_positions(rf_context *cx, const target *t) {
    rf_node *flat = NULL;
    for (int i = 0; i < t->count; i++) {
        rf_node *position = rf_checked_index(cx, t->x, t->axis[i], t->position[i]);
        position = rf_broadcast_to(cx, position, &t->picked);
        if (i) flat = rf_with(cx, RF_OP_MUL, flat, t->x->shape.dim[t->axis[i]]);
        flat = i ? rf_binary(cx, RF_OP_ADD, flat, position) : position;
    }
    return rf_flatten(cx, flat);
}

/* x with its indexed axes together from axis `first` on, and the others in their order. */
typedef struct {
    rf_node *x;
    int first, role[RF_MAX_DIMS];
} grouped;

static rf_node *permuted(rf_context *cx, rf_node *x, const int *order, const rf_rows *rows) {
    int place[RF_MAX_DIMS] = {0};
    int64_t dim[RF_MAX_DIMS] = {0};
    for (int axis = 0; axis < x->shape.ndim; axis++) {
        place[order[axis]] = axis;
        if (axis) dim[axis] = rf_computed_dim(cx, x, order[axis]);
    }
    rf_shape shape = rf_shape_of(rows, x->shape.ndim, dim);
    return rf_lay_out(cx, x, place, &shape);
}

static grouped group(rf_context *cx, const target *t, int first) {
    grouped m = {.first = first};
    memcpy(m.role + first, t->axis, (size_t)t->count * sizeof *t->axis);
    for (int axis = first, next = first + t->count, i = 0; axis < t->x->shape.ndim; axis++) {
        if (i < t->count && t->axis[i] == axis)
            i++;
        else
            m.role[next++] = axis;
    }
    const rf_rows *rows =
        m.role[0] ? rf_graph_rows(cx->g, rf_dim(cx, t->x, m.role[0])) : t->x->shape.rows;
    m.x = permuted(cx, t->x, m.role, rows);
    return m;
}

static rf_node *ungroup(rf_context *cx, const target *t, const grouped *m, rf_node *x) {
    int order[RF_MAX_DIMS] = {0};
    for (int axis = 0; axis < x->shape.ndim; axis++) order[m->role[axis]] = axis;
    return permuted(cx, x, order, t->x->shape.rows);
}

/* The value in the shape of m->x, with `middle` in place of the indexed axes. */
static rf_node *arranged_like(rf_context *cx, const target *t, const grouped *m, rf_node *value,
                              const rf_shape *middle) {
    int role[RF_MAX_DIMS] = {0}, ndim = m->first;
    int64_t dim[RF_MAX_DIMS] = {0};
    rf_check_ndim(cx, m->x->shape.ndim - t->count + middle->ndim);
    for (int k = 0; k < middle->ndim; k++, ndim++) {
        role[ndim] = PICKED + k;
        if (ndim) dim[ndim] = k ? middle->dim[k] : rf_compute_now(cx, middle->rows->length).i64;
    }
    for (int axis = m->first + t->count; axis < m->x->shape.ndim; axis++, ndim++) {
        role[ndim] = m->role[axis];
        dim[ndim] = m->x->shape.dim[axis];
    }
    rf_shape shape = rf_checked_shape(cx, m->first ? m->x->shape.rows : middle->rows, ndim, dim);
    return arranged(cx, t, value, &shape, role);
}

/* Where axis 0 is indexed. The indexed axes are made one, so that what they pick are rows. */

/* A value's own rows are not moved to the filter's, which would keep them. */
static rf_node *put_masked(rf_context *cx, const target *t, const grouped *m, rf_node *base,
                           rf_node *mask, rf_node *value) {
    rf_shape rows = t->picked;
    if (role_of_value_axis(t, value, 0) == PICKED && value->shape.rows != rows.rows) {
        rf_node *given = value->shape.rows->length, *wanted = rows.rows->length;
        base = rf_graph_check(cx->g, base, rf_binary(cx, RF_OP_EQ, given, wanted),
                              "cannot assign {0} values to the {1} places where the mask is true",
                              given, wanted);
        rows = rf_shape_of(value->shape.rows, 1, rows.dim);
    }
    rf_node *passed = rf_graph_scan(cx->g, RF_SUM, mask, RF_I64, false);
    rf_row_subset subset = {mask, .rank = rf_with(cx, RF_OP_SUB, passed, 1)};
    rf_node *everywhere = rf_graph_expand(cx->g, &subset, arranged_like(cx, t, m, value, &rows));
    return rf_choose(cx, rf_graph_spread(cx->g, mask, &base->shape), everywhere, base);
}

static rf_node *update_merged(rf_context *cx, const target *t, const grouped *m, rf_node *base,
                              rf_node *value, const rf_combiner *combiner) {
    rf_node *mask = combiner ? NULL : listed_mask(cx, t, base->shape.rows);
    bool varies = varies_with_index(t, value);
    if (mask && varies) return put_masked(cx, t, m, base, mask, value);
    rf_targets targets = {base->shape.rows, .index = mask ? NULL : flat_positions(cx, t)};
    if (!varies && !combiner) {
        if (!mask) mask = rf_find_winners(cx, &targets).is_hit;
        rf_node *same = arranged_like(cx, t, m, value, &mask->shape);
        return rf_choose(cx, rf_graph_spread(cx->g, mask, &base->shape), same, base);
    }
    rf_node *rows = rf_merge_axes(cx, arranged_like(cx, t, m, value, &t->picked), t->picked.ndim);
    rows = rf_align(cx, rows, targets.index->shape.rows);
    if (combiner) return combiner->combine(cx, combiner, base, targets.index, rows);
    rf_winners w = rf_find_winners(cx, &targets);
    return rf_merge_hits(cx, base, w.is_hit, rf_take_rows(cx, rows, w.last));
}

static rf_node *update_rows(rf_context *cx, const target *t, rf_node *value,
                            const rf_combiner *combiner) {
    grouped m = group(cx, t, 0);
    rf_node *changed = update_merged(cx, t, &m, rf_merge_axes(cx, m.x, t->count), value, combiner);
    return ungroup(cx, t, &m, rf_graph_split_rows(cx->g, changed, &m.x->shape));
}

/* x[arange(len(x)), j] has one place in each row, so it can be found by comparing. */
static bool takes_one_from_each_row(rf_context *cx, const target *t) {
    return !t->axis[0] && t->picked.ndim == 1 && t->x->shape.dim[0] != 1 &&
           t->position[0] == rf_row_numbers(cx, t->x);
}

static rf_node *update_each_row(rf_context *cx, const target *t, rf_node *value) {
    const rf_shape *shape = &t->x->shape, *rows = &t->position[0]->shape;
    rf_node *is_hit = rf_bool(cx, true);
    for (int i = 1; i < t->count; i++) {
        rf_node *position = rf_checked_index(cx, t->x, t->axis[i], t->position[i]);
        position = rf_graph_spread(cx->g, rf_broadcast_to(cx, position, rows), shape);
        rf_node *matches =
            rf_binary(cx, RF_OP_EQ, position, rf_graph_iota(cx->g, shape, t->axis[i]));
        is_hit = i > 1 ? rf_binary(cx, RF_OP_AND, is_hit, matches) : matches;
    }
    int role[RF_MAX_DIMS];
    memcpy(role, own_axes, sizeof role);
    role[0] = PICKED;
    return rf_choose(cx, is_hit, arranged(cx, t, value, shape, role), t->x);
}

/* Where only later axes are indexed. They are made one, and all rows have the same winners. */

static rf_node *with_axes_merged(rf_context *cx, rf_node *x, int count) {
    int64_t dim[RF_MAX_DIMS] = {0, 1};
    int ndim = 2;
    for (int axis = 1; axis < x->shape.ndim; axis++) {
        if (axis > count) dim[ndim++] = 1;
        dim[ndim - 1] *= x->shape.dim[axis];
    }
    return rf_graph_reshape(cx->g, x, ndim, dim);
}

static rf_node *update_columns(rf_context *cx, const target *t, rf_node *value) {
    grouped m = group(cx, t, 1);
    rf_node *base = with_axes_merged(cx, m.x, t->count), *everywhere;
    rf_shape cells = rf_vector_shape(cx, rf_dim(cx, base, 1));
    rf_node *is_hit = listed_mask(cx, t, cells.rows), *last;
    if (is_hit) {
        last = rf_last_true(cx, is_hit);
    } else {
        rf_node *index = flat_positions(cx, t);
        last = rf_graph_reduce(cx->g, &(rf_reduction){RF_MAX, rf_row_numbers(cx, index), RF_I64,
                                                      .key = index, .shape = cells});
        is_hit = rf_at_least(cx, last, 0);
        last = rf_with(cx, RF_OP_MAXIMUM, last, 0);
    }
    if (varies_with_index(t, value)) {
        rf_node *given =
            with_axes_merged(cx, arranged_like(cx, t, &m, value, &t->picked), t->picked.ndim);
        if (!given->shape.dim[1]) return t->x;
        rf_shape places = rf_shape_of(base->shape.rows, 2, base->shape.dim);
        everywhere = rf_take_along(cx, given, rf_lay_out(cx, last, (int[]){1}, &places), 1);
    } else {
        everywhere = arranged_like(cx, t, &m, value, &cells);
    }
    rf_node *changed =
        rf_choose(cx, rf_lay_out(cx, is_hit, (int[]){1}, &base->shape), everywhere, base);
    return ungroup(cx, t, &m, rf_graph_reshape(cx->g, changed, m.x->shape.ndim, m.x->shape.dim));
}

/* Any index. */

static bool is_empty(const rf_shape *shape) {
    return shape->ndim && (!shape->dim[0] || !rf_shape_width(shape));
}

/* Undoes rf_list_masks, which made `merged` of the first axes one, and perhaps later ones too. */
static rf_node *unmerged(rf_context *cx, rf_node *x, int merged, const rf_shape *shape) {
    x = rf_graph_reshape(cx->g, x, shape->ndim - merged + 1, shape->dim + merged - 1);
    return rf_graph_split_rows(cx->g, x, shape);
}

/* The box that s->x is, with the value in it. */
static rf_node *updated_box(rf_context *cx, rf_selection *s, rf_node *value,
                            const rf_combiner *combiner) {
    rf_node *box = s->x;
    int merged = 1;
    for (const rf_index_entry *e = s->at; e < s->at + s->count; e++)
        if (e->kind == RF_BY_MASK && !e->axis) merged = e->node->shape.ndim;
    rf_list_masks(cx, s);
    target t = target_of(cx, s);
    check_shape(cx, &t, value);
    if (is_empty(&t.picked) || is_empty(&box->shape)) return box;
    if (!t.count) return arranged(cx, &t, value, &box->shape, own_axes);
    for (int i = 0; i < t.count; i++) check_listed_positions(cx, &t, i);
    rf_node *changed = combiner                          ? update_rows(cx, &t, value, combiner)
                       : takes_one_from_each_row(cx, &t) ? update_each_row(cx, &t, value)
                       : t.axis[0]                       ? update_columns(cx, &t, value)
                                                         : update_rows(cx, &t, value, NULL);
    return unmerged(cx, changed, merged, &box->shape);
}

rf_node *rf_update(rf_context *cx, const rf_selection *read, rf_node *x, rf_node *value,
                   const rf_combiner *combiner) {
    rf_selection s = rf_selection_for(read, x);
    rf_add_axes_of_flags(cx, &s);
    if (!s.x->shape.ndim) return rf_filling(cx, &x->shape, value);
    rf_node *whole = s.x;
    rf_array_box box = rf_split_box(cx, &s);
    s.x = rf_take_box(cx, whole, &box);
    rf_node *changed = rf_put_box(cx, whole, &box, updated_box(cx, &s, value, combiner));
    return changed == whole ? x : rf_refill(cx, changed, &x->shape);
}

bool rf_may_repeat(const rf_selection *read) {
    for (int i = 0; i < read->count; i++)
        if (read->at[i].kind == RF_BY_POSITIONS) return true;
    return false;
}

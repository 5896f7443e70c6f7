/* Arrays that were computed in strips, and whose elements lie in that order. */
#include "graph/chunking.h"

#include <assert.h>

static int64_t length_of(const rf_shape *shape, int axis) { return RF_MAX(shape->dim[axis], 1); }

/* Reads the elements at those offsets, and if the map has picks, at the rows that they name. */
static rf_node *read_at(rf_graph *g, rf_index_map map, const rf_tiled *t, const rf_affine *offset) {
    const rf_shape *of = &t->elements->shape;
    rf_node *size = rf_term_times(g, of->rows->length, rf_graph_int(g, rf_shape_width(of)));
    rf_shape as = rf_shape_of(rf_graph_rows(g, size), 2, (int64_t[]){0, 1});
    rf_affine rows = map.picks ? map.index[0] : (rf_affine){0};
    memset(map.index, 0, sizeof map.index);
    map.index[0] = rows;
    map.index[1] = *offset;
    map.picks = rf_term_times(g, map.picks, t->inner[0]);
    return rf_strided_fetch(g, &map, &as, t->elements);
}

/* The array in C order. Its later axes are whole tiles long. */
static rf_node *in_order(rf_graph *g, const rf_tiled *t, const rf_shape *shape, bool is_noted) {
    rf_index_map map = {.shape = *shape};
    rf_affine offset = {.start = t->start};
    for (int axis = 0; axis < shape->ndim; axis++) {
        int64_t tile = t->tile[axis];
        if (tile) {
            offset.step[map.loops] = t->outer[axis];
            map.count[map.loops++] = rf_graph_int(g, rf_ceil_div(shape->dim[axis], tile));
        }
        offset.step[map.loops] = t->inner[axis];
        map.count[map.loops++] = tile ? rf_graph_int(g, tile) : rf_graph_extent(g, shape, axis);
    }
    rf_node *x = read_at(g, map, t, &offset);
    if (!is_noted || x->kind != RF_NODE_STRIDED) return x;
    return rf_note_derivation(g, x,
                              &(rf_derivation){.tiled = rf_arena_copy(g->arena, t, sizeof *t)});
}

rf_node *rf_tiled_slice(rf_graph *g, const rf_node *x, const rf_rows *rows, rf_node *start,
                        rf_node *step) {
    const rf_derivation *d = rf_derivation_of(g, x);
    if (!d || !d->tiled) return NULL;
    rf_tiled t = *d->tiled;
    t.start = rf_term_add(g, t.start, rf_term_times(g, start, t.inner[0]));
    t.inner[0] = rf_term_times(g, step, t.inner[0]);
    t.strips = NULL;
    rf_shape shape = rf_shape_of(rows, x->shape.ndim, x->shape.dim);
    return in_order(g, &t, &shape, true);
}

/* Gives the axes among those their inner steps, last axis first. Returns the step after them. */
static rf_node *stack_axes(rf_graph *g, rf_tiled *t, const rf_shape *shape, rf_axes axes,
                           rf_node *step) {
    for (int axis = shape->ndim - 1; axis >= 0; axis--) {
        if (!(axes & rf_axis(axis))) continue;
        t->inner[axis] = step;
        int64_t count = t->tile[axis] ? t->tile[axis] : length_of(shape, axis);
        step = rf_term_times(g, rf_graph_int(g, count), step);
    }
    return step;
}

/* `own` is the strips as they lie along the axes of the result. */
static rf_tiled tiled_as(rf_graph *g, const rf_strips *own, rf_node *result, bool has_rows) {
    const rf_shape *shape = &own->shape;
    assert(shape->ndim > 0 && shape->ndim <= RF_MAX_DIMS);
    rf_tiled t = {result, .height = own->tile[0]};
    for (int axis = 0; axis < shape->ndim; axis++)
        if (own->cut & rf_axis(axis)) t.tile[axis] = own->tile[axis];
    rf_axes others = has_rows ? ~rf_axis(0) : ~0U;
    rf_axes after_rows = own->order == RF_SERIES_BY_SERIES ? own->whole : others;
    rf_node *step = stack_axes(g, &t, shape, after_rows, rf_graph_int(g, 1));
    if (has_rows) {
        t.inner[0] = step;
        t.start = rf_term_times(g, rf_term(g, own->lead[0]), step);
        step = rf_term_times(g, own->period, step);
    }
    step = stack_axes(g, &t, shape, others & ~after_rows, step);
    for (int axis = shape->ndim - 1; axis >= 0; axis--) {
        if (!t.tile[axis]) continue;
        t.outer[axis] = step;
        step = rf_term_times(g, rf_graph_int(g, rf_strips_along(own, axis)), step);
    }
    return t;
}

static rf_strips along_result(const rf_strips *s, const rf_shape *shape, rf_axes gone) {
    rf_strips own = {*shape, s->order, .trail = s->trail, .period = s->period};
    for (int axis = 0, of = 0; axis < shape->ndim; axis++, of++) {
        while (of < s->shape.ndim && gone & rf_axis(of)) of++;
        bool is_cut = s->cut & rf_axis(of) && shape->dim[axis] == s->shape.dim[of];
        own.tile[axis] = is_cut || !of ? s->tile[of] : length_of(shape, axis);
        own.lead[axis] = is_cut || !of ? s->lead[of] : 0;
        if (is_cut) own.cut |= rf_axis(axis);
        if (of >= s->shape.ndim || s->whole & rf_axis(of)) own.whole |= rf_axis(axis);
    }
    return own;
}

rf_node *rf_from_strips(rf_graph *g, const rf_strips *s, rf_node *result, const rf_shape *shape,
                        rf_axes gone) {
    bool has_rows = !(gone & rf_axis(0)), starts_at_edge = true;
    rf_strips own = along_result(s, shape, gone);
    rf_tiled t = tiled_as(g, &own, result, has_rows);
    rf_shape padded = *shape;
    rf_view crop = {0};
    for (int axis = 1; axis < shape->ndim; axis++) {
        padded.dim[axis] = rf_strips_along(&own, axis) * own.tile[axis];
        starts_at_edge &= !own.lead[axis];
        crop.start[axis] = own.lead[axis], crop.step[axis] = 1, crop.from[axis] = axis;
    }
    if (has_rows && starts_at_edge && own.cut) {
        rf_shape laid = rf_strips_map(g, &own).shape;
        if (rf_shape_equal(&laid, &result->shape)) t.strips = rf_graph_share(g, &own, sizeof own);
    }
    int64_t skipped = has_rows ? 0 : own.lead[0];
    padded.dim[0] += skipped;
    if (skipped) padded = rf_graph_known_shape(g, padded.ndim, padded.dim);
    rf_node *x = in_order(g, &t, &padded, has_rows && shape->dim[0] != 1);
    x = rf_graph_slice(g, x, shape->rows, rf_graph_int(g, skipped), rf_graph_int(g, 1));
    return rf_graph_view(g, x, shape->ndim, shape->dim, &crop);
}

/* Adds what the index on an axis that is cut contributes. False unless each loop either goes by
 * whole tiles, or stays within one together with the others that do. */
static bool add_cut_axis(rf_graph *g, const rf_index_map *map, const rf_tiled *t, int axis,
                         rf_affine *offset) {
    const rf_affine *index = &map->index[axis];
    int64_t tile = t->tile[axis], start = rf_term_value(index->start);
    if (!rf_term_is_known(index->start) || start < 0) return false;
    rf_affine outer = {.start = rf_term(g, start / tile)},
              inner = {.start = rf_term(g, start % tile)};
    int64_t last = start % tile;
    for (int j = 0; j < map->loops; j++) {
        int64_t step = rf_term_value(index->step[j]);
        if (!rf_term_is_known(index->step[j]) || step < 0) return false;
        if (step % tile == 0) {
            outer.step[j] = rf_term(g, step / tile);
        } else {
            if (!rf_term_is_known(map->count[j])) return false;
            inner.step[j] = index->step[j];
            last += (rf_term_value(map->count[j]) - 1) * step;
        }
    }
    rf_affine_add(g, offset, &outer, t->outer[axis]);
    rf_affine_add(g, offset, &inner, t->inner[axis]);
    return last < tile;
}

/* If each row of the map takes from the same row of x, that view of x; otherwise NULL. */
static rf_node *as_view(rf_graph *g, const rf_index_map *map, const rf_affine *offset, rf_node *x) {
    const rf_shape *to = &map->shape;
    int outer = map->loops - (to->ndim - 1);
    if (to->rows != x->shape.rows || outer < 1 || !rf_term_is_known(offset->start) ||
        rf_term_value(offset->start))
        return NULL;
    rf_node *step = rf_graph_int(g, rf_shape_width(&x->shape));
    for (int j = outer - 1; j >= 0; step = rf_term_times(g, map->count[j--], step))
        if (offset->step[j] != step && !rf_node_is_int(map->count[j], 1)) return NULL;
    rf_view view = {0};
    for (int axis = 1; axis < to->ndim; axis++) {
        const rf_node *along = offset->step[outer - 1 + axis];
        if (!rf_node_is_int(map->count[outer - 1 + axis], to->dim[axis])) return NULL;
        if (!along || to->dim[axis] == 1) continue;
        int of = x->shape.ndim - 1;
        for (int64_t stride = 1; of; stride *= x->shape.dim[of--])
            if (rf_node_is_int(along, stride) && x->shape.dim[of] == to->dim[axis]) break;
        if (!of || view.step[of]) return NULL;
        view.step[of] = 1;
        view.from[of] = axis;
    }
    return rf_graph_view(g, x, to->ndim, to->dim, &view);
}

rf_node *rf_tiled_fetch(rf_graph *g, const rf_index_map *map, const rf_tiled *t) {
    rf_affine offset = {.start = t->start};
    for (int axis = map->picks != NULL; axis < RF_MAX_DIMS; axis++) {
        if (!t->tile[axis])
            rf_affine_add(g, &offset, &map->index[axis], t->inner[axis]);
        else if (!add_cut_axis(g, map, t, axis, &offset))
            return NULL;
    }
    rf_node *beside = map->picks ? NULL : as_view(g, map, &offset, t->elements);
    return beside ? beside : read_at(g, *map, t, &offset);
}

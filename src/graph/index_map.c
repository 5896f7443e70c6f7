#include "graph/index_map.h"

#include "graph/chunking.h"
#include "graph/layout.h"

#include <assert.h>

void rf_affine_add(rf_graph *g, rf_affine *sum, const rf_affine *term, rf_node *factor) {
    sum->start = rf_term_add(g, sum->start, rf_term_times(g, term->start, factor));
    for (int j = 0; j < RF_MOST_LOOPS; j++)
        sum->step[j] = rf_term_add(g, sum->step[j], rf_term_times(g, term->step[j], factor));
}

void rf_index_map_add_loop(rf_graph *g, rf_index_map *map, rf_node *count, int axis, int64_t step) {
    assert(map->loops < RF_MOST_LOOPS);
    map->index[axis].step[map->loops] = rf_term(g, step);
    map->count[map->loops++] = count;
}

rf_index_map rf_index_map_over(rf_graph *g, const rf_shape *shape) {
    rf_index_map map = {.shape = *shape};
    for (int axis = 0; axis < shape->ndim; axis++)
        rf_index_map_add_loop(g, &map, rf_graph_extent(g, shape, axis), axis, 1);
    return map;
}

/* What the first `loops` loops add, given how often the last of them has gone round in all. */
static rf_node *outer_terms(rf_graph *g, const rf_index_map *map, const rf_affine *affine,
                            int loops, rf_node *position) {
    rf_node *sum = NULL, *inner = rf_graph_int(g, 1);
    for (int j = loops - 1; j >= 0; inner = rf_term_times(g, inner, map->count[j--])) {
        if (!affine->step[j] || rf_node_is_int(map->count[j], 1)) continue;
        rf_node *index = position;
        if (!rf_node_is_int(inner, 1)) index = rf_graph_map(g, RF_OP_FLOOR_DIV, index, inner, NULL);
        if (j) index = rf_graph_map(g, RF_OP_MOD, index, map->count[j], NULL);
        sum = rf_term_add(g, sum, rf_term_times(g, index, affine->step[j]));
    }
    return sum;
}

/* If the last loops are the later axes of the shape, how many come before them; otherwise 0. */
static int loops_over_rows(const rf_index_map *map) {
    int outer = RF_MAX(map->loops - (map->shape.ndim - 1), 0);
    for (int axis = 1; outer && axis < map->shape.ndim; axis++)
        if (!rf_node_is_int(map->count[outer - 1 + axis], map->shape.dim[axis])) return 0;
    return outer;
}

/* Where the last loops are the later axes, it divides once in a row, and not for each element. */
rf_node *rf_index_map_value(rf_graph *g, const rf_index_map *map, const rf_affine *affine) {
    const rf_shape *shape = &map->shape;
    int outer = loops_over_rows(map);
    rf_node *sum;
    if (outer) {
        rf_shape rows = rf_shape_of(shape->rows, 1, shape->dim);
        sum = outer_terms(g, map, affine, outer, rf_graph_iota(g, &rows, 0));
        if (sum) sum = rf_graph_spread(g, sum, shape);
        for (int axis = 1; axis < shape->ndim; axis++) {
            rf_node *step = affine->step[outer - 1 + axis];
            sum = rf_term_add(g, sum, rf_term_times(g, rf_graph_iota(g, shape, axis), step));
        }
    } else {
        sum = outer_terms(g, map, affine, map->loops, rf_graph_flat_index(g, shape));
    }
    sum = rf_term_node(g, rf_term_add(g, sum, affine->start));
    return sum->shape.ndim ? sum : rf_graph_full(g, shape, sum);
}

static rf_node *index_on(rf_graph *g, const rf_index_map *map, int axis) {
    rf_node *index = rf_index_map_value(g, map, &map->index[axis]);
    return !axis && map->picks ? rf_graph_lookup(g, map->picks, index) : index;
}

/* The index map in which index i on the axis has become start + step * i. */
static rf_index_map moved(rf_graph *g, const rf_index_map *map, int axis, rf_node *start,
                          rf_node *step) {
    rf_index_map inner = *map;
    if (!axis && map->picks) {
        inner.picks = rf_graph_scale(g, map->picks, step, start);
    } else {
        inner.index[axis] = (rf_affine){.start = start};
        rf_affine_add(g, &inner.index[axis], &map->index[axis], step);
    }
    return inner;
}

static rf_node *through_view(rf_graph *g, const rf_index_map *map, const rf_node *x) {
    rf_index_map inner = *map;
    for (int axis = 1; axis < RF_MAX_DIMS; axis++) {
        inner.index[axis] = (rf_affine){.start = rf_term(g, x->view->start[axis])};
        rf_affine_add(g, &inner.index[axis], &map->index[x->view->from[axis]],
                      rf_term(g, x->view->step[axis]));
    }
    return rf_index_map_push_down(g, &inner, x->args[0]);
}

/* Whether no pass should take x in whole rows. */
static bool is_only_described(rf_graph *g, const rf_index_map *map, const rf_node *x) {
    return rf_node_is_wide(x) || rf_has_tall_chunks(g, x) ||
           (map->strips && rf_chunking_under(g, x)->bytes > 0);
}

static rf_node *through_slice(rf_graph *g, const rf_index_map *map, rf_node *x) {
    rf_node *origin = x->args[0];
    rf_index_map inner = moved(g, map, 0, x->args[1], x->args[2]);
    if (is_only_described(g, map, origin)) return rf_index_map_push_down(g, &inner, origin);
    return rf_strided_fetch(g, &inner, &origin->shape, origin);
}

static rf_node *through_operands(rf_graph *g, const rf_index_map *map, const rf_node *x) {
    rf_node draft = *x;
    draft.shape = map->shape;
    draft.args = RF_NEW(g->arena, rf_node *, x->arg_count);
    for (int i = 0; i < x->arg_count; i++)
        draft.args[i] =
            rf_node_streams(x, i) ? rf_index_map_push_down(g, map, x->args[i]) : x->args[i];
    if (x->kind == RF_NODE_CHECK)
        draft.check_message.pieces = RF_MAX(x->check_message.pieces, 1) *
                                     rf_shape_width(&x->shape) / rf_shape_width(&map->shape);
    rf_pos at = g->at;
    g->at = x->check_message.at;
    rf_node *pushed_down = rf_graph_intern(g, draft);
    g->at = at;
    return pushed_down;
}

rf_node *rf_index_map_choose(rf_graph *g, const rf_index_map *map, rf_node *const *parts, int count,
                             int axis) {
    rf_node *index = index_on(g, map, axis), *first = rf_graph_int(g, 0), *chosen = NULL;
    for (int i = 0; i < count; i++) {
        rf_node *back = rf_term_times(g, first, rf_graph_int(g, -1));
        rf_index_map inner = moved(g, map, axis, back, rf_graph_int(g, 1));
        rf_node *part = rf_index_map_push_down(g, &inner, parts[i]);
        rf_node *is_earlier = rf_graph_map(g, RF_OP_LT, index, first, NULL);
        chosen = chosen ? rf_graph_map(g, RF_OP_WHERE, is_earlier, chosen, part) : part;
        first = rf_term_add(g, first, rf_graph_extent(g, &parts[i]->shape, axis));
    }
    return chosen;
}

/* Whether the index map only cuts each of x's rows into several. */
static bool cuts_rows(rf_graph *g, const rf_index_map *map, const rf_node *x) {
    return rf_shape_width(&x->shape) % rf_shape_width(&map->shape) == 0 &&
           rf_index_map_is_plain(g, map, &x->shape);
}

/* For what can be computed in narrow rows only in C order. */
static rf_node *through_store(rf_graph *g, const rf_index_map *map, rf_node *x) {
    rf_index_map narrow = rf_index_map_narrow(g, &x->shape);
    return rf_strided_fetch(g, map, &x->shape, rf_index_map_push_down(g, &narrow, x));
}

/* NULL if it is narrow, and not simply cut. */
static rf_node *through_concat_rows(rf_graph *g, const rf_index_map *map, rf_node *x) {
    const rf_shape *shape = &map->shape;
    int count = x->arg_count / 2;
    rf_node **parts = RF_NEW(g->arena, rf_node *, count);
    for (int i = 0; i < x->arg_count; i += 2) parts[i / 2] = x->args[i];
    if (cuts_rows(g, map, x)) {
        rf_node *pieces = rf_graph_int(g, rf_shape_width(&x->shape) / rf_shape_width(shape));
        for (int i = 0; i < count; i++) {
            rf_node *length = rf_term_times(g, parts[i]->shape.rows->length, pieces);
            rf_shape cut = rf_shape_of(rf_graph_rows(g, length), shape->ndim, shape->dim);
            parts[i] = rf_graph_regroup(g, parts[i], &cut);
        }
        return rf_graph_concat_rows_as(g, parts, count, shape);
    }
    if (!is_only_described(g, map, x)) return NULL;
    return count <= RF_MOST_CHOSEN_PARTS ? rf_index_map_choose(g, map, parts, count, 0)
                                         : through_store(g, map, x);
}

/* Rows that a reshape has cut finer are not addressable, but an index map can still find them. */
static bool is_addressable_by_element(rf_graph *g, rf_node *x) {
    if (x->addressable || rf_graph_edition(g) < 3) return x->addressable;
    if (x->kind != RF_NODE_RESHAPE && x->kind != RF_NODE_MAP && x->kind != RF_NODE_VIEW)
        return false;
    void **slot = rf_map_slot(g->arena, &g->pushed_down, &x->id, sizeof x->id);
    bool all = true;
    for (int i = 0; !*slot && all && i < x->arg_count; i++)
        all = !rf_node_streams(x, i) || is_addressable_by_element(g, x->args[i]);
    if (!*slot) *slot = all ? (void *)x : g;
    return *slot == x;
}

/* NULL if x itself has to be kept. */
static rf_node *push_down(rf_graph *g, const rf_index_map *map, rf_node *x) {
    bool wide = rf_node_is_wide(x);
    rf_node *in_strips = rf_strips_push_down(g, map, x);
    if (in_strips) return in_strips;
    bool is_passed = wide || (x->shape.ndim > 1 && x->kind != RF_NODE_CHECK &&
                              (map->strips || rf_has_tall_chunks(g, x)));
    if (!is_passed && !is_addressable_by_element(g, x)) return NULL;
    switch (x->kind) {
    case RF_NODE_FULL: return rf_graph_full(g, &map->shape, x->args[0]);
    case RF_NODE_IOTA: return index_on(g, map, x->axis);
    case RF_NODE_MAP:
    case RF_NODE_LOOKUP:
    case RF_NODE_SEARCH: return through_operands(g, map, x);
    case RF_NODE_VIEW: return through_view(g, map, x);
    case RF_NODE_SLICE: return through_slice(g, map, x);
    case RF_NODE_STRIDED: {
        rf_node *composed = rf_strided_compose(g, map, x);
        return composed || !wide ? composed : through_store(g, map, x);
    }
    case RF_NODE_RESHAPE:
        if (rf_graph_edition(g) < 3 || !is_addressable_by_element(g, x)) return NULL;
        return rf_index_map_push_down(g, map, rf_graph_regroup(g, x, &x->shape));
    case RF_NODE_CHECK:
        return cuts_rows(g, map, x) ? through_operands(g, map, x) : through_store(g, map, x);
    case RF_NODE_CONCAT:
        return wide ? rf_index_map_choose(g, map, x->args, x->arg_count, x->axis) : NULL;
    case RF_NODE_CONCAT_ROWS: return through_concat_rows(g, map, x);
    default: return NULL;
    }
}

/* If x has one value for each of the index map's rows, that broadcast; otherwise NULL. */
static rf_node *once_for_each_row(rf_graph *g, const rf_index_map *map, rf_node *x) {
    rf_index_map rows = *map;
    rows.loops = loops_over_rows(map);
    if (!rows.loops || rows.loops == map->loops || rf_node_is_wide(x)) return NULL;
    for (int axis = 0; axis < x->shape.ndim; axis++)
        for (int j = rows.loops; j < map->loops; j++)
            if (map->index[axis].step[j]) return NULL;
    rows.shape = rf_shape_of(map->shape.rows, 1, map->shape.dim);
    return rf_graph_view(g, rf_index_map_push_down(g, &rows, x), map->shape.ndim, map->shape.dim,
                         &(rf_view){0});
}

rf_node *rf_index_map_push_down(rf_graph *g, const rf_index_map *map, rf_node *x) {
    if (!x->shape.ndim) return x;
    if (!rf_shape_width(&x->shape) || !rf_shape_width(&map->shape) || !map->shape.dim[0])
        return rf_graph_full(g, &map->shape, rf_graph_const(g, (rf_scalar){.dtype = x->dtype}));
    if (rf_shape_equal(&x->shape, &map->shape) && rf_index_map_is_plain(g, map, &x->shape))
        return x;
    const void *key[] = {x, rf_graph_share(g, map, sizeof *map)};
    void **slot = rf_map_slot(g->arena, &g->pushed_down, key, sizeof key);
    if (!*slot && rf_shape_width(&map->shape) <= RF_WIDEST_ROW)
        *slot = once_for_each_row(g, map, x);
    if (!*slot) *slot = push_down(g, map, x);
    if (!*slot) *slot = rf_strided_fetch(g, map, &x->shape, x);
    if (map->strips) rf_chunking_forget(g, *slot);
    return *slot;
}

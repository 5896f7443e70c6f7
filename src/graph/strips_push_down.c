/* The ways that strips have through nodes which other index maps would keep. */
#include "graph/chunking.h"
#include "graph/move.h"

/* The map as it indexes the array that d's node is taken from. False if loops cannot express it. */
static bool compose(rf_graph *g, const rf_index_map *map, const rf_derivation *d,
                    rf_index_map *out) {
    *out = *map;
    memset(out->index, 0, sizeof out->index);
    out->index[0].start = d->map.index[0].start;
    for (int of = 0; of < d->whole->shape.ndim; of++)
        for (int axis = 0; axis < d->map.loops; axis++)
            rf_affine_add(g, &out->index[of], &map->index[axis], d->map.index[of].step[axis]);
    out->picks = map->picks ? rf_graph_lookup(g, d->map.picks, map->picks) : d->map.picks;
    return !map->picks || (d->map.loops == d->whole->shape.ndim && !d->map.index[0].start &&
                           rf_node_is_int(d->map.index[0].step[0], 1));
}

static rf_node *look_up(rf_graph *g, const rf_index_map *map, rf_node *table) {
    rf_node *at = rf_graph_lookup(g, map->picks, rf_index_map_value(g, map, &map->index[0]));
    for (int axis = 1; axis < table->shape.ndim; axis++)
        at = rf_graph_scale(g, at, rf_graph_int(g, table->shape.dim[axis]),
                            rf_index_map_value(g, map, &map->index[axis]));
    return rf_graph_lookup(g, table, at);
}

static rf_node *through_take(rf_graph *g, const rf_index_map *map, const rf_node *x,
                             const rf_derivation *d) {
    bool is_table = !rf_chunking_under(g, d->whole)->bytes && rf_graph_fits(g, d->whole);
    rf_index_map inner;
    if (!(is_table || rf_chunking_under(g, x)->bytes) || !compose(g, map, d, &inner)) return NULL;
    return is_table ? look_up(g, &inner, d->whole) : rf_index_map_push_down(g, &inner, d->whole);
}

/* Whether the map is that of its strips, which are x's. */
static bool visits_all(rf_graph *g, const rf_index_map *map, const rf_node *x) {
    if (map->picks || !rf_shape_equal(&map->strips->shape, &x->shape)) return false;
    rf_index_map all = rf_strips_map(g, map->strips);
    return map->loops == all.loops && !memcmp(map->index, all.index, sizeof all.index);
}

/* A check must see every element, and no padding. NULL if its message could not name the row. */
static rf_node *check_in(rf_graph *g, const rf_strips *s, const rf_node *x) {
    rf_node draft = *x, *args[4] = {0};
    if (!s || !rf_strips_name_rows(s, &draft.check_message)) return NULL;
    draft.shape = rf_strips_map(g, s).shape;
    draft.args = args;
    for (int i = 0; i < x->arg_count; i++) args[i] = rf_to_strips(g, s, x->args[i]);
    rf_node *within = rf_strips_within(g, s, ~0U);
    rf_node *yes = rf_graph_const(g, (rf_scalar){.dtype = RF_BOOL, .b8 = true});
    if (within) args[1] = rf_graph_map(g, RF_OP_WHERE, within, args[1], yes);
    rf_pos at = g->at;
    g->at = x->check_message.at;
    rf_node *checked = rf_graph_intern(g, draft);
    g->at = at;
    return checked;
}

static rf_node *through_check(rf_graph *g, const rf_index_map *map, const rf_node *x) {
    if (x->check_message.pieces || x->check_message.period) return NULL;
    rf_node *checked = visits_all(g, map, x) ? check_in(g, map->strips, x) : NULL;
    if (checked) return checked;
    const rf_strips *own = rf_strips_for(g, x, (rf_strip_needs){.order = RF_ROW_BY_ROW});
    checked = check_in(g, own, x);
    return checked ? rf_index_map_push_down(g, map, rf_from_strips(g, own, checked, &x->shape, 0))
                   : NULL;
}

rf_node *rf_strips_push_down(rf_graph *g, const rf_index_map *map, rf_node *x) {
    const rf_derivation *d = rf_derivation_of(g, x);
    if (d && d->tiled) return rf_tiled_fetch(g, map, d->tiled);
    if (!map->strips || x->shape.ndim < 2) return NULL;
    if (d) return through_take(g, map, x, d);
    return x->kind == RF_NODE_CHECK ? through_check(g, map, x) : NULL;
}

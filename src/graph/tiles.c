/* The narrow rows that wide ones are cut into. */
#include "graph/index_map.h"

/* Enough that what is done once for each row costs nothing, and that a read is worth making. */
enum { TILE_ELEMENTS = 4096 };

static int64_t largest_divisor(int64_t length, int64_t most) {
    while (length % most) most--;
    return most;
}

rf_tiling rf_tiling_of(const rf_shape *shape) {
    rf_tiling t = {.axis = shape->ndim - 1, .inner = 1};
    while (t.axis > 1 && t.inner * shape->dim[t.axis] <= TILE_ELEMENTS)
        t.inner *= shape->dim[t.axis--];
    int64_t most = TILE_ELEMENTS / t.inner;
    t.length = largest_divisor(shape->dim[t.axis], most);
    if (4 * t.length < most) t.length = most;
    t.blocks = rf_ceil_div(shape->dim[t.axis], t.length);
    return t;
}

void rf_index_map_shape_rows(rf_graph *g, rf_index_map *map, int outer) {
    rf_node *length = rf_graph_int(g, 1);
    int64_t dim[RF_MAX_DIMS] = {0};
    for (int j = outer - 1; j >= 0; j--) length = rf_term_times(g, map->count[j], length);
    for (int j = outer; j < map->loops; j++) dim[j - outer + 1] = map->count[j]->value.i64;
    map->shape = rf_shape_of(rf_graph_rows(g, length), map->loops - outer + 1, dim);
}

/* Makes loop j two, of which the inner goes round `count` times. */
static void split_loop(rf_graph *g, rf_index_map *map, int j, int64_t count) {
    size_t moved = (size_t)(map->loops++ - j) * sizeof(rf_node *);
    memmove(&map->count[j + 1], &map->count[j], moved);
    map->count[j] = rf_graph_int(g, map->count[j]->value.i64 / count);
    map->count[j + 1] = rf_graph_int(g, count);
    for (rf_affine *index = map->index; index < map->index + RF_MAX_DIMS; index++) {
        memmove(&index->step[j + 1], &index->step[j], moved);
        index->step[j] = rf_term_times(g, index->step[j], map->count[j + 1]);
    }
}

void rf_index_map_cut_rows(rf_graph *g, rf_index_map *map, int first, int ndim) {
    int outer = map->loops;
    for (int64_t width = 1; outer > first && map->loops - outer + 1 < ndim; outer--) {
        int64_t count = map->count[outer - 1]->value.i64;
        if (width * count > TILE_ELEMENTS) {
            int64_t part = largest_divisor(count, TILE_ELEMENTS / width);
            if (part > 1 && map->loops < RF_MOST_LOOPS) split_loop(g, map, outer - 1, part);
            break;
        }
        width *= count;
    }
    rf_index_map_shape_rows(g, map, outer);
}

rf_index_map rf_index_map_narrow(rf_graph *g, const rf_shape *shape) {
    rf_index_map map = rf_index_map_over(g, shape);
    rf_index_map_cut_rows(g, &map, 1, shape->ndim);
    return map;
}

rf_node *rf_index_map_within(rf_graph *g, const rf_index_map *map, int axis, rf_node *length) {
    return rf_graph_map(g, RF_OP_LT, rf_index_map_value(g, map, &map->index[axis]), length, NULL);
}

/* `seen` is the nodes that lead to no such dataset. */
static const int64_t *find_chunks(rf_graph *g, rf_map *seen, const rf_node *x, int ndim) {
    void **slot = rf_map_slot(g->arena, seen, &x->id, sizeof x->id);
    if (*slot || x->shape.ndim != ndim || !rf_node_is_wide(x)) return NULL;
    *slot = seen;
    const int64_t *found = x->dataset && x->dataset->chunk[0] ? x->dataset->chunk : NULL;
    for (int i = 0; i < x->arg_count && !found; i++) found = find_chunks(g, seen, x->args[i], ndim);
    return found;
}

const int64_t *rf_chunks_under(rf_graph *g, const rf_node *x) {
    return find_chunks(g, &(rf_map){0}, x, x->shape.ndim);
}

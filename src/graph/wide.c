#include "graph/wide.h"

#include "graph/chunking.h"
#include "graph/layout.h"

/* So many tiles side by side are still a narrow row. */
enum { MOST_FOLDED_TILES = 256 };

rf_node *rf_wide_view(rf_graph *g, rf_node *x, const rf_shape *shape, const rf_view *view) {
    rf_index_map map = rf_index_map_over(g, shape);
    for (int axis = 1; axis < RF_MAX_DIMS; axis++) {
        map.index[axis] = (rf_affine){.start = rf_term(g, view->start[axis])};
        map.index[axis].step[view->from[axis]] = rf_term(g, view->step[axis]);
    }
    return rf_index_map_push_down(g, &map, x);
}

rf_node *rf_wide_take(rf_graph *g, rf_node *x, rf_node *index) {
    rf_shape shape = rf_shape_of(index->shape.rows, x->shape.ndim, x->shape.dim);
    rf_index_map map = rf_index_map_over(g, &shape);
    map.picks = index;
    return rf_index_map_push_down(g, &map, x);
}

/* A reduction of a wide array, tile by tile. The axes up to the one that is cut are outer. */
typedef struct {
    rf_graph *g;
    const rf_shape *shape;
    rf_axes kept; /* axis 0 too */
    rf_tiling tiling;
    rf_index_map map;
    bool has_blocks;     /* among the index map's loops so far */
    rf_affine cell;      /* among those of the outer axes that are kept */
    rf_node *cell_count; /* of those */
    rf_axes kept_in_row; /* of the index map's shape */
} tiled;

static rf_axes outer_axes(const tiled *t) { return rf_axis(t->tiling.axis + 1) - 1; }

static rf_node *tile_count(const tiled *t, int axis) {
    if (axis == t->tiling.axis) return rf_graph_int(t->g, t->tiling.blocks);
    return rf_graph_extent(t->g, t->shape, axis);
}

static bool is_padded(const tiled *t) {
    return t->tiling.blocks * t->tiling.length > t->shape->dim[t->tiling.axis];
}

static void add_outer_loops(tiled *t, rf_axes axes) {
    for (int axis = 0; axis <= t->tiling.axis; axis++) {
        if (!(axes & rf_axis(axis))) continue;
        bool is_cut = axis == t->tiling.axis;
        if (t->has_blocks) t->map.interleaved |= rf_axis(axis);
        t->has_blocks |= is_cut;
        rf_node *cells = rf_graph_int(t->g, 1);
        for (int later = axis + 1; later <= t->tiling.axis; later++)
            if (t->kept & rf_axis(later)) cells = rf_term_times(t->g, cells, tile_count(t, later));
        if (t->kept & rf_axis(axis)) t->cell.step[t->map.loops] = cells;
        rf_index_map_add_loop(t->g, &t->map, tile_count(t, axis), axis,
                              is_cut ? t->tiling.length : 1);
    }
}

/* Ends the index map. Its rows are the loops from `outer` on. */
static void add_tile_loops(tiled *t, int outer) {
    rf_graph *g = t->g;
    rf_index_map *map = &t->map;
    for (int axis = t->tiling.axis; axis < t->shape->ndim; axis++) {
        if (t->kept & rf_axis(axis)) t->kept_in_row |= rf_axis(map->loops - outer + 1);
        int64_t count = axis == t->tiling.axis ? t->tiling.length : t->shape->dim[axis];
        rf_index_map_add_loop(g, map, rf_graph_int(g, count), axis, 1);
    }
    rf_index_map_shape_rows(g, map, outer);
}

static tiled start(rf_graph *g, const rf_node *x, rf_axes kept) {
    tiled t = {g, &x->shape, kept, rf_tiling_of(&x->shape), .cell_count = rf_graph_int(g, 1)};
    for (int axis = 0; axis <= t.tiling.axis; axis++)
        if (kept & rf_axis(axis))
            t.cell_count = rf_term_times(g, t.cell_count, tile_count(&t, axis));
    return t;
}

/* The shape in which the cells come, for so many groups. */
static rf_shape shape_of_cells(const tiled *t, rf_node *groups) {
    int64_t dim[RF_MAX_DIMS] = {0};
    int ndim = 1;
    for (int axis = 1; axis < t->map.shape.ndim; axis++)
        if (t->kept_in_row & rf_axis(axis)) dim[ndim++] = t->map.shape.dim[axis];
    return rf_shape_of(rf_graph_rows(t->g, rf_term_times(t->g, groups, t->cell_count)), ndim, dim);
}

/* Takes the cells from one shape to the other. Where the cut axis is kept and padded, they are
 * lines of two lengths. */
static rf_node *move_cells(const tiled *t, rf_node *cells, const rf_shape *to, bool to_tiles) {
    rf_graph *g = t->g;
    if (!is_padded(t) || !(t->kept & rf_axis(t->tiling.axis)))
        return rf_graph_regroup(g, cells, to);
    int64_t inner = 1;
    for (int axis = t->tiling.axis + 1; axis < t->shape->ndim; axis++)
        if (t->kept & rf_axis(axis)) inner *= t->shape->dim[axis];
    int64_t line = t->shape->dim[t->tiling.axis] * inner;
    int64_t padded = t->tiling.blocks * t->tiling.length * inner;
    const rf_shape *plain = to_tiles ? &cells->shape : to;
    rf_node *size = rf_term_times(g, plain->rows->length, rf_graph_int(g, rf_shape_width(plain)));
    rf_node *lines = rf_graph_map(g, RF_OP_FLOOR_DIV, size, rf_graph_int(g, line), NULL);
    rf_shape from =
        rf_shape_of(rf_graph_rows(g, lines), 2, (int64_t[]){0, to_tiles ? line : padded});
    rf_index_map map = {.shape = *to};
    rf_index_map_add_loop(g, &map, lines, 0, 1);
    rf_index_map_add_loop(g, &map, rf_graph_int(g, to_tiles ? padded : line), 1, 1);
    return rf_index_map_push_down(g, &map, rf_graph_regroup(g, cells, &from));
}

/* If each cell has its terms in a few tiles, they are put side by side and reduced within that row.
 * Otherwise NULL. */
static rf_node *fold_tiles(rf_graph *g, rf_statistic what, rf_node *x, rf_axes kept,
                           const rf_shape *shape) {
    tiled t = start(g, x, kept);
    int64_t tiles = 1;
    for (int axis = 0; axis < t.tiling.axis; axis++) {
        if (kept & rf_axis(axis)) continue;
        if (x->shape.dim[axis] < 1 || x->shape.dim[axis] > MOST_FOLDED_TILES / tiles) return NULL;
        tiles *= x->shape.dim[axis];
    }
    if (!(kept & rf_axis(t.tiling.axis)) || x->shape.ndim == RF_MAX_DIMS) return NULL;
    add_outer_loops(&t, kept);
    int outer = t.map.loops;
    add_outer_loops(&t, ~kept);
    add_tile_loops(&t, outer);
    rf_axes reduced = rf_later_axes(&t.map.shape) & ~t.kept_in_row;
    rf_node *laid = rf_index_map_push_down(g, &t.map, x);
    rf_chunking_forget(g, laid); /* in strips, all its cells would be open at once */
    return move_cells(&t, rf_graph_row_reduce(g, what, laid, reduced), shape, false);
}

/* The short outer axes along which a chunk under x has several elements. Going along those first
 * finishes with each chunk soon. */
static rf_axes axes_within_chunks(const tiled *t, const rf_node *x) {
    const int64_t *chunk = rf_chunks_under(t->g, x);
    rf_axes axes = 0;
    for (int axis = 0; chunk && axis < t->tiling.axis; axis++)
        if (chunk[axis] > 1 && x->shape.dim[axis] * chunk[t->tiling.axis] <
                                   chunk[axis] * x->shape.dim[t->tiling.axis] / 2)
            axes |= rf_axis(axis);
    return axes;
}

static rf_node *key_of_tiles(const tiled *t, rf_node *key, int outer) {
    rf_graph *g = t->g;
    rf_index_map map = t->map;
    if (!key || key->shape.ndim == 1) {
        map.loops = outer;
        map.shape = rf_shape_of(map.shape.rows, 1, map.shape.dim);
    }
    rf_node *group =
        key ? rf_term_times(g, rf_index_map_push_down(g, &map, key), t->cell_count) : NULL;
    if (!(t->kept & outer_axes(t))) return group;
    return rf_term_add(g, group, rf_index_map_value(g, &map, &t->cell));
}

static rf_node *reduce_tiles(rf_graph *g, const rf_reduction *r, rf_axes kept) {
    tiled t = start(g, r->x, kept);
    rf_axes last = axes_within_chunks(&t, r->x);
    if (kept & rf_axis(t.tiling.axis)) last &= ~kept; /* so many cells must come in order */
    add_outer_loops(&t, kept & ~last);
    add_outer_loops(&t, ~kept & ~last);
    add_outer_loops(&t, last);
    int outer = t.map.loops;
    add_tile_loops(&t, outer);
    bool is_total = !kept && !last && (!r->key || r->key->shape.ndim > 1);
    if (is_total) t.map = rf_index_map_narrow(g, t.shape); /* which needs no padding */

    rf_reduction narrow = *r;
    narrow.x = rf_index_map_push_down(g, &t.map, r->x);
    narrow.kept = t.kept_in_row;
    narrow.key = key_of_tiles(&t, r->key, outer);
    narrow.keys_ascend = !r->key && !(last & kept);
    if (r->where) narrow.where = rf_index_map_push_down(g, &t.map, r->where);
    if (is_padded(&t) && !is_total) {
        int axis = t.tiling.axis;
        rf_node *real = rf_index_map_within(g, &t.map, axis, rf_graph_int(g, t.shape->dim[axis]));
        narrow.where = r->where ? rf_graph_map(g, RF_OP_AND, narrow.where, real, NULL) : real;
    }
    if (!(kept & outer_axes(&t))) return rf_graph_reduce(g, &narrow);
    narrow.shape = shape_of_cells(&t, r->key ? r->shape.rows->length : rf_graph_int(g, 1));
    if (r->initial && r->initial->shape.ndim)
        narrow.initial = move_cells(&t, r->initial, &narrow.shape, true);
    return move_cells(&t, rf_graph_reduce(g, &narrow), &r->shape, false);
}

/* Where no order and no rounding can show, as for extremes and for the sums of short integers, a
 * reduction within rows gives the same bits. Otherwise NULL. */
static rf_node *fold_exactly(rf_graph *g, const rf_reduction *r) {
    rf_dtype from = r->x->dtype;
    if (r->key || r->where || r->initial) return NULL;
    if (r->what == RF_MIN || r->what == RF_MAX)
        return fold_tiles(g, r->what, r->x, r->kept, &r->shape);
    bool is_mean = r->what == RF_MEAN && r->dtype == RF_F64;
    bool is_sum = r->what == RF_SUM &&
                  (r->dtype == RF_I64 || (r->dtype == RF_U64 && !rf_dtype_is_signed(from)));
    if (rf_dtype_is_float(from) || rf_dtype_size(from) == 8 || (!is_mean && !is_sum)) return NULL;
    rf_node *sums = fold_tiles(g, RF_SUM, rf_graph_cast(g, r->x, r->dtype), r->kept, &r->shape);
    if (!sums || is_sum) return sums;
    return rf_graph_map(g, RF_OP_DIV, sums, rf_graph_cast(g, rf_graph_terms(g, r), RF_F64), NULL);
}

rf_node *rf_wide_reduce(rf_graph *g, const rf_reduction *r) {
    rf_node *folded = fold_exactly(g, r);
    return folded ? folded : reduce_tiles(g, r, r->kept);
}

rf_node *rf_wide_row_reduce(rf_graph *g, rf_statistic what, rf_node *x, rf_axes axes) {
    int64_t dim[RF_MAX_DIMS] = {0};
    int ndim = 1;
    for (int axis = 1; axis < x->shape.ndim; axis++)
        if (!(axes & rf_axis(axis))) dim[ndim++] = x->shape.dim[axis];
    rf_reduction r = {what, x, x->dtype, .shape = rf_shape_of(x->shape.rows, ndim, dim)};
    rf_node *folded = fold_tiles(g, what, x, ~axes, &r.shape);
    return folded ? folded : reduce_tiles(g, &r, ~axes);
}

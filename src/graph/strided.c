/* STRIDED nodes: an index map as offsets among the elements of a dataset or a kept array. */
#include "graph/index_map.h"
#include "graph/move.h"

#include <stdlib.h>

/* A STRIDED node's operands, taken apart. */
typedef struct {
    rf_node *origin, *table, *low, *high, *edge;
    int loops;
    rf_node *count[RF_MOST_LOOPS];
    rf_affine offset, pick;
    bool is_padded;
} strided_read;

static rf_node *nonzero(rf_node *term) { return term && rf_node_is_int(term, 0) ? NULL : term; }

static rf_node *size_of(rf_graph *g, const rf_shape *shape) {
    return rf_term_times(g, shape->rows->length, rf_graph_int(g, rf_shape_width(shape)));
}

/* Drops the loops that go round once, and merges those that only continue the one inside them,
 * unless that could hide where padding begins. */
static void simplify(rf_graph *g, strided_read *p) {
    int kept = 0;
    for (int j = 0; j < p->loops; j++) {
        rf_node *count = p->count[j], *step = nonzero(p->offset.step[j]);
        rf_node *pick = nonzero(p->pick.step[j]);
        if (rf_node_is_int(count, 1)) continue;
        if (kept && !p->is_padded && p->offset.step[kept - 1] == rf_term_times(g, step, count) &&
            p->pick.step[kept - 1] == rf_term_times(g, pick, count))
            count = rf_term_times(g, p->count[--kept], count);
        p->count[kept] = count;
        p->offset.step[kept] = step;
        p->pick.step[kept++] = pick;
    }
    p->loops = kept;
}

static bool starts_densely(const strided_read *p) {
    if (p->table || p->is_padded || nonzero(p->offset.start) || p->loops > 1) return false;
    return !p->loops || (p->offset.step[0] && rf_node_is_int(p->offset.step[0], 1));
}

static rf_node *visits(rf_graph *g, const strided_read *p) {
    return p->loops ? p->count[0] : rf_graph_int(g, 1);
}

static rf_node *make(rf_graph *g, strided_read p, const rf_shape *shape) {
    simplify(g, &p);
    rf_shape same_rows = rf_shape_of(shape->rows, p.origin->shape.ndim, p.origin->shape.dim);
    if (starts_densely(&p) && !nonzero(p.edge) && rf_shape_equal(&same_rows, shape) &&
        visits(g, &p) == size_of(g, &p.origin->shape))
        return rf_graph_slice(g, p.origin, shape->rows, rf_graph_int(g, 0), rf_graph_int(g, 1));

    rf_node *args[RF_STRIDED_LOOPS + RF_STRIDED_LOOP_ARGS * RF_MOST_LOOPS] = {
        [RF_STRIDED_ORIGIN] = p.origin,
        [RF_STRIDED_TABLE] = p.table,
        [RF_STRIDED_START] = p.offset.start,
        [RF_STRIDED_PICK] = p.pick.start,
        [RF_STRIDED_LOW] = p.low,
        [RF_STRIDED_HIGH] = p.high,
        [RF_STRIDED_EDGE] = p.is_padded ? rf_graph_int(g, RF_STRIDED_PADDED) : p.edge};
    int count = RF_STRIDED_LOOPS;
    for (int j = 0; j < p.loops; j++) {
        args[count++] = p.count[j];
        args[count++] = p.offset.step[j];
        args[count++] = p.pick.step[j];
    }
    for (int i = 0; i < count; i++) args[i] = rf_term_node(g, args[i]);
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_STRIDED,
                                        .dtype = p.origin->dtype,
                                        .shape = *shape,
                                        .args = args,
                                        .arg_count = count});
}

static strided_read operands_of(const rf_node *node) {
    rf_node *const *args = node->args;
    strided_read p = {args[RF_STRIDED_ORIGIN],
                      args[RF_STRIDED_TABLE]->shape.ndim ? args[RF_STRIDED_TABLE] : NULL,
                      args[RF_STRIDED_LOW],
                      args[RF_STRIDED_HIGH],
                      args[RF_STRIDED_EDGE],
                      .offset.start = args[RF_STRIDED_START],
                      .pick.start = args[RF_STRIDED_PICK],
                      .is_padded = rf_node_is_int(args[RF_STRIDED_EDGE], RF_STRIDED_PADDED)};
    if (p.is_padded) p.edge = NULL;
    for (int i = RF_STRIDED_LOOPS; i < node->arg_count; i += RF_STRIDED_LOOP_ARGS, p.loops++) {
        p.count[p.loops] = args[i];
        p.offset.step[p.loops] = nonzero(args[i + 1]);
        p.pick.step[p.loops] = nonzero(args[i + 2]);
    }
    return p;
}

/* How far one step along each axis of an array moves the offset, and the index into the table. */
typedef struct {
    rf_node *offset[RF_MAX_DIMS], *pick[RF_MAX_DIMS];
} axis_steps;

/* A compressed dataset is copied to the store first if the index map has more of its chunks in use
 * than memory holds, since each would be decoded over and over. Later editions leave that to
 * graph/blocks.h. */
static rf_node *spared(rf_graph *g, const rf_index_map *map, rf_node *origin) {
    if (rf_graph_edition(g) >= 3 || !origin->dataset || !origin->dataset->chunk[0] ||
        !rf_node_is_wide(origin))
        return origin;
    int64_t bytes = rf_dtype_size(origin->dtype);
    for (int axis = 0; axis < origin->shape.ndim; axis++) {
        int64_t chunk = origin->dataset->chunk[axis];
        bytes *= map->interleaved & rf_axis(axis) ? RF_MAX(origin->shape.dim[axis], chunk) : chunk;
    }
    if (!map->interleaved || !g->broadcast_threshold || bytes <= g->broadcast_threshold)
        return origin;
    rf_index_map in_order = rf_index_map_narrow(g, &origin->shape);
    return rf_strided_fetch(g, &in_order, &origin->shape, origin);
}

/* Gives `p`, which has its starts and its table, the index map's loops. */
static void take_loops(rf_graph *g, strided_read *p, const rf_index_map *map,
                       const axis_steps *steps) {
    p->loops = map->loops;
    memcpy(p->count, map->count, sizeof p->count);
    p->offset = (rf_affine){.start = p->offset.start};
    p->pick = (rf_affine){.start = p->pick.start};
    for (int axis = map->picks != NULL; axis < RF_MAX_DIMS; axis++) {
        rf_affine_add(g, &p->offset, &map->index[axis], steps->offset[axis]);
        rf_affine_add(g, &p->pick, &map->index[axis], steps->pick[axis]);
    }
    if (!map->picks || (!steps->offset[0] && !steps->pick[0])) return;
    rf_node *offsets = rf_term_times(g, map->picks, steps->offset[0]);
    if (p->table) {
        rf_node *at = rf_graph_scale(g, map->picks, rf_term_node(g, steps->pick[0]),
                                     rf_term_node(g, p->pick.start));
        offsets = rf_term_add(g, offsets, rf_graph_lookup(g, p->table, at));
    }
    p->table = offsets;
    p->pick = map->index[0];
}

static axis_steps dense_steps(rf_graph *g, const rf_shape *shape) {
    axis_steps steps = {0};
    int64_t stride = 1;
    for (int axis = shape->ndim - 1; axis >= 0; stride *= axis ? shape->dim[axis] : 1, axis--)
        steps.offset[axis] = rf_term(g, stride);
    return steps;
}

static strided_read over(rf_graph *g, const rf_index_map *map, const rf_shape *shape) {
    axis_steps steps = dense_steps(g, shape);
    strided_read p = {0};
    take_loops(g, &p, map, &steps);
    return p;
}

bool rf_index_map_is_plain(rf_graph *g, const rf_index_map *map, const rf_shape *shape) {
    strided_read p = over(g, map, shape);
    simplify(g, &p);
    rf_node *count = visits(g, &p), *size = size_of(g, shape);
    if (!starts_densely(&p)) return false;
    if (count == size) return true;
    /* A length that the data decide may have been multiplied in another order. */
    int64_t inner = 1;
    for (int j = 1; j < map->loops; j++)
        inner *= map->count[j]->kind == RF_NODE_CONST ? map->count[j]->value.i64 : 0;
    return map->count[0] == shape->rows->length && inner == rf_shape_width(shape);
}

/* How an index map meets the later axes of a shape. */
typedef enum { WITHIN_AXES, PAST_AXES, ACROSS_AXES } axis_reach;

/* PAST_AXES if it starts within them and leaves them, with each loop along one axis. */
static axis_reach reach_of(const rf_index_map *map, const rf_shape *shape) {
    bool leaves = false, moves[RF_MOST_LOOPS] = {0};
    for (int axis = 0; axis < shape->ndim; axis++) {
        const rf_affine *index = &map->index[axis];
        if (axis && !rf_term_is_known(index->start)) return ACROSS_AXES;
        int64_t dim = shape->dim[axis], start = axis ? rf_term_value(index->start) : 0;
        __int128 lowest = start, highest = start;
        for (int j = 0; j < map->loops; j++) {
            if (!nonzero(index->step[j]) || rf_node_is_int(map->count[j], 1)) continue;
            if (moves[j]) return ACROSS_AXES;
            moves[j] = true;
            if (!axis) continue;
            int64_t step = rf_term_value(index->step[j]);
            if (!rf_term_is_known(index->step[j]) || !rf_term_is_known(map->count[j]) ||
                llabs(step) >= dim)
                return ACROSS_AXES;
            *(step < 0 ? &lowest : &highest) += (__int128)step * (rf_term_value(map->count[j]) - 1);
        }
        if (axis && (start < 0 || start >= dim)) return ACROSS_AXES;
        leaves |= axis && (lowest < 0 || highest >= dim);
    }
    return leaves ? PAST_AXES : WITHIN_AXES;
}

static bool pads(rf_graph *g, const rf_index_map *map, const rf_node *origin) {
    return rf_graph_edition(g) >= 3 && origin->dataset &&
           reach_of(map, &origin->shape) == PAST_AXES;
}

rf_node *rf_strided_fetch(rf_graph *g, const rf_index_map *map, const rf_shape *as,
                          rf_node *origin) {
    strided_read p = over(g, map, as);
    p.origin = spared(g, map, origin);
    p.high = size_of(g, as);
    p.is_padded = rf_shape_equal(as, &p.origin->shape) && pads(g, map, p.origin);
    return make(g, p, &map->shape);
}

/* Cuts the loops so that each axis of the shape lies within one. False if some axis spans two. */
static bool steps_along(rf_graph *g, const strided_read *p, const rf_shape *shape,
                        axis_steps *steps) {
    int j = p->loops - 1;
    int64_t used = 1; /* of loop j, by the axes so far */
    for (int axis = shape->ndim - 1; axis >= 0 && j >= 0; axis--) {
        steps->offset[axis] = rf_term_times(g, p->offset.step[j], rf_graph_int(g, used));
        steps->pick[axis] = rf_term_times(g, p->pick.step[j], rf_graph_int(g, used));
        if (!axis || !j) {
            if (axis) used *= shape->dim[axis];
            continue;
        }
        used *= shape->dim[axis];
        if (p->count[j]->kind != RF_NODE_CONST || p->count[j]->value.i64 % used) return false;
        if (p->count[j]->value.i64 > used) continue;
        j--;
        used = 1;
    }
    return j <= 0;
}

/* Adds a number of elements of the origin, which is known, to the terms for its axes. */
static void add_offset(rf_graph *g, const rf_shape *origin, int64_t offset, bool is_step,
                       const rf_affine *factor, rf_index_map *to) {
    int64_t stride = rf_shape_width(origin);
    for (int axis = 0; offset; axis++) {
        if (axis) stride /= origin->dim[axis];
        int64_t part = is_step && offset % stride ? 0 : offset / stride;
        rf_affine_add(g, &to->index[axis], factor, rf_term(g, part));
        offset -= part * stride;
    }
}

bool rf_is_whole_rows(const rf_node *offsets, int64_t width) {
    if (offsets->kind == RF_NODE_LOOKUP) return rf_is_whole_rows(offsets->args[0], width);
    return width && offsets->kind == RF_NODE_MAP && offsets->op == RF_OP_MUL &&
           rf_term_is_known(offsets->args[1]) && rf_term_value(offsets->args[1]) % width == 0;
}

/* The index map over a read of that shape, as one over the read's origin. False unless the read's
 * offsets are known. */
static bool map_over_origin(rf_graph *g, const rf_index_map *map, const strided_read *p,
                            const axis_steps *steps, rf_index_map *out) {
    if ((p->table && !rf_is_whole_rows(p->table, rf_shape_width(&p->origin->shape))) ||
        !rf_term_is_known(p->offset.start) || rf_term_value(p->offset.start) < 0 ||
        !rf_shape_width(&p->origin->shape))
        return false;
    *out = *map;
    memset(out->index, 0, sizeof out->index);
    const rf_shape *origin = &p->origin->shape;
    add_offset(g, origin, rf_term_value(p->offset.start), false,
               &(rf_affine){.start = rf_graph_int(g, 1)}, out);
    for (int axis = 0; axis < RF_MAX_DIMS; axis++) {
        if (!rf_term_is_known(steps->offset[axis])) return false;
        add_offset(g, origin, rf_term_value(steps->offset[axis]), true, &map->index[axis], out);
    }
    return true;
}

/* Whether the index map over the read, which has that shape, leaves the origin's axes only where
 * one of the two is padded. */
static bool stays_padded(rf_graph *g, const rf_index_map *map, const strided_read *p,
                         const rf_shape *shape, const axis_steps *steps) {
    rf_index_map all = rf_index_map_over(g, shape), over_origin;
    if (rf_graph_edition(g) < 3 || !p->origin->dataset ||
        !map_over_origin(g, &all, p, steps, &over_origin))
        return false;
    axis_reach own = reach_of(&over_origin, &p->origin->shape);
    return (own == WITHIN_AXES || (own == PAST_AXES && p->is_padded)) &&
           map_over_origin(g, map, p, steps, &over_origin) && pads(g, &over_origin, p->origin);
}

rf_node *rf_strided_compose(rf_graph *g, const rf_index_map *map, const rf_node *node) {
    strided_read p = operands_of(node);
    if (rf_index_map_is_plain(g, map, &node->shape)) return make(g, p, &map->shape);
    axis_steps steps = {0};
    if (p.is_padded && !steps_along(g, &p, &node->shape, &(axis_steps){0})) {
        p.is_padded = false;
        simplify(g, &p);
    }
    if (!steps_along(g, &p, &node->shape, &steps)) return NULL;
    p.is_padded = !nonzero(p.edge) && stays_padded(g, map, &p, &node->shape, &steps);
    for (int axis = 1; map->picks && axis < RF_MAX_DIMS; axis++)
        if (steps.pick[axis]) return NULL;
    take_loops(g, &p, map, &steps);
    p.origin = spared(g, map, p.origin);
    return make(g, p, &map->shape);
}

bool rf_strided_steps(rf_graph *g, const rf_node *node, rf_node **offsets, rf_node **picks) {
    strided_read p = operands_of(node);
    axis_steps steps = {0};
    bool are_even = steps_along(g, &p, &node->shape, &steps);
    memcpy(offsets, steps.offset, sizeof steps.offset);
    memcpy(picks, steps.pick, sizeof steps.pick);
    return are_even;
}

/* x as a read of what it lies in, if loops can go along its axes. */
static bool as_read(rf_graph *g, rf_node *x, strided_read *p, axis_steps *steps) {
    if (x->kind == RF_NODE_STRIDED) {
        *p = operands_of(x);
        return !p->is_padded && steps_along(g, p, &x->shape, steps);
    }
    rf_node *origin = x->kind == RF_NODE_SLICE ? x->args[0] : x;
    *p = (strided_read){.origin = origin, .high = size_of(g, &origin->shape)};
    *steps = dense_steps(g, &origin->shape);
    if (origin != x) {
        p->offset.start = rf_term_times(g, x->args[1], steps->offset[0]);
        steps->offset[0] = rf_term_times(g, x->args[2], steps->offset[0]);
    }
    return origin->dataset || !rf_node_is_wide(origin);
}

/* Each of the outer offsets plus each of the inner, or NULL if those are too many for a table. */
static rf_node *all_sums(rf_graph *g, rf_node *outer, rf_node *inner) {
    enum { MOST_SUMS = 1 << 22 };
    int64_t rows = rf_rows_at_most(outer->shape.rows), count = inner->shape.dim[0];
    if (rows == RF_UNKNOWN || count < 1 || rows > MOST_SUMS / count) return NULL;
    rf_node *length = rf_term_times(g, outer->shape.rows->length, inner->shape.rows->length);
    rf_shape shape = rf_shape_of(rf_graph_rows(g, length), 1, (int64_t[]){0});
    rf_node *place = rf_graph_iota(g, &shape, 0), *each = inner->shape.rows->length;
    rf_node *sums = rf_term_add(
        g, rf_graph_lookup(g, outer, rf_graph_map(g, RF_OP_FLOOR_DIV, place, each, NULL)),
        rf_graph_lookup(g, inner, rf_graph_map(g, RF_OP_MOD, place, each, NULL)));
    bool fits = !g->broadcast_threshold || rows * count <= g->broadcast_threshold / 8;
    return fits ? sums : NULL;
}

rf_node *rf_strided_listed(rf_graph *g, const rf_index_map *map, int j, rf_node *const *tables,
                           rf_node *x) {
    strided_read p;
    axis_steps steps = {0};
    if (!as_read(g, x, &p, &steps)) {
        if (rf_node_is_wide(x)) return NULL;
        steps = (axis_steps){0};
        as_read(g, rf_graph_kept(g, x), &p, &steps);
    }
    rf_node *offsets = NULL;
    for (int axis = 0; axis < x->shape.ndim; axis++) {
        if (steps.pick[axis] && (tables[axis] || (axis && map->picks))) return NULL;
        offsets = rf_term_add(g, offsets, rf_term_times(g, tables[axis], steps.offset[axis]));
    }
    take_loops(g, &p, map, &steps);
    if (offsets && p.table) {
        rf_affine outer = p.pick;
        p.pick = (rf_affine){0};
        rf_affine_add(g, &p.pick, &outer, offsets->shape.rows->length);
        if (!(offsets = all_sums(g, p.table, offsets))) return NULL;
    }
    if (offsets) {
        p.table = offsets;
        p.pick.step[j] = rf_term_add(g, p.pick.step[j], rf_graph_int(g, 1));
    }
    return make(g, p, &map->shape);
}

bool rf_strided_only_regroups(const rf_node *node) {
    if (node->kind != RF_NODE_STRIDED || node->shape.dim[0] < 1) return false;
    strided_read p = operands_of(node);
    int64_t size = node->shape.dim[0] * rf_shape_width(&node->shape);
    return starts_densely(&p) && p.loops && rf_node_is_int(p.count[0], size) &&
           p.origin->shape.dim[0] * rf_shape_width(&p.origin->shape) == size;
}

rf_node *rf_strided_regrouped(const rf_node *node) {
    if (node->kind != RF_NODE_STRIDED) return NULL;
    strided_read p = operands_of(node);
    return starts_densely(&p) && !nonzero(p.edge) && !nonzero(p.low) ? p.origin : NULL;
}

rf_node *rf_strided_window_rows(rf_graph *g, const rf_node *node, rf_node *index) {
    if (node->kind != RF_NODE_STRIDED) return NULL;
    strided_read p = operands_of(node);
    const rf_shape *shape = &node->shape, *origin = &p.origin->shape;
    axis_steps steps = {0};
    if (!nonzero(p.edge) || p.table || shape->ndim != origin->ndim + 1 ||
        !steps_along(g, &p, shape, &steps))
        return NULL;
    int64_t width = 1;
    for (int axis = shape->ndim - 1; axis > 1; width *= shape->dim[axis--])
        if (shape->dim[axis] != origin->dim[axis - 1] ||
            (shape->dim[axis] > 1 && steps.offset[axis] != rf_graph_int(g, width)))
            return NULL;
    rf_shape places = rf_shape_of(index->shape.rows, 2, shape->dim);
    rf_node *window = rf_graph_view(g, index, 2, places.dim, &(rf_view){0});
    rf_node *offset = rf_graph_scale(g, window, rf_term_node(g, steps.offset[0]), p.offset.start);
    offset =
        rf_graph_scale(g, rf_graph_iota(g, &places, 1), rf_term_node(g, steps.offset[1]), offset);
    offset = rf_graph_map(g, RF_OP_MINIMUM, offset,
                          rf_graph_map(g, RF_OP_SUB, p.high, p.edge, NULL), NULL);
    return rf_graph_map(g, RF_OP_FLOOR_DIV, rf_graph_map(g, RF_OP_MAXIMUM, offset, p.low, NULL),
                        p.edge, NULL);
}

bool rf_strided_spans(rf_graph *g, const rf_node *node, rf_spans *out) {
    strided_read p = operands_of(node);
    const rf_shape *shape = &node->shape;
    axis_steps steps = {0};
    if (p.table || p.is_padded || shape->dim[0] < 1 || !steps_along(g, &p, shape, &steps) ||
        !rf_term_is_known(p.low) || !rf_term_is_known(p.high) ||
        !rf_term_is_known(p.offset.start) || !rf_term_is_known(steps.offset[0]))
        return false;
    int64_t width = 1, unit = rf_shape_width(&p.origin->shape);
    for (int axis = shape->ndim - 1; axis > 0; width *= shape->dim[axis--])
        if (shape->dim[axis] > 1 && steps.offset[axis] != rf_graph_int(g, width)) return false;
    int64_t first = rf_term_value(p.offset.start), step = rf_term_value(steps.offset[0]);
    int64_t last = first + (shape->dim[0] - 1) * step;
    if (!width || !unit || width % unit || first % unit || step % unit ||
        width / unit > INT32_MAX || RF_MIN(first, last) < rf_term_value(p.low) ||
        RF_MAX(first, last) + width > rf_term_value(p.high))
        return false;
    *out = (rf_spans){p.origin, first / unit, step / unit, width / unit};
    return true;
}

rf_node *rf_strided_clamped(rf_graph *g, const rf_index_map *map, rf_node *origin, rf_node *first,
                            rf_node *rows) {
    strided_read p = over(g, map, &origin->shape);
    p.origin = origin;
    p.edge = rf_graph_int(g, rf_shape_width(&origin->shape));
    p.low = rf_term_times(g, first, p.edge);
    p.high = rf_graph_scale(g, rows, p.edge, p.low);
    p.offset.start = rf_term_add(g, p.offset.start, p.low);
    return make(g, p, &map->shape);
}

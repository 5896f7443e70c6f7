/* STRIDED nodes: an index map as offsets among the elements of a dataset or a kept array. */
#include "graph/index_map.h"

/* A STRIDED node's operands, taken apart. */
typedef struct {
    rf_node *origin, *table, *low, *high, *edge;
    int loops;
    rf_node *count[RF_MOST_LOOPS];
    rf_affine offset, pick;
} strided_read;

static rf_node *nonzero(rf_node *term) { return term && rf_node_is_int(term, 0) ? NULL : term; }

static rf_node *size_of(rf_graph *g, const rf_shape *shape) {
    return rf_term_times(g, shape->rows->length, rf_graph_int(g, rf_shape_width(shape)));
}

/* Drops the loops that go round once, and merges those that only continue the one inside them. */
static void simplify(rf_graph *g, strided_read *p) {
    int kept = 0;
    for (int j = 0; j < p->loops; j++) {
        rf_node *count = p->count[j], *step = nonzero(p->offset.step[j]);
        rf_node *pick = nonzero(p->pick.step[j]);
        if (rf_node_is_int(count, 1)) continue;
        if (kept && p->offset.step[kept - 1] == rf_term_times(g, step, count) &&
            p->pick.step[kept - 1] == rf_term_times(g, pick, count))
            count = rf_term_times(g, p->count[--kept], count);
        p->count[kept] = count;
        p->offset.step[kept] = step;
        p->pick.step[kept++] = pick;
    }
    p->loops = kept;
}

static bool starts_densely(const strided_read *p) {
    if (p->table || nonzero(p->offset.start) || p->loops > 1) return false;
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
        [RF_STRIDED_EDGE] = p.edge};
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
                      .pick.start = args[RF_STRIDED_PICK]};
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
 * than memory holds, since each would be decoded over and over. */
static rf_node *spared(rf_graph *g, const rf_index_map *map, rf_node *origin) {
    if (!origin->dataset || !origin->dataset->chunk[0] || !rf_node_is_wide(origin)) return origin;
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

static strided_read over(rf_graph *g, const rf_index_map *map, const rf_shape *shape) {
    axis_steps steps = {0};
    int64_t stride = 1;
    for (int axis = shape->ndim - 1; axis >= 0; stride *= axis ? shape->dim[axis] : 1, axis--)
        steps.offset[axis] = rf_term(g, stride);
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

rf_node *rf_strided_fetch(rf_graph *g, const rf_index_map *map, const rf_shape *as,
                          rf_node *origin) {
    strided_read p = over(g, map, as);
    p.origin = spared(g, map, origin);
    p.high = size_of(g, as);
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

rf_node *rf_strided_compose(rf_graph *g, const rf_index_map *map, const rf_node *node) {
    strided_read p = operands_of(node);
    if (rf_index_map_is_plain(g, map, &node->shape)) return make(g, p, &map->shape);
    axis_steps steps = {0};
    if (!steps_along(g, &p, &node->shape, &steps)) return NULL;
    for (int axis = 1; map->picks && axis < RF_MAX_DIMS; axis++)
        if (steps.pick[axis]) return NULL;
    take_loops(g, &p, map, &steps);
    p.origin = spared(g, map, p.origin);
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

static bool is_known(const rf_node *term) { return !term || term->kind == RF_NODE_CONST; }
static int64_t known(const rf_node *term) { return term ? term->value.i64 : 0; }

bool rf_strided_spans(rf_graph *g, const rf_node *node, rf_spans *out) {
    strided_read p = operands_of(node);
    const rf_shape *shape = &node->shape;
    axis_steps steps = {0};
    if (p.table || shape->dim[0] < 1 || !steps_along(g, &p, shape, &steps) || !is_known(p.low) ||
        !is_known(p.high) || !is_known(p.offset.start) || !is_known(steps.offset[0]))
        return false;
    int64_t width = 1, unit = rf_shape_width(&p.origin->shape);
    for (int axis = shape->ndim - 1; axis > 0; width *= shape->dim[axis--])
        if (shape->dim[axis] > 1 && steps.offset[axis] != rf_graph_int(g, width)) return false;
    int64_t first = known(p.offset.start), step = known(steps.offset[0]);
    int64_t last = first + (shape->dim[0] - 1) * step;
    if (!width || !unit || width % unit || first % unit || step % unit ||
        width / unit > INT32_MAX || RF_MIN(first, last) < known(p.low) ||
        RF_MAX(first, last) + width > known(p.high))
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

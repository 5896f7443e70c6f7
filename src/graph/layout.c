#include "graph/layout.h"

#include "graph/chunking.h"
#include "graph/move.h"

#include <assert.h>

/* A piece of a batch holds about a MiB of windows, and reads one window more than its own rows.
 * Where (rows in a window)^2 rows are more than this, that would be over a quarter more. */
enum { MOST_REREAD_BYTES = 256 << 10 };
/* A transposition reads from so many places in turn, or goes over its input so many times. */
enum { MOST_PLACES = 1024, MOST_PASSES = 64 };
enum { MOST_COMPUTED_PARTS = 3, SMALL_PART_BYTES = 1 << 20, CACHED_BYTES = 1 << 20 };

/* Adds a part to the operands of a CONCAT_ROWS. */
typedef RF_LIST(rf_node *) operand_list;
static void add_part(rf_graph *g, operand_list *args, rf_node *part) {
    if (part->shape.dim[0] == 0) return;
    if (part->kind == RF_NODE_CONCAT_ROWS) {
        for (int i = 0; i < part->arg_count; i += 2) add_part(g, args, part->args[i]);
        return;
    }
    rf_node *end =
        rf_term_add(g, args->count ? args->at[args->count - 1] : NULL, part->shape.rows->length);
    if (part->kind != RF_NODE_SLICE && part->kind != RF_NODE_STRIDED)
        part = rf_graph_fetch(g, part, part->shape.rows, rf_graph_int(g, 0), rf_graph_int(g, 1));
    RF_PUSH(g->arena, *args, part);
    RF_PUSH(g->arena, *args, end);
}

/* An array of one value needs no more than that value kept. */
static rf_node *as_part(rf_graph *g, rf_node *x) {
    if (x->kind != RF_NODE_FULL || x->shape.dim[0] == 1 || !rf_shape_width(&x->shape)) return x;
    rf_shape one = rf_graph_known_shape(g, 1, (int64_t[]){1});
    rf_index_map map = rf_index_map_over(g, &x->shape);
    memset(map.index, 0, sizeof map.index);
    return rf_strided_fetch(g, &map, &one, rf_graph_full(g, &one, x->args[0]));
}

rf_node *rf_graph_concat_rows_as(rf_graph *g, rf_node *const *parts, int count,
                                 const rf_shape *shape) {
    operand_list args = {0};
    rf_node *only = parts[0];
    int filled = 0;
    for (int i = 0; i < count; i++) {
        assert(parts[i]->dtype == only->dtype && parts[i]->shape.ndim == shape->ndim);
        if (parts[i]->shape.dim[0] == 0) continue;
        only = parts[i];
        filled++;
        add_part(g, &args, as_part(g, only));
    }
    if (filled <= 1)
        return rf_graph_slice(g, only, shape->rows, rf_graph_int(g, 0), rf_graph_int(g, 1));
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_CONCAT_ROWS,
                                        .dtype = only->dtype,
                                        .shape = *shape,
                                        .args = args.at,
                                        .arg_count = args.count});
}

/* As a dataset that is cast is: keeping it would cost more than computing it beside the others. */
static bool any_computed_in_place(rf_node *const *parts, int count) {
    for (int i = 0; i < count; i++)
        if (parts[i]->kind == RF_NODE_MAP && parts[i]->addressable && !rf_node_is_wide(parts[i]) &&
            parts[i]->shape.dim[0] > 0 &&
            parts[i]->shape.dim[0] > SMALL_PART_BYTES / RF_MAX(rf_node_row_bytes(parts[i]), 1))
            return true;
    return false;
}

rf_node *rf_graph_concat_rows(rf_graph *g, rf_node *const *parts, int count) {
    rf_node *length = NULL;
    for (int i = 0; i < count; i++) length = rf_term_add(g, length, parts[i]->shape.rows->length);
    const rf_shape *first = &parts[0]->shape;
    rf_shape shape = rf_shape_of(rf_graph_rows(g, length), first->ndim, first->dim);
    if (count > MOST_COMPUTED_PARTS || !any_computed_in_place(parts, count))
        return rf_graph_concat_rows_as(g, parts, count, &shape);
    rf_index_map map = rf_index_map_over(g, &shape);
    return rf_index_map_choose(g, &map, parts, count, 0);
}

/* How many of `count` rows start, start + step... come before they cross the edge between rows
 * edge - 1 and edge. */
static rf_node *rows_before(rf_graph *g, rf_node *edge, rf_node *start, int64_t step,
                            rf_node *count) {
    rf_node *distance =
        step > 0 ? rf_graph_map(g, RF_OP_SUB, rf_graph_with(g, RF_OP_SUB, edge, 1), start, NULL)
                 : rf_graph_map(g, RF_OP_SUB, start, edge, NULL);
    rf_node *rows = rf_graph_with(
        g, RF_OP_ADD, rf_graph_with(g, RF_OP_FLOOR_DIV, distance, step > 0 ? step : -step), 1);
    return rf_graph_map(g, RF_OP_MINIMUM, rf_graph_with(g, RF_OP_MAXIMUM, rows, 0), count, NULL);
}

static rf_node *slice_concat_rows(rf_graph *g, const rf_node *x, const rf_shape *shape,
                                  rf_node *start, rf_node *step) {
    int count = x->arg_count / 2;
    int64_t by = step->value.i64;
    rf_node **parts = RF_NEW(g->arena, rf_node *, count), *done = rf_graph_int(g, 0);
    for (int k = 0; k < count; k++) {
        int i = 2 * (by > 0 ? k : count - 1 - k);
        rf_node *first = i ? x->args[i - 1] : rf_graph_int(g, 0);
        rf_node *end =
            rows_before(g, by > 0 ? x->args[i + 1] : first, start, by, shape->rows->length);
        rf_node *from =
            rf_graph_map(g, RF_OP_SUB, rf_graph_scale(g, done, step, start), first, NULL);
        const rf_rows *rows = rf_graph_rows(g, rf_graph_map(g, RF_OP_SUB, end, done, NULL));
        parts[k] = rf_graph_slice(g, x->args[i], rows, from, step);
        done = end;
    }
    return rf_graph_concat_rows_as(g, parts, count, shape);
}

rf_node *rf_graph_slice_layout(rf_graph *g, rf_node *x, const rf_rows *rows, rf_node *start,
                               rf_node *step) {
    rf_shape shape = rf_shape_of(rows, x->shape.ndim, x->shape.dim);
    if (x->kind == RF_NODE_CONCAT_ROWS)
        return step->kind == RF_NODE_CONST ? slice_concat_rows(g, x, &shape, start, step) : NULL;
    rf_index_map map = rf_index_map_over(g, &shape);
    map.index[0] = (rf_affine){start, {step}};
    rf_node *sliced = rf_strided_compose(g, &map, x);
    const rf_derivation *d = rf_derivation_of(g, x);
    if (!sliced || !d || !d->whole || step->kind != RF_NODE_CONST) return sliced;
    rf_derivation part = *d;
    part.map.index[0].start =
        rf_term_add(g, d->map.index[0].start, rf_term_times(g, start, d->map.index[0].step[0]));
    part.map.index[0].step[0] = rf_term_times(g, step, d->map.index[0].step[0]);
    return rf_note_derivation(g, sliced, &part);
}

rf_node *rf_graph_regroup(rf_graph *g, rf_node *x, const rf_shape *shape) {
    while (x->kind == RF_NODE_RESHAPE) x = x->args[0];
    rf_index_map map = rf_index_map_over(g, &x->shape);
    map.shape = *shape;
    return rf_index_map_push_down(g, &map, x);
}

rf_node *rf_graph_ungroup(rf_graph *g, rf_node *x) {
    const rf_node *under = x;
    for (; under->kind == RF_NODE_MAP; under = under->args[0])
        for (int i = 1; i < under->arg_count; i++)
            if (under->args[i]->shape.ndim) return x;
    if (!rf_strided_only_regroups(under)) return x;
    const rf_node *origin = under->args[RF_STRIDED_ORIGIN];
    if (rf_node_is_wide(origin) || origin->kind == RF_NODE_SOURCE) return x;
    return rf_graph_regroup(g, x, &origin->shape);
}

rf_node *rf_graph_reverse(rf_graph *g, rf_node *x) {
    const rf_rows *rows = x->shape.rows;
    return rf_graph_slice(g, x, rows, rf_graph_with(g, RF_OP_SUB, rows->length, 1),
                          rf_graph_int(g, -1));
}

rf_node *rf_graph_neighbours(rf_graph *g, rf_node *x, bool forward) {
    rf_node *length = x->shape.rows->length, *zero = rf_graph_int(g, 0), *one = rf_graph_int(g, 1);
    rf_node *edge = rf_graph_with(g, RF_OP_MINIMUM, length, 1);
    rf_node *rest = rf_graph_map(g, RF_OP_SUB, length, edge, NULL), *parts[2];
    parts[forward] = rf_graph_fetch(g, x, rf_graph_rows(g, edge), forward ? rest : zero, one);
    parts[!forward] = rf_graph_fetch(g, x, rf_graph_rows(g, rest), forward ? edge : zero, one);
    return rf_graph_concat_rows_as(g, parts, 2, &x->shape);
}

rf_node *rf_graph_tile(rf_graph *g, rf_node *x, int64_t times) {
    rf_node *length = rf_graph_with(g, RF_OP_MUL, x->shape.rows->length, times);
    rf_index_map map = {.shape =
                            rf_shape_of(rf_graph_rows(g, length), x->shape.ndim, x->shape.dim)};
    rf_index_map_add_loop(g, &map, rf_graph_int(g, times), 0, 0);
    for (int axis = 0; axis < x->shape.ndim; axis++)
        rf_index_map_add_loop(g, &map, rf_graph_extent(g, &x->shape, axis), axis, 1);
    return rf_index_map_push_down(g, &map, x);
}

/* Whether a piece of the result takes a few elements each from very many places, and leaves their
 * neighbours for later pieces. */
static bool scatters_reads(const rf_node *x, const rf_shape *shape, const rf_stride *strides) {
    int64_t passed_over = 1; /* by one step along the axis, of what the result takes */
    for (int axis = x->shape.ndim - 1; axis >= 0; axis--) {
        if (!strides[axis].step) continue;
        int from = strides[axis].from;
        int64_t places = 1;
        for (int before = 0; before < axis; before++)
            if (strides[before].step && strides[before].from > from)
                places *= shape->dim[strides[before].from];
        passed_over *= shape->dim[from] == RF_UNKNOWN ? MOST_PASSES + 1 : shape->dim[from];
        passed_over = RF_MIN(passed_over, MOST_PASSES + 1);
        if (places > MOST_PLACES && passed_over > MOST_PASSES) return true;
    }
    return false;
}

/* Whether it transposes more than a CPU can look up element by element without missing its cache.
 */
static bool outgrows_cache(const rf_graph *g, const rf_node *x, const rf_stride *strides) {
    bool transposes = false;
    for (int axis = 1; strides[0].step && axis < x->shape.ndim; axis++)
        transposes |= strides[axis].step && strides[axis].from < strides[0].from;
    return transposes && g->runs_on_cpu && rf_graph_edition(g) >= 3 && x->kind != RF_NODE_LITERAL &&
           rf_rows_at_most(x->shape.rows) > CACHED_BYTES / RF_MAX(rf_node_row_bytes(x), 1);
}

static rf_node *restride_by_lookup(rf_graph *g, rf_node *x, const rf_shape *shape,
                                   const rf_stride *strides) {
    rf_node *index = NULL;
    for (int axis = 0; axis < x->shape.ndim; axis++) {
        rf_stride s = strides[axis];
        if (index) index = rf_graph_with(g, RF_OP_MUL, index, x->shape.dim[axis]);
        if (s.step)
            index = rf_term_add(
                g, index, rf_graph_with(g, RF_OP_MUL, rf_graph_iota(g, shape, s.from), s.step));
        index = rf_term_add(g, index, s.start);
    }
    rf_node *found = rf_graph_lookup(g, x, rf_term_node(g, index));
    return found->shape.ndim ? found : rf_graph_full(g, shape, found);
}

/* Later editions leave such a read to graph/blocks.h. */
static rf_node *gather_elements(rf_graph *g, rf_index_map map, rf_node *x) {
    rf_shape shape = map.shape;
    rf_index_map in_order = rf_index_map_over(g, &x->shape);
    rf_index_map_shape_rows(g, &in_order, in_order.loops);
    rf_index_map_shape_rows(g, &map, map.loops);
    rf_affine offset = {0};
    for (int64_t axis = x->shape.ndim - 1, stride = 1; axis >= 0; stride *= x->shape.dim[axis--])
        rf_affine_add(g, &offset, &map.index[axis], rf_term(g, stride));
    rf_node *index = rf_index_map_value(g, &map, &offset);
    return rf_graph_regroup(g, rf_graph_gather(g, rf_index_map_push_down(g, &in_order, x), index),
                            &shape);
}

rf_node *rf_graph_restride(rf_graph *g, rf_node *x, const rf_shape *shape,
                           const rf_stride *strides) {
    if (rf_graph_fits(g, x) && !rf_node_is_wide(x) && rf_shape_width(shape) <= RF_WIDEST_ROW &&
        !outgrows_cache(g, x, strides))
        return restride_by_lookup(g, x, shape, strides);
    rf_shape one = rf_graph_known_shape(g, 1, (int64_t[]){1});
    rf_index_map map = rf_index_map_over(g, shape->ndim ? shape : &one);
    memset(map.index, 0, sizeof map.index);
    for (int axis = 0; axis < x->shape.ndim; axis++) {
        map.index[axis].start = strides[axis].start;
        map.index[axis].step[strides[axis].from] = rf_term(g, strides[axis].step);
    }
    if (!shape->ndim)
        return rf_graph_lookup(g, rf_index_map_push_down(g, &map, x), rf_graph_int(g, 0));
    bool is_empty = !shape->dim[0] || !rf_shape_width(shape);
    bool gathers = rf_graph_edition(g) < 3 && !is_empty && scatters_reads(x, shape, strides);
    return gathers ? gather_elements(g, map, x) : rf_index_map_push_down(g, &map, x);
}

rf_node *rf_graph_as_strided(rf_graph *g, rf_node *x, const rf_shape *shape, int64_t start,
                             const int64_t *steps) {
    rf_index_map map = {.shape = *shape, .index[0].start = rf_term(g, start)};
    for (int axis = 0; axis < shape->ndim; axis++)
        rf_index_map_add_loop(g, &map, rf_graph_extent(g, shape, axis), 0, steps[axis]);
    return rf_index_map_push_down(g, &map, x);
}

rf_node *rf_graph_pick_windows(rf_graph *g, rf_node *x, rf_node *index) {
    enum { WORTH_MOVING_ALL_ONE_IN = 4 };
    int64_t wanted = rf_rows_at_most(index->shape.rows), all = rf_rows_at_most(x->shape.rows);
    if (all != RF_UNKNOWN && wanted > all / WORTH_MOVING_ALL_ONE_IN) return NULL;
    rf_node *rows = rf_strided_window_rows(g, x, index);
    if (!rows) return NULL;
    rf_node *flat = rf_graph_reshape(g, rows, 1, rows->shape.dim);
    rf_shape shape = rf_shape_of(index->shape.rows, x->shape.ndim, x->shape.dim);
    return rf_graph_regroup(g, rf_graph_gather(g, x->args[RF_STRIDED_ORIGIN], flat), &shape);
}

/* Row numbers from -before to the last + after, clamped. */
static rf_node *clamped_rows(rf_graph *g, rf_node *length, int64_t before, int64_t after) {
    rf_shape shape = rf_shape_of(
        rf_graph_rows(g, rf_graph_with(g, RF_OP_ADD, length, before + after)), 1, (int64_t[]){0});
    rf_node *row = rf_graph_with(g, RF_OP_SUB, rf_graph_iota(g, &shape, 0), before);
    return rf_graph_with(
        g, RF_OP_MAXIMUM,
        rf_graph_map(g, RF_OP_MINIMUM, row, rf_graph_with(g, RF_OP_SUB, length, 1), NULL), 0);
}

rf_node *rf_graph_window(rf_graph *g, rf_node *x, int64_t before, int64_t after) {
    assert(x->shape.ndim && x->shape.ndim < RF_MAX_DIMS);
    int64_t span = before + after + 1, dim[RF_MAX_DIMS] = {0, span};
    rf_node *length = x->shape.rows->length;
    rf_index_map map = {0};
    rf_index_map_add_loop(g, &map, length, 0, 1);
    rf_index_map_add_loop(g, &map, rf_graph_int(g, span), 0, 1);
    for (int axis = 1; axis < x->shape.ndim; axis++) {
        dim[axis + 1] = x->shape.dim[axis];
        rf_index_map_add_loop(g, &map, rf_graph_int(g, x->shape.dim[axis]), axis, 1);
    }
    map.shape = rf_shape_of(x->shape.rows, x->shape.ndim + 1, dim);
    if (span == 1 || !rf_node_row_bytes(x)) return rf_index_map_push_down(g, &map, x);
    if (rf_node_is_wide(x)) {
        map.picks = clamped_rows(g, length, before, after);
        return rf_index_map_push_down(g, &map, x);
    }
    rf_derivation in_strips = {.whole = x, .map = map, .ascends = true};
    map.index[0].start = rf_term(g, -before);
    rf_node *origin = x, *first = rf_graph_int(g, 0);
    if (x->kind == RF_NODE_SLICE && rf_node_is_int(x->args[2], 1)) {
        origin = x->args[0];
        first = x->args[1];
    }
    bool is_tall = rf_has_tall_chunks(g, x);
    if (origin->kind == RF_NODE_SOURCE && !is_tall &&
        span > MOST_REREAD_BYTES / span / rf_node_row_bytes(x)) {
        origin = rf_graph_fetch(g, origin, x->shape.rows, first, rf_graph_int(g, 1));
        first = rf_graph_int(g, 0);
    }
    rf_node *windows = rf_strided_clamped(g, &map, origin, first, length);
    if (!is_tall) return windows;
    in_strips.map.picks = clamped_rows(g, length, before, after);
    return rf_graph_fits(g, in_strips.map.picks) ? rf_note_derivation(g, windows, &in_strips)
                                                 : windows;
}

#include "graph/lattice.h"

#include "graph/index_map.h"
#include "graph/move.h"

#include <stdlib.h>

#define ASSUMED_ROWS ((int64_t)1 << 20) /* of an origin whose length has no bound */

/* The origin's axes. Axis 0 has no end. */
typedef struct {
    int ndim;
    int64_t stride[RF_MAX_DIMS], chunk[RF_MAX_DIMS];
} chunk_grid;

typedef struct {
    int64_t count, step, pick;
} loop;

typedef struct {
    int count;
    loop at[RF_MOST_LOOPS];
    bool is_open;         /* the data decide the count of the first */
    bool is_vague;        /* or that of a later one, or a step */
    int64_t open_divisor; /* of that count, since parts of it have become other loops */
} loop_list;

/* Of a chunk that needs no decoding, any run can be read alone. */
static void find_unit(const rf_node *origin, int64_t run, int64_t *unit) {
    const int64_t *chunk = rf_dataset_chunk(origin->dataset);
    for (int axis = origin->shape.ndim - 1; axis >= 0; run = rf_ceil_div(run, unit[axis--])) {
        int64_t length = axis ? RF_MIN(chunk[axis], origin->shape.dim[axis]) : chunk[axis];
        for (unit[axis] = 1; unit[axis] < run;) unit[axis] *= 2;
        if (origin->dataset->chunk[0] || unit[axis] > length) unit[axis] = length;
        unit[axis] = rf_ceil_div(length, rf_ceil_div(length, unit[axis])); /* with little padding */
    }
}

/* With `merges`, an axis that the chunks do not cut is one with the axis before it. */
static chunk_grid grid_of(const rf_node *origin, int64_t run, bool merges) {
    const rf_shape *shape = &origin->shape;
    chunk_grid grid = {0};
    int64_t stride = rf_shape_width(shape), unit[RF_MAX_DIMS] = {0};
    find_unit(origin, run, unit);
    for (int axis = 0; axis < shape->ndim; axis++) {
        int64_t chunk = unit[axis];
        if (axis) stride /= shape->dim[axis];
        if (axis && chunk == shape->dim[axis] && (merges || chunk == 1))
            chunk *= grid.chunk[--grid.ndim];
        grid.stride[grid.ndim] = stride;
        grid.chunk[grid.ndim++] = chunk;
    }
    return grid;
}

static int axis_under(const chunk_grid *grid, int64_t step) {
    int axis = 0;
    while (axis < grid->ndim - 1 && grid->stride[axis] > llabs(step)) axis++;
    return axis;
}

static int64_t place_on(const chunk_grid *grid, int axis, int64_t offset) {
    int64_t period = axis ? grid->stride[axis - 1] : grid->stride[0] * grid->chunk[0];
    return (offset % period + period) % period / grid->stride[axis];
}

static bool read_loops(const rf_node *node, loop_list *loops) {
    const rf_shape *origin = &node->args[RF_STRIDED_ORIGIN]->shape;
    *loops = (loop_list){.open_divisor = 1};
    for (int i = RF_STRIDED_LOOPS; i < node->arg_count; i += RF_STRIDED_LOOP_ARGS) {
        const rf_node *count = node->args[i], *step = node->args[i + 1], *pick = node->args[i + 2];
        if (pick->kind != RF_NODE_CONST) return false;
        loop one = {count->value.i64, step->value.i64, pick->value.i64};
        if (step->kind != RF_NODE_CONST) {
            if (!rf_is_whole_rows(step, one.step = rf_shape_width(origin))) return false;
            loops->is_vague = true;
        }
        if (count->kind != RF_NODE_CONST) {
            if (i > RF_STRIDED_LOOPS && !one.pick && llabs(one.step) < rf_shape_width(origin))
                return false;
            if (one.step < 0 || one.pick < 0) return false;
            int64_t rows = rf_rows_at_most(origin->rows), width = rf_shape_width(origin);
            if (rows == RF_UNKNOWN) rows = ASSUMED_ROWS;
            one.count = RF_MAX(one.step ? rf_ceil_div(rows * width, one.step) : rows, 2);
            *(i > RF_STRIDED_LOOPS ? &loops->is_vague : &loops->is_open) = true;
        }
        if (one.count < 1) return false;
        if (one.count > 1) loops->at[loops->count++] = one;
    }
    return true;
}

/* Gives each axis its own part of a loop that runs on from one axis into the one before it. The
 * outermost loop may then go further than it did, which does no harm. */
static void part_loops(const chunk_grid *grid, loop_list *loops) {
    for (int j = loops->count - 1; j >= 0 && loops->count < RF_MOST_LOOPS;) {
        loop *one = &loops->at[j];
        int axis = axis_under(grid, one->step);
        int64_t period = axis ? grid->stride[axis - 1] : 0;
        int64_t turns = one->step && period % one->step == 0 ? period / llabs(one->step) : 0;
        if (one->pick || !turns || one->count < 2 * turns || (j && one->count % turns)) {
            j--;
            continue;
        }
        memmove(one + 1, one, (size_t)(loops->count++ - j) * sizeof *one);
        one[0] = (loop){rf_ceil_div(one->count, turns), one->step * turns, 0};
        one[1].count = turns;
        if (!j) loops->open_divisor *= turns;
    }
}

/* Whether each loop stays on one axis, but for the padding of tiles. */
static bool follows_axes(const chunk_grid *grid, const loop_list *loops) {
    int64_t reach[RF_MAX_DIMS] = {0};
    for (const loop *one = loops->at; one < loops->at + loops->count; one++) {
        int axis = axis_under(grid, one->step);
        reach[axis] += (one->count - 1) * llabs(one->step);
        if (one->step % grid->stride[axis] || (axis && reach[axis] >= 2 * grid->stride[axis - 1]))
            return false;
    }
    return true;
}

static bool needs_only_axes(const chunk_grid *grid, const loop_list *loops, int64_t start,
                            bool is_padded) {
    for (int axis = 1; axis < grid->ndim; axis++) {
        int64_t lowest = place_on(grid, axis, start) * grid->stride[axis], highest = lowest;
        for (const loop *one = loops->at; one < loops->at + loops->count; one++)
            if (axis_under(grid, one->step) == axis)
                *(one->step < 0 ? &lowest : &highest) += (one->count - 1) * one->step;
        if (lowest < 0 || (!is_padded && highest >= grid->stride[axis - 1])) return false;
    }
    return true;
}

/* The loop that has no axis yet and takes the shortest steps, or -1. Those that pick come last. */
static int shortest_left(const loop_list *loops, const rf_lattice *l) {
    int best = -1;
    for (int j = loops->count - 1; j >= 0; j--) {
        const loop *one = &loops->at[j], *other = &loops->at[RF_MAX(best, 0)];
        if (l->loop[j].axis >= 0 || (!one->step && !one->pick)) continue;
        if (best < 0 || (!one->pick && (other->pick || llabs(one->step) < llabs(other->step))))
            best = j;
    }
    return best;
}

/* A loop shares an axis with those inside it that it continues or overlaps. */
static void find_axes(const chunk_grid *grid, const loop_list *loops, rf_lattice *l) {
    rf_lattice_axis found[RF_MOST_LOOPS] = {{0}};
    for (int j = 0; j < loops->count; j++)
        l->loop[j] = (rf_lattice_loop){loops->at[j].count, .axis = -1};
    for (int j, last = -1; (j = shortest_left(loops, l)) >= 0; last = j) {
        const loop *one = &loops->at[j];
        rf_lattice_axis *axis = &found[RF_MAX(l->ndim - 1, 0)];
        int64_t step = llabs(one->step);
        if (j > last || one->pick || step % axis->step || step > axis->length * axis->step ||
            axis_under(grid, step) != axis_under(grid, axis->step)) {
            axis = &found[l->ndim++];
            *axis = (rf_lattice_axis){one->pick ? one->step : step, one->pick, .length = 1};
        }
        l->loop[j].axis = l->ndim - 1;
        l->loop[j].step = one->pick ? 1 : one->step / axis->step;
        axis->real = axis->length += (one->count - 1) * llabs(l->loop[j].step);
    }
    for (int axis = 0; axis < l->ndim; axis++) l->axis[axis] = found[l->ndim - 1 - axis];
    for (rf_lattice_loop *one = l->loop; one < l->loop + l->loops; one++) {
        if (one->axis < 0) continue;
        one->axis = l->ndim - 1 - one->axis;
        if (one->step < 0) l->first[one->axis] -= (one->count - 1) * one->step;
    }
}

/* Picked rows are taken to be neighbours. */
static void find_chunks(const chunk_grid *grid, int64_t start, bool has_edges, rf_lattice *l) {
    for (rf_lattice_axis *axis = l->axis; axis < l->axis + l->ndim; axis++) {
        int under = axis->pick ? 0 : axis_under(grid, axis->step);
        int64_t stride = grid->stride[under], chunk = grid->chunk[under] * stride;
        int64_t step = axis->pick ? llabs(axis->pick) * stride : axis->step;
        int64_t place = has_edges && !axis->pick ? place_on(grid, under, start) * stride : 0;
        int64_t end = place + (axis->length - 1) * step;
        if (under) end = RF_MIN(end, grid->stride[under - 1] - 1); /* the rest is padding */
        if (under && l->may_be_padded) axis->real = (end - place) / step + 1;
        bool is_within = place / chunk == end / chunk;
        axis->chunk = is_within ? axis->length : rf_ceil_div(chunk, step);
        axis->phase = is_within ? 0 : place % chunk / step;
        start -= axis->phase * axis->step;
    }
}

/* For a table of places within rows, which its last axis goes through. Those are taken to be spread
 * over all the chunks that no other axis leads to, and to come chunk by chunk. */
static void spread_picks(const chunk_grid *grid, rf_lattice *l) {
    rf_lattice_axis *listed = NULL;
    unsigned stepped = 0;
    for (rf_lattice_axis *axis = l->axis; axis < l->axis + l->ndim; axis++) {
        if (!axis->pick) {
            stepped |= rf_axis(axis_under(grid, axis->step));
            continue;
        }
        if (listed) listed->chunk = RF_MIN(grid->chunk[0], listed->length); /* it picks rows */
        listed = axis;
    }
    int64_t chunks = 1;
    for (int axis = 1; axis < grid->ndim; axis++)
        if (!(stepped & rf_axis(axis)))
            chunks *= rf_ceil_div(grid->stride[axis - 1] / grid->stride[axis], grid->chunk[axis]);
    if (listed) listed->chunk = rf_ceil_div(listed->length, chunks);
}

bool rf_lattice_of(rf_graph *g, const rf_node *strided, int64_t run, rf_lattice *out) {
    const rf_node *origin = strided->args[RF_STRIDED_ORIGIN];
    const rf_node *start = strided->args[RF_STRIDED_START];
    bool is_chunked = origin->dataset && rf_dataset_chunk(origin->dataset);
    loop_list given;
    if (!rf_shape_width(&origin->shape) || !read_loops(strided, &given)) return false;
    loop_list loops = given;
    chunk_grid grid = {1, {1}, {run}};
    int merges = 0;
    for (; is_chunked && merges < 2; merges++) {
        grid = grid_of(origin, run, merges);
        loops = given;
        part_loops(&grid, &loops);
        if (follows_axes(&grid, &loops)) break;
    }
    const rf_node *table = strided->args[RF_STRIDED_TABLE];
    if (loops.is_vague && !is_chunked) return false;
    *out = (rf_lattice){.loops = loops.count, .is_vague = loops.is_vague, .chunk_elements = 1};
    bool is_padded = rf_node_is_int(strided->args[RF_STRIDED_EDGE], RF_STRIDED_PADDED);
    out->may_be_padded = is_chunked && !merges && !table->shape.ndim &&
                         start->kind == RF_NODE_CONST &&
                         (is_padded || rf_node_is_int(strided->args[RF_STRIDED_EDGE], 0)) &&
                         needs_only_axes(&grid, &loops, start->value.i64, is_padded);
    for (int axis = 0; axis < grid.ndim; axis++) out->chunk_elements *= grid.chunk[axis];
    find_axes(&grid, &loops, out);
    int64_t lowest = start->kind == RF_NODE_CONST ? start->value.i64 : 0;
    for (int a = 0; a < out->ndim; a++) lowest -= out->first[a] * out->axis[a].step;
    find_chunks(&grid, lowest, is_chunked, out);
    if (is_chunked && table->shape.ndim == 1 &&
        !rf_is_whole_rows(table, rf_shape_width(&origin->shape)))
        spread_picks(&grid, out);
    const rf_node *high = strided->args[RF_STRIDED_HIGH];
    if (out->may_be_padded && out->ndim && !loops.is_open && high->kind == RF_NODE_CONST) {
        int64_t before_end = rf_ceil_div(high->value.i64 - lowest, out->axis->step);
        out->axis->real = RF_MAX(RF_MIN(out->axis->real, before_end), 1);
    }
    if (loops.is_open)
        out->open_count = rf_graph_ceil_div(g, strided->args[RF_STRIDED_LOOPS], loops.open_divisor);
    return true;
}

int64_t rf_lattice_reach(const rf_lattice *l, int axis, int first) {
    int64_t reach = 1;
    for (const rf_lattice_loop *one = l->loop + first; one < l->loop + l->loops; one++)
        if (one->axis == axis) reach += (one->count - 1) * llabs(one->step);
    return reach;
}

static bool comes_back(const rf_lattice *l, const rf_lattice_loop *one, bool exactly) {
    if (one->axis < 0) return false;
    const rf_lattice_axis *axis = &l->axis[one->axis];
    return llabs(one->step) < axis->chunk || (exactly && (one->step % axis->chunk || axis->phase));
}

rf_slab_use rf_lattice_slab(const rf_lattice *l, bool exactly) {
    int j = 0;
    while (j < l->loops && !comes_back(l, &l->loop[j], exactly)) j++;
    if (j == l->loops) return (rf_slab_use){1, 1, 1};
    const rf_lattice_loop *outer = &l->loop[j];
    int64_t turns = rf_ceil_div(l->axis[outer->axis].chunk, llabs(outer->step));
    rf_slab_use slab = {1, .turns = RF_MIN(turns, outer->count)};
    slab.visits = (double)slab.turns;
    for (int inner = j + 1; inner < l->loops; inner++) slab.visits *= (double)l->loop[inner].count;
    for (int a = 0; a < l->ndim; a++) {
        int64_t reach = rf_lattice_reach(l, a, j + 1);
        slab.chunks *= (double)rf_ceil_div(l->axis[a].phase + reach, l->axis[a].chunk);
    }
    return slab;
}

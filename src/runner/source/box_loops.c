#include "runner/source/box_loops.h"

#include <stdlib.h>

/* Where boxes are smaller than this and than a chunk, spans of the origin are read sooner. */
enum { SMALL_BOX_CELLS = 512 };

void rf_box_loops_index_of(const rf_box_loops *l, int64_t cell, int64_t *index) {
    int64_t rest = (cell % l->stride[0] + l->stride[0]) % l->stride[0];
    index[0] = (cell - rest) / l->stride[0];
    for (int axis = 1; axis < l->axes; rest %= l->stride[axis++])
        index[axis] = rest / l->stride[axis];
}

int64_t rf_box_loops_picked(const rf_box_loops *l, int64_t pick) {
    if (!l->table_count) return l->start;
    /* Beyond the table, the cells have no meaning. These are at hand. */
    return l->start + l->table[RF_MIN(RF_MAX(pick, 0), l->table_count - 1)] / l->cell_elements;
}

void rf_box_loops_index(const rf_box_loops *l, const int64_t *turn, int64_t *index) {
    int64_t pick = l->pick;
    for (int j = 0; j < l->count; j++) pick += turn[j] * l->at[j].pick;
    rf_box_loops_index_of(l, rf_box_loops_picked(l, pick), index);
    for (int j = 0; j < l->count; j++) index[l->at[j].axis] += turn[j] * l->at[j].step;
}

/* Puts a loop, whose step is in cells, outside those so far, which are innermost first. One that
 * goes on past the end of an axis is one for that axis and more for those before it. */
static bool add_loop(rf_box_loops *l, rf_box_loop loop, bool wraps, bool is_outermost) {
    if (loop.count == 1) return true;
    if (l->count == RF_MOST_LOOPS || (loop.step && loop.pick)) return false;
    int64_t cells = loop.step;
    while (cells % l->stride[loop.axis]) loop.axis++;
    loop.step = cells / l->stride[loop.axis];
    int64_t dim = l->dim[loop.axis], step = llabs(loop.step), count = loop.count;
    if (loop.axis && step >= dim) return false;
    if (!loop.axis || !wraps || count - 1 <= (dim - 1) / step) {
        l->at[l->count++] = loop;
        return true;
    }
    int64_t turns = loop.count = dim / step;
    if (dim % step || (count % turns && !is_outermost)) return false;
    l->at[l->count++] = loop;
    rf_box_loop outer = {rf_ceil_div(count, turns), cells * turns, .to = loop.to * turns};
    return add_loop(l, outer, wraps, is_outermost);
}

static bool take_loops(rf_box_loops *l, const rf_strided_state *read) {
    int64_t cell = l->cell_elements;
    for (int j = read->box.loops - 1; j >= 0; j--) {
        rf_strided_box_loop loop = read->box.at[j];
        if (cell > 1 && j == read->box.loops - 1) {
            if (loop.from != 1 || loop.pick || loop.count % cell) return false;
            loop = (rf_strided_box_loop){loop.count / cell, cell, 0, cell};
        }
        rf_box_loop in_cells = {loop.count, loop.from / cell, loop.pick, .to = loop.to / cell};
        if (loop.from % cell || !add_loop(l, in_cells, !read->is_padded, !j)) return false;
    }
    if (!l->count) l->at[l->count++] = (rf_box_loop){.count = 1, .step = 1, .to = 1};
    for (int j = 0, k = l->count - 1; j < k; j++, k--) {
        rf_box_loop inner = l->at[j];
        l->at[j] = l->at[k];
        l->at[k] = inner;
    }
    return true;
}

/* Finds what the table picks. False if an index on a later axis leaves its range, so that it would
 * carry into another. */
static bool survey_table(rf_box_loops *l, bool wraps) {
    int64_t first[RF_MAX_DIMS];
    rf_box_loops_index_of(l, rf_box_loops_picked(l, 0), first);
    l->listed = -1;
    for (int j = 0; j < l->count; j++)
        if (l->at[j].pick) l->listed = j;
    __int128 below[RF_MAX_DIMS] = {0}, above[RF_MAX_DIMS] = {0};
    for (const rf_box_loop *loop = l->at; loop < l->at + l->count; loop++)
        (loop->step < 0 ? below : above)[loop->axis] += (__int128)(loop->count - 1) * loop->step;
    for (int64_t i = 0; i < RF_MAX(l->table_count, 1); i++) {
        if (l->table_count && l->table[i] % l->cell_elements) return false;
        int64_t index[RF_MAX_DIMS];
        rf_box_loops_index_of(l, rf_box_loops_picked(l, i), index);
        for (int axis = 0; axis < l->axes; axis++)
            if (index[axis] != first[axis]) l->picked |= rf_axis(axis);
        for (int axis = 1; wraps && axis < l->axes; axis++)
            if (index[axis] + below[axis] < 0 || index[axis] + above[axis] >= l->dim[axis])
                return false;
    }
    return true;
}

/* The innermost loop along each axis is a side of the boxes. False if spans of the origin are read
 * sooner, as where boxes overlap. But those run through the chunks beside the wanted ones. */
static bool choose_sides(rf_box_loops *l, const rf_source_layout *layout,
                         const int64_t *raw_chunk) {
    double reach[RF_MAX_DIMS] = {0}, cells = 1, chunk = l->chunk[0] ? 1 : SMALL_BOX_CELLS;
    bool has_tiles = false, overlaps = false, has_short_lines = false;
    for (rf_box_loop *loop = l->at + l->count - 1; loop >= l->at; loop--) {
        l->may_repeat |= !loop->step;
        if (!loop->step) continue;
        overlaps |= (double)llabs(loop->step) <= reach[loop->axis];
        if ((loop->is_side = !reach[loop->axis])) cells *= (double)loop->count;
        has_tiles |= !loop->is_side;
        has_short_lines |=
            !loop->is_side && loop->axis == l->axes - 1 && reach[loop->axis] < SMALL_BOX_CELLS;
        reach[loop->axis] += (double)llabs(loop->step) * (double)(loop->count - 1);
    }
    for (int axis = 0; l->chunk[0] && axis < l->axes; axis++)
        chunk *= (double)RF_MIN(l->chunk[axis], l->dim[axis]);
    l->may_repeat |= overlaps || l->repeats_ends;
    if (l->chunk[0] && layout->row_cuts) return true;
    if (!l->chunk[0] && !raw_chunk[0] && has_short_lines) return false; /* each would be a read */
    if (raw_chunk[0]) chunk = (double)raw_chunk[l->axes - 1]; /* spans are read in such runs */
    return !overlaps && (!has_tiles || cells >= RF_MIN(chunk, SMALL_BOX_CELLS));
}

bool rf_box_loops_find(rf_box_loops *l, const rf_source_state *source) {
    const rf_strided_state *read = source->strided;
    const rf_dataset_info *info = source->planned->origin->dataset;
    const rf_source_layout *layout = &source->origin.layout;
    int64_t row = read->origin_width;
    if (!source->origin.dataset || !layout->box_axes || !row || !read->width ||
        (read->edge && read->edge != row) || read->batch_rows || source->range.count <= 0 ||
        read->low % row || read->high % row)
        return false;
    *l = (rf_box_loops){.dataset = source->origin.dataset,
                        .axes = layout->box_axes,
                        .first_row = read->low / row,
                        .end_row = read->high / row,
                        .repeats_ends = read->edge,
                        .pick = read->box.pick,
                        .table = read->table.data,
                        .table_count = read->table.ndim ? read->table.dim[0] : 0,
                        .cell_elements = row,
                        .has_parts = layout->part_count > 1};
    for (int axis = 1; axis < l->axes; axis++) l->cell_elements /= info->dim[axis];
    if (read->width % l->cell_elements || read->box.from % l->cell_elements) return false;
    l->width = read->width / l->cell_elements;
    l->start = read->box.from / l->cell_elements;
    int64_t stride = 1;
    for (int axis = l->axes - 1; axis >= 0; stride *= info->dim[axis--]) {
        l->dim[axis] = info->dim[axis];
        l->chunk[axis] = info->chunk[axis];
        l->stride[axis] = stride;
    }
    l->cell_bytes = l->cell_elements * read->size;
    return take_loops(l, read) && survey_table(l, !read->is_padded) &&
           choose_sides(l, layout, info->raw_chunk);
}

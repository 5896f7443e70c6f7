/* Some rows are a few ranges of the loops' turns, and each of those is one or more boxes. For a
 * device, they go by way of the worker's staging. */
#include "base/strided_copy.h"
#include "runner/source/boxes.h"
#include "runner/source/dataset.h"

#include <stdlib.h>

/* One read, of some sources of a group that take the same cells. */
typedef struct {
    const rf_source_state *first;
    const rf_box_loops *loops;
    int64_t cache_bytes;
    rf_read_target *targets;
    int target_count;
    int64_t first_cell;
    int64_t turn[RF_MOST_LOOPS], count[RF_MOST_LOOPS]; /* the present range of each loop */
    rf_error *err;
} task;

static int64_t cell_bytes(const rf_source_state *source) {
    return source->row_bytes / source->boxes->loops.width;
}

static void move_targets(const task *t, int64_t cells) {
    const rf_source_state *leaf = t->first;
    for (int i = 0; i < t->target_count; i++, leaf = leaf->next_leaf)
        t->targets[i].rows = (char *)t->targets[i].rows + cells * cell_bytes(leaf);
}

/* The loops are in cells. With `zeros` it copies those, and otherwise from `back` cells earlier. */
static void copy_in_targets(const task *t, const rf_copy_loop *loops, int count, bool zeros,
                            int64_t back) {
    const rf_source_state *leaf = t->first;
    for (int i = 0; i < t->target_count; i++, leaf = leaf->next_leaf) {
        int64_t size = cell_bytes(leaf);
        rf_copy_loop at[RF_MOST_LOOPS + 1] = {{size, !zeros, 1}};
        for (int j = 0; j < count; j++)
            at[j + 1] = (rf_copy_loop){loops[j].count, loops[j].from * size, loops[j].to * size};
        char *to = t->targets[i].rows;
        rf_copy_strided(to, zeros ? "" : to - back * size, at, count + 1, 1);
    }
}

/* Leaves of a side what lies in [low, high), and returns how far that moves its first cell. */
static int64_t clip(rf_box_side *side, int64_t low, int64_t high) {
    int64_t skipped = RF_MIN(rf_ceil_div(RF_MAX(low - side->start, 0), side->step), side->count);
    side->start += skipped * side->step;
    side->count =
        RF_MIN(side->count - skipped, rf_ceil_div(RF_MAX(high - side->start, 0), side->step));
    return skipped * side->to;
}

static void read_box(task *t, int64_t place) {
    const rf_box_loops *l = t->loops;
    int64_t index[RF_MAX_DIMS], cells = 1, inside = 1, skipped = 0;
    rf_box_loops_index(l, t->turn, index);
    rf_read_box box = {.ndim = l->axes};
    for (int axis = 0; axis < l->axes; axis++) box.side[axis] = (rf_box_side){index[axis], 1, 1, 0};
    for (int j = 0; j < l->count; j++) {
        const rf_box_loop *loop = &l->at[j];
        if (!loop->is_side) continue;
        int64_t last = loop->step < 0 ? t->count[j] - 1 : 0;
        place += last * loop->to;
        box.side[loop->axis] =
            (rf_box_side){index[loop->axis] + last * loop->step, llabs(loop->step), t->count[j],
                          loop->step < 0 ? -loop->to : loop->to};
    }
    rf_copy_loop all[RF_MAX_DIMS];
    for (int axis = 0; axis < l->axes; axis++) {
        rf_box_side *side = &box.side[axis];
        all[axis] = (rf_copy_loop){side->count, 0, side->to};
        cells *= side->count;
        skipped += clip(side, axis ? 0 : l->first_row, axis ? l->dim[axis] : l->end_row);
        inside *= side->count;
    }
    move_targets(t, place);
    if (inside < cells) copy_in_targets(t, all, l->axes, true, 0);
    if (inside) {
        rf_array_source *dataset = t->first->origin.dataset;
        move_targets(t, skipped);
        place += skipped;
        dataset->ops->read_box(dataset, &box, t->targets, t->target_count, t->cache_bytes, t->err);
    }
    move_targets(t, -place);
}

static bool only_repeats(const rf_box_loop *loop) { return !loop->step && !loop->pick; }

/* Goes through the turns of the loops from j on that lead from box to box. */
static void read_boxes(task *t, int j, int64_t place) {
    const rf_box_loops *l = t->loops;
    while (j < l->count && (l->at[j].is_side || only_repeats(&l->at[j]))) j++;
    if (j == l->count) {
        read_box(t, place);
        return;
    }
    int64_t first = t->turn[j];
    for (int64_t i = 0; i < t->count[j] && t->err->status == RF_OK; i++) {
        t->turn[j] = first + i;
        read_boxes(t, j + 1, place + i * l->at[j].to);
    }
    t->turn[j] = first;
}

/* Reads the present ranges. A loop that only repeats is read once, and then copied. */
static void read_ranges(task *t) {
    const rf_box_loops *l = t->loops;
    rf_copy_loop filled[RF_MOST_LOOPS];
    int64_t place = -t->first_cell;
    for (int j = 0; j < l->count; j++) {
        place += t->turn[j] * l->at[j].to;
        filled[j] =
            (rf_copy_loop){only_repeats(&l->at[j]) ? 1 : t->count[j], l->at[j].to, l->at[j].to};
    }
    read_boxes(t, 0, place);
    for (int j = l->count - 1; j >= 0 && t->err->status == RF_OK; j--) {
        int64_t to = l->at[j].to;
        if (filled[j].count == t->count[j]) continue;
        filled[j] = (rf_copy_loop){t->count[j] - 1, 0, to};
        move_targets(t, place + to);
        copy_in_targets(t, filled, l->count, false, to);
        move_targets(t, -place - to);
        filled[j] = (rf_copy_loop){t->count[j], to, to};
    }
}

/* Cells [first, end) of the loops from j on, at one turn of each loop before. */
static void cover(task *t, int j, int64_t first, int64_t end) {
    const rf_box_loops *l = t->loops;
    int64_t inner = l->at[j].to;
    while (first < end && t->err->status == RF_OK) {
        bool is_part = first % inner || end - first < inner;
        t->turn[j] = first / inner;
        t->count[j] = is_part ? 1 : (end - first) / inner;
        int64_t base = t->turn[j] * inner, last = RF_MIN(base + t->count[j] * inner, end);
        for (int k = j + 1; k < l->count; k++) {
            t->turn[k] = 0;
            t->count[k] = l->at[k].count;
        }
        if (is_part)
            cover(t, j + 1, first - base, last - base);
        else
            read_ranges(t);
        first = last;
    }
}

static rf_location place_of(const rf_slot *slot, const rf_source_state *source, int64_t row) {
    return rf_place_after(rf_source_place(slot, source), row * source->row_bytes);
}

/* The rows [first, end) of the batch's, which start at `start` among the node's. */
static void read_rows(const rf_slot_reading *reading, const rf_source_state *source, int64_t start,
                      int64_t first, int64_t end, rf_transfer *transfer, rf_error *err) {
    const rf_slot *slot = reading->slot;
    const rf_pipeline *p = slot->pipeline;
    bool staged = p->medium == RF_IN_DEVICE;
    for (const rf_source_state *leaf = source; leaf && err->status == RF_OK;) {
        task t = {.first = leaf,
                  .loops = &leaf->boxes->loops,
                  .cache_bytes = source->boxes->cache_bytes,
                  .targets = reading->sources->targets +
                             (int64_t)transfer->worker * p->program->sources.count,
                  .first_cell = (start + first) * leaf->boxes->loops.width,
                  .err = err};
        int64_t bytes = 0, staging = 0;
        do {
            rf_location column = place_of(slot, leaf, first);
            char *rows = staged ? transfer->staging + staging : column.memory + column.offset;
            t.targets[t.target_count++] = (rf_read_target){leaf->origin.leaf, rows};
            staging += rf_leaf_staged_bytes(leaf, end - first);
            bytes += (end - first) * leaf->row_bytes;
        } while ((leaf = leaf->next_leaf) && leaf->boxes->repeats_last);
        rf_moment started = rf_stage_begin();
        cover(&t, 0, t.first_cell, (start + end) * t.loops->width);
        rf_stage_end(RF_STAGE_READ, bytes, started);
        for (const rf_source_state *read = t.first; staged && read != leaf && err->status == RF_OK;
             read = read->next_leaf)
            rf_move(transfer, place_of(slot, read, first), rf_place_in_host(t.targets++->rows),
                    (end - first) * read->row_bytes, err);
    }
}

/* Where a piece ends that would end at that row of the batch's. */
static int64_t piece_end(const rf_source_state *source, rf_row_range rows, int64_t row) {
    const rf_box_loops *l = &source->boxes->loops;
    if (row >= rows.count) return rows.count;
    if (source->piece_rows < l->cut_rows) return row;
    return RF_MAX(rf_box_loops_cut_before(l, rows.first + row) - rows.first, 0);
}

rf_status rf_boxes_read(const rf_slot_reading *reading, const rf_source_state *source,
                        int64_t piece, rf_transfer *transfer, rf_error *err) {
    rf_row_range rows =
        rf_source_range(reading->slot, source, reading->slot->pipeline->ranks->rank);
    int64_t most = source->piece_rows, end = piece_end(source, rows, (piece + 1) * most);
    for (int64_t first = piece_end(source, rows, piece * most), next; first < end; first = next) {
        next = RF_MIN(piece_end(source, rows, first + most), end);
        if (next <= first) next = RF_MIN(first + most, end);
        read_rows(reading, source, rows.first, first, next, transfer, err);
    }
    return err->status;
}

/* Some rows are a few ranges of the loops' turns, and each of those is one or more boxes. */
#include "base/strided_copy.h"
#include "io/fs/buffer.h"
#include "runner/source/box_picks.h"
#include "runner/source/boxes.h"

#include <stdlib.h>

enum { PICKS_AT_ONCE = 1024, FEW_CELLS = 16 };

/* One read, of some sources of a group that take the same cells. */
typedef struct {
    const rf_source_state *first;
    const rf_box_loops *loops;
    int64_t cache_bytes;
    rf_read_target *targets;
    int target_count;
    int64_t first_cell;
    int64_t turn[RF_MOST_LOOPS], count[RF_MOST_LOOPS]; /* the present range of each loop */
    rf_reusable cluster;
    rf_error *err;
} task;

static int64_t cell_bytes(const rf_source_state *source) { return source->boxes->loops.cell_bytes; }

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

static bool is_retaken(const task *t) {
    bool has_company = t->first->follows || t->first->next_leaf;
    return !t->first->boxes->has_dataset ||
           (!t->loops->cuts_are_true && (t->loops->may_repeat || has_company));
}

/* The box at the present turns. Adds to *place what its first cell is beyond theirs. */
static rf_read_box present_box(const task *t, int64_t *place) {
    const rf_box_loops *l = t->loops;
    int64_t index[RF_MAX_DIMS];
    rf_box_loops_index(l, t->turn, index);
    rf_read_box box = {.ndim = l->axes, .is_retaken = is_retaken(t)};
    for (int axis = 0; axis < l->axes; axis++) box.side[axis] = (rf_box_side){index[axis], 1, 1, 0};
    for (int j = 0; j < l->count; j++) {
        const rf_box_loop *loop = &l->at[j];
        if (!loop->is_side) continue;
        int64_t last = loop->step < 0 ? t->count[j] - 1 : 0;
        *place += last * loop->to;
        box.side[loop->axis] =
            (rf_box_side){index[loop->axis] + last * loop->step, llabs(loop->step), t->count[j],
                          loop->step < 0 ? -loop->to : loop->to};
    }
    return box;
}

static void read_box(task *t, rf_read_box box, int64_t place);

/* Fills the box's rows beyond those that exist, and leaves it the others. Returns their place. */
static int64_t repeat_ends(task *t, rf_read_box *box, int64_t place) {
    const rf_box_loops *l = t->loops;
    rf_box_side *rows = box->side;
    rf_read_box one = *box;
    for (; rows->count && rows->start < l->first_row; rows->count--, place += rows->to) {
        one.side[0] = (rf_box_side){l->first_row, 1, 1, 0};
        read_box(t, one, place);
        rows->start += rows->step;
    }
    while (rows->count && rows->start + (rows->count - 1) * rows->step >= l->end_row) {
        one.side[0] = (rf_box_side){l->end_row - 1, 1, 1, 0};
        read_box(t, one, place + --rows->count * rows->to);
    }
    return place;
}

static void read_box(task *t, rf_read_box box, int64_t place) {
    const rf_box_loops *l = t->loops;
    if (l->repeats_ends) place = repeat_ends(t, &box, place);
    if (!box.side[0].count || t->err->status != RF_OK) return;
    int64_t cells = 1, inside = 1, skipped = 0;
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

static void read_present_box(task *t, int64_t place) {
    rf_read_box box = present_box(t, &place);
    read_box(t, box, place);
}

/* The steps are in bytes: from one place in the bounds to the next, and from turn to turn. */
typedef struct {
    const rf_pick *picks;
    int64_t count, from, to;
} picking;

RF_INLINE void pick_cells(char *to, const char *from, picking p, size_t size) {
    for (const rf_pick *pick = p.picks; pick < p.picks + p.count; pick++)
        memcpy(to + pick->turn * p.to, from + pick->place * p.from, size);
}

/* Picks at each turn of the loops. */
static void pick_in_turn(char *to, const char *from, picking p, const rf_copy_loop *loops,
                         int count, int64_t size) {
    for (int64_t i = 0; count && i < loops->count; i++)
        pick_in_turn(to + i * loops->to, from + i * loops->from, p, loops + 1, count - 1, size);
    if (count) return;
    switch (size) {
    case 1: pick_cells(to, from, p, 1); break;
    case 2: pick_cells(to, from, p, 2); break;
    case 4: pick_cells(to, from, p, 4); break;
    case 8: pick_cells(to, from, p, 8); break;
    default: pick_cells(to, from, p, (size_t)size); break;
    }
}

/* The box has the cluster's bounds on the picked axes, and `place` is that of the listed loop's
 * turn 0. It is read in C order, except that those axes come together at the last of them. */
static void read_cluster(task *t, rf_read_box box, const rf_pick *picks, int64_t count,
                         int64_t place) {
    const rf_box_loops *l = t->loops;
    rf_read_box dense = box;
    int64_t cells = 1, per_place = 0, per_pick = 1, bytes = 0;
    int halved = -1;
    for (int axis = l->axes - 1; axis >= 0; axis--) {
        if (!(l->picked & rf_axis(axis))) {
            dense.side[axis].to = cells;
            cells *= box.side[axis].count;
            per_pick *= box.side[axis].count;
            if (box.side[axis].count > 1) halved = axis;
        } else if (!per_place) {
            per_place = cells;
            for (int k = axis; k >= 0; k--) {
                if (!(l->picked & rf_axis(k))) continue;
                dense.side[k].to = cells;
                cells *= box.side[k].count;
            }
        }
    }
    if (cells * l->cell_bytes > RF_CLUSTER_BYTES && halved >= 0) {
        rf_box_side *side = &box.side[halved], whole = *side;
        side->count /= 2;
        read_cluster(t, box, picks, count, place);
        place += side->count * side->to;
        *side = (rf_box_side){whole.start + side->count * whole.step, whole.step,
                              whole.count - side->count, whole.to};
        if (t->err->status == RF_OK) read_cluster(t, box, picks, count, place);
        return;
    }
    int64_t head = t->target_count * (int64_t)sizeof *t->targets, room = rf_round_up(cells, 8);
    const rf_source_state *leaf = t->first;
    for (int i = 0; i < t->target_count; i++, leaf = leaf->next_leaf)
        bytes += room * cell_bytes(leaf);
    char *buffer = rf_reusable_reserve(&t->cluster, head + bytes);
    if (!buffer) {
        rf_fail_memory(t->err);
        return;
    }
    rf_read_target *targets = t->targets, *packed = t->targets = (rf_read_target *)buffer;
    leaf = t->first;
    for (int i = 0; i < t->target_count;
         head += room * cell_bytes(leaf), i++, leaf = leaf->next_leaf)
        packed[i] = (rf_read_target){targets[i].leaf, buffer + head};
    read_box(t, dense, 0);
    t->targets = targets;
    leaf = t->first;
    for (int i = 0; i < t->target_count && t->err->status == RF_OK; i++, leaf = leaf->next_leaf) {
        int64_t size = cell_bytes(leaf);
        rf_copy_loop loops[RF_MAX_DIMS];
        int used = 0;
        for (int axis = 0; axis < l->axes; axis++)
            if (!(l->picked & rf_axis(axis)) && box.side[axis].count > 1)
                loops[used++] = (rf_copy_loop){box.side[axis].count, dense.side[axis].to * size,
                                               box.side[axis].to * size};
        char *to = (char *)targets[i].rows + place * size;
        const char *from = packed[i].rows;
        picking p = {picks, count, per_place * size, l->at[l->listed].to * size};
        if (per_pick < FEW_CELLS || (per_place == 1 && count >= FEW_CELLS)) {
            pick_in_turn(to, from, p, loops, used, size);
            continue;
        }
        for (const rf_pick *pick = picks; pick < picks + count; pick++)
            rf_copy_strided(to + pick->turn * p.to, from + pick->place * p.from, loops, used, size);
    }
}

/* Gives the box the cluster's bounds. False if its picks are read sooner one by one. */
static bool take_bounds(const rf_box_loops *l, const rf_cluster *cluster, rf_read_box *box) {
    int64_t low[RF_MAX_DIMS], high[RF_MAX_DIMS], bytes = l->cell_bytes;
    rf_box_loops_index_of(l, cluster->low, low);
    rf_box_loops_index_of(l, cluster->high, high);
    for (int axis = 0; axis < l->axes; axis++) {
        rf_box_side *side = &box->side[axis];
        if (l->picked & rf_axis(axis))
            *side = (rf_box_side){low[axis], 1, high[axis] - low[axis] + 1, 0};
        bytes = rf_bytes_times(bytes, RF_MIN(side->count, RF_MAX(l->chunk[axis], 1)));
    }
    return l->picked && bytes <= cluster->count * RF_PICK_BYTES;
}

/* `place` is that of the listed loop's turn 0. */
static void read_picks(task *t, const rf_picks *picks, int64_t place) {
    const rf_box_loops *l = t->loops;
    const rf_pick *pick = picks->at;
    for (int64_t k = 0; k < picks->cluster_count && t->err->status == RF_OK; k++) {
        const rf_cluster *cluster = &picks->clusters[k];
        int64_t moved = place;
        rf_read_box box;
        bool is_together = cluster->count > 1;
        if (is_together) {
            box = present_box(t, &moved);
            is_together = take_bounds(l, cluster, &box);
        }
        if (is_together) read_cluster(t, box, pick, cluster->count, moved);
        for (int64_t i = 0; !is_together && i < cluster->count && !t->err->status; i++) {
            t->turn[l->listed] = pick[i].turn;
            read_present_box(t, place + pick[i].turn * l->at[l->listed].to);
        }
        pick += cluster->count;
    }
}

static void read_listed(task *t, int64_t place) {
    const rf_box_loops *l = t->loops;
    int64_t first = t->turn[l->listed], end = first + t->count[l->listed];
    place -= first * l->at[l->listed].to;
    rf_pick at[PICKS_AT_ONCE];
    rf_cluster clusters[PICKS_AT_ONCE];
    if (l->picks) read_picks(t, l->picks, place);
    for (int64_t turn = first; !l->picks && turn < end && t->err->status == RF_OK;) {
        rf_picks picks = {.at = at, .clusters = clusters};
        while (picks.count < PICKS_AT_ONCE && turn < end) at[picks.count++].turn = turn++;
        rf_picks_cluster(&picks, l, t->turn);
        read_picks(t, &picks, place);
    }
    t->turn[l->listed] = first;
}

static bool only_repeats(const rf_box_loop *loop) { return !loop->step && !loop->pick; }

/* Goes through the turns of the loops from j on that lead from box to box. */
static void read_boxes(task *t, int j, int64_t place) {
    const rf_box_loops *l = t->loops;
    while (j < l->count && (l->at[j].is_side || only_repeats(&l->at[j]) || j == l->listed)) j++;
    if (j == l->count) {
        (l->listed < 0 ? read_present_box : read_listed)(t, place);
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

rf_status rf_boxes_read_rows(const rf_source_state *first, rf_read_target *targets,
                             int target_count, int64_t cache_bytes, int64_t row, int64_t end,
                             rf_error *err) {
    task t = {.first = first,
              .loops = &first->boxes->loops,
              .cache_bytes = cache_bytes,
              .targets = targets,
              .target_count = target_count,
              .first_cell = row * first->boxes->loops.width,
              .err = err};
    cover(&t, 0, t.first_cell, end * t.loops->width);
    rf_reusable_free(&t.cluster);
    return err->status;
}

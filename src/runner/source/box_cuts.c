/* Where a read that goes in boxes passes from some chunks to others. */
#include "runner/source/box_picks.h"

#include <stdlib.h>

static int64_t remainder_of(int64_t index, int64_t length) {
    return (index % length + length) % length;
}

static bool in_one_chunk(const rf_box_loops *l, const int64_t *a, const int64_t *b) {
    for (int axis = 0; axis < l->axes; axis++)
        if (a[axis] / l->chunk[axis] != b[axis] / l->chunk[axis]) return false;
    return true;
}

/* What the loops from `first` on reach along an axis. */
typedef struct {
    int64_t extent, count; /* from the lowest index to the highest, and how many it takes */
    int64_t phase;         /* the most that lies before the lowest, in its chunk */
} reach;

static reach reach_of(const rf_box_loops *l, int axis, int first) {
    int64_t index[RF_MAX_DIMS], chunk = l->chunk[axis];
    rf_box_loops_index(l, (int64_t[RF_MOST_LOOPS]){0}, index);
    reach r = {1, 1, 0};
    bool phase_varies =
        l->picked & rf_axis(axis) || (!axis && l->has_parts && first && l->dim[0] > chunk);
    int64_t lowest = index[axis];
    for (int j = 0; j < l->count; j++) {
        const rf_box_loop *loop = &l->at[j];
        if (loop->axis != axis || !loop->step) continue;
        if (j < first) {
            phase_varies |= loop->step % chunk != 0;
            continue;
        }
        r.extent += (loop->count - 1) * llabs(loop->step);
        r.count *= loop->count;
        lowest += RF_MIN((loop->count - 1) * loop->step, 0);
    }
    r.phase = phase_varies ? chunk - 1 : remainder_of(lowest, chunk);
    return r;
}

typedef struct rf_pick_runs runs;

static runs runs_of(const rf_box_loops *l, int j) {
    runs r = {1, 1, true};
    int64_t turn[RF_MOST_LOOPS] = {0}, index[2][RF_MAX_DIMS], length = 1;
    for (int64_t i = 0; i < l->at[j].count; i++) {
        int64_t *now = index[i % 2], *before = index[1 - i % 2], change = 0;
        turn[j] = l->picks && j == l->listed ? l->picks->at[i].turn : i;
        rf_box_loops_index(l, turn, now);
        if (!i) continue;
        for (int axis = 0; axis < l->axes && !change; axis++)
            change = now[axis] / l->chunk[axis] - before[axis] / l->chunk[axis];
        length = change ? 1 : length + 1;
        r = (runs){r.count + !!change, RF_MAX(r.longest, length), r.ascend && change >= 0};
    }
    return r;
}

/* The most chunks that the loops from `first` on touch. */
static int64_t chunks_touched(const rf_box_loops *l, int first) {
    double chunks = 1, all = 1;
    for (int axis = 0; axis < l->axes; axis++) {
        reach r = reach_of(l, axis, first);
        int64_t along = rf_ceil_div(l->dim[axis], l->chunk[axis]) + (!axis && l->has_parts);
        int64_t spanned = rf_ceil_div(r.phase + r.extent, l->chunk[axis]);
        chunks *= (double)RF_MIN(RF_MIN(spanned, r.count), along);
        all *= (double)along;
    }
    for (int j = first; j < l->count; j++)
        if (l->at[j].pick) chunks *= (double)l->at[j].runs.count;
    return (int64_t)RF_MIN(chunks, all);
}

static bool revisits(const rf_box_loops *l, int j) {
    const rf_box_loop *loop = &l->at[j];
    /* Two loops that pick may well meet the same entries. */
    if (loop->pick) return loop->runs.longest > 1 || !loop->runs.ascend || j != l->listed;
    int64_t chunk = l->chunk[loop->axis], step = llabs(loop->step);
    reach inner = reach_of(l, loop->axis, j + 1);
    if (!step || chunk == 1) return !step;
    return step - inner.extent + 1 < chunk && (step % chunk || inner.phase + inner.extent > step);
}

/* The turns between the cuts of the revisiting loop, and whether those fall between rows. */
static int64_t turns_between_cuts(rf_box_loops *l, int64_t chunk_rows) {
    int j = l->revisiting;
    const rf_box_loop *loop = &l->at[j];
    int64_t chunk = loop->axis ? l->chunk[loop->axis] : chunk_rows, step = llabs(loop->step);
    int64_t all = loop->count * loop->to, turns = loop->count;
    bool is_regular = !loop->pick, is_true = true;
    if (loop->pick) {
        runs r = loop->runs;
        turns = r.longest;
        if (!(is_true = r.ascend)) l->in_use = chunks_touched(l, j);
    } else if (step) {
        reach whole = reach_of(l, loop->axis, j);
        is_true = reach_of(l, loop->axis, j + 1).extent == 1;
        if (whole.phase + whole.extent > l->chunk[loop->axis] || (!loop->axis && l->has_parts)) {
            turns = RF_MIN(rf_ceil_div(chunk, step), turns);
            is_regular = !whole.phase && chunk % step == 0 && loop->step > 0 &&
                         (loop->axis || !l->has_parts);
        }
    }
    if (l->width % all == 0) l->in_use = chunks_touched(l, j);
    l->cuts_are_true =
        is_true &&
        (loop->to % l->width == 0 || l->width % all == 0 ||
         (is_regular && turns * loop->to % l->width == 0 && (!j || all % l->width == 0)));
    return turns;
}

void rf_box_loops_find_cuts(rf_box_loops *l, int64_t chunk_rows) {
    l->revisiting = l->chunk[0] ? 0 : l->count;
    l->cut_rows = 1;
    l->cuts_are_true = true;
    if (!l->chunk[0]) return;
    for (int j = 0; j < l->count; j++)
        if (l->at[j].pick) l->at[j].runs = runs_of(l, j);
    while (l->revisiting < l->count && !revisits(l, l->revisiting)) l->revisiting++;
    int in_row = l->count;
    while (in_row && l->at[in_row - 1].to < l->width) in_row--;
    l->in_use = chunks_touched(l, RF_MIN(l->revisiting + 1, l->count));
    if (l->revisiting < l->count) {
        int64_t turns = turns_between_cuts(l, chunk_rows);
        l->cut_rows = rf_ceil_div(turns * l->at[l->revisiting].to, l->width);
    }
    if (in_row <= l->revisiting &&
        (in_row == l->count ? 1 : l->at[in_row].count * l->at[in_row].to) == l->width)
        l->in_use = chunks_touched(l, in_row);
    for (int j = l->revisiting; j < l->count; j++)
        if (!l->at[j].is_side && (l->at[j].step || l->at[j].pick) && revisits(l, j))
            l->cuts_are_true = false;
}

/* How many of the loop's turns before the one at `turn` are in the same chunk as that. */
static int64_t turns_in_chunk(const rf_box_loops *l, int64_t *turn) {
    int j = l->revisiting, axis = l->at[j].axis;
    int64_t index[RF_MAX_DIMS], before[RF_MAX_DIMS], step = l->at[j].step, last = turn[j];
    rf_box_loops_index(l, turn, index);
    if (l->at[j].pick) {
        for (; turn[j]-- > 0;) {
            rf_box_loops_index(l, turn, before);
            if (!in_one_chunk(l, index, before)) break;
        }
        return last - turn[j] - 1;
    }
    if (!step) return last;
    int64_t at = index[axis], first = at - remainder_of(at, l->chunk[axis]);
    int64_t end = first + l->chunk[axis];
    if (!axis && at >= 0 && at < l->dim[0])
        l->dataset->ops->chunk_around(l->dataset, at, &first, &end);
    return RF_MIN(step > 0 ? (at - first) / step : (end - 1 - at) / -step, last);
}

int64_t rf_box_loops_cut_before(const rf_box_loops *l, int64_t row) {
    if (l->cut_rows == 1) return row;
    int64_t turn[RF_MOST_LOOPS] = {0}, cell = row * l->width, rest = cell;
    for (int j = 0; j <= l->revisiting; rest %= l->at[j++].to) turn[j] = rest / l->at[j].to;
    return rf_ceil_div(cell - rest - turns_in_chunk(l, turn) * l->at[l->revisiting].to, l->width);
}

static bool have_same_loops(const rf_box_loops *a, const rf_box_loops *b) {
    if (a->count != b->count || a->width != b->width) return false;
    for (const rf_box_loop *p = a->at, *q = b->at; p < a->at + a->count; p++, q++)
        if (p->count != q->count || p->step != q->step || p->axis != q->axis || p->pick != q->pick)
            return false;
    return a->table == b->table && a->pick == b->pick;
}

bool rf_box_loops_cut_alike(const rf_box_loops *a, const rf_box_loops *b) {
    if (a->cut_rows != b->cut_rows || a->revisiting != b->revisiting) return false;
    if (a->cut_rows == 1) return true;
    for (int j = 0; j <= a->revisiting; j++) {
        const rf_box_loop *p = &a->at[j], *q = &b->at[j];
        if (p->count != q->count || p->step != q->step || p->axis != q->axis ||
            p->to * b->width != q->to * a->width || ((p->pick || q->pick) && a->table != b->table))
            return false;
    }
    int64_t turn[RF_MOST_LOOPS] = {0}, first[RF_MAX_DIMS], second[RF_MAX_DIMS];
    rf_box_loops_index(a, turn, first);
    rf_box_loops_index(b, turn, second);
    int axis = a->at[a->revisiting].axis;
    return first[axis] == second[axis] && a->chunk[axis] == b->chunk[axis];
}

bool rf_box_loops_share_chunks(const rf_box_loops *a, const rf_box_loops *b) {
    int64_t turn[RF_MOST_LOOPS] = {0}, first[RF_MAX_DIMS], second[RF_MAX_DIMS];
    rf_box_loops_index(a, turn, first);
    rf_box_loops_index(b, turn, second);
    return a->chunk[0] && have_same_loops(a, b) && in_one_chunk(a, first, second);
}

bool rf_box_loops_are_equal(const rf_box_loops *a, const rf_box_loops *b) {
    return have_same_loops(a, b) && a->start == b->start && a->first_row == b->first_row &&
           a->end_row == b->end_row && a->repeats_ends == b->repeats_ends;
}

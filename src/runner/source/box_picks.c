#include "runner/source/box_picks.h"

#include <stdlib.h>

static void index_of_pick(const rf_box_loops *l, const int64_t *turn, int64_t own, int64_t *index) {
    int64_t pick = l->pick + own * l->at[l->listed].pick;
    for (int j = 0; j < l->count; j++)
        if (j != l->listed) pick += turn[j] * l->at[j].pick;
    rf_box_loops_index_of(l, rf_box_loops_picked(l, pick), index);
}

/* The bytes that one place in a cluster's bounds stands for, or 0 if none are to be formed. */
static int64_t bytes_per_place(const rf_box_loops *l) {
    int64_t bytes = l->cell_bytes;
    for (const rf_box_loop *loop = l->at; loop < l->at + l->count; loop++) {
        if (loop->step && l->picked & rf_axis(loop->axis)) return 0;
        if (loop->is_side && l->picked < rf_axis(loop->axis))
            bytes = rf_bytes_times(bytes, loop->count);
    }
    return bytes;
}

/* Widens the bounds to the index, if they then have at most so many places. */
static bool widen(const rf_box_loops *l, int64_t *low, int64_t *high, const int64_t *index,
                  int64_t most) {
    int64_t places = 1;
    for (int axis = 0; axis < l->axes; axis++) {
        if (!(l->picked & rf_axis(axis))) continue;
        if (l->chunk[0] && index[axis] / l->chunk[axis] != low[axis] / l->chunk[axis]) return false;
        int64_t extent = RF_MAX(high[axis], index[axis]) - RF_MIN(low[axis], index[axis]) + 1;
        if ((places = rf_bytes_times(places, extent)) > most) return false;
    }
    for (int axis = 0; axis < l->axes; axis++) {
        low[axis] = RF_MIN(low[axis], index[axis]);
        high[axis] = RF_MAX(high[axis], index[axis]);
    }
    return true;
}

void rf_picks_cluster(rf_picks *picks, const rf_box_loops *l, const int64_t *turn) {
    int64_t each = bytes_per_place(l), low[RF_MAX_DIMS], high[RF_MAX_DIMS], index[RF_MAX_DIMS];
    picks->cluster_count = 0;
    for (rf_pick *first = picks->at, *end; first < picks->at + picks->count; first = end) {
        index_of_pick(l, turn, first->turn, low);
        memcpy(high, low, sizeof high);
        for (end = first + 1; each && end < picks->at + picks->count; end++) {
            index_of_pick(l, turn, end->turn, index);
            int64_t bytes = RF_MIN((end - first + 1) * RF_PICK_BYTES, RF_CLUSTER_BYTES);
            if (!widen(l, low, high, index, bytes / each)) break;
        }
        rf_cluster *cluster = &picks->clusters[picks->cluster_count++];
        *cluster = (rf_cluster){.count = end - first};
        for (int axis = 0; axis < l->axes; axis++) {
            cluster->low += low[axis] * l->stride[axis];
            cluster->high += high[axis] * l->stride[axis];
        }
        for (rf_pick *pick = first; pick < end; pick++) {
            index_of_pick(l, turn, pick->turn, index);
            pick->place = 0;
            for (int axis = 0; axis < l->axes; axis++)
                pick->place = pick->place * (high[axis] - low[axis] + 1) + index[axis] - low[axis];
        }
    }
}

static int by_place(const void *a, const void *b) {
    int64_t left = ((const rf_pick *)a)->place, right = ((const rf_pick *)b)->place;
    return (left > right) - (left < right);
}

/* A number that goes up from chunk to chunk, and in C order within each. */
static int64_t order_of(const rf_box_loops *l, const int64_t *index) {
    uint64_t chunk = 0, within = 0, cells = 1;
    for (int axis = 0; axis < l->axes; axis++) {
        int64_t length = l->chunk[0] ? RF_MIN(l->chunk[axis], l->dim[axis]) : l->dim[axis];
        chunk =
            chunk * (uint64_t)rf_ceil_div(l->dim[axis], length) + (uint64_t)(index[axis] / length);
        within = within * (uint64_t)length + (uint64_t)(index[axis] % length);
        cells *= (uint64_t)length;
    }
    return (int64_t)(chunk * cells + within);
}

rf_status rf_picks_prepare(rf_pipeline *p, rf_box_loops *l, rf_error *err) {
    if (l->listed < 0) return RF_OK;
    const rf_box_loop *loop = &l->at[l->listed];
    for (const rf_box_loop *outer = l->at; outer < loop; outer++)
        if (outer->pick) return RF_OK;
    if (l->width % (loop->count * loop->to)) return RF_OK;
    rf_pick *at = RF_PASS_NEW(p, rf_pick, loop->count, err);
    rf_cluster *clusters = RF_PASS_NEW(p, rf_cluster, loop->count, err);
    rf_picks *picks = RF_PASS_NEW(p, rf_picks, 1, err);
    if (!picks) return err->status;
    const int64_t turn[RF_MOST_LOOPS] = {0};
    for (int64_t i = 0, index[RF_MAX_DIMS]; i < loop->count; i++) {
        index_of_pick(l, turn, i, index);
        at[i] = (rf_pick){i, order_of(l, index)};
    }
    qsort(at, (size_t)loop->count, sizeof *at, by_place);
    *picks = (rf_picks){at, clusters, .count = loop->count};
    rf_picks_cluster(picks, l, turn);
    l->picks = picks;
    return RF_OK;
}

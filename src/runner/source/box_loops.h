/* src/runner/source/box_loops.h: a strided read of a dataset, as loops that each go along one of
 * its axes, and how those meet its chunks. For any thread.
 *
 * The outermost loop whose turns share chunks is the revisiting one. A cut is a row before which
 * the read has finished with every chunk that it has begun, unless the loop goes by a table that
 * comes back to them. Cells are those of base/source.h. */
#ifndef RF_RUNNER_SOURCE_BOX_LOOPS_H
#define RF_RUNNER_SOURCE_BOX_LOOPS_H
#include "runner/source/strided.h"

typedef struct {
    int64_t count, step; /* along the axis; the step is 0 if it only repeats, or only picks */
    int64_t pick, to;    /* in the table, and in cells of the result */
    int axis;
    bool is_side; /* of the boxes that are read; the others go from box to box */
    /* If it picks: how its turns come in runs that stay in one chunk. See box_cuts.c. */
    struct rf_pick_runs {
        int64_t count, longest;
        bool ascend;
    } runs;
} rf_box_loop;

typedef struct {
    const rf_array_source *dataset;
    int axes, count;
    int64_t dim[RF_MAX_DIMS], stride[RF_MAX_DIMS];
    int64_t chunk[RF_MAX_DIMS]; /* all 0 if none are decoded */
    int64_t first_row, end_row; /* beyond these, and beyond the other axes, there are zeros */
    bool repeats_ends;          /* or, beyond those rows, the nearest of them */
    bool may_repeat;            /* some cell may be visited twice */
    int64_t start, pick;        /* a cell, and a place in the table */
    const int64_t *table;       /* of elements */
    int64_t table_count, cell_elements, cell_bytes, width;
    rf_axes picked;               /* on which the table's cells differ */
    int listed;                   /* the innermost loop that picks, or -1 */
    const struct rf_picks *picks; /* NULL, or its turns: see box_picks.h */
    rf_box_loop at[RF_MOST_LOOPS];

    int revisiting;     /* or `count` */
    int64_t cut_rows;   /* the most from one cut to the next */
    int64_t in_use;     /* the most chunks that those touch, or that are wanted again after a cut */
    bool cuts_are_true; /* no chunk lies in two of the boxes that make up the rows between cuts */
    bool has_parts;
} rf_box_loops;

/* Sets the first group of members, but for `picks`. False if the source is not read in boxes, or if
 * those would be too small. */
bool rf_box_loops_find(rf_box_loops *loops, const rf_source_state *source);
/* The cell at a place in the table, and a cell's index on each axis. */
int64_t rf_box_loops_picked(const rf_box_loops *loops, int64_t pick);
void rf_box_loops_index_of(const rf_box_loops *loops, int64_t cell, int64_t *index);
/* The index, given each loop's turn. */
void rf_box_loops_index(const rf_box_loops *loops, const int64_t *turn, int64_t *index);

/* box_cuts.c. Sets the last group of members. */
void rf_box_loops_find_cuts(rf_box_loops *loops, int64_t chunk_rows);
/* The last cut that is not after the row. */
int64_t rf_box_loops_cut_before(const rf_box_loops *loops, int64_t row);
/* Whether two reads have the same cuts. For reads of one dataset, whether they have the same loops
 * from the same chunk, and whether they take the same cells. */
bool rf_box_loops_cut_alike(const rf_box_loops *a, const rf_box_loops *b);
bool rf_box_loops_share_chunks(const rf_box_loops *a, const rf_box_loops *b);
bool rf_box_loops_are_equal(const rf_box_loops *a, const rf_box_loops *b);
#endif

/* src/runner/reduce/reductions.h: the stage that holds the cells of a pass's reductions, and turns
 * them into results.
 *
 * A family of reductions holds a window on its cells, which is all of them if they fit. Where its
 * keys ascend, the window slides along behind them. Otherwise the pass is run again for each
 * window. Small results are replicated on every rank. Large ones go to the store, a share from each
 * rank. The cells themselves are described by the pipeline's bindings. */
#ifndef RF_RUNNER_REDUCE_REDUCTIONS_H
#define RF_RUNNER_REDUCE_REDUCTIONS_H
#include "runner/pipeline/pipeline.h"

typedef struct rf_reductions rf_reductions;

typedef struct {
    int64_t cells;        /* of the family */
    int64_t first, count; /* those before `first` are finished */
} rf_window;

/* Finds each family's cells, and allocates the results that are replicated. */
rf_status rf_reductions_open(rf_pipeline *p, rf_reductions **out, rf_error *err);
/* Bounds a family's window, before it is chosen. */
void rf_reductions_limit_window(rf_reductions *r, int family, int64_t cells);
/* Fits the windows to the budget, the same on every rank. Collective, and agrees. */
rf_status rf_reductions_choose_windows(rf_reductions *r, rf_error *err);
const rf_window *rf_reductions_window(const rf_reductions *r, int family);
/* What the first takes must start as zero. */
void rf_reductions_carve_cells(rf_reductions *r, rf_pass_layout *layout);
void rf_reductions_carve_results(rf_reductions *r, rf_pass_layout *layout);
/* Has the back end get ready to finish the cells. */
void rf_reductions_compile(const rf_reductions *r, rf_error *err);

/* Comes before the steps run on a batch of so many rows, and keeps the limbs from overflowing. */
void rf_reductions_begin_batch(rf_reductions *r, int64_t rows, rf_error *err);
/* Brings all that was accumulated into the first copy of the cells, and carries their limbs. */
void rf_reductions_flush(rf_reductions *r, rf_error *err);
/* These two are collective. The first finishes a window and moves it on. The second does that
 * after a round, until the windows have reached its keys. */
void rf_reductions_slide(rf_reductions *r, int family, rf_error *err);
void rf_reductions_follow(rf_reductions *r, const rf_slot *slot, rf_error *err);
/* Collective, and agrees. After the last round. Sets *unfinished if the pass must be run again. */
rf_status rf_reductions_finish(rf_reductions *r, bool *unfinished, rf_error *err);
#endif

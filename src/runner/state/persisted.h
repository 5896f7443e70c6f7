/* src/runner/state/persisted.h: an array that stays in a store of its own after the computation
 * that made it. Until it is freed, its memory counts against the budgets of its runtime's
 * computations, as if their own stores held it. Local. */
#ifndef RF_RUNNER_STATE_PERSISTED_H
#define RF_RUNNER_STATE_PERSISTED_H
#include "base/hash128.h"
#include "runner/machine/machine.h"
#include "runner/state/store.h"

/* Start as {0}, and do not move it. It is the context of a sink of the kind RF_TO_PERSISTED. */
typedef struct {
    rf_store store;
    rf_stored rows;
    rf_memory_pool host, gpu; /* which have its blocks once it is filled */
    int gpu_number;           /* 1 + the ordinal of the GPU that filled it, or 0 */
    rf_persisted_bytes *totals;
    rf_hash128 key; /* by which a script's checkpoint knows its rows, or zero */
} rf_persisted;

/* Around the one pass that appends to it, however that ends. */
void rf_persisted_begin(rf_persisted *persisted, rf_machine *machine);
void rf_persisted_end(rf_persisted *persisted, const rf_machine *machine);
/* Between those two. Appends rows that an earlier run made, in segments that go to the ranks in
 * turn. `load` is called on every rank for each, even after a failure, and this stops once it
 * fails. */
typedef rf_status rf_segment_loader(void *context, bool is_own, rf_location place,
                                    int64_t first_byte, int64_t bytes, rf_error *err);
rf_status rf_persisted_refill(rf_persisted *persisted, const rf_ranks *ranks, int64_t rows,
                              int64_t row_bytes, rf_segment_loader *load, void *context,
                              rf_error *err);
/* The one that has these rows. */
static inline const rf_persisted *rf_persisted_of(const rf_stored *rows) {
    return (const rf_persisted *)((const char *)rows - offsetof(rf_persisted, rows));
}
/* From any thread, when no pass reads it. The runtime must still be there. */
void rf_persisted_close(rf_persisted *persisted);
#endif

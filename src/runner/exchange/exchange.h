/* src/runner/exchange/exchange.h: the stage that takes rows to other places.
 *
 * To sort or place an array, one pass sorts each of its batches and stores them as runs
 * (run_formation.c). A later one collects each batch from all runs and finishes it in memory
 * (merge.c). A gather fetches the rows that a column lists (gather.c). They take turns on the
 * driver and share their buffers. No call agrees. */
#ifndef RF_RUNNER_EXCHANGE_EXCHANGE_H
#define RF_RUNNER_EXCHANGE_EXCHANGE_H
#include "runner/pipeline/pipeline.h"

typedef struct rf_exchange rf_exchange;

/* Finds the runs that the pass merges, and the arrays that it gathers from. */
rf_status rf_exchange_open(rf_pipeline *p, rf_exchange **out, rf_error *err);
void rf_exchange_carve(rf_exchange *exchange, rf_pass_layout *layout);

/* Collective. Fills the columns of the sources that are in runs. */
void rf_exchange_merge(const rf_exchange *exchange, const rf_slot *slot, rf_error *err);
/* Collective. Does the gathers that come just before that step, or after the last. */
void rf_exchange_gather(const rf_exchange *exchange, const rf_slot *slot, int before_step,
                        rf_error *err);
/* Sorts the batch for the sinks of runs, given a delivery for each sink. A run that it writes
 * straight to its place in the store leaves no bytes to deliver. The slots share the columns of
 * sorted rows, so no earlier delivery may be under way. */
rf_status rf_exchange_form_runs(const rf_exchange *exchange, const rf_slot *slot,
                                rf_delivery *deliveries, rf_error *err);
/* After the last round. Frees the caches of the datasets that were gathered from. */
void rf_exchange_stop(const rf_exchange *exchange);
#endif

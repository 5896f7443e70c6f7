/* src/api/batches/options.h: what a loader takes of the host and its GPUs. It runs beside a model,
 * and beside the loaders of other trainers, so its defaults are smaller than a computation's. */
#ifndef RF_API_BATCHES_OPTIONS_H
#define RF_API_BATCHES_OPTIONS_H
#include "api/batches/queue.h"
#include "api/context.h"
#include "runner/engine/engine.h"

/* For a body, which puts the context's options back afterwards. Sets those that the computation is
 * to have, and how much of the budget is left for the queue. */
rf_status rf_loader_options(const riffle_batching *batching, riffle_context *context,
                            rf_queue_size *queue, rf_error *err);
/* Sets the engine's device, once the inputs are known. `inputs_gpu_number` is as in a source.
 * Returns the GPU that the batches go to, or RIFFLE_NO_GPU. */
int rf_loader_choose_device(const riffle_batching *batching, int inputs_gpu_number,
                            rf_engine *engine, rf_error *err);
#endif

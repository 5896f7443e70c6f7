/* src/runner/binding.h: which GPU each rank of a host takes. Pure.
 * GPUs are told apart by UUID, because a launcher may show each rank its own GPU as number 0. */
#ifndef RF_RUNNER_BINDING_H
#define RF_RUNNER_BINDING_H
#include "kernels/cuda/gpu.h"

/* In rank order, each takes the first of the least used GPUs that it sees; every rank must see one.
 * Fills in each rank's ordinal, and returns how many ranks have the same GPU as `rank`. */
int rf_bind_gpus(const rf_gpu_list *visible, int ranks, int rank, int *ordinals);
#endif

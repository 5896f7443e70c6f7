/* src/runner/machine/machine.h: what one computation runs on: the runtime's devices, under memory
 * budgets of its own. Several machines may be open on a runtime, if only one runs at a time. */
#ifndef RF_RUNNER_MACHINE_MACHINE_H
#define RF_RUNNER_MACHINE_MACHINE_H
#include "runner/machine/memory.h"
#include "runner/machine/runtime.h"

/* Start as {0}, and do not move it once it is open. */
typedef struct {
    rf_options options; /* with the defaults filled in */
    rf_devices *devices;
    rf_pool *pool;
    rf_memory_pool host, gpu;
    rf_memory_pool *main;          /* where passes stream: one of those two */
    rf_nccl *nccl;                 /* NULL where MPI or nothing combines results */
    rf_cuda_tuning tuning;         /* where `main` is the GPU */
    rf_persisted_bytes *persisted; /* the runtime's */
    int64_t host_share;            /* of the host's memory, all that this rank may ever use */
    int64_t room_for_results;      /* what is left of that, once a result has asked; else -1 */
} rf_machine;

/* Collective, and agrees. All ranks end up with the same back end and the same collectives. The
 * options are resolved (runtime.h). It opens only what the runtime does not have for them yet.
 * Close it even on failure. */
rf_status rf_machine_open(rf_machine *machine, rf_runtime *runtime, const rf_options *options,
                          const rf_observer *observer, rf_error *err);
/* Local. For new memory that a result takes outside the budgets. Fails if the host has too little
 * free, and otherwise lowers a budget that would not fit beside it. */
rf_status rf_machine_make_room(rf_machine *machine, bool on_device, int64_t bytes, rf_error *err);
void rf_machine_close(rf_machine *machine);
#endif

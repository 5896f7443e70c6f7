/* src/runner/machine/machine.h: what one rank computes with: threads, memory, perhaps a GPU and
 * NCCL. */
#ifndef RF_RUNNER_MACHINE_MACHINE_H
#define RF_RUNNER_MACHINE_MACHINE_H
#include "runner/comm/nccl.h"
#include "runner/comm/ranks.h"
#include "runner/machine/binding.h"
#include "runner/machine/memory.h"
#include "runner/request.h"

/* Start as {0}, and do not move it once it is open. */
typedef struct {
    rf_options options; /* with the defaults filled in */
    rf_pool *pool;
    rf_memory_pool host, gpu;
    rf_memory_pool *main; /* where passes stream: one of those two */
    rf_nccl *nccl;        /* NULL where MPI or nothing combines results */
    /* Where `main` is the GPU: */
    rf_gpu_seat seat;
    rf_gpu_address gpu_address;
    rf_cuda_tuning tuning;
    bool near_gpu;         /* its threads are on the GPU's NUMA node */
    rf_error nccl_failure; /* why NCCL did not start, if MPI has taken its place */
} rf_machine;

/* Local. Marks those of the view's GPUs that are too old. Fails, saying why, unless kernels can be
 * compiled for one.
 */
rf_status rf_machine_check_gpus(rf_gpu_view *view, rf_error *err);
/* Collective, and agrees. All ranks end up with the same back end and the same collectives.
 * The options are settled (resources.h). */
rf_status rf_machine_open(rf_machine *machine, const rf_ranks *ranks, const rf_options *options,
                          const rf_observer *observer, rf_error *err);
void rf_machine_close(rf_machine *machine);
#endif

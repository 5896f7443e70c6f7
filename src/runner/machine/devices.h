/* src/runner/machine/devices.h: a rank's threads, its CPU back end, and perhaps a GPU and NCCL.
 * A runtime and its open machines share them, and the last to release them closes them. */
#ifndef RF_RUNNER_MACHINE_DEVICES_H
#define RF_RUNNER_MACHINE_DEVICES_H
#include "runner/comm/nccl.h"
#include "runner/machine/binding.h"
#include "runner/request.h"

typedef struct {
    int users;
    rf_pool *pool;
    rf_processor cpu, gpu;
    /* Where a GPU was chosen: */
    bool has_gpu;
    rf_gpu_seat seat;
    rf_gpu_address gpu_address;
    rf_cpu_mask cpus_beside_gpu;
    bool near_gpu;                   /* the threads are on the GPU's NUMA node */
    rf_cuda_tuning recalled, tuning; /* what `riffle tune` found; and that with `knobs` over it */
    rf_knobs knobs;
    rf_nccl *nccl;
    bool tried_nccl;
    rf_error nccl_failure; /* why NCCL did not start, if MPI has taken its place */
} rf_devices;

/* Local. Marks those of the view's GPUs that are too old. Fails, saying why, unless kernels can be
 * compiled for one. */
rf_status rf_devices_check_gpus(rf_gpu_view *view, rf_error *err);

/* What the collective calls below share. The options are resolved. */
typedef struct {
    const rf_ranks *ranks;
    const rf_options *options;
    const rf_observer *observer;
} rf_device_request;

static inline bool rf_gpu_is_required(const rf_options *options) {
    return options->device == RF_DEVICE_CUDA || options->collectives == RF_COLLECTIVES_NCCL;
}
/* Collective. Whether every rank can use a GPU. If one is required, not having it is an agreed
 * failure. */
bool rf_devices_find_gpus(const rf_device_request *request, rf_gpu_view *view, rf_error *err);
/* Collective, and agrees. `visible` is NULL for no GPU. It may move the calling thread beside the
 * GPU. Release *out even on failure. */
rf_status rf_devices_open(const rf_device_request *request, rf_gpu_view *visible, rf_devices **out,
                          rf_error *err);
/* Collective, and agrees. Starts NCCL, unless it may be done without and cannot be used. */
rf_status rf_devices_open_nccl(rf_devices *devices, const rf_device_request *request,
                               rf_error *err);
/* Local. For the GPU's kernels from now on. */
void rf_devices_tune(rf_devices *devices, const rf_knobs *knobs);
void rf_devices_release(rf_devices *devices); /* accepts NULL */
#endif

#include "runner/machine/machine.h"

/* The rest is left to the driver, NCCL and the kernels' own stacks. */
#define DEFAULT_SHARE_OF_GPU_MEMORY 0.8

static bool needs_tuning(const rf_devices *devices, const rf_options *options) {
    return devices->has_gpu && options->device != RF_DEVICE_CPU &&
           memcmp(&devices->knobs, &options->knobs, sizeof options->knobs) != 0;
}

/* A machine that is still open has sized its buffers for the tuning that it began with. */
static bool can_serve(const rf_devices *devices, const rf_options *options) {
    return devices && rf_pool_threads(devices->pool) == options->threads &&
           !(devices->users > 1 && needs_tuning(devices, options));
}

/* Collective, and agrees. Threads start beside the GPU, so a first GPU means new threads too. */
static rf_status borrow_devices(rf_machine *machine, rf_runtime *runtime,
                                const rf_device_request *request, rf_error *err) {
    const rf_options *options = request->options;
    bool reopens = rf_ranks_any(request->ranks, !can_serve(runtime->devices, options));
    bool seeks_gpu = options->device != RF_DEVICE_CPU && (reopens || !runtime->devices->has_gpu) &&
                     (!runtime->lacks_gpu || rf_gpu_is_required(options));
    rf_gpu_view visible = {0};
    bool found_gpu = seeks_gpu && rf_devices_find_gpus(request, &visible, err);
    if (err->status != RF_OK) return err->status;
    if (seeks_gpu) runtime->lacks_gpu = !found_gpu;
    if (reopens || found_gpu) {
        rf_runtime_release_devices(runtime);
        RF_TRY(rf_devices_open(request, found_gpu ? &visible : NULL, &machine->devices, err));
        rf_runtime_note_placement(runtime);
        runtime->devices = machine->devices;
    }
    machine->devices = runtime->devices;
    machine->devices->users++;
done:
    return err->status;
}

/* Collective, and agrees. The program around may take and free GPU memory between computations. */
static rf_status prepare_gpu(rf_machine *machine, const rf_device_request *request, rf_error *err) {
    rf_devices *devices = machine->devices;
    const rf_options *options = request->options;
    int64_t free_bytes = 0;
    rf_cuda_free_bytes(devices->gpu.device, &free_bytes, err);
    RF_TRY(rf_agree(request->ranks, err));
    machine->gpu.limit =
        options->device_memory
            ? RF_MIN(options->device_memory, free_bytes)
            : (int64_t)(DEFAULT_SHARE_OF_GPU_MEMORY * (double)free_bytes / devices->seat.sharers);
    if (needs_tuning(devices, options)) rf_devices_tune(devices, &options->knobs);
    machine->tuning = devices->tuning;
    if (request->ranks->count == 1 || options->collectives == RF_COLLECTIVES_MPI) return RF_OK;
    if (!devices->nccl && (!devices->tried_nccl || options->collectives == RF_COLLECTIVES_NCCL))
        rf_devices_open_nccl(devices, request, err);
    machine->nccl = devices->nccl;
done:
    return err->status;
}

rf_status rf_machine_open(rf_machine *machine, rf_runtime *runtime, const rf_options *options,
                          const rf_observer *observer, rf_error *err) {
    *machine = (rf_machine){.options = *options,
                            .host = {.option = "--memory", .limit = options->memory},
                            .gpu = {.option = "--device-memory"},
                            .main = &machine->host};
    rf_device_request request = {&runtime->ranks, options, observer};
    if (options->device == RF_DEVICE_CPU && options->collectives == RF_COLLECTIVES_NCCL)
        rf_fail(err, RF_ERR_JOB,
                "--collectives nccl needs GPUs, so it cannot go with --device cpu");
    if (rf_agree(request.ranks, err) == RF_OK) borrow_devices(machine, runtime, &request, err);
    const rf_devices *devices = machine->devices;
    if (!devices) return err->status;
    machine->pool = devices->pool;
    machine->host.processor = devices->cpu;
    if (!devices->has_gpu || options->device == RF_DEVICE_CPU) return err->status;
    machine->gpu.processor = devices->gpu;
    machine->main = &machine->gpu;
    return err->status == RF_OK ? prepare_gpu(machine, &request, err) : err->status;
}

void rf_machine_close(rf_machine *machine) {
    rf_devices_release(machine->devices);
    *machine = (rf_machine){0};
}

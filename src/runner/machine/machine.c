#include "runner/machine/machine.h"

#include "base/text.h"

/* The rest is left to the driver, NCCL and the kernels' own stacks. */
#define DEFAULT_SHARE_OF_GPU_MEMORY 0.8

/* Asking the system would take longer than filling a smaller result. */
enum { LEAST_CHECKED_BYTES = 16 << 20, LEAST_LOWERED_BUDGET = 64 << 20 };

/* A budget that has since been lowered must still leave half to the passes. */
static void charge_persisted(rf_memory_pool *memory, int64_t bytes) {
    memory->used = memory->kept = RF_MIN(bytes, memory->limit / 2);
}

static bool needs_tuning(const rf_devices *devices, const rf_options *options) {
    return devices->has_gpu && options->device != RF_DEVICE_CPU &&
           memcmp(&devices->knobs, &options->knobs, sizeof options->knobs) != 0;
}

static bool is_on_another_gpu(const rf_devices *devices, const rf_options *options) {
    return devices->has_gpu && options->device != RF_DEVICE_CPU && options->gpu_number &&
           options->gpu_number != 1 + devices->seat.ordinal;
}

/* A machine that is still open has sized its buffers for the tuning that it began with. */
static bool can_serve(const rf_devices *devices, const rf_options *options) {
    return devices && rf_pool_threads(devices->pool) == options->threads &&
           !is_on_another_gpu(devices, options) &&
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
    int64_t persisted = machine->persisted->gpu;
    free_bytes += persisted;
    machine->gpu.limit =
        options->device_memory
            ? RF_MIN(options->device_memory, free_bytes)
            : (int64_t)(DEFAULT_SHARE_OF_GPU_MEMORY * (double)free_bytes / devices->seat.sharers);
    charge_persisted(&machine->gpu, persisted);
    /* The cache is outside the budget. */
    rf_cuda_cache_memory(devices->gpu.device,
                         !options->device_memory && devices->seat.sharers == 1);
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
                            .main = &machine->host,
                            .persisted = &runtime->persisted,
                            .host_share = runtime->resources.host_share,
                            .room_for_results = -1};
    charge_persisted(&machine->host, runtime->persisted.host);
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

static void lower_budget(rf_memory_pool *memory, int64_t free_bytes) {
    memory->limit = RF_MIN(memory->limit, memory->used + RF_MAX(free_bytes, LEAST_LOWERED_BUDGET));
}

/* Linux grants far more than it has, and kills the process once that is written to. A GPU refuses
 * at once. */
rf_status rf_machine_make_room(rf_machine *machine, bool on_device, int64_t bytes, rf_error *err) {
    if (on_device && !machine->options.device_memory)
        lower_budget(&machine->gpu, rf_memory_free(&machine->gpu) -
                                        (int64_t)(DEFAULT_SHARE_OF_GPU_MEMORY * (double)bytes));
    if (on_device || bytes < LEAST_CHECKED_BYTES) return err->status;
    int64_t *room = &machine->room_for_results;
    if (*room < 0) *room = RF_MIN(rf_available_memory(), machine->host_share);
    if (bytes > *room)
        return rf_fail(err, RF_ERR_MEMORY,
                       "a result of %s does not fit in the %s of memory that is free; write it to "
                       "a file, or take it in batches",
                       rf_size_text(bytes).text, rf_size_text(*room).text);
    *room -= bytes;
    lower_budget(&machine->host, *room / 2);
    return err->status;
}

void rf_machine_close(rf_machine *machine) {
    rf_devices_release(machine->devices);
    *machine = (rf_machine){0};
}

#include "api/batches/options.h"

#include "kernels/cuda/gpu.h"
#include "runner/comm/launcher.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    QUEUE_ONE_IN = 4,
    /* These hold two rounds of a pass, so that it seldom waits in the middle of one. */
    QUEUE_BYTES_PER_THREAD = 4 << 20,
    GPU_QUEUE_BYTES = 256 << 20,
    /* Where no launcher says how many trainers a host has, it is taken to have at most so many. */
    USUAL_TRAINERS = 8,
};
#define DEFAULT_DEVICE_MEMORY ((int64_t)2 << 30)

/* The first of the variables that is set, as a number, or 0. */
static int launcher_says(const char *const *variables) {
    for (; *variables; variables++)
        if (getenv(*variables)) return (int)RF_MIN(rf_launcher_number(*variables), 1 << 20);
    return 0;
}

/* These two know torchrun, Open MPI, MPICH and Slurm. */
static int trainers_on_host(const riffle_batching *batching) {
    int count =
        launcher_says((const char *[]){"LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE",
                                       "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE", NULL});
    return count > 0 ? count : RF_MIN(batching->world, USUAL_TRAINERS);
}

static int place_on_host(void) {
    return RF_MAX(launcher_says((const char *[]){"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK",
                                                 "MPI_LOCALRANKID", "SLURM_LOCALID", NULL}),
                  0);
}

rf_status rf_loader_options(const riffle_batching *batching, riffle_context *context,
                            rf_queue_size *queue, rf_error *err) {
    rf_options *options = &context->options, given = *options;
    if (rf_runtime_resolve(&context->runtime, options, err) != RF_OK) return err->status;
    int trainers = trainers_on_host(batching);
    if (!given.memory) options->memory /= trainers;
    if (!given.threads)
        options->threads =
            (int)RF_MIN(options->threads, rf_ceil_div(sysconf(_SC_NPROCESSORS_ONLN), trainers));
    if (!given.device_memory) options->device_memory = DEFAULT_DEVICE_MEMORY;
    options->checkpoint = NULL;
    options->collectives = RF_COLLECTIVES_AUTO;
    int64_t *budget = &options->memory;
    if (batching->memory == RIFFLE_DEVICE) {
        options->device = RF_DEVICE_CUDA;
        budget = &options->device_memory;
    }
    *queue = (rf_queue_size){batching->memory == RIFFLE_DEVICE
                                 ? GPU_QUEUE_BYTES
                                 : (int64_t)QUEUE_BYTES_PER_THREAD * options->threads,
                             *budget / QUEUE_ONE_IN};
    *budget -= queue->most_bytes;
    return RF_OK;
}

int rf_loader_choose_device(const riffle_batching *batching, int inputs_gpu_number,
                            rf_engine *engine, rf_error *err) {
    rf_options *options = &engine->options;
    if (!options->gpu_number) options->gpu_number = inputs_gpu_number;
    if (batching->memory == RIFFLE_HOST) {
        if (options->device == RF_DEVICE_AUTO && !inputs_gpu_number)
            options->device = RF_DEVICE_CPU;
        return RIFFLE_NO_GPU;
    }
    rf_gpu_list gpus;
    rf_error lack = {0};
    if (rf_cuda_list(&gpus, &lack) != RF_OK) {
        rf_fail(err, RF_ERR_DEVICE, "no CUDA GPU can take the batches: %s", lack.text);
        return RIFFLE_NO_GPU;
    }
    if (engine->machine.devices) return engine->machine.devices->seat.ordinal; /* for a shape */
    if (!options->gpu_number) options->gpu_number = 1 + place_on_host() % gpus.count;
    return options->gpu_number - 1;
}

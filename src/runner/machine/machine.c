#include "runner/machine/machine.h"

#include "kernels/cpu/cpu.h"
#include "kernels/cuda/tuning.h"
#include "runner/machine/numa.h"
#include "runner/machine/resources.h"

#include <stdio.h>
#include <stdlib.h>

/* The rest is left to the driver, NCCL and the kernels' own stacks. */
#define DEFAULT_SHARE_OF_GPU_MEMORY 0.8

typedef struct {
    rf_machine *machine;
    const rf_ranks *ranks;
    const rf_observer *observer;
} opening;

static bool on_any_rank(const opening *o, bool here) {
    uint64_t any = here;
    rf_ranks_reduce(o->ranks, RF_COMBINE_MAX, &any, 1);
    return any;
}

static void notice(const opening *o, const char *what, const char *why) {
    char text[sizeof(rf_error) + 100];
    snprintf(text, sizeof text, "%s: %s", what, why);
    o->observer->notice(o->observer->context, text);
}

rf_status rf_machine_check_gpus(rf_gpu_view *view, rf_error *err) {
    int newest = 0;
    for (int i = 0; i < view->gpus.count; i++) {
        int architecture = view->gpus.architectures[i];
        newest = RF_MAX(newest, architecture);
        if (rf_cuda_check_architecture(architecture, &(rf_error){0}) != RF_OK)
            view->too_old |= UINT64_C(1) << i;
    }
    return rf_cuda_check_architecture(newest, err);
}

/* From Ampere on. Should an NVRTC drop one of these, the first kernel's compilation says so. */
static bool are_recent(const rf_gpu_list *gpus) {
    for (int i = 0; i < gpus->count; i++)
        if (gpus->architectures[i] < 80) return false;
    return true;
}

/* Whether every rank can use a GPU. If one is asked for, not having it is the failure. */
static bool find_gpus(const opening *o, rf_gpu_view *view, rf_error *err) {
    const rf_options *options = &o->machine->options;
    bool required =
        options->device == RF_DEVICE_CUDA || options->collectives == RF_COLLECTIVES_NCCL;
    rf_error lack = {0};
    /* The check loads NVRTC, which is large, and of no other use to a job whose kernels are cached.
     */
    if (rf_cuda_list(&view->gpus, &lack) == RF_OK && !(required && are_recent(&view->gpus)))
        rf_machine_check_gpus(view, &lack);
    if (rf_agree(o->ranks, &lack) == RF_OK) return true;
    if (required) {
        rf_fail(err, RF_ERR_DEVICE, "no CUDA GPU can be used: %s; --device cpu runs without one",
                lack.text);
        err->agreed = lack.agreed;
    } else if (on_any_rank(o, view->gpus.count > 0)) {
        notice(o, "running on the CPU, as not every rank can use a GPU", lack.text);
    }
    return false;
}

/* Collective, and agrees. */
static rf_status choose_gpu(const opening *o, rf_gpu_view *view, rf_error *err) {
    int neighbours = o->ranks->node_count;
    rf_cpu_mask own = rf_cpus_of(0);
    const rf_gpu_list *visible = &view->gpus;
    for (int i = 0; i < visible->count; i++) {
        rf_cpu_mask beside = rf_numa_cpus_beside(visible->addresses[i]);
        view->near |= (uint64_t)rf_is_near(&own, &beside) << i;
    }
    rf_gpu_view *views = calloc((size_t)neighbours, sizeof *views);
    rf_gpu_seat *seats = calloc((size_t)neighbours, sizeof *seats);
    if (!views || !seats) rf_fail_memory(err);
    if (rf_agree(o->ranks, err) == RF_OK && views && seats) {
        rf_ranks_gather_node(o->ranks, view, views, sizeof *view);
        rf_bind_gpus(views, neighbours, seats);
        o->machine->seat = seats[o->ranks->node_rank];
        o->machine->gpu_address = visible->addresses[o->machine->seat.ordinal];
    }
    free(views);
    free(seats);
    return err->status;
}

/* Collective, and agrees. Never at the price of cores, since decoding gains more from them. */
static rf_status move_beside_gpu(const opening *o, rf_error *err) {
    rf_cpu_mask own = rf_cpus_of(0), beside = rf_numa_cpus_beside(o->machine->gpu_address);
    rf_cpu_mask near = rf_cpus_in_both(&own, &beside);
    double share = 0;
    RF_TRY(rf_resources_share(o->ranks, &near, &share, err));
    bool fits = share >= o->machine->options.threads;
    if (fits) rf_numa_bind_threads(&near);
    o->machine->near_gpu = fits || rf_is_near(&own, &beside);
done:
    return err->status;
}

/* What --tune sets goes over what `riffle tune` has found, and that over the defaults. */
static void tune_gpu(const opening *o) {
    rf_machine *machine = o->machine;
    rf_error flaw = {0};
    machine->tuning = rf_cuda_default_tuning;
    if (rf_tuning_recall(machine->gpu.processor.name, &machine->tuning, &flaw) != RF_OK)
        notice(o, "ignoring the tuning file", flaw.text);
    rf_tuning_turn_all(&machine->tuning, &machine->options.knobs);
    rf_cuda_tune(machine->gpu.processor.device, &machine->tuning);
}

/* Collective, and agrees. The driver thread pins all the buffers. */
static rf_status open_gpu(const opening *o, rf_error *err) {
    rf_machine *machine = o->machine;
    rf_cpu_mask beside = rf_numa_cpus_beside(machine->gpu_address);
    rf_numa_prefer_memory(&beside);
    int64_t free_bytes = 0;
    rf_cuda_open(machine->seat.ordinal, machine->pool, &machine->gpu.processor, &free_bytes, err);
    if (err->status == RF_OK) tune_gpu(o);
    machine->gpu.option = "--device-memory";
    machine->gpu.limit =
        machine->options.device_memory
            ? RF_MIN(machine->options.device_memory, free_bytes)
            : (int64_t)(DEFAULT_SHARE_OF_GPU_MEMORY * (double)free_bytes / machine->seat.sharers);
    machine->main = &machine->gpu;
    return rf_agree(o->ranks, err);
}

static rf_status open_collectives(const opening *o, rf_error *err) {
    rf_machine *machine = o->machine;
    rf_collectives_choice choice = machine->options.collectives;
    if (o->ranks->count == 1 || choice == RF_COLLECTIVES_MPI) return RF_OK;
    if (choice == RF_COLLECTIVES_AUTO && on_any_rank(o, machine->seat.sharers > 1)) {
        notice(o, "combining results with MPI", "some ranks share a GPU, and NCCL needs one each");
        return RF_OK;
    }
    if (choice == RF_COLLECTIVES_AUTO && on_any_rank(o, machine->seat.card_sharers > 1)) {
        notice(o, "combining results with MPI",
               "some ranks have MIG slices of one card, and NCCL needs a card each");
        return RF_OK;
    }
    rf_error lack = {0};
    rf_nccl_load(&lack);
    if (rf_agree(o->ranks, &lack) == RF_OK) {
        if (rf_nccl_open(o->ranks, &machine->gpu.processor, &machine->nccl, &lack) == RF_OK)
            return RF_OK;
        if (choice == RF_COLLECTIVES_AUTO) machine->nccl_failure = lack;
    }
    if (choice == RF_COLLECTIVES_NCCL)
        *err = lack;
    else
        notice(o, "combining results with MPI", lack.text);
    return err->status;
}

rf_status rf_machine_open(rf_machine *machine, const rf_ranks *ranks, const rf_options *options,
                          const rf_observer *observer, rf_error *err) {
    opening o = {machine, ranks, observer};
    machine->options = *options;
    machine->main = &machine->host;
    if (options->device == RF_DEVICE_CPU && options->collectives == RF_COLLECTIVES_NCCL)
        rf_fail(err, RF_ERR_JOB,
                "--collectives nccl needs GPUs, so it cannot go with --device cpu");
    RF_TRY(rf_agree(ranks, err));
    /* With one queue, not eight, CUDA starts and ends 0.1 s sooner. Several ranks keep the eight,
     * so that uploads do not wait behind a collective. This must come before the pool's threads. */
    if (ranks->count == 1) setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
    rf_gpu_view visible = {0};
    bool on_gpu = options->device != RF_DEVICE_CPU && find_gpus(&o, &visible, err);
    if (on_gpu && choose_gpu(&o, &visible, err) == RF_OK) move_beside_gpu(&o, err);
    if (err->status == RF_OK &&
        rf_pool_open(machine->options.threads, &machine->pool, err) == RF_OK)
        rf_cpu_open(machine->pool, &machine->host.processor, err);
    machine->host.option = "--memory";
    machine->host.limit = machine->options.memory;
    RF_TRY(rf_agree(ranks, err));
    if (on_gpu && open_gpu(&o, err) == RF_OK) open_collectives(&o, err);
done:
    return err->status;
}

void rf_machine_close(rf_machine *machine) {
    rf_nccl_close(machine->nccl);
    rf_pool_close(machine->pool);
    if (machine->gpu.processor.backend)
        machine->gpu.processor.backend->close(machine->gpu.processor.device);
    if (machine->host.processor.backend)
        machine->host.processor.backend->close(machine->host.processor.device);
}

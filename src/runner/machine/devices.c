#include "runner/machine/devices.h"

#include "kernels/cpu/cpu.h"
#include "kernels/cuda/tuning.h"
#include "runner/machine/numa.h"
#include "runner/machine/resources.h"

#include <stdio.h>
#include <stdlib.h>

static void notice(const rf_device_request *request, const char *what, const char *why) {
    char text[sizeof(rf_error) + 100];
    snprintf(text, sizeof text, "%s: %s", what, why);
    request->observer->notice(request->observer->context, text);
}

rf_status rf_devices_check_gpus(rf_gpu_view *view, rf_error *err) {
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

bool rf_devices_find_gpus(const rf_device_request *request, rf_gpu_view *view, rf_error *err) {
    bool required = rf_gpu_is_required(request->options);
    rf_error lack = {0};
    /* The check loads NVRTC, which is large, and of no other use to a job whose kernels are cached.
     */
    if (rf_cuda_list(&view->gpus, &lack) == RF_OK && !(required && are_recent(&view->gpus)))
        rf_devices_check_gpus(view, &lack);
    view->gpu_number = request->options->gpu_number;
    if (view->gpu_number > view->gpus.count)
        rf_fail(&lack, RF_ERR_DEVICE, "cuda:%d is asked for, and the last is cuda:%d",
                view->gpu_number - 1, view->gpus.count - 1);
    if (rf_agree(request->ranks, &lack) == RF_OK) return true;
    if (required) {
        rf_fail(err, RF_ERR_DEVICE, "no CUDA GPU can be used: %s; --device cpu runs without one",
                lack.text);
        err->agreed = lack.agreed;
    } else if (rf_ranks_any(request->ranks, view->gpus.count > 0)) {
        notice(request, "running on the CPU, as not every rank can use a GPU", lack.text);
    }
    return false;
}

/* Collective, and agrees. */
static rf_status choose_gpu(const rf_device_request *request, rf_devices *devices,
                            rf_gpu_view *view, rf_error *err) {
    int neighbours = request->ranks->node_count;
    rf_cpu_mask own = rf_cpus_of(0);
    const rf_gpu_list *visible = &view->gpus;
    for (int i = 0; i < visible->count; i++) {
        rf_cpu_mask beside = rf_numa_cpus_beside(visible->addresses[i]);
        view->near |= (uint64_t)rf_is_near(&own, &beside) << i;
    }
    rf_gpu_view *views = calloc((size_t)neighbours, sizeof *views);
    rf_gpu_seat *seats = calloc((size_t)neighbours, sizeof *seats);
    if (!views || !seats) rf_fail_memory(err);
    if (rf_agree(request->ranks, err) == RF_OK && views && seats) {
        rf_ranks_gather_node(request->ranks, view, views, sizeof *view);
        rf_bind_gpus(views, neighbours, seats);
        devices->seat = seats[request->ranks->node_rank];
        devices->gpu_address = visible->addresses[devices->seat.ordinal];
    }
    free(views);
    free(seats);
    return err->status;
}

/* Collective, and agrees. Never at the price of cores, since decoding gains more from them. */
static rf_status move_beside_gpu(const rf_device_request *request, rf_devices *devices,
                                 rf_error *err) {
    rf_cpu_mask own = rf_cpus_of(0), beside = rf_numa_cpus_beside(devices->gpu_address);
    devices->cpus_beside_gpu = beside;
    rf_cpu_mask near = rf_cpus_in_both(&own, &beside);
    double share = 0;
    RF_TRY(rf_resources_share(request->ranks, &near, &share, err));
    bool fits = share >= request->options->threads;
    if (fits) rf_numa_bind_threads(&near);
    devices->near_gpu = fits || rf_is_near(&own, &beside);
done:
    return err->status;
}

void rf_devices_tune(rf_devices *devices, const rf_knobs *knobs) {
    devices->knobs = *knobs;
    devices->tuning = devices->recalled;
    rf_tuning_turn_all(&devices->tuning, knobs);
    rf_cuda_tune(devices->gpu.device, &devices->tuning);
}

/* Collective, and agrees. The driver thread pins all the buffers. */
static rf_status open_gpu(const rf_device_request *request, rf_devices *devices, rf_error *err) {
    rf_numa_prefer_memory(&devices->cpus_beside_gpu);
    devices->has_gpu = true;
    if (rf_cuda_open(devices->seat.ordinal, devices->pool, &devices->gpu, &(int64_t){0}, err) ==
        RF_OK) {
        rf_error flaw = {0};
        devices->recalled = rf_cuda_default_tuning;
        if (rf_tuning_recall(devices->gpu.name, &devices->recalled, &flaw) != RF_OK)
            notice(request, "ignoring the tuning file", flaw.text);
        rf_devices_tune(devices, &request->options->knobs);
    }
    return rf_agree(request->ranks, err);
}

rf_status rf_devices_open_nccl(rf_devices *devices, const rf_device_request *request,
                               rf_error *err) {
    rf_collectives_choice choice = request->options->collectives;
    devices->tried_nccl = true;
    if (choice == RF_COLLECTIVES_AUTO && rf_ranks_any(request->ranks, devices->seat.sharers > 1)) {
        notice(request, "combining results with MPI",
               "some ranks share a GPU, and NCCL needs one each");
        return RF_OK;
    }
    if (choice == RF_COLLECTIVES_AUTO &&
        rf_ranks_any(request->ranks, devices->seat.card_sharers > 1)) {
        notice(request, "combining results with MPI",
               "some ranks have MIG slices of one card, and NCCL needs a card each");
        return RF_OK;
    }
    rf_error lack = {0};
    rf_nccl_load(&lack);
    if (rf_agree(request->ranks, &lack) == RF_OK) {
        if (rf_nccl_open(request->ranks, &devices->gpu, &devices->nccl, &lack) == RF_OK)
            return RF_OK;
        if (choice == RF_COLLECTIVES_AUTO) devices->nccl_failure = lack;
    }
    if (choice == RF_COLLECTIVES_NCCL)
        *err = lack;
    else
        notice(request, "combining results with MPI", lack.text);
    return err->status;
}

rf_status rf_devices_open(const rf_device_request *request, rf_gpu_view *visible, rf_devices **out,
                          rf_error *err) {
    rf_devices *devices = *out = calloc(1, sizeof *devices);
    if (!devices) {
        rf_fail_memory(err);
        return rf_agree(request->ranks, err);
    }
    devices->users = 1;
    RF_TRY(rf_agree(request->ranks, err));
    if (visible && choose_gpu(request, devices, visible, err) == RF_OK)
        move_beside_gpu(request, devices, err);
    if (err->status == RF_OK &&
        rf_pool_open(request->options->threads, &devices->pool, err) == RF_OK)
        rf_cpu_open(devices->pool, &devices->cpu, err);
    RF_TRY(rf_agree(request->ranks, err));
    if (visible) open_gpu(request, devices, err);
done:
    return err->status;
}

void rf_devices_release(rf_devices *devices) {
    if (!devices || --devices->users) return;
    rf_nccl_close(devices->nccl);
    rf_pool_close(devices->pool);
    if (devices->gpu.backend) devices->gpu.backend->close(devices->gpu.device);
    if (devices->cpu.backend) devices->cpu.backend->close(devices->cpu.device);
    free(devices);
}

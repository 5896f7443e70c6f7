#include "runner/machine/runtime.h"

#include "runner/machine/numa.h"

#include <string.h>

static _Thread_local int placement_version;

rf_status rf_runtime_resolve(rf_runtime *runtime, rf_options *options, rf_error *err) {
    int obstacle = options->scratch ? rf_scratch_examine(options->scratch).obstacle : 0;
    if (obstacle)
        rf_fail(err, RF_ERR_IO, "cannot use %s as the scratch folder: %s", options->scratch,
                strerror(obstacle));
    RF_TRY(rf_agree(&runtime->ranks, err));
    if (!runtime->is_measured) {
        RF_TRY(
            rf_resources_measure(&runtime->ranks, runtime->owns_launch, &runtime->resources, err));
        rf_runtime_note_placement(runtime);
        runtime->is_measured = true;
    }
    if (!options->threads) options->threads = runtime->resources.threads;
    if (!options->memory) options->memory = runtime->resources.memory;
    if (!options->scratch) options->scratch = runtime->resources.scratch;
done:
    return err->status;
}

void rf_runtime_note_placement(rf_runtime *runtime) {
    runtime->cpus = rf_cpus_of(0);
    placement_version = ++runtime->placement_version;
}

rf_status rf_runtime_enter(rf_runtime *runtime, rf_error *err) {
    const rf_devices *devices = runtime->devices;
    bool has_gpu = devices && devices->gpu.device;
    if (placement_version != runtime->placement_version) {
        rf_numa_bind_threads(&runtime->cpus);
        if (has_gpu) rf_numa_prefer_memory(&devices->cpus_beside_gpu);
        placement_version = runtime->placement_version;
    }
    return has_gpu ? rf_cuda_make_current(devices->gpu.device, err) : err->status;
}

void rf_runtime_release_devices(rf_runtime *runtime) {
    rf_devices_release(runtime->devices);
    runtime->devices = NULL;
}

void rf_runtime_close(rf_runtime *runtime) {
    rf_runtime_release_devices(runtime);
    rf_value_cache_clear(&runtime->values);
}

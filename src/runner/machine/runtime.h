/* src/runner/machine/runtime.h: what one rank keeps from one computation to the next: its peers,
 * its share of the host, and the threads and devices that machine.h opens on first use.
 * Only one thread drives a runtime at a time, but that need not always be the same thread. */
#ifndef RF_RUNNER_MACHINE_RUNTIME_H
#define RF_RUNNER_MACHINE_RUNTIME_H
#include "plan/value_cache.h"
#include "runner/machine/devices.h"
#include "runner/machine/resources.h"
#include "runner/options.h"

#include <stdatomic.h>

/* What persisted arrays hold. Any thread may free one. */
typedef struct {
    atomic_int_least64_t host, gpu;
} rf_persisted_bytes;

/* Start as {.ranks = rf_ranks_alone}, and do not move it. The ranks may be set until first use. */
typedef struct rf_runtime {
    rf_ranks ranks;
    bool owns_launch; /* the launcher's processes do nothing but run Riffle */
    bool is_measured;
    rf_resources resources;
    rf_devices *devices; /* or NULL */
    bool lacks_gpu;      /* one was looked for, and the ranks could not all use one */
    /* Where the threads that drive it belong. The version rises with each change. */
    rf_cpu_mask cpus;
    int placement_version;
    rf_value_cache values; /* the same on all ranks */
    rf_persisted_bytes persisted;
} rf_runtime;

/* Collective, and agrees. Fills in `threads`, `memory` and `scratch` where they ask for the
 * default. Only the first call looks at the host. */
rf_status rf_runtime_resolve(rf_runtime *runtime, rf_options *options, rf_error *err);
/* Local. Makes the calling thread's placement that of all the runtime's drivers. */
void rf_runtime_note_placement(rf_runtime *runtime);
/* Local. A thread calls this before it drives the runtime, and drives no other. It gives the thread
 * the runtime's CPUs, memory policy and CUDA context. */
rf_status rf_runtime_enter(rf_runtime *runtime, rf_error *err);
/* On all ranks. The next computation opens the devices anew; those under way keep theirs. */
void rf_runtime_release_devices(rf_runtime *runtime);
/* On all ranks, when no computation is under way. Frees all that it keeps but the ranks. */
void rf_runtime_close(rf_runtime *runtime);
#endif

#include "base/knobs.h"

/* Blocks are whole warps, and a thread's items whole packs. The bounds on those and on the threads
 * also keep a kernel's 32-bit indices from wrapping. */
const rf_knob_range rf_knob_ranges[RF_KNOB_COUNT] = {
    [RF_KNOB_BLOCK_SIZE] = {"block_size", 32, 1024},
    [RF_KNOB_ITEMS_PER_THREAD] = {"items_per_thread", 4, 64},
    [RF_KNOB_RNG_THREADS] = {"rng_threads", 1, 1 << 24},
    [RF_KNOB_RNG_MIN_PER_THREAD] = {"rng_min_per_thread", 1, 1 << 20},
};

bool rf_knob_allows(rf_knob knob, int64_t value) {
    const rf_knob_range *range = &rf_knob_ranges[knob];
    return value > 0 && value <= range->most && value % range->step == 0;
}

bool rf_knobs_are_set(const rf_knobs *knobs) {
    for (int knob = 0; knob < RF_KNOB_COUNT; knob++)
        if (knobs->of[knob]) return true;
    return false;
}

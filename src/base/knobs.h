/* src/base/knobs.h: the settings of --tune. They shape a GPU's kernels, and none changes a result.
 */
#ifndef RF_BASE_KNOBS_H
#define RF_BASE_KNOBS_H
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    RF_KNOB_BLOCK_SIZE,
    RF_KNOB_ITEMS_PER_THREAD,
    RF_KNOB_RNG_THREADS,
    RF_KNOB_RNG_MIN_PER_THREAD,
    RF_KNOB_COUNT
} rf_knob;

/* A value is 0 until it is set. */
typedef struct {
    int of[RF_KNOB_COUNT];
} rf_knobs;

/* A knob takes the positive multiples of `step`, up to `most`. */
typedef struct {
    const char *name;
    int step, most;
} rf_knob_range;
extern const rf_knob_range rf_knob_ranges[RF_KNOB_COUNT];

bool rf_knob_allows(rf_knob knob, int64_t value);
bool rf_knobs_are_set(const rf_knobs *knobs);
#endif

/* src/kernels/cuda/tuning.h: settings for each family of kernels: how they change a tuning, and the
 * file in the cache's folder that remembers them for a model of GPU. Local, and needs no GPU. */
#ifndef RF_KERNELS_CUDA_TUNING_H
#define RF_KERNELS_CUDA_TUNING_H
#include "base/knobs.h"
#include "kernels/cuda/geometry.h"

#include <limits.h>

typedef enum {
    RF_TUNED_MAP,
    RF_TUNED_COMPACT,
    RF_TUNED_SCAN,
    RF_TUNED_DRAW, /* maps that draw random numbers: the only ones with the rng knobs */
    RF_TUNED_COUNT
} rf_tuned;
const char *rf_tuned_name(rf_tuned family);

/* Knobs that are not set change nothing. */
void rf_tuning_turn(rf_cuda_tuning *tuning, rf_tuned family, const rf_knobs *knobs);
void rf_tuning_turn_all(rf_cuda_tuning *tuning, const rf_knobs *knobs);
rf_knobs rf_tuning_knobs(const rf_cuda_tuning *tuning, rf_tuned family);

/* Changes `tuning` to what is remembered, if anything is. A file that cannot be used is a failure
 * that says why, and changes nothing. */
rf_status rf_tuning_recall(const char *model, rf_cuda_tuning *tuning, rf_error *err);
rf_status rf_tuning_remember(const char *model, const rf_cuda_tuning *tuning, char path[PATH_MAX],
                             rf_error *err);
#endif

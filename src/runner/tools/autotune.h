/* src/runner/tools/autotune.h: `riffle tune`. Times this GPU's kernels under many settings, and
 * remembers the best for its model. */
#ifndef RF_RUNNER_TOOLS_AUTOTUNE_H
#define RF_RUNNER_TOOLS_AUTOTUNE_H
#include "kernels/cuda/tuning.h"
#include "runner/engine/run.h"

enum { RF_MOST_CANDIDATES = 24, RF_AUTOTUNE_CONTESTS = 5 };

typedef struct {
    rf_knobs knobs;
    double seconds; /* for one launch: the geometric mean, over the family's jobs, of the median */
} rf_tuning_trial;

/* The first candidate has the settings from which the contest started. */
typedef struct {
    rf_tuned family;
    rf_tuning_trial candidates[RF_MOST_CANDIDATES];
    int count, winner;
} rf_contest;

typedef struct {
    char model[64], path[PATH_MAX];
    int64_t elements;
    rf_contest contests[RF_AUTOTUNE_CONTESTS];
} rf_autotune;

/* For a rank that is alone. Knobs that the options set are held there, and `batch_rows` is the
 * number of elements. The request's job is not used. */
rf_status rf_autotune_run(const rf_request *request, rf_autotune *out, rf_error *err);
#endif

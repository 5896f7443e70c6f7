/* src/lang/h5py/cf_time.h: times as a variable with CF's units counts them. */
#ifndef RF_LANG_H5PY_CF_TIME_H
#define RF_LANG_H5PY_CF_TIME_H
#include "lang/inputs/meaning.h"
#include "lang/lower/ticks.h"

/* Each count is ticks / step, exactly. NaT stays NaT. */
typedef struct {
    rf_node *ticks;
    int64_t step;
} rf_time_counts;

/* In the units of `model`. Raises if that has another calendar. */
rf_time_counts rf_encode_times(rf_context *cx, const rf_meaning *model, rf_times x);
#endif

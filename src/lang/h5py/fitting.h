/* src/lang/h5py/fitting.h: rows that are appended to a dataset must fit it as they are. */
#ifndef RF_LANG_H5PY_FITTING_H
#define RF_LANG_H5PY_FITTING_H
#include "lang/object/object.h"

/* What a job appends, as an array with axes or a ragged one. One value becomes one row. */
rf_object *rf_to_rows(rf_context *cx, rf_object *value);
/* The same in the type of `model`, which is an array or an input's dataset, and is not read. Raises
 * if the later axes differ, if the type could not hold them, or if their stored numbers stand for
 * something else. A single value that does not fit fails the run. `name` is for messages. */
rf_object *rf_fit_rows(rf_context *cx, rf_object *model, rf_object *value, const char *name);
#endif

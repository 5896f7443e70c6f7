/* src/lang/numpy/indexing/fill.h: take(mode="fill"), for numbers, strings, records and times. */
#ifndef RF_LANG_NUMPY_FILL_H
#define RF_LANG_NUMPY_FILL_H
#include "lang/object/object.h"

/* The elements of x at a job's integers along an axis, and `fill` where those are out of range. If
 * that is NULL, the type must have a value that stands for none, such as NaN. */
rf_object *rf_take_or_fill(rf_context *cx, rf_object *x, int axis, rf_node *index, rf_object *fill);
#endif

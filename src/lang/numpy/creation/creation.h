/* src/lang/numpy/creation/creation.h: arrays made from nothing. */
#ifndef RF_LANG_NUMPY_CREATION_H
#define RF_LANG_NUMPY_CREATION_H
#include "lang/object/object.h"

/* Point `index` of those that cut start..stop into `divisions` (at least 1), rounded at each step
 * as numpy.linspace does. The ends are scalars of one float dtype; the other two are int64. */
rf_node *rf_linspace_at(rf_context *cx, rf_node *index, rf_node *start, rf_node *stop,
                        rf_node *divisions);
/* The dtype that numpy.linspace computes in, for two operands. */
rf_dtype rf_linspace_type(rf_context *cx, rf_object *const ends[2]);
#endif

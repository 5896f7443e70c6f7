/* src/lang/numpy/tables/nulls.h: is_null() and fill_null(). */
#ifndef RF_LANG_NUMPY_TABLES_NULLS_H
#define RF_LANG_NUMPY_TABLES_NULLS_H
#include "lang/lower/nulls.h"
#include "lang/object/object.h"

/* Any array but records, or a ragged one, with zeros for its nulls. Sets all of *nulls but its
 * values; `valid` has the array's shape, or one element for each ragged row. */
rf_object *rf_without_nulls(rf_context *cx, rf_object *x, rf_nullable *nulls);
#endif

/* src/lang/numpy/composite/records.h: what records are built from. */
#ifndef RF_LANG_NUMPY_COMPOSITE_RECORDS_H
#define RF_LANG_NUMPY_COMPOSITE_RECORDS_H
#include "lang/object/composite.h"

/* Any value that can be a field, as a composite, even if it is of numbers or a ragged array. */
const rf_composite *rf_to_field(rf_context *cx, rf_object *value);
#endif

/* src/lang/numpy/composite/composite_methods.h: the attributes and methods of arrays of strings,
 * records and times. */
#ifndef RF_LANG_NUMPY_COMPOSITE_METHODS_H
#define RF_LANG_NUMPY_COMPOSITE_METHODS_H
#include "lang/object/composite.h"

/* x.name for what is particular to a composite, or NULL. */
rf_object *rf_composite_attribute(rf_context *cx, const rf_composite *x, const char *name);
extern const rf_function rf_composite_methods[];
/* x.astype(dtype) for strings and records. */
rf_object *rf_convert_composite(rf_context *cx, rf_object *x, rf_object *dtype);

/* x.view(dtype), for any array. */
rf_object *rf_view_as(rf_context *cx, rf_object *x, rf_object *dtype);
#endif

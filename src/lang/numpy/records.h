/* src/lang/numpy/records.h: the fields of compounds, and record(), which builds one. */
#ifndef RF_LANG_NUMPY_RECORDS_H
#define RF_LANG_NUMPY_RECORDS_H
#include "lang/object/composite.h"

/* The name or list of names in an index, or NULL. *index becomes the rest: NULL if there is none.
 */
rf_object *rf_split_fields(rf_context *cx, rf_object **index);
/* x[name], or x[[names]]. */
rf_object *rf_select_fields(rf_context *cx, const rf_composite *x, rf_object *names);
/* dtype[name] */
rf_object *rf_field_type(rf_context *cx, const rf_type *record, rf_object *name);
/* For messages: the first few, as in "'a', 'b' and 98 more". */
const char *rf_field_names_text(rf_context *cx, const rf_type *record);
#endif

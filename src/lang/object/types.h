/* src/lang/object/types.h: the dtypes of strings, records and array members, as a job sees them. */
#ifndef RF_LANG_OBJECT_TYPES_H
#define RF_LANG_OBJECT_TYPES_H
#include "lang/object/protocol.h"

/* A DTYPE if that says it all, or else a TYPE. */
rf_object *rf_new_type(rf_context *cx, const rf_type *type);
const rf_type *rf_type_of_numbers(rf_context *cx, rf_dtype dtype);
const rf_type *rf_type_of_strings(rf_context *cx, int64_t length); /* 0 if that varies */
/* The same strings, as text. */
const rf_type *rf_type_as_text(rf_context *cx, const rf_type *strings);
const rf_type *rf_type_with_axes(rf_context *cx, const rf_type *type, int ndim, const int64_t *dim);
/* Whether it or any of its members cannot be read. */
bool rf_type_has_obstacle(const rf_type *type);

/* As NumPy's str(dtype), but for byte order and padding. */
const char *rf_type_text(rf_context *cx, const rf_type *type);
/* From a TYPE, Python's str, a list of fields, or "S8" and the like; otherwise NULL. */
const rf_type *rf_try_type(rf_context *cx, rf_object *x);
/* False if either is NULL. */
bool rf_types_alike(rf_context *cx, const rf_type *a, const rf_type *b);
/* a == b, where one is a TYPE. */
bool rf_types_equal(rf_context *cx, rf_object *a, rf_object *b);

extern const rf_protocol rf_dtype_protocol, rf_type_protocol;
#endif

/* src/lang/object/out.h: copies a result into an array that exists, as copyto() and out= do.
 *
 * A function whose parameters have `out!` never sees that argument: the call takes its result and
 * copies it there. So it is with `where!` and `casting!`, which element-wise functions have too. */
#ifndef RF_LANG_OBJECT_OUT_H
#define RF_LANG_OBJECT_OUT_H
#include "lang/object/object.h"

typedef struct {
    const char *name; /* of the function that the job called */
    /* The array, or a tuple with an array or None for each result. */
    rf_object *out;
    rf_object *where, *casting; /* NULL for all the elements, and for "same_kind" */
    bool broadcasts;            /* otherwise the result must have the array's shape */
    bool forbids_wrapping;      /* of an integer that the array cannot hold */
} rf_destination;

/* Returns what the call gives: the array as it then is, or a tuple. */
rf_object *rf_copy_out(rf_context *cx, const rf_destination *to, rf_object *result);

/* The dtype of a value, where Python's numbers take the array's if they are of its kind or a lower
 * one. */
rf_dtype rf_dtype_beside(rf_context *cx, rf_object *value, rf_object *array);
/* Whether one of NumPy's rules, such as "safe", allows a cast. Raises for an unknown rule. */
bool rf_may_cast(rf_context *cx, rf_dtype from, rf_dtype to, const char *rule);
/* Raises unless it does, on behalf of the function `name`. */
void rf_check_cast(rf_context *cx, const char *name, rf_dtype from, rf_dtype to, const char *rule);
#endif

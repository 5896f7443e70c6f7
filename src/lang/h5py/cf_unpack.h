/* src/lang/h5py/cf_unpack.h: unpack(), which applies to each file's rows that file's own packing.
 */
#ifndef RF_LANG_H5PY_CF_UNPACK_H
#define RF_LANG_H5PY_CF_UNPACK_H
#include "lang/inputs/cf_packing.h"
#include "lang/object/call.h"

typedef struct {
    rf_node *stored;
    rf_meanings parts; /* at least one */
    bool decodes_times, has_valid_range;
    /* NULL if the parts' rows follow one another. Otherwise, what to do if the parts differ. */
    const char *advice;
} rf_packed;

/* From an array of an input's stored numbers, and the argument `valid_range`. Raises if its parts
 * differ in a way that the function does not undo. */
rf_packed rf_to_packed(rf_context *cx, const char *function, rf_object *x, rf_object *valid_range,
                       bool decodes_times);
/* float64, with NaN for what is missing. */
rf_node *rf_unpacked(rf_context *cx, const rf_packed *x);
/* For each element, its part's value: a scalar if they all agree. */
rf_node *rf_by_part(rf_context *cx, const rf_packed *x, const rf_scalar *values);
#endif

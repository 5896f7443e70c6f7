/* src/lang/numpy/ragged/array.h: a job's ragged arrays. One is an INSTANCE, and never changes. Its
 * axis 0 is its rows, axis 1 their values, and any further axes are the values' own. */
#ifndef RF_LANG_NUMPY_RAGGED_ARRAY_H
#define RF_LANG_NUMPY_RAGGED_ARRAY_H
#include "lang/lower/nulls.h"
#include "lang/object/protocol.h"
#include "lang/ragged/ragged.h"

typedef struct {
    rf_object *values; /* an ARRAY or a COMPOSITE that no job holds */
    rf_ragged rows;    /* with the values' row numbers in place of them */
} rf_ragged_array;

/* `values` is any array that is as long as the lengths of `rows` add up to. */
rf_object *rf_new_ragged(rf_context *cx, rf_object *values, rf_ragged rows);
/* NULL unless x is a ragged array, or a DATASET that holds one. */
const rf_ragged_array *rf_as_ragged(rf_context *cx, rf_object *x);

static inline const rf_rows *rf_ragged_array_rows(const rf_ragged_array *x) {
    return x->rows.ends->shape.rows;
}
int rf_ragged_array_ndim(rf_context *cx, const rf_ragged_array *x);

/* Takes the same from each leaf of the values, which keep their type and attributes. */
typedef rf_ragged rf_ragged_taking(rf_context *cx, rf_ragged leaf, const void *how);
rf_object *rf_take_from_leaves(rf_context *cx, const rf_ragged_array *x, rf_ragged_taking *take,
                               const void *how);

/* Rows that are null (lower/nulls.h) are checks on the bounds of rows, and have no values. The
 * first takes those checks off, and the second puts them on. Neither uses `values` of the nulls. */
rf_object *rf_without_null_rows(rf_context *cx, rf_object *x, rf_nullable *nulls);
rf_object *rf_with_null_rows(rf_context *cx, rf_object *x, rf_nullable nulls);

/* The slots of its protocol, which a DATASET that holds one has too. The first gives methods too.
 */
rf_object *rf_ragged_attribute(rf_context *cx, rf_object *object, const char *name);
rf_object *rf_ragged_get_item(rf_context *cx, rf_object *object, rf_object *index);
rf_object *rf_ragged_pick(rf_context *cx, rf_object *array, rf_object *index);
void rf_ragged_set_item(rf_context *cx, rf_object *x, rf_object *index, rf_object *value);
rf_object *rf_ragged_serve(rf_context *cx, const rf_function *function, const rf_call *call);
rf_object *rf_ragged_operate(rf_context *cx, rf_operator op, rf_object *a, rf_object *b);
rf_pending rf_ragged_to_pending(rf_context *cx, rf_object *object);

/* As rf_as_ragged, but it reads nothing of a DATASET. */
static inline bool rf_is_ragged(const rf_object *x) {
    return rf_protocol_of(x)->serve == rf_ragged_serve;
}
#endif

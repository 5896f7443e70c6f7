/* src/lang/lower/nulls.h: nulls in arrays that have no value for one, as floats have NaN.
 * Such an array is a check that none of its elements is null. So whatever uses one fails, but for
 * the few functions that take the check apart first. */
#ifndef RF_LANG_LOWER_NULLS_H
#define RF_LANG_LOWER_NULLS_H
#include "lang/lower/context.h"

typedef struct {
    rf_node *values; /* zeros where they are null */
    rf_node *valid;  /* NULL if none is null; otherwise it has the first axes of the values */
    const char *message;
} rf_nullable;

/* Of any node. `valid` has all its axes. */
rf_nullable rf_split_nulls(rf_node *x);
rf_node *rf_join_nulls(rf_context *cx, rf_nullable x);
/* `column` is for the message. */
rf_node *rf_with_nulls(rf_context *cx, rf_node *values, rf_node *valid, const char *column);
const char *rf_column_of_nulls(rf_context *cx, rf_nullable x);
/* Of strings that are padded, without the axis of their bytes. */
rf_nullable rf_split_string_nulls(rf_context *cx, rf_node *bytes);
#endif

/* src/lang/lower/range_analysis.h: what is certain about an integer or bool array before any row is
 * read. It picks the cheaper of two ways to the same result, so knowing nothing is always safe. */
#ifndef RF_LANG_LOWER_RANGE_ANALYSIS_H
#define RF_LANG_LOWER_RANGE_ANALYSIS_H
#include "lang/common/numeral.h"
#include "lang/lower/context.h"

typedef struct {
    rf_wide least, most; /* bounds on every element */
    bool ascends;        /* it is a scalar, or 1-D and never decreases */
} rf_value_range;

/* From how x is computed, and from what has been declared of it and its operands. */
rf_value_range rf_value_range_of(rf_context *cx, const rf_node *x);
/* Records what the caller knows of x, and returns x. */
rf_node *rf_declare_value_range(rf_context *cx, rf_node *x, rf_value_range range);
/* Declares that the 1-D x never decreases and is never negative, as sorted row numbers. */
rf_node *rf_declare_ascending(rf_context *cx, rf_node *x);
/* Declares that every element of the int64 index is a row of that row set; and asks for that. */
void rf_declare_index_into(rf_context *cx, const rf_node *index, const rf_rows *rows);
bool rf_is_index_into(rf_context *cx, const rf_node *index, const rf_rows *rows);
#endif

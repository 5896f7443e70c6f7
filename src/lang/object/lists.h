/* src/lang/object/lists.h: members of records that are lists, as a table's columns may be.
 * Such a member's leaf has a code for each record, which is the number of a row in a ragged array.
 * Its type leads to that. Whatever only moves records about moves the codes. */
#ifndef RF_LANG_OBJECT_LISTS_H
#define RF_LANG_OBJECT_LISTS_H
#include "lang/object/composite.h"

typedef struct rf_lists {
    rf_object *rows; /* a ragged array in which no row is null; if NULL, it is... */
    const rf_file_object *dataset;
    int leaf, first_value; /* ...this leaf of a table, whose values have the leaves from that on */
} rf_lists;

/* The type of an input's elements, with any lists in it leading to their rows. */
const rf_type *rf_type_with_lists(rf_context *cx, const rf_file_object *dataset);
bool rf_has_lists(const rf_type *type);
/* For work to which codes would mean nothing. Accepts NULL. */
void rf_refuse_lists(rf_context *cx, const rf_composite *x);

/* The ragged array that the codes of a member of that type stand for. */
rf_object *rf_rows_of_lists(rf_context *cx, const rf_type *type);
/* A member's type, for codes of those rows, whose values have the type `element`. */
const rf_type *rf_type_of_lists(rf_context *cx, rf_object *rows, const rf_type *element);
/* Records of `type`, with another type for one leaf. */
const rf_type *rf_with_leaf_type(rf_context *cx, const rf_type *type, int leaf, const rf_type *own);
#endif

/* src/lang/numpy/tables/parts.h: any array, or a ragged one, as the arrays of numbers that one of
 * Arrow's is put together from. io/arrow/batches.h says which those are. */
#ifndef RF_LANG_NUMPY_TABLES_PARTS_H
#define RF_LANG_NUMPY_TABLES_PARTS_H
#include "lang/object/object.h"

typedef struct {
    const rf_type *layout;
    RF_LIST(rf_node *) arrays;
    rf_shape rows; /* of the value's first axis alone */
} rf_column_parts;

rf_column_parts rf_to_column_parts(rf_context *cx, rf_object *x);
#endif

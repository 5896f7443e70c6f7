/* src/lang/object/leaves.h: any array as the arrays of numbers that it is made of, for the
 * functions that move whole elements and so treat numbers, strings and records alike. */
#ifndef RF_LANG_OBJECT_LEAVES_H
#define RF_LANG_OBJECT_LEAVES_H
#include "lang/object/composite.h"

/* Each leaf has the array's `ndim` axes, and then its own. */
typedef struct {
    const rf_composite *composite; /* NULL for numbers, which have one leaf */
    rf_node **at;
    int count, ndim;
    const rf_ragged **dictionaries; /* by leaf: NULL unless it has the codes of strings */
} rf_leaves;

/* As rf_leaf_node gives them, and as rf_coded_leaf does. */
rf_leaves rf_to_leaves(rf_context *cx, rf_object *x);
rf_leaves rf_to_coded_leaves(rf_context *cx, rf_object *x);
rf_shape rf_leaves_shape(const rf_leaves *x);
rf_object *rf_from_leaves(rf_context *cx, const rf_leaves *x);
/* The same, as an array that in NumPy may share the memory of `base`, which x was made from. */
rf_object *rf_view_from_leaves(rf_context *cx, const rf_leaves *x, rf_object *base);
/* Returns `view`, which has the elements of `base` in order, after linking it to that (views.h). */
rf_object *rf_link_reshaped(rf_context *cx, rf_object *view, rf_object *base);
/* The array of x, for elements of `source` in another order, which keep its type and attributes. */
rf_object *rf_reordered(rf_context *cx, const rf_leaves *x, rf_object *source);

/* These change x. The shape has as many elements; the result may be on another row set. */
void rf_leaves_reshape(rf_context *cx, rf_leaves *x, const rf_shape *shape);
void rf_leaves_flatten(rf_context *cx, rf_leaves *x);
void rf_leaves_insert_axis(rf_context *cx, rf_leaves *x, int axis);
#endif

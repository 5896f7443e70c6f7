/* src/lang/object/selection.h: NumPy's indexing. Slices, a mask on the rows and a choice of columns
 * stream. Any other use of arrays as indices takes rows, or else single elements, by
 * lower/gather.h. */
#ifndef RF_LANG_OBJECT_SELECTION_H
#define RF_LANG_OBJECT_SELECTION_H
#include "lang/object/object.h"

typedef struct {
    rf_node *part;
    bool is_copy, is_scalar; /* as rf_selects_copy and rf_selects_scalar say */
} rf_selected;
/* x[index] */
rf_selected rf_select(rf_context *cx, rf_node *x, rf_object *index);

/* An index that has been read and checked, to apply to several arrays. */
typedef struct rf_selection rf_selection;
const rf_selection *rf_read_selection(rf_context *cx, rf_node *x, rf_object *index);
/* x has the shape that the index was read for, and then perhaps more axes, which stay whole. */
rf_node *rf_apply_selection(rf_context *cx, const rf_selection *read, rf_node *x);
/* Whether NumPy gives a copy, and not a view. */
bool rf_selects_copy(const rf_selection *read);
/* Whether NumPy gives `part`, the result, as a scalar. With `...`, it is an array of no axes. */
bool rf_selects_scalar(const rf_selection *read, const rf_node *part);
/* Where x[i, j, ...] lies among the first axes of x, once those are made one. `indices` is a tuple
 * of integers or arrays of them, which are checked and broadcast together. */
rf_node *rf_flat_positions(rf_context *cx, rf_node *x, const rf_object *indices);
#endif

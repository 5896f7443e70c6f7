/* src/lang/numpy/index.h: NumPy's indexing. Slices, a mask on the rows and a choice of columns
 * stream. Any other use of arrays as indices takes rows, or else single elements, by gather.h. */
#ifndef RF_LANG_NUMPY_INDEX_H
#define RF_LANG_NUMPY_INDEX_H
#include "lang/object/object.h"

rf_object *rf_index_array(rf_context *cx, rf_object *array, rf_object *index);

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
/* What `part`, which indexing took from `whole`, keeps of that one's provenance. Accepts NULL. */
const rf_provenance *rf_provenance_of_part(rf_context *cx, const rf_provenance *provenance,
                                           const rf_node *whole, const rf_node *part);
#endif

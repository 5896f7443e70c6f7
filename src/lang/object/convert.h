/* src/lang/object/convert.h: from objects to nodes. Each raises if the object does not suit.
 * An operand is a NUMBER or an ARRAY. */
#ifndef RF_LANG_OBJECT_CONVERT_H
#define RF_LANG_OBJECT_CONVERT_H
#include "lang/lower/promotion.h"
#include "lang/object/object.h"

/* Datasets, lists and tuples become arrays. */
rf_object *rf_to_operand(rf_context *cx, rf_object *x);
rf_object *rf_to_scalar(rf_context *cx, rf_object *x, const char *what); /* an operand */
/* numpy.asarray(x) and numpy.asarray(x, dtype): a Python int must fit the dtype. */
rf_node *rf_to_node(rf_context *cx, rf_object *x);
rf_node *rf_to_node_as(rf_context *cx, rf_object *x, rf_dtype dtype);

/* Whether x is an array of numbers with at least one axis. */
static inline bool rf_has_axes(rf_context *cx, rf_object *x) {
    return rf_is_array(x) && rf_to_node(cx, x)->shape.ndim;
}

/* Whether x is a Python int, or an integer scalar. */
bool rf_is_integer(rf_context *cx, rf_object *x);
/* An int64 scalar, which may depend on the data. */
rf_node *rf_to_integer(rf_context *cx, rf_object *x, const char *what);
/* The same, and not negative. The length of an array stays that very node. */
rf_node *rf_to_length(rf_context *cx, rf_object *x, const char *what);
/* The Python int for a length. */
rf_object *rf_new_length(rf_context *cx, rf_node *length);
int64_t rf_to_computed_integer(rf_context *cx, rf_object *x, const char *what);
/* An axis of an array, from 0. */
int rf_to_axis(rf_context *cx, rf_object *x, int ndim);

/* bool(x), as a scalar. */
rf_node *rf_to_truth(rf_context *cx, rf_object *x);
/* The same, computed now, or `fallback` for NULL. */
bool rf_to_flag(rf_context *cx, rf_object *x, bool fallback);

/* rf_to_node_as, except that a DATASET saturates, since h5py has libhdf5 convert as it reads. */
rf_node *rf_read_as(rf_context *cx, rf_object *x, rf_dtype dtype);
/* For lengths or axes: a range or a short vector as a list of constants, and anything else, or
 * NULL, as it is. */
rf_object *rf_list_integers(rf_context *cx, rf_object *x, const char *what);
/* From an integer or a sequence of them. NULL is a scalar's. */
rf_shape rf_to_shape(rf_context *cx, rf_object *x, const char *what);
rf_object *rf_shape_tuple(rf_context *cx, const rf_shape *shape); /* x.shape */
/* An argument that must hold integers. An empty list does. */
rf_node *rf_to_indices(rf_context *cx, rf_object *x, const char *what);
#endif

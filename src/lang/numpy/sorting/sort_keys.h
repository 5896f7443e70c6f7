/* src/lang/numpy/sorting/sort_keys.h: NumPy's order of numbers and strings: NaN last, -0 equal to
 * +0, and strings by their bytes. Values become unsigned keys, which are packed into as few words
 * as hold them, and each word costs one stable sort. */
#ifndef RF_LANG_NUMPY_SORT_KEYS_H
#define RF_LANG_NUMPY_SORT_KEYS_H
#include "lang/lower/order.h"
#include "lang/lower/radix_keys.h"
#include "lang/object/object.h"

/* An array of numbers, strings or times. */
typedef struct {
    rf_node *node;          /* the array's axes, and then for strings their bytes */
    int ndim;               /* of the array */
    const rf_type *strings; /* NULL for numbers */
    const rf_provenance *provenance;
    const rf_time_type *times; /* NULL unless `node` has the keys of such ticks (lower/ticks.h) */
} rf_sortable;

/* Refuses anything else, on behalf of the function `name`. */
rf_sortable rf_to_sortable(rf_context *cx, rf_object *x, const char *name);
rf_sortable rf_flatten_sortable(rf_context *cx, rf_sortable x);
/* The array whose leaf is `node`, which holds elements of `like`. It keeps type and attributes. */
rf_object *rf_from_sortable(rf_context *cx, const rf_sortable *like, rf_node *node);

/* Values that sort the other way round. Equal ones stay equal, and NaN stays last. */
rf_sortable rf_in_reverse_order(rf_context *cx, rf_sortable x);

/* The index that sorts x's rows, which are compared element by element. */
rf_node *rf_order_of_rows(rf_context *cx, rf_node *x);
/* NumPy's stable argsort along an axis, by `count` keys of one shape. The first decides most. */
rf_node *rf_order_along(rf_context *cx, const rf_sortable *keys, int count, int axis);

/* Declares that x is sorted (lower/range_analysis.h), and returns it. */
rf_node *rf_declare_sorted(rf_context *cx, rf_node *x);
#endif

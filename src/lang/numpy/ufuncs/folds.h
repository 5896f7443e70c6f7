/* src/lang/numpy/ufuncs/folds.h: combines the elements along an axis by any function of two.
 *
 * A short axis is folded from first to last, in one kernel. A longer one needs an associative
 * function, and is folded as a tree: in blocks, then in blocks of their results, and so on. The
 * length alone fixes the tree, so the bits do not depend on ranks or batches. */
#ifndef RF_LANG_NUMPY_UFUNCS_FOLDS_H
#define RF_LANG_NUMPY_UFUNCS_FOLDS_H
#include "lang/object/call.h"

typedef struct {
    const char *name;    /* of the function that the job called */
    rf_object *ufunc;    /* which keeps the dtype of the array */
    rf_object *identity; /* NULL unless it is associative */
} rf_ufunc_fold;

/* For a function that a tree can fold, on operands of that dtype; otherwise NULL. The identity has
 * the dtype to fold in, which for floats is float64. */
rf_object *rf_identity_of(rf_context *cx, const rf_object *ufunc, rf_dtype dtype);

/* ufunc(a, b), or with b NULL ufunc(a). */
rf_object *rf_apply_ufunc(rf_context *cx, rf_object *ufunc, rf_object *a, rf_object *b);

/* The axis is not empty, and the result lacks it. */
rf_object *rf_fold_along(rf_context *cx, const rf_ufunc_fold *f, rf_object *x, int axis);
/* The results so far, in x's shape. `runs` is NULL, or has a number from 0 up for each place on the
 * axis, and as many axes as x. The fold then starts afresh wherever that changes. */
rf_object *rf_running_fold(rf_context *cx, const rf_ufunc_fold *f, rf_object *x, rf_object *runs,
                           int axis);

/* x with `start` before the first element along the axis. */
rf_object *rf_starting_with(rf_context *cx, rf_object *start, rf_object *x, int axis);
#endif

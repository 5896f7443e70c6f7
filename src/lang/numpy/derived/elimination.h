/* src/lang/numpy/derived/elimination.h: inverses, determinants and Cholesky factors of small
 * matrices, of which there may be any number. They are computed in float64, a column at a time. */
#ifndef RF_LANG_NUMPY_ELIMINATION_H
#define RF_LANG_NUMPY_ELIMINATION_H
#include "lang/object/object.h"

/* The lower triangular L, as float64, for which L @ L.T is a matrix that may be singular, but has
 * no negative eigenvalue. `name` is the function that the job called. */
rf_object *rf_covariance_factor(rf_context *cx, const char *name, rf_object *matrix);
/* The inverse, as float64. The run fails with the message if hardly a digit of it is certain. */
rf_object *rf_inverse_unless_near_singular(rf_context *cx, rf_object *matrix, const char *message);
#endif

/* src/lang/numpy/ragged/private.h: what the files of this folder share. */
#ifndef RF_LANG_NUMPY_RAGGED_PRIVATE_H
#define RF_LANG_NUMPY_RAGGED_PRIVATE_H
#include "lang/numpy/ragged/array.h"

/* One of NumPy's functions, as a job called it with a ragged array. */
typedef struct {
    const rf_function *function;
    rf_call call;   /* a copy, in which to put ordinary arrays before it is lowered */
    unsigned slots; /* of the arguments that may be ragged, as bits */
} rf_ragged_call;

static inline rf_object *rf_lower_flat(rf_context *cx, const rf_ragged_call *c) {
    rf_object *result = cx->overload(cx, c->function, &c->call);
    return result ? result : c->function->lower(cx, &c->call);
}
/* The argument for the parameter of that name, or NULL if there is no such parameter. */
rf_object **rf_argument_named(rf_ragged_call *c, const char *name);
/* The first argument, which must be ragged. */
const rf_ragged_array *rf_subject_of(rf_context *cx, const rf_ragged_call *c);

#define RF_RAGGED_ADVICE "take its .values or .lengths, or make its rows equally long with .pad(n)"

/* elementwise.c. The first gives what an operand has for each value of `like`, and takes NULL. */
rf_object *rf_flat_operand(rf_context *cx, const rf_ragged_array *like, rf_object *x);
rf_object *rf_ragged_elementwise(rf_context *cx, rf_ragged_call *c);
rf_object *rf_ragged_select(rf_context *cx, rf_ragged_call *c);
rf_object *rf_ragged_record(rf_context *cx, rf_ragged_call *c);

/* along_axes.c. */
rf_object *rf_ragged_reduction(rf_context *cx, rf_ragged_call *c);
rf_object *rf_ragged_place_of_extreme(rf_context *cx, rf_ragged_call *c);
rf_object *rf_ragged_scan(rf_context *cx, rf_ragged_call *c);
rf_object *rf_ragged_diff(rf_context *cx, rf_ragged_call *c);
rf_object *rf_ragged_sort(rf_context *cx, rf_ragged_call *c);
rf_object *rf_ragged_argsort(rf_context *cx, rf_ragged_call *c);

/* indexing.c. */
rf_object *rf_ragged_take_along_axis(rf_context *cx, rf_ragged_call *c);
/* x[:, start:stop:step], where NULL stands for None. */
rf_object *rf_ragged_cut(rf_context *cx, rf_object *x, rf_object *start, rf_object *stop,
                         rf_object *step);

/* joining.c. The first makes each row of an array with two axes or more a ragged row. */
rf_object *rf_ragged_of_even_rows(rf_context *cx, rf_object *x);
rf_object *rf_ragged_join(rf_context *cx, rf_ragged_call *c);
rf_object *rf_ragged_append(rf_context *cx, rf_ragged_call *c);
#endif

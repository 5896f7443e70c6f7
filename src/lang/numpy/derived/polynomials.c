/* Polynomials, as vectors of coefficients that begin with that of the highest power. */
#include "lang/numpy/common/along.h"
#include "lang/numpy/derived/elimination.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/list.h"

#include <inttypes.h>

enum { HIGHEST_FITTED = 32 };

/* By Horner's rule. */
static rf_object *call_polyval(rf_context *cx, const rf_call *call) {
    const rf_object *coefficients = rf_items_of(cx, rf_as_array(cx, call->arg[0]));
    rf_object *x = rf_as_array(cx, call->arg[1]), *y = RF_NUMPY(cx, "zeros_like", x);
    for (int i = 0; i < coefficients->count; i++)
        y = rf_operate(cx, RF_PLUS, rf_operate(cx, RF_TIMES, y, x), coefficients->items[i]);
    return y;
}

static rf_object *call_polyder(rf_context *cx, const rf_call *call) {
    rf_object *p = rf_as_array(cx, call->arg[0]), *minus_one = rf_new_int(cx, -1);
    if (rf_ndim_of(cx, p) != 1)
        RF_REFUSE(cx, "polyder() needs a vector, not %s", rf_describe(cx, p));
    int64_t times = call->arg[1] ? rf_compute_now(cx, rf_to_length(cx, call->arg[1], "m")).i64 : 1;
    for (int64_t count = rf_compute_now(cx, rf_length_along(cx, p, 0)).i64; times-- && count--;) {
        rf_object *powers =
            RF_NUMPY(cx, "arange", rf_new_int(cx, count), rf_new_int(cx, 0), minus_one);
        p = rf_operate(cx, RF_TIMES, rf_slice_along(cx, p, 0, NULL, minus_one), powers);
    }
    return p;
}

typedef struct {
    rf_object *scale, *offset; /* the variable is scale * x + offset */
    rf_object *x; /* its values; NULL where polynomials are vectors of their coefficients */
} variable;

static rf_object *times_variable(rf_context *cx, const variable *t, rf_object *p) {
    if (t->x) return rf_operate(cx, RF_TIMES, p, t->x);
    rf_object *raised = RF_NUMPY(cx, "roll", p, rf_new_int(cx, -1));
    return rf_operate(cx, RF_PLUS, rf_operate(cx, RF_TIMES, t->scale, raised),
                      rf_operate(cx, RF_TIMES, t->offset, p));
}

/* Chebyshev's polynomials up to that degree, each times `first`, along a new last axis. */
static rf_object *chebyshev(rf_context *cx, const variable *t, rf_object *first, int degree) {
    rf_object *all = rf_new_sequence(cx, RF_OBJECT_LIST, &first, 1);
    for (int k = 1; k <= degree; k++) {
        rf_object *next = times_variable(cx, t, all->items[k - 1]);
        if (k > 1)
            next = rf_operate(cx, RF_MINUS, rf_operate(cx, RF_PLUS, next, next), all->items[k - 2]);
        rf_append(cx, all, next);
    }
    return RF_NUMPY(cx, "stack", all, rf_new_int(cx, -1));
}

/* By the normal equations, whose sums stream and are exact. They are well conditioned for
 * Chebyshev's polynomials over the range of x, and the residuals are fitted once more. */
static rf_object *call_polyfit(rf_context *cx, const rf_call *call) {
    enum { X, Y, DEGREE, RCOND, FULL, WEIGHTS, COV };
    if (rf_to_flag(cx, call->arg[FULL], false) || rf_to_flag(cx, call->arg[COV], false))
        RF_REFUSE_AS(cx, UNSUPPORTED, "polyfit() gives only the coefficients");
    rf_object *x = rf_with_dtype(cx, call->arg[X], RF_F64),
              *y = rf_with_dtype(cx, call->arg[Y], RF_F64), *two = rf_new_int(cx, 2);
    int y_ndim = y->node->shape.ndim;
    if (x->node->shape.ndim != 1 || y_ndim < 1 || y_ndim > 2)
        RF_REFUSE_AS(cx, TYPE, "polyfit() needs a vector x, and a vector or a matrix y");
    int64_t degree = rf_compute_now(cx, rf_to_length(cx, call->arg[DEGREE], "deg")).i64;
    if (degree > HIGHEST_FITTED)
        RF_REFUSE_AS(cx, UNSUPPORTED, "polyfit() takes degrees up to %d, not %" PRId64,
                     HIGHEST_FITTED, degree);
    rf_object *least = RF_NUMPY(cx, "min", x),
              *half = rf_operate(cx, RF_DIVIDE, RF_NUMPY(cx, "ptp", x), two);
    rf_object *middle = rf_operate(cx, RF_PLUS, least, half), *one = rf_new_float(cx, 1);
    variable t = {.scale = rf_operate(cx, RF_DIVIDE, one, RF_NUMPY(cx, "where", half, half, one))};
    t.offset = rf_operate(cx, RF_NEGATE, rf_operate(cx, RF_TIMES, middle, t.scale), NULL);
    rf_object *unit =
        RF_NUMPY(cx, "eye", rf_new_int(cx, 1), rf_new_int(cx, degree + 1), rf_new_int(cx, degree));
    rf_object *to_powers = chebyshev(cx, &t, RF_NUMPY(cx, "ravel", unit), (int)degree);

    t.x = rf_operate(cx, RF_TIMES, rf_operate(cx, RF_MINUS, x, middle), t.scale);
    rf_object *weights = call->arg[WEIGHTS] ? rf_with_dtype(cx, call->arg[WEIGHTS], RF_F64) : one;
    weights = RF_NUMPY(cx, "broadcast_to", weights, RF_NUMPY(cx, "shape", x));
    rf_object *basis = chebyshev(cx, &t, weights, (int)degree),
              *across = RF_NUMPY(cx, "transpose", basis);
    y = rf_operate(cx, RF_TIMES, rf_new_array(cx, rf_align(cx, y->node, x->node->shape.rows)),
                   rf_with_new_axes(cx, weights, 0, y_ndim - 1));
    rf_object *gram = rf_operate(cx, RF_MATMUL, across, basis);
    rf_object *inverse = rf_inverse_unless_near_singular(
        cx, gram, "polyfit() has too few distinct points for that degree");
    rf_object *fit = rf_operate(cx, RF_MATMUL, inverse, rf_operate(cx, RF_MATMUL, across, y));
    rf_object *residuals = rf_operate(cx, RF_MINUS, y, rf_operate(cx, RF_MATMUL, basis, fit));
    fit = rf_operate(
        cx, RF_PLUS, fit,
        rf_operate(cx, RF_MATMUL, inverse, rf_operate(cx, RF_MATMUL, across, residuals)));
    return rf_operate(cx, RF_MATMUL, to_powers, fit);
}

const rf_function rf_polynomial_functions[] = {
    {"polyval", "p x", RF_FUNCTION, call_polyval, 0},
    {"polyder", "p m?", RF_FUNCTION, call_polyder, 0},
    {"polyfit", "x y deg rcond! full? w? cov?", RF_FUNCTION, call_polyfit, 0},
    {0},
};

/* Python's math module, on single numbers. Known numbers go to the C library, as in Python. Those
 * that depend on the data stay nodes where there is an operation, so that they share the job's
 * passes. */
#include "lang/numpy/operators/number_functions.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"

#include <math.h>

static rf_object *to_scalar(rf_context *cx, const rf_call *call, rf_object *x) {
    if (rf_has_axes(cx, x))
        RF_REFUSE_AS(cx, TYPE, "math.%s() takes one number; for an array, use NumPy's function",
                     call->name);
    x = rf_to_scalar(cx, x, rf_arena_printf(cx->arena, "the argument of math.%s()", call->name));
    return x->kind == RF_OBJECT_NUMBER ? x : rf_new_number(cx, x->node);
}

static rf_node *to_real(rf_context *cx, const rf_call *call, rf_object *x) {
    return rf_to_node_as(cx, to_scalar(cx, call, x), RF_F64);
}

static const rf_op no_op = (rf_op)-1;
typedef struct {
    const char *name;
    rf_op op;
    double (*of_one)(double);
    double (*of_two)(double, double);
} real_function;

static real_function real_function_named(const char *name) {
    const real_function all[] = {
        {"sqrt", RF_OP_SQRT, sqrt, NULL},
        {"cbrt", RF_OP_CBRT, cbrt, NULL},
        {"exp", RF_OP_EXP, exp, NULL},
        {"expm1", RF_OP_EXPM1, expm1, NULL},
        {"log", RF_OP_LOG, log, NULL},
        {"log2", RF_OP_LOG2, log2, NULL},
        {"log10", RF_OP_LOG10, log10, NULL},
        {"log1p", RF_OP_LOG1P, log1p, NULL},
        {"sin", RF_OP_SIN, sin, NULL},
        {"cos", RF_OP_COS, cos, NULL},
        {"tan", RF_OP_TAN, tan, NULL},
        {"asin", RF_OP_ARCSIN, asin, NULL},
        {"acos", RF_OP_ARCCOS, acos, NULL},
        {"atan", RF_OP_ARCTAN, atan, NULL},
        {"sinh", RF_OP_SINH, sinh, NULL},
        {"cosh", RF_OP_COSH, cosh, NULL},
        {"tanh", RF_OP_TANH, tanh, NULL},
        {"asinh", RF_OP_ARCSINH, asinh, NULL},
        {"acosh", RF_OP_ARCCOSH, acosh, NULL},
        {"atanh", RF_OP_ARCTANH, atanh, NULL},
        {"fabs", RF_OP_ABS, fabs, NULL},
        {"exp2", no_op, exp2, NULL},
        {"erf", no_op, erf, NULL},
        {"erfc", no_op, erfc, NULL},
        {"gamma", no_op, tgamma, NULL},
        {"atan2", RF_OP_ARCTAN2, NULL, atan2},
        {"hypot", RF_OP_HYPOT, NULL, hypot},
        {"copysign", RF_OP_COPYSIGN, NULL, copysign},
        {"fmod", no_op, NULL, fmod},
        {"pow", RF_OP_POW, NULL, pow},
    };
    const real_function *row = all;
    while (strcmp(row->name, name) != 0) row++;
    return *row;
}

static rf_node *either(rf_context *cx, rf_node *a, rf_node *b) {
    return rf_binary(cx, RF_OP_OR, a, b);
}

/* As in Python, it is an error to make a NaN from numbers, or an infinity from finite ones. */
static rf_node *apply(rf_context *cx, const char *name, rf_node *x, rf_node *y) {
    real_function f = real_function_named(name);
    rf_node *second = y ? y : x, *result;
    if (f.op == no_op || (rf_is_const(x) && rf_is_const(second))) {
        double a = rf_compute_now(cx, x).f64, b = rf_compute_now(cx, second).f64;
        result = rf_float_as(cx, f.of_two ? f.of_two(a, b) : f.of_one(a), RF_F64);
    } else {
        result = rf_graph_map(cx->g, f.op, x, y, NULL);
    }
    rf_node *had_nan = either(cx, rf_unary(cx, RF_OP_ISNAN, x), rf_unary(cx, RF_OP_ISNAN, second));
    rf_node *had_inf = either(cx, rf_unary(cx, RF_OP_ISINF, x), rf_unary(cx, RF_OP_ISINF, second));
    rf_node *stays_inf = rf_binary(cx, RF_OP_AND, had_inf, rf_unary(cx, RF_OP_ISINF, result));
    rf_node *ok = either(cx, rf_unary(cx, RF_OP_ISFINITE, result), either(cx, had_nan, stays_inf));
    const char *message =
        rf_arena_printf(cx->arena, "math.%s(%s) has no finite value", name, y ? "{0}, {1}" : "{0}");
    return rf_graph_check(cx->g, result, ok, message, x, y);
}

static rf_object *call_real(rf_context *cx, const rf_call *call) {
    rf_node *x = to_real(cx, call, call->arg[0]);
    return rf_new_number(
        cx, apply(cx, call->name, x, call->arg[1] ? to_real(cx, call, call->arg[1]) : NULL));
}

static rf_object *call_log(rf_context *cx, const rf_call *call) {
    rf_object *logs[2] = {0};
    for (int i = 0; i < 2 && call->arg[i]; i++)
        logs[i] = rf_new_number(cx, apply(cx, "log", to_real(cx, call, call->arg[i]), NULL));
    return logs[1] ? rf_number_operate(cx, RF_DIVIDE, logs[0], logs[1]) : logs[0];
}

static rf_object *call_hypot(rf_context *cx, const rf_call *call) {
    rf_node *length = rf_float_as(cx, 0, RF_F64);
    for (int i = 0; i < call->positional_count; i++)
        length = apply(cx, "hypot", length, to_real(cx, call, call->arguments[i].value));
    return rf_new_number(cx, length);
}

/* The variant is true for degrees(). */
static rf_object *call_angle(rf_context *cx, const rf_call *call) {
    rf_node *factor = rf_float_as(cx, call->variant ? 180 / M_PI : M_PI / 180, RF_F64);
    return rf_new_number(cx, rf_binary(cx, RF_OP_MUL, to_real(cx, call, call->arg[0]), factor));
}

/* In these two, the variant is the operation. */
static rf_object *call_classify(rf_context *cx, const rf_call *call) {
    return rf_new_number(cx, rf_unary(cx, (rf_op)call->variant, to_real(cx, call, call->arg[0])));
}

static rf_object *call_to_int(rf_context *cx, const rf_call *call) {
    rf_object *x = to_scalar(cx, call, call->arg[0]);
    if (x->number.type == RF_F64)
        x = rf_new_number(cx, rf_unary(cx, (rf_op)call->variant, rf_to_node(cx, x)));
    return rf_number_to_int(cx, x);
}

static rf_object *call_isclose(rf_context *cx, const rf_call *call) {
    enum { A, B, RELATIVE, ABSOLUTE };
    rf_node *given[] = {NULL, NULL, rf_float_as(cx, 1e-9, RF_F64), rf_float_as(cx, 0, RF_F64)};
    for (int i = A; i <= ABSOLUTE; i++)
        if (call->arg[i]) given[i] = to_real(cx, call, call->arg[i]);
    rf_node *gap = rf_unary(cx, RF_OP_ABS, rf_binary(cx, RF_OP_SUB, given[A], given[B]));
    rf_node *larger = rf_binary(cx, RF_OP_MAXIMUM, rf_unary(cx, RF_OP_ABS, given[A]),
                                rf_unary(cx, RF_OP_ABS, given[B]));
    rf_node *allowed = rf_binary(
        cx, RF_OP_MAXIMUM, rf_binary(cx, RF_OP_MUL, given[RELATIVE], larger), given[ABSOLUTE]);
    rf_node *near = rf_binary(cx, RF_OP_AND, rf_binary(cx, RF_OP_LE, gap, allowed),
                              rf_unary(cx, RF_OP_ISFINITE, larger));
    return rf_new_number(cx, either(cx, rf_binary(cx, RF_OP_EQ, given[A], given[B]), near));
}

static rf_object *call_prod(rf_context *cx, const rf_call *call) {
    rf_object *product = call->arg[1] ? call->arg[1] : rf_new_int(cx, 1);
    rf_iterator *iterator = rf_iterate(cx, call->arg[0]);
    for (rf_object *item; (item = rf_next(cx, iterator));)
        product = rf_operate(cx, RF_TIMES, product, item);
    return product;
}

static rf_object *call_fsum(rf_context *cx, const rf_call *call) {
    rf_object *terms = rf_is_array(call->arg[0]) ? call->arg[0] : rf_items_of(cx, call->arg[0]);
    rf_reduction sum = {.what = RF_SUM, .x = rf_to_node_as(cx, terms, RF_F64), .dtype = RF_F64};
    if (sum.x->shape.ndim != 1)
        RF_REFUSE_AS(cx, TYPE, "math.fsum() takes numbers, not %s", rf_describe(cx, terms));
    return rf_new_number(cx, rf_graph_reduce(cx->g, &sum));
}

/* Integers. */

static rf_wide to_wide(rf_context *cx, const rf_call *call, rf_object *x) {
    return rf_is_const_int(x)
               ? x->number.integer
               : rf_to_computed_integer(
                     cx, x, rf_arena_printf(cx->arena, "the argument of math.%s()", call->name));
}

static rf_wide to_count(rf_context *cx, const rf_call *call, rf_object *x) {
    rf_wide count = to_wide(cx, call, x);
    if (count < 0) RF_REFUSE(cx, "math.%s() takes no negative number", call->name);
    return count;
}

/* It raises where Python's int would outgrow ours. */
static rf_wide times(rf_context *cx, rf_wide a, rf_wide b) {
    return rf_number_operate(cx, RF_TIMES, rf_new_int(cx, a), rf_new_int(cx, b))->number.integer;
}

static rf_wide common_divisor(rf_wide a, rf_wide b) {
    while (b) {
        rf_wide rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The variant is true for lcm(). */
static rf_object *call_gcd(rf_context *cx, const rf_call *call) {
    rf_wide result = call->variant;
    for (int i = 0; i < call->positional_count; i++) {
        rf_wide x = to_wide(cx, call, call->arguments[i].value), size = x < 0 ? -x : x;
        rf_wide divisor = common_divisor(result, size);
        result = !call->variant || !divisor ? divisor : times(cx, result / divisor, size);
    }
    return rf_new_int(cx, result);
}

static rf_object *call_isqrt(rf_context *cx, const rf_call *call) {
    rf_wide n = to_count(cx, call, call->arg[0]), root = 0;
    for (rf_wide bit = (rf_wide)1 << 63; bit; bit >>= 1)
        if (root + bit <= n / (root + bit)) root += bit;
    return rf_new_int(cx, root);
}

/* factorial() and perm(), or with a true variant comb(). */
static rf_object *call_choices(rf_context *cx, const rf_call *call) {
    rf_wide n = to_count(cx, call, call->arg[0]);
    rf_wide k = call->arg[1] ? to_count(cx, call, call->arg[1]) : n, ways = k <= n;
    if (call->variant) k = RF_MIN(k, n - k);
    for (rf_wide i = 1; ways && i <= k; i++) {
        rf_wide divisor = call->variant ? i : 1, shared = common_divisor(ways, divisor);
        ways = times(cx, ways / shared, (n - k + i) / (divisor / shared));
    }
    return rf_new_int(cx, ways);
}

#define OF_ONE(name)                                                                               \
    { #name, "x", RF_IN_MATH, call_real, 0 }
#define OF_TWO(name)                                                                               \
    { #name, "x y", RF_IN_MATH, call_real, 0 }

const rf_function rf_math_module_functions[] = {
    /* clang-format off */
    OF_ONE(sqrt), OF_ONE(cbrt), OF_ONE(exp), OF_ONE(exp2), OF_ONE(expm1), OF_ONE(log2),
    OF_ONE(log10), OF_ONE(log1p), OF_ONE(sin), OF_ONE(cos), OF_ONE(tan), OF_ONE(asin), OF_ONE(acos),
    OF_ONE(atan), OF_ONE(sinh), OF_ONE(cosh), OF_ONE(tanh), OF_ONE(asinh), OF_ONE(acosh),
    OF_ONE(atanh), OF_ONE(fabs), OF_ONE(erf), OF_ONE(erfc), OF_ONE(gamma),
    OF_TWO(atan2), OF_TWO(copysign), OF_TWO(fmod), OF_TWO(pow),
    /* clang-format on */
    {"log", "x base?", RF_IN_MATH, call_log, 0},
    {"hypot", "coordinates*?", RF_IN_MATH, call_hypot, 0},
    {"degrees", "x", RF_IN_MATH, call_angle, true},
    {"radians", "x", RF_IN_MATH, call_angle, false},
    {"isnan", "x", RF_IN_MATH, call_classify, RF_OP_ISNAN},
    {"isinf", "x", RF_IN_MATH, call_classify, RF_OP_ISINF},
    {"isfinite", "x", RF_IN_MATH, call_classify, RF_OP_ISFINITE},
    {"floor", "x", RF_IN_MATH, call_to_int, RF_OP_FLOOR},
    {"ceil", "x", RF_IN_MATH, call_to_int, RF_OP_CEIL},
    {"trunc", "x", RF_IN_MATH, call_to_int, RF_OP_TRUNC},
    {"isclose", "a b rel_tol? abs_tol?", RF_IN_MATH, call_isclose, 0},
    {"prod", "iterable start?", RF_IN_MATH | RF_ITERATES, call_prod, 0},
    {"fsum", "iterable", RF_IN_MATH, call_fsum, 0},
    {"gcd", "integers*?", RF_IN_MATH, call_gcd, false},
    {"lcm", "integers*?", RF_IN_MATH, call_gcd, true},
    {"isqrt", "n", RF_IN_MATH, call_isqrt, 0},
    {"factorial", "n", RF_IN_MATH, call_choices, false},
    {"perm", "n k?", RF_IN_MATH, call_choices, false},
    {"comb", "n k", RF_IN_MATH, call_choices, true},
    {0},
};

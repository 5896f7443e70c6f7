/* Prints the worst error of each math function, and requires it to be under 1.5 ulp. The judge is
 * libm in the next wider type. Given N, it tries 2^N arguments; 32 is every float32. */
#include "check.h"
#include "kernels/math/op.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

_Static_assert(LDBL_MANT_DIG > DBL_MANT_DIG, "long double judges float64");
enum { BATCH = 1024 };

/* X(operation, libm's name, its arguments) */
#define FUNCTIONS(X)                                                                               \
    X(RF_OP_EXP, exp, (x))                                                                         \
    X(RF_OP_EXPM1, expm1, (x))                                                                     \
    X(RF_OP_SINH, sinh, (x))                                                                       \
    X(RF_OP_COSH, cosh, (x))                                                                       \
    X(RF_OP_TANH, tanh, (x))                                                                       \
    X(RF_OP_LOG, log, (x))                                                                         \
    X(RF_OP_LOG2, log2, (x))                                                                       \
    X(RF_OP_LOG10, log10, (x))                                                                     \
    X(RF_OP_LOG1P, log1p, (x))                                                                     \
    X(RF_OP_SIN, sin, (x))                                                                         \
    X(RF_OP_COS, cos, (x))                                                                         \
    X(RF_OP_TAN, tan, (x))                                                                         \
    X(RF_OP_ARCSIN, asin, (x))                                                                     \
    X(RF_OP_ARCCOS, acos, (x))                                                                     \
    X(RF_OP_ARCTAN, atan, (x))                                                                     \
    X(RF_OP_ARCSINH, asinh, (x))                                                                   \
    X(RF_OP_ARCCOSH, acosh, (x))                                                                   \
    X(RF_OP_ARCTANH, atanh, (x))                                                                   \
    X(RF_OP_CBRT, cbrt, (x))                                                                       \
    X(RF_OP_ARCTAN2, atan2, (x, y))                                                                \
    X(RF_OP_HYPOT, hypot, (x, y))                                                                  \
    X(RF_OP_POW, pow, (x, y))

static long double reference(rf_op op, rf_dtype type, double x, double y) {
#define CASE(op, name, arguments)                                                                  \
    case op: return type == RF_F32 ? name arguments : name##l arguments;
    switch (op) {
        FUNCTIONS(CASE)
    default: return NAN;
    }
}

static bool is_binary(rf_op op) { return strlen(rf_op_describe(op)->operands) == 2; }

static double error_in_ulp(double actual, long double exact, rf_dtype type) {
    double nearest = type == RF_F32 ? (float)exact : (double)exact;
    if (same_number(actual, nearest)) return 0.5; /* at most */
    if (!isfinite(actual) || !isfinite(nearest)) return INFINITY;
    int exponent = exact == 0 ? DBL_MIN_EXP : ilogbl(exact) + 1;
    int ulp = type == RF_F32 ? RF_MAX(exponent, FLT_MIN_EXP) - FLT_MANT_DIG
                             : RF_MAX(exponent, DBL_MIN_EXP) - DBL_MANT_DIG;
    return (double)ldexpl(fabsl(actual - exact), -ulp);
}

static double any_number(rf_dtype type) {
    return type == RF_F32 ? rf_f32_of_bits((uint32_t)seeded_bits()) : rf_f64_of_bits(seeded_bits());
}

/* The float32 numbers come in an order that spreads them evenly, and reaches all in 2^32 steps. */
static double argument(rf_op op, rf_dtype type, int64_t step) {
    if (type == RF_F32 && !is_binary(op)) return rf_f32_of_bits((uint32_t)step * 0x9e3779b9u);
    double sign = step % 12 < 9 ? 1 : -1;
    switch (step % 6) {
    case 0: return any_number(type);
    case 1: return seeded_between(0, 4);
    case 2: return seeded_between(-1, 1);
    case 3: return sign + seeded_between(-1, 1) * exp2(seeded_between(-52, 0));
    case 4: return sign * exp2(seeded_between(-64, 8));
    default:
        return op >= RF_OP_EXP && op <= RF_OP_TANH ? seeded_between(-746, 711)
                                                   : floor(exp2(seeded_between(0, 48))) * M_PI_2;
    }
}

/* One that mostly keeps the result from being trivial. */
static double second_argument(rf_op op, rf_dtype type, double first) {
    if (!is_binary(op)) return 0;
    if (op != RF_OP_POW)
        return seeded_bits() % 4 ? first * seeded_between(-4, 4) : any_number(type);
    return seeded_between(-1, 1) * (type == RF_F32 ? -104 : -745) / log(fabs(first));
}

static double worst_error(rf_op op, rf_dtype type, int64_t count) {
    double worst = 0;
    for (int64_t start = 0; start < count; start += BATCH) {
        double x[BATCH], y[BATCH], actual[BATCH];
        uint64_t typed[3][BATCH];
        for (int i = 0; i < BATCH; i++) {
            x[i] = argument(op, type, start + i);
            y[i] = second_argument(op, type, x[i]);
        }
        rf_loop *narrow = rf_op_loop(RF_OP_CAST, RF_F64, type),
                *widen = rf_op_loop(RF_OP_CAST, type, RF_F64);
        narrow(typed[0], x, NULL, NULL, BATCH);
        narrow(typed[1], y, NULL, NULL, BATCH);
        rf_op_loop(op, type, type)(typed[2], typed[0], typed[1], NULL, BATCH);
        widen(x, typed[0], NULL, NULL, BATCH);
        widen(y, typed[1], NULL, NULL, BATCH);
        widen(actual, typed[2], NULL, NULL, BATCH);
        for (int i = 0; i < BATCH; i++) {
            double error = error_in_ulp(actual[i], reference(op, type, x[i], y[i]), type);
            CHECK_THAT(error < 1.5, "%s %s at %a, %a: %g ulp", rf_op_describe(op)->name,
                       rf_dtype_name(type), x[i], y[i], error);
            worst = RF_MAX(worst, error);
        }
    }
    return worst;
}

int main(int argc, char **argv) {
    int asked = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 17;
#define OPERATION(op, name, arguments) op,
    const rf_op ops[] = {FUNCTIONS(OPERATION)};
    for (int i = 0; i < COUNT(ops); i++) {
        for (rf_dtype type = RF_F32; type <= RF_F64; type++) {
            int log2_count = type == RF_F32 && !is_binary(ops[i]) ? asked : RF_MIN(asked, 25);
            printf("%s %s: %.3f ulp over 2^%d arguments\n", rf_op_describe(ops[i])->name,
                   rf_dtype_name(type), worst_error(ops[i], type, (int64_t)1 << log2_count),
                   log2_count);
        }
    }
    return verdict();
}

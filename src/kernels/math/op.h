/* src/kernels/math/op.h: the element-wise operations that graphs and programs are made of.
 *
 * For each operation and each type T it takes, elementwise.h defines rf_<name>_<suffix of T>,
 * such as rf_add_f32; casts are rf_cast_<from>_<to>. Every one is total: no operand traps or has
 * undefined behaviour. They give NumPy's values, and the same bits on the CPU and the GPU, except
 * that a NaN's sign and payload are unspecified until `canonical`. */
#ifndef RF_KERNELS_MATH_OP_H
#define RF_KERNELS_MATH_OP_H
#include "base/value.h"

/* X(enumerator, name, types T, operands, result). Checkpoints store the names, so they stay.
 * In the last two, T is the operation's type, b is bool, l is int64 and u is uint64.
 * Types: ANY; WIDE (all but float16, which computes as float32); NUMBER (WIDE but bool);
 * BITS (bool and integers); INTEGER; REAL (float32, float64); FLOAT (REAL and float16); U64;
 * F64; PAIRS (any two dtypes, with a table of loops of its own).
 * Checkpoints of format 1 depend on the enumerators' numbers, so new rows go at the end. */
#define RF_OPS(X)                                                                                  \
    X(RF_OP_ADD, add, NUMBER, "TT", 'T') /* integers wrap */                                       \
    X(RF_OP_SUB, sub, NUMBER, "TT", 'T')                                                           \
    X(RF_OP_MUL, mul, NUMBER, "TT", 'T')                                                           \
    X(RF_OP_DIV, div, REAL, "TT", 'T')                                                             \
    X(RF_OP_FLOOR_DIV, floor_div, NUMBER, "TT", 'T') /* an integer by 0 gives 0 */                 \
    X(RF_OP_MOD, mod, NUMBER, "TT", 'T')                                                           \
    X(RF_OP_POW, pow, NUMBER, "TT", 'T')       /* a negative integer exponent gives 0 */           \
    X(RF_OP_MINIMUM, minimum, WIDE, "TT", 'T') /* NaN wins; -0 is below +0 */                      \
    X(RF_OP_MAXIMUM, maximum, WIDE, "TT", 'T')                                                     \
    X(RF_OP_AND, bit_and, BITS, "TT", 'T')                                                         \
    X(RF_OP_OR, bit_or, BITS, "TT", 'T')                                                           \
    X(RF_OP_XOR, bit_xor, BITS, "TT", 'T')                                                         \
    X(RF_OP_NOT, bit_not, BITS, "T", 'T')                                                          \
    X(RF_OP_SHIFT_LEFT, shift_left, INTEGER, "TT", 'T')                                            \
    X(RF_OP_SHIFT_RIGHT, shift_right, INTEGER, "TT", 'T')                                          \
    X(RF_OP_NEG, neg, NUMBER, "T", 'T')                                                            \
    X(RF_OP_ABS, abs, NUMBER, "T", 'T')                                                            \
    X(RF_OP_SIGN, sign, NUMBER, "T", 'T')                                                          \
    X(RF_OP_SQRT, sqrt, REAL, "T", 'T')                                                            \
    X(RF_OP_FLOOR, floor, REAL, "T", 'T')                                                          \
    X(RF_OP_CEIL, ceil, REAL, "T", 'T')                                                            \
    X(RF_OP_RINT, rint, REAL, "T", 'T')                                                            \
    X(RF_OP_TRUNC, trunc, REAL, "T", 'T')                                                          \
    X(RF_OP_EXP, exp, REAL, "T", 'T')                                                              \
    X(RF_OP_EXPM1, expm1, REAL, "T", 'T')                                                          \
    X(RF_OP_SINH, sinh, REAL, "T", 'T')                                                            \
    X(RF_OP_COSH, cosh, REAL, "T", 'T')                                                            \
    X(RF_OP_TANH, tanh, REAL, "T", 'T')                                                            \
    X(RF_OP_LOG, log, REAL, "T", 'T')                                                              \
    X(RF_OP_LOG2, log2, REAL, "T", 'T')                                                            \
    X(RF_OP_LOG10, log10, REAL, "T", 'T')                                                          \
    X(RF_OP_LOG1P, log1p, REAL, "T", 'T')                                                          \
    X(RF_OP_HYPOT, hypot, REAL, "TT", 'T')                                                         \
    X(RF_OP_ARCSIN, arcsin, REAL, "T", 'T')                                                        \
    X(RF_OP_ARCCOS, arccos, REAL, "T", 'T')                                                        \
    X(RF_OP_ARCTAN, arctan, REAL, "T", 'T')                                                        \
    X(RF_OP_ARCTAN2, arctan2, REAL, "TT", 'T')                                                     \
    X(RF_OP_TAN, tan, REAL, "T", 'T')                                                              \
    X(RF_OP_SIN, sin, REAL, "T", 'T')                                                              \
    X(RF_OP_COS, cos, REAL, "T", 'T')                                                              \
    X(RF_OP_EQ, eq, WIDE, "TT", 'b')                                                               \
    X(RF_OP_NE, ne, WIDE, "TT", 'b')                                                               \
    X(RF_OP_LT, lt, WIDE, "TT", 'b')                                                               \
    X(RF_OP_LE, le, WIDE, "TT", 'b')                                                               \
    X(RF_OP_ISNAN, isnan, REAL, "T", 'b')                                                          \
    X(RF_OP_ISINF, isinf, REAL, "T", 'b')                                                          \
    X(RF_OP_ISFINITE, isfinite, REAL, "T", 'b')                                                    \
    X(RF_OP_WHERE, where, ANY, "bTT", 'T')                                                         \
    X(RF_OP_CANONICAL, canonical, FLOAT, "T", 'T') /* any NaN becomes the positive quiet one */    \
    /* The largest key belongs to the maximum, or the minimum; a NaN has the largest of all. */    \
    X(RF_OP_MAX_KEY, max_key, WIDE, "T", 'u')                                                      \
    X(RF_OP_MIN_KEY, min_key, WIDE, "T", 'u')                                                      \
    X(RF_OP_FROM_MAX_KEY, from_max_key, WIDE, "u", 'T')                                            \
    X(RF_OP_FROM_MIN_KEY, from_min_key, WIDE, "u", 'T')                                            \
    /* Element `index` of the stream named by `key`: (key, index). */                              \
    X(RF_OP_RANDOM_BITS, random_bits, U64, "ul", 'T')                                              \
    X(RF_OP_RANDOM_UNIT, random_unit, REAL, "ul", 'T') /* in [0, 1) */                             \
    X(RF_OP_RANDOM_NORMAL, random_normal, REAL, "ul", 'T')                                         \
    X(RF_OP_RANDOM_EXPONENTIAL, random_exponential, REAL, "ul", 'T') /* above 0 */                 \
    X(RF_OP_RANDOM_UP_TO, random_up_to, U64, "ulu", 'T') /* in [0, third operand], inclusive */    \
    /* Element `index` of a permutation of n, and of its inverse: (key, index, n). */              \
    X(RF_OP_RANDOM_PERMUTE, random_permute, U64, "ull", 'T')                                       \
    X(RF_OP_RANDOM_UNPERMUTE, random_unpermute, U64, "ull", 'T')                                   \
    /* From a stream that no other element uses: (key, parameters...). */                          \
    X(RF_OP_RANDOM_GAMMA, random_gamma, F64, "uT", 'T')                                            \
    X(RF_OP_RANDOM_POISSON, random_poisson, F64, "uT", 'l')                                        \
    X(RF_OP_RANDOM_BINOMIAL, random_binomial, F64, "ulT", 'l')                                     \
    /* From T to any other dtype. From floats to integers it saturates, with NaN as 0. */          \
    X(RF_OP_CAST, cast, PAIRS, "T", 'T')                                                           \
    X(RF_OP_COPYSIGN, copysign, FLOAT, "TT", 'T') /* only moves a bit, even in a NaN */            \
    X(RF_OP_NEXTAFTER, nextafter, FLOAT, "TT", 'T')                                                \
    X(RF_OP_ARCSINH, arcsinh, REAL, "T", 'T')                                                      \
    X(RF_OP_ARCCOSH, arccosh, REAL, "T", 'T')                                                      \
    X(RF_OP_ARCTANH, arctanh, REAL, "T", 'T')                                                      \
    X(RF_OP_CBRT, cbrt, REAL, "T", 'T')                                                            \
    X(RF_OP_LOGADDEXP, logaddexp, REAL, "TT", 'T')                                                 \
    X(RF_OP_LOGADDEXP2, logaddexp2, REAL, "TT", 'T')                                               \
    /* The steps of a product: see factors.h. */                                                   \
    X(RF_OP_LOG2_REST, log2_rest, F64, "TT", 'T')                                                  \
    X(RF_OP_EXP2_OF_SUM, exp2_of_sum, F64, "TT", 'T')                                              \
    X(RF_OP_RESIDUE_LOG, residue_log, U64, "T", 'T')                                               \
    X(RF_OP_MATCH_RESIDUE, match_residue, U64, "TT", 'T')                                          \
    /* A float's bits, as the lowest of a word. */                                                 \
    X(RF_OP_TO_BITS, to_bits, FLOAT, "T", 'u')                                                     \
    X(RF_OP_FROM_BITS, from_bits, FLOAT, "u", 'T')                                                 \
    /* XXH64 of that many of a word's bytes: (word, seed). */                                      \
    X(RF_OP_HASH_OF_8, hash_of_8, U64, "TT", 'T')                                                  \
    X(RF_OP_HASH_OF_4, hash_of_4, U64, "TT", 'T')                                                  \
    X(RF_OP_GCD, gcd, U64, "TT", 'T')

#define RF_X(enumerator, name, types, operands, result) enumerator,
typedef enum { RF_OPS(RF_X) RF_OP_COUNT } rf_op;
#undef RF_X

typedef struct {
    const char *name, *operands;
    char result;
} rf_op_info;
const rf_op_info *rf_op_describe(rf_op op);
/* The dtype that a letter of its operands or its result stands for. */
static inline rf_dtype rf_op_dtype(char letter, rf_dtype type) {
    return letter == 'T' ? type : letter == 'b' ? RF_BOOL : letter == 'l' ? RF_I64 : RF_U64;
}
bool rf_op_takes(rf_op op, rf_dtype type);
/* Whether it is one of the math functions of functions.h, other than pow. */
static inline bool rf_op_is_math_function(rf_op op) {
    return (op >= RF_OP_EXP && op <= RF_OP_COS) ||
           (op >= RF_OP_ARCSINH && op <= RF_OP_MATCH_RESIDUE);
}
static inline bool rf_op_is_random(rf_op op) {
    return op >= RF_OP_RANDOM_BITS && op <= RF_OP_RANDOM_BINOMIAL;
}

/* out[i] = op(a[i], b[i], c[i]) for i below n. `out` overlaps no operand; unused ones are NULL. */
typedef void rf_loop(void *out, const void *a, const void *b, const void *c, int n);
/* The vectorised loop for this processor. `result` matters to RF_OP_CAST alone. */
rf_loop *rf_op_loop(rf_op op, rf_dtype type, rf_dtype result);
/* The same on scalars, one for each operand. */
rf_scalar rf_op_apply(rf_op op, rf_dtype type, rf_dtype result, const rf_scalar *operands);
rf_scalar rf_scalar_cast(rf_scalar x, rf_dtype dtype);

/* The key of the stream that draw number `call` (from 0) of default_rng(seed) uses.
 * A lone integer seed is a list of one. */
uint64_t rf_random_key(const uint64_t *seed, int seed_count, uint64_t call);
#endif

/* The loops over the short operations, and the table of all. Compiled once for each instruction
 * set. */
#include "kernels/math/loops.h"

#include "kernels/math/divisor.h"
#include "kernels/math/elementwise.h"
#include "kernels/math/loop_macros.h"

#define PREDICATE(t, dtype, name) LOOP(name##_##t, b8, t, t, t, EACH(rf_##name##_##t(a[i])))
#define COMPARISON(t, dtype, name) LOOP(name##_##t, b8, t, t, t, EACH(rf_##name##_##t(a[i], b[i])))
#define TO_KEY(t, dtype, name) LOOP(name##_##t, u64, t, t, t, EACH(rf_##name##_##t(a[i])))
#define FROM_KEY(t, dtype, name) LOOP(name##_##t, t, u64, t, t, EACH(rf_##name##_##t(a[i])))
#define CHOICE(t, dtype, name)                                                                     \
    LOOP(name##_##t, t, b8, t, t, EACH(rf_##name##_##t(a[i], b[i], c[i])))

#define DIVISION(t, dtype, name) NEAR_THEN_FAR(t, name, rf_quotient_is_far, a[i], b[i])

/* The divisor is nearly always one number. Days, keys and digits have 32 bits in any dtype. */
#define SIGN_OF(x) ((uint64_t)0 - ((x) < 1 && (x) != 0))
#define QUOTIENT(t, quotient) (rf_##t)(quotient)
#define REMAINDER(t, quotient) (rf_##t)((uint64_t)a[i] - (uint64_t)(quotient) * (uint64_t)d)
#define BY_ONE_DIVISOR(t, dtype, name, result)                                                     \
    LOOP(name##_##t, t, t, t, t, {                                                                 \
        rf_##t d = n ? b[0] : 0, differences = 0;                                                  \
        uint64_t sizes = (uint64_t)d;                                                              \
        for (int i = 0; i < n; i++) differences |= b[i] ^ d;                                       \
        if (differences || d < 2) {                                                                \
            EACH(rf_##name##_##t(a[i], b[i]))                                                      \
            return;                                                                                \
        }                                                                                          \
        for (int i = 0; sizeof d == 8 && i < n; i++) sizes |= (uint64_t)a[i] ^ SIGN_OF(a[i]);      \
        rf_divisor by = rf_divisor_of((uint64_t)d);                                                \
        if (sizeof d == 8 && sizes >> 31) {                                                        \
            EACH(result(t, rf_quotient_64((uint64_t)a[i], SIGN_OF(a[i]), by)))                     \
        } else {                                                                                   \
            EACH(result(t, (int32_t)rf_quotient_32((uint32_t)a[i], (uint32_t)SIGN_OF(a[i]), by)))  \
        }                                                                                          \
    })

#define CAST(to, dtype, from)                                                                      \
    LOOP(cast_##from##_##to, to, from, from, from, EACH(rf_cast_##from##_##to(a[i])))
#define CASTS_FROM(dtype, from, storage, name) FOR_ANY(CAST, from)

FOR_NUMBER(BINARY, add)
FOR_NUMBER(BINARY, sub)
FOR_NUMBER(BINARY, mul)
FOR_REAL(BINARY, div)
FOR_INTEGER(BY_ONE_DIVISOR, floor_div, QUOTIENT)
FOR_REAL(DIVISION, floor_div)
FOR_INTEGER(BY_ONE_DIVISOR, mod, REMAINDER)
FOR_REAL(DIVISION, mod)
FOR_INTEGER(BINARY, pow)
FOR_WIDE(BINARY, minimum)
FOR_WIDE(BINARY, maximum)
FOR_BITS(BINARY, bit_and)
FOR_BITS(BINARY, bit_or)
FOR_BITS(BINARY, bit_xor)
FOR_BITS(UNARY, bit_not)
FOR_INTEGER(BINARY, shift_left)
FOR_INTEGER(BINARY, shift_right)
FOR_NUMBER(UNARY, neg)
FOR_NUMBER(UNARY, abs)
FOR_NUMBER(UNARY, sign)
FOR_REAL(UNARY, sqrt)
FOR_REAL(UNARY, floor)
FOR_REAL(UNARY, ceil)
FOR_REAL(UNARY, rint)
FOR_REAL(UNARY, trunc)
FOR_WIDE(COMPARISON, eq)
FOR_WIDE(COMPARISON, ne)
FOR_WIDE(COMPARISON, lt)
FOR_WIDE(COMPARISON, le)
FOR_REAL(PREDICATE, isnan)
FOR_REAL(PREDICATE, isinf)
FOR_REAL(PREDICATE, isfinite)
FOR_ANY(CHOICE, where)
FOR_FLOAT(UNARY, canonical)
FOR_FLOAT(BINARY, copysign)
FOR_FLOAT(BINARY, nextafter)
FOR_WIDE(TO_KEY, max_key)
FOR_WIDE(TO_KEY, min_key)
FOR_WIDE(FROM_KEY, from_max_key)
FOR_WIDE(FROM_KEY, from_min_key)
FOR_FLOAT(TO_KEY, to_bits)
FOR_FLOAT(FROM_KEY, from_bits)
FOR_U64(BINARY, hash_of_8)
FOR_U64(BINARY, hash_of_4)
FOR_U64(BINARY, gcd)
RF_DTYPES(CASTS_FROM)

#define DECLARE(t, dtype, name) rf_loop LOOP_NAME(name##_##t);
#define DECLARE_ROW(op, name, types, operands, result) FOR_##types(DECLARE, name)
RF_OPS(DECLARE_ROW)

#define ENTRY(t, dtype, name) [dtype] = LOOP_NAME(name##_##t),
#define OP_ROW(op, name, types, operands, result) [op] = {FOR_##types(ENTRY, name)},
#define CAST_ROW(dtype, from, storage, name) [dtype] = {FOR_ANY(ENTRY, cast_##from)},

const rf_loop_table RF_PER_ISA(rf_loops) = {.op = {RF_OPS(OP_ROW)}, .cast = {RF_DTYPES(CAST_ROW)}};

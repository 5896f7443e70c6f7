/* src/kernels/math/loop_macros.h: how loops.c, function_loops.c and draw_loops.c define their
 * loops. The last two do not include op.h, so a new operation does not compile them again. */
#ifndef RF_KERNELS_MATH_LOOP_MACROS_H
#define RF_KERNELS_MATH_LOOP_MACROS_H
#include "base/dtype.h"
#include "kernels/math/isa.h"

/* The sets of types that op.h names. Each calls X(suffix, dtype, ...). */
#define FOR_PAIRS(X, ...)
#define FOR_U64(X, ...) X(u64, RF_U64, __VA_ARGS__)
#define FOR_F64(X, ...) X(f64, RF_F64, __VA_ARGS__)
#define FOR_REAL(X, ...) X(f32, RF_F32, __VA_ARGS__) X(f64, RF_F64, __VA_ARGS__)
#define FOR_FLOAT(X, ...) X(f16, RF_F16, __VA_ARGS__) FOR_REAL(X, __VA_ARGS__)
#define FOR_INTEGER(X, ...)                                                                        \
    X(i8, RF_I8, __VA_ARGS__)                                                                      \
    X(i16, RF_I16, __VA_ARGS__)                                                                    \
    X(i32, RF_I32, __VA_ARGS__)                                                                    \
    X(i64, RF_I64, __VA_ARGS__)                                                                    \
    X(u8, RF_U8, __VA_ARGS__)                                                                      \
    X(u16, RF_U16, __VA_ARGS__)                                                                    \
    X(u32, RF_U32, __VA_ARGS__)                                                                    \
    X(u64, RF_U64, __VA_ARGS__)
#define FOR_BITS(X, ...) X(b8, RF_BOOL, __VA_ARGS__) FOR_INTEGER(X, __VA_ARGS__)
#define FOR_NUMBER(X, ...) FOR_INTEGER(X, __VA_ARGS__) FOR_REAL(X, __VA_ARGS__)
#define FOR_WIDE(X, ...) FOR_BITS(X, __VA_ARGS__) FOR_REAL(X, __VA_ARGS__)
#define FOR_ANY(X, ...) FOR_BITS(X, __VA_ARGS__) FOR_FLOAT(X, __VA_ARGS__)

#define LOOP_NAME(name) RF_PER_ISA(rf_loop_##name)
/* Defines the rf_loop `name` around a body that sees typed out, a, b and c. */
#define LOOP(name, out_type, a_type, b_type, c_type, ...)                                          \
    void LOOP_NAME(name)(void *restrict results, const void *restrict first,                       \
                         const void *restrict second, const void *restrict third, int n) {         \
        rf_##out_type *out = results;                                                              \
        const rf_##a_type *a = first;                                                              \
        const rf_##b_type *b = second;                                                             \
        const rf_##c_type *c = third;                                                              \
        (void)b, (void)c;                                                                          \
        __VA_ARGS__                                                                                \
    }
#define EACH(expression)                                                                           \
    for (int i = 0; i < n; i++) out[i] = expression;

#define UNARY(t, dtype, name) LOOP(name##_##t, t, t, t, t, EACH(rf_##name##_##t(a[i])))
#define BINARY(t, dtype, name) LOOP(name##_##t, t, t, t, t, EACH(rf_##name##_##t(a[i], b[i])))

/* Runs the branch-free form of a function, then redoes the rare operands that it does not cover. */
#define NEAR_THEN_FAR(t, name, is_far, ...)                                                        \
    LOOP(name##_##t, t, t, t, t, {                                                                 \
        int far_count = 0;                                                                         \
        EACH(rf_##name##_near_##t(__VA_ARGS__))                                                    \
        for (int i = 0; i < n; i++) far_count += is_far(__VA_ARGS__);                              \
        for (int i = 0; far_count > 0 && i < n; i++)                                               \
            if (is_far(__VA_ARGS__)) out[i] = rf_##name##_##t(__VA_ARGS__);                        \
    })
#endif

/* The loop over each operation of elementwise.h. Compiled once for each instruction set. */
#include "kernels/math/loops.h"

#include "kernels/math/elementwise.h"
#include "kernels/math/philox_batch.h"

/* The sets of types that op.h names. Each calls X(suffix, dtype, ...). */
#define FOR_U64(X, ...) X(u64, RF_U64, __VA_ARGS__)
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

/* Defines the rf_loop `name` around a body that sees typed out, a, b and c. */
#define LOOP(name, out_type, a_type, b_type, c_type, ...)                                          \
    static void name(void *restrict results, const void *restrict first,                           \
                     const void *restrict second, const void *restrict third, int n) {             \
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
#define PREDICATE(t, dtype, name) LOOP(name##_##t, b8, t, t, t, EACH(rf_##name##_##t(a[i])))
#define COMPARISON(t, dtype, name) LOOP(name##_##t, b8, t, t, t, EACH(rf_##name##_##t(a[i], b[i])))
#define TO_KEY(t, dtype, name) LOOP(name##_##t, u64, t, t, t, EACH(rf_##name##_##t(a[i])))
#define FROM_KEY(t, dtype, name) LOOP(name##_##t, t, u64, t, t, EACH(rf_##name##_##t(a[i])))
#define CHOICE(t, dtype, name)                                                                     \
    LOOP(name##_##t, t, b8, t, t, EACH(rf_##name##_##t(a[i], b[i], c[i])))

/* Runs the branch-free form of a function, then redoes the rare operands that it does not cover. */
#define NEAR_THEN_FAR(t, name, is_far, ...)                                                        \
    LOOP(name##_##t, t, t, t, t, {                                                                 \
        int far_count = 0;                                                                         \
        EACH(rf_##name##_near_##t(__VA_ARGS__))                                                    \
        for (int i = 0; i < n; i++) far_count += is_far(__VA_ARGS__);                              \
        for (int i = 0; far_count > 0 && i < n; i++)                                               \
            if (is_far(__VA_ARGS__)) out[i] = rf_##name##_##t(__VA_ARGS__);                        \
    })
#define PERIODIC(t, dtype, name) NEAR_THEN_FAR(t, name, rf_angle_is_far_##t, a[i])
#define DIVISION(t, dtype, name) NEAR_THEN_FAR(t, name, rf_quotient_is_far, a[i], b[i])

/* Whether these are consecutive elements of one stream, as they are unless rows were filtered. */
static bool is_one_run(const uint64_t *key, const uint64_t *index, int n) {
    uint64_t differences = index[n - 1] < index[0], expected = index[0];
    for (int i = 0; i < n; i++, expected++)
        differences |= (key[i] ^ key[0]) | (index[i] ^ expected);
    return differences == 0;
}

/* Runs the body for each i below `total`, with `block` taken from the stream key[i]. */
#define EACH_BLOCK(total, key, number_of_i, ...)                                                   \
    for (int start = 0, count; start < (total); start += count) {                                  \
        rf_philox_batch batch;                                                                     \
        uint64_t numbers[RF_PHILOX_BATCH];                                                         \
        count = RF_MIN((total)-start, RF_PHILOX_BATCH);                                            \
        for (int64_t j = 0, i = start; j < count; j++, i++) numbers[j] = number_of_i;              \
        rf_philox_fill(&batch, (key) + start, numbers, count);                                     \
        for (int64_t j = 0, i = start; j < count; j++, i++) {                                      \
            rf_philox_block block = rf_philox_batch_at(&batch, j);                                 \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    }

/* Unrolled first, the parts share their work, and it is the loop around them that vectorises. */
#define PARTS(t) ((int)(sizeof(rf_philox_block) / sizeof(rf_##t)))
#define ALL_PARTS(t, name, parts)                                                                  \
    _Pragma("GCC unroll 4") for (int part = 0; part < PARTS(t); part++)(parts)[part] =             \
        rf_##name##_part_##t(block, (uint64_t)part)

/* A run of elements shares Philox blocks. Others, and the ends of a run, take a block each. */
#define DRAW(t, dtype, name)                                                                       \
    LOOP(name##_singly_##t, t, u64, u64, t,                                                        \
         EACH_BLOCK(n, a, b[i] / PARTS(t), out[i] = rf_##name##_part_##t(block, b[i])))            \
    LOOP(name##_##t, t, u64, u64, t, {                                                             \
        int done = 0;                                                                              \
        if (n >= PARTS(t) && is_one_run(a, b, n)) {                                                \
            int before = (int)(-b[0] % PARTS(t)), blocks = (n - before) / PARTS(t);                \
            uint64_t number = b[before] / PARTS(t);                                                \
            name##_singly_##t(out, a, b, NULL, before);                                            \
            EACH_BLOCK(blocks, a, number + (uint64_t)i,                                            \
                       ALL_PARTS(t, name, out + before + i * PARTS(t)))                            \
            done = before + blocks * PARTS(t);                                                     \
        }                                                                                          \
        name##_singly_##t(out + done, a + done, b + done, NULL, n - done);                         \
    })

#define CAST(to, dtype, from)                                                                      \
    LOOP(cast_##from##_##to, to, from, from, from, EACH(rf_cast_##from##_##to(a[i])))
#define CASTS_FROM(dtype, from, storage, name) FOR_ANY(CAST, from)

FOR_NUMBER(BINARY, add)
FOR_NUMBER(BINARY, sub)
FOR_NUMBER(BINARY, mul)
FOR_REAL(BINARY, div)
FOR_INTEGER(BINARY, floor_div)
FOR_REAL(DIVISION, floor_div)
FOR_INTEGER(BINARY, mod)
FOR_REAL(DIVISION, mod)
FOR_NUMBER(BINARY, pow)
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
FOR_REAL(UNARY, exp)
FOR_REAL(UNARY, log)
FOR_REAL(PERIODIC, sin)
FOR_REAL(PERIODIC, cos)
FOR_WIDE(COMPARISON, eq)
FOR_WIDE(COMPARISON, ne)
FOR_WIDE(COMPARISON, lt)
FOR_WIDE(COMPARISON, le)
FOR_REAL(PREDICATE, isnan)
FOR_REAL(PREDICATE, isinf)
FOR_REAL(PREDICATE, isfinite)
FOR_ANY(CHOICE, where)
FOR_FLOAT(UNARY, canonical)
FOR_WIDE(TO_KEY, max_key)
FOR_WIDE(TO_KEY, min_key)
FOR_WIDE(FROM_KEY, from_max_key)
FOR_WIDE(FROM_KEY, from_min_key)
FOR_U64(DRAW, random_bits)
FOR_REAL(DRAW, random_unit)
FOR_REAL(DRAW, random_normal)
LOOP(random_up_to_u64, u64, u64, u64, u64,
     EACH_BLOCK(n, a, b[i], out[i] = rf_block_up_to(block, c[i])))
RF_DTYPES(CASTS_FROM)

#define ENTRY(t, dtype, name) [dtype] = name##_##t,
#define OP_ROW(op, name, types, operands, result) [op] = {FOR_##types(ENTRY, name)},
#define CAST_ROW(dtype, from, storage, name) [dtype] = {FOR_ANY(ENTRY, cast_##from)},

const rf_loop_table RF_PER_ISA(rf_loops) = {.op = {RF_OPS(OP_ROW)}, .cast = {RF_DTYPES(CAST_ROW)}};

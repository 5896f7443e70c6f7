/* The loops of every instruction set that this processor runs give the bits of the functions on
 * single elements, which are what the GPU compiles. Under UBSan, no operand is undefined. */
#include "check.h"
#include "kernels/math/elementwise.h"
#include "kernels/math/functions.h"
#include "kernels/math/loops.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum { VALUES = 151, LENGTH = VALUES * VALUES, MOST_OPERANDS = 3 };

static const double edges[] = {
    0,      0.1,    0.5,          1,       1.5,          2,       3,        8,      31,
    32,     63,     64,           88.7,    103.9,        127,     128,      255,    709.7,
    745.1,  32767,  32768,        65520,   0x1p31 - 1,   0x1p31,  0x1p32,   0x1p40, 0x1p53,
    0x1p63, 0x1p64, FLT_TRUE_MIN, FLT_MAX, DBL_TRUE_MIN, DBL_MAX, INFINITY, NAN};

static uint64_t operands[MOST_OPERANDS][LENGTH], expected[LENGTH], actual[LENGTH + 1];

static rf_scalar value_number(int number, rf_dtype dtype) {
    rf_scalar x = {.dtype = RF_F64};
    if (number < 2 * COUNT(edges)) {
        x.f64 = number % 2 ? -edges[number / 2] : edges[number / 2];
    } else if (number % 2 && dtype != RF_BOOL) {
        uint64_t bits = seeded_bits();
        return rf_scalar_at(dtype, &bits, 0);
    } else {
        x.f64 = seeded_between(-1, 1) * exp2(seeded_between(-4, 20));
    }
    return rf_scalar_cast(x, dtype);
}

static rf_dtype dtype_of_letter(char letter, rf_dtype type) {
    return letter == 'b' ? RF_BOOL : letter == 'l' ? RF_I64 : letter == 'u' ? RF_U64 : type;
}

/* The first two operands meet in every pair of values. */
static void fill_operands(rf_op op, rf_dtype type) {
    const char *letters = rf_op_describe(op)->operands;
    for (int k = 0; letters[k]; k++) {
        rf_dtype dtype = dtype_of_letter(letters[k], type);
        size_t size = (size_t)rf_dtype_size(dtype);
        for (size_t i = 0; i < LENGTH; i++) {
            rf_scalar x = value_number((int)((k == 1 ? i / VALUES : i + 5 * k) % VALUES), dtype);
            memcpy((char *)operands[k] + i * size, &x.bits, size);
        }
    }
}

static bool same_scalar(rf_scalar a, rf_scalar b) {
    return a.bits == b.bits ||
           (rf_dtype_is_float(a.dtype) && isnan(rf_scalar_cast(a, RF_F64).f64) &&
            isnan(rf_scalar_cast(b, RF_F64).f64));
}

static const rf_loop_table *table_of(rf_isa isa) {
#ifdef __x86_64__
    if (isa != RF_ISA_PORTABLE) return isa == RF_ISA_AVX2 ? &rf_loops_avx2 : &rf_loops_avx512;
#endif
    (void)isa;
    return &rf_loops_portable;
}

static void check_loops(rf_op op, rf_dtype type, rf_dtype result, int n) {
    size_t size = (size_t)rf_dtype_size(result);
    for (rf_isa isa = RF_ISA_PORTABLE; isa <= rf_isa_best(); isa++) {
        const rf_loop_table *table = table_of(isa);
        rf_loop *loop = op == RF_OP_CAST ? table->cast[type][result] : table->op[op][type];
        memset(actual, 0xa5, ((size_t)n + 1) * size);
        loop(actual, operands[0], operands[1], operands[2], n);
        CHECK_THAT(((uint8_t *)actual)[n * size] == 0xa5, "%s overran", rf_op_describe(op)->name);
        for (int i = 0; i < n; i++) {
            rf_scalar got = rf_scalar_at(result, actual, i),
                      want = rf_scalar_at(result, expected, i);
            CHECK_THAT(op == RF_OP_CANONICAL ? got.bits == want.bits : same_scalar(got, want),
                       "%s %s to %s on %s, element %d: %" PRIx64 " for %" PRIx64,
                       rf_op_describe(op)->name, rf_dtype_name(type), rf_dtype_name(result),
                       rf_isa_name(isa), i, got.bits, want.bits);
        }
    }
}

static void check_against_portable(rf_op op, rf_dtype type, rf_dtype result) {
    rf_loop *loop =
        op == RF_OP_CAST ? rf_loops_portable.cast[type][result] : rf_loops_portable.op[op][type];
    loop(expected, operands[0], operands[1], operands[2], LENGTH);
    const int lengths[] = {0, 1, 7, 100, LENGTH};
    for (int i = 0; i < COUNT(lengths); i++) check_loops(op, type, result, lengths[i]);
}

static void check_every_operation(void) {
    for (rf_dtype type = RF_BOOL; type < RF_DTYPE_COUNT; type++) {
        for (rf_op op = RF_OP_ADD; op < RF_OP_COUNT; op++) {
            if (op == RF_OP_CAST) continue;
            if (!rf_op_takes(op, type)) continue;
            fill_operands(op, type);
            check_against_portable(op, type, dtype_of_letter(rf_op_describe(op)->result, type));
        }
        fill_operands(RF_OP_CAST, type);
        for (rf_dtype to = RF_BOOL; to < RF_DTYPE_COUNT; to++)
            check_against_portable(RF_OP_CAST, type, to);
    }
}

/* A portable loop only calls its function, except for the operations below. */
#define OPERAND(k, t) rf_scalar_at(RF_##t, operands[k], i)
#define CHECK_FUNCTION(op, dtype, n, call)                                                         \
    do {                                                                                           \
        for (int i = 0; i < (n); i++) {                                                            \
            __typeof__(call) element = call;                                                       \
            memcpy((char *)expected + i * sizeof element, &element, sizeof element);               \
        }                                                                                          \
        check_loops(op, dtype, dtype, n);                                                          \
    } while (0)

#define CHECK_TWO_STEP_LOOPS(t, T)                                                                 \
    do {                                                                                           \
        fill_operands(RF_OP_MOD, RF_##T);                                                          \
        CHECK_FUNCTION(RF_OP_SIN, RF_##T, LENGTH, rf_sin_##t(OPERAND(0, T).t));                    \
        CHECK_FUNCTION(RF_OP_COS, RF_##T, LENGTH, rf_cos_##t(OPERAND(0, T).t));                    \
        CHECK_FUNCTION(RF_OP_TAN, RF_##T, LENGTH, rf_tan_##t(OPERAND(0, T).t));                    \
        CHECK_FUNCTION(RF_OP_MOD, RF_##T, LENGTH, rf_mod_##t(OPERAND(0, T).t, OPERAND(1, T).t));   \
        CHECK_FUNCTION(RF_OP_FLOOR_DIV, RF_##T, LENGTH,                                            \
                       rf_floor_div_##t(OPERAND(0, T).t, OPERAND(1, T).t));                        \
    } while (0)

static void check_draws(int n) {
    const uint64_t *key = operands[0], *highest = operands[2];
    const int64_t *index = (const int64_t *)operands[1];
    CHECK_FUNCTION(RF_OP_RANDOM_BITS, RF_U64, n, rf_random_bits_u64(key[i], index[i]));
    CHECK_FUNCTION(RF_OP_RANDOM_UNIT, RF_F32, n, rf_random_unit_f32(key[i], index[i]));
    CHECK_FUNCTION(RF_OP_RANDOM_UNIT, RF_F64, n, rf_random_unit_f64(key[i], index[i]));
    CHECK_FUNCTION(RF_OP_RANDOM_NORMAL, RF_F32, n, rf_random_normal_f32(key[i], index[i]));
    CHECK_FUNCTION(RF_OP_RANDOM_NORMAL, RF_F64, n, rf_random_normal_f64(key[i], index[i]));
    CHECK_FUNCTION(RF_OP_RANDOM_EXPONENTIAL, RF_F32, n,
                   rf_random_exponential_f32(key[i], index[i]));
    CHECK_FUNCTION(RF_OP_RANDOM_EXPONENTIAL, RF_F64, n,
                   rf_random_exponential_f64(key[i], index[i]));
    CHECK_FUNCTION(RF_OP_RANDOM_UP_TO, RF_U64, n,
                   rf_random_up_to_u64(key[i], index[i], highest[i]));
}

/* The parameters include NaN, infinities and negative numbers, so every loop must end on those. */
static void check_samplers(void) {
    const uint64_t *key = operands[0];
    fill_operands(RF_OP_RANDOM_GAMMA, RF_F64);
    CHECK_FUNCTION(RF_OP_RANDOM_GAMMA, RF_F64, LENGTH,
                   rf_random_gamma_f64(key[i], OPERAND(1, F64).f64));
    CHECK_FUNCTION(RF_OP_RANDOM_POISSON, RF_F64, LENGTH,
                   rf_random_poisson_f64(key[i], OPERAND(1, F64).f64));
    fill_operands(RF_OP_RANDOM_BINOMIAL, RF_F64);
    CHECK_FUNCTION(RF_OP_RANDOM_BINOMIAL, RF_F64, LENGTH,
                   rf_random_binomial_f64(key[i], OPERAND(1, I64).i64, OPERAND(2, F64).f64));
}

static void check_runs_of_draws(uint64_t first, int n) {
    uint64_t key = seeded_bits();
    for (int i = 0; i < n; i++) {
        operands[0][i] = key;
        operands[1][i] = first + (uint64_t)i;
    }
    check_draws(n);
    for (int k = 0; k < 2; k++) { /* one other key or index breaks the run */
        operands[k][n / 2]++;
        check_draws(n);
        operands[k][n / 2]--;
    }
}

int main(void) {
    printf("instruction sets up to %s\n", rf_isa_name(rf_isa_best()));
    check_every_operation();
    CHECK_TWO_STEP_LOOPS(f32, F32);
    CHECK_TWO_STEP_LOOPS(f64, F64);
    check_samplers();
    fill_operands(RF_OP_RANDOM_UP_TO, RF_U64);
    check_draws(LENGTH);
    const uint64_t firsts[] = {
        0, 1, 2, 3, ((uint64_t)1 << 34) - 501, INT64_MAX - 5, UINT64_MAX - 5};
    for (int i = 0; i < COUNT(firsts); i++) {
        for (int n = 1; n < 10; n++) check_runs_of_draws(firsts[i], n);
        check_runs_of_draws(firsts[i], 1101);
    }
    return verdict();
}

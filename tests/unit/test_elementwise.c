/* The operands at which an operation is easy to get wrong. */
#include "check.h"
#include "kernels/math/elementwise.h"
#include "kernels/math/functions.h"
#include "kernels/math/op.h"

#include <float.h>
#include <math.h>

static const double ascending[] = {-INFINITY, -FLT_MAX,      -3,   -2, -1.5,         -1,
                                   -0.25,     -FLT_TRUE_MIN, -0.0, 0,  FLT_TRUE_MIN, 0.25,
                                   1,         1.5,           2,    3,  FLT_MAX,      INFINITY};

static void check_integers(void) {
    CHECK(rf_add_i64(INT64_MAX, 1) == INT64_MIN && rf_mul_u16(65535, 65535) == 1);
    CHECK(rf_abs_i32(INT32_MIN) == INT32_MIN && rf_neg_u8(1) == 255);
    CHECK(rf_floor_div_i64(INT64_MIN, -1) == INT64_MIN && rf_mod_i64(INT64_MIN, -1) == 0);
    CHECK(rf_floor_div_i32(5, 0) == 0 && rf_mod_i32(5, 0) == 0 && rf_floor_div_u64(5, 0) == 0);
    for (int a = INT8_MIN; a <= INT8_MAX; a++) {
        for (int b = INT8_MIN; b <= INT8_MAX; b++) {
            int quotient = b == 0 ? 0 : (int)floor((double)a / b);
            CHECK(rf_floor_div_i8((int8_t)a, (int8_t)b) == (int8_t)quotient);
            CHECK(rf_mod_i8((int8_t)a, (int8_t)b) == (b == 0 ? 0 : a - quotient * b));
        }
    }
    CHECK(rf_shift_left_i32(1, 31) == INT32_MIN && rf_shift_left_i32(1, 32) == 0);
    CHECK(rf_shift_left_i8(1, -1) == 0 && rf_shift_right_u64(UINT64_MAX, 64) == 0);
    CHECK(rf_shift_right_i16(-8, 2) == -2 && rf_shift_right_i16(-8, 99) == -1);
    CHECK(rf_shift_right_i64(8, -1) == 0 && rf_shift_right_i64(-8, (int64_t)1 << 32) == -1);
    CHECK(rf_pow_i64(-3, 39) == -4052555153018976267 && rf_pow_u8(3, 6) == 729 % 256);
    CHECK(rf_pow_i32(0, 0) == 1 && rf_pow_i32(1, -1) == 0);
    CHECK(rf_bit_not_b8(1) == 0 && rf_bit_not_b8(0) == 1);
}

static void check_casts(void) {
    CHECK(rf_cast_f32_i32(0x1p31f) == INT32_MAX && rf_cast_f32_i32(-INFINITY) == INT32_MIN);
    CHECK(rf_cast_f64_i64(0x1p63) == INT64_MAX && rf_cast_f64_i64(NAN) == 0);
    CHECK(rf_cast_f64_u64(0x1p64) == UINT64_MAX && rf_cast_f64_u64(-1) == 0);
    CHECK(rf_cast_f64_i8(-128.9) == -128 && rf_cast_f64_i8(127.9) == 127 &&
          rf_cast_f64_i8(-0.9) == 0);
    CHECK(rf_cast_f16_i16(0x7c00) == INT16_MAX && rf_cast_f16_u8(0x7e00) == 0);
    CHECK(rf_cast_f32_b8(NAN) == 1 && rf_cast_f16_b8(0x8000) == 0 && rf_cast_i32_b8(256) == 1);
    CHECK(rf_cast_i64_f32(0x1000001000000001) == 0x1.000002p60f); /* a tie, by way of float64 */
    CHECK(rf_cast_i32_f16(65519) == 0x7bff && rf_cast_u64_f16(65520) == 0x7c00);
    rf_scalar narrowed = rf_scalar_cast((rf_scalar){.dtype = RF_I64, .i64 = -1}, RF_I8);
    CHECK(narrowed.dtype == RF_I8 && narrowed.bits == 0xff);
}

static void check_order(void) {
    for (int i = 0; i < COUNT(ascending); i++) {
        double low = ascending[i];
        CHECK(same_number(rf_from_max_key_f64(rf_max_key_f64(low)), low));
        CHECK(same_number(rf_from_min_key_f32(rf_min_key_f32((float)low)), low));
        CHECK(rf_max_key_f64(-NAN) > rf_max_key_f64(low) &&
              rf_min_key_f32(NAN) > rf_min_key_f32((float)low));
        CHECK(isnan(rf_minimum_f64(low, NAN)) && isnan(rf_maximum_f32(NAN, (float)low)));
        for (int j = i + 1; j < COUNT(ascending); j++) {
            double high = ascending[j];
            CHECK(rf_max_key_f64(low) < rf_max_key_f64(high));
            CHECK(rf_min_key_f32((float)low) > rf_min_key_f32((float)high));
            CHECK(same_number(rf_minimum_f64(low, high), low) &&
                  same_number(rf_minimum_f64(high, low), low));
            CHECK(same_number(rf_maximum_f64(low, high), high) &&
                  same_number(rf_maximum_f64(high, low), high));
        }
    }
    CHECK(isnan(rf_from_max_key_f32(rf_max_key_f32(NAN))) &&
          isnan(rf_from_min_key_f64(rf_min_key_f64(NAN))));
    for (int number = INT16_MIN; number <= INT16_MAX; number++) {
        int16_t x = (int16_t)number;
        CHECK(rf_max_key_i16(x) == (uint64_t)(x - INT16_MIN) &&
              rf_from_max_key_i16(rf_max_key_i16(x)) == x);
        CHECK(rf_min_key_i16(x) == (uint64_t)(INT16_MAX - x) &&
              rf_from_min_key_i16(rf_min_key_i16(x)) == x);
    }
    CHECK(rf_from_min_key_i64(0) == INT64_MAX && rf_from_max_key_i64(0) == INT64_MIN);
    CHECK(rf_from_min_key_b8(0) == 1 && rf_min_key_b8(0) > rf_min_key_b8(1));
    CHECK(rf_bits_of_f32(rf_canonical_f32(rf_f32_of_bits(0xff800001))) == 0x7fc00000);
    CHECK(rf_bits_of_f64(rf_canonical_f64(-NAN)) == 0x7ff8000000000000);
}

static void check_remainders(void) {
    for (int i = 0; i < 100000; i++) {
        double a = rf_f64_of_bits(seeded_bits());
        double b =
            i % 2 ? rf_f64_of_bits(seeded_bits() >> i % 64) : a * exp2(seeded_between(-60, 2));
        CHECK_THAT(same_number(rf_fmod(a, b), fmod(a, b)), "fmod(%a, %a)", a, b);
    }
    CHECK(rf_floor_div_f64(1, 0.1) == 9 && rf_mod_f64(-1, 3) == 2 && rf_mod_f32(1, -3) == -2);
    CHECK(same_number(rf_mod_f64(6, -3), -0.0) && same_number(rf_floor_div_f64(-0.0, 3), -0.0));
    CHECK(rf_mod_f64(-1, INFINITY) == INFINITY && rf_floor_div_f64(-1, INFINITY) == -1);
    CHECK(isnan(rf_mod_f64(1, 0)) && rf_floor_div_f64(-1, 0) == -INFINITY);
    CHECK(isnan(rf_mod_f32(INFINITY, 2)) && isnan(rf_floor_div_f32(INFINITY, 2)));
}

static bool is_special(double x) { return !isfinite(x) || x == 0 || fabs(x) == 1; }

/* C99 fixes these results, so libm can judge them. */
static void check_special_cases(void) {
    for (int i = 0; i <= COUNT(ascending); i++) {
        float x = i < COUNT(ascending) ? (float)ascending[i] : NAN;
#define CHECK_SPECIAL(name)                                                                        \
    CHECK_THAT(!is_special(name((double)x)) ||                                                     \
                   (same_number(rf_##name##_f64(x), name((double)x)) &&                            \
                    same_number(rf_##name##_f32(x), name##f(x))),                                  \
               #name "(%a)", x)
        CHECK_SPECIAL(exp);
        CHECK_SPECIAL(log);
        CHECK_SPECIAL(sin);
        CHECK_SPECIAL(cos);
        for (int j = 0; j <= COUNT(ascending); j++) {
            float y = j < COUNT(ascending) ? (float)ascending[j] : NAN;
            double wide = pow((double)x, (double)y);
            CHECK_THAT(!is_special(wide) || same_number(rf_pow_f64(x, y), wide), "pow(%a, %a)", x,
                       y);
            CHECK_THAT(!is_special(powf(x, y)) || same_number(rf_pow_f32(x, y), powf(x, y)),
                       "powf(%a, %a)", x, y);
        }
    }
    CHECK(rf_pow_f64(-1, 0x1p53 - 1) == -1 && rf_pow_f64(-1, DBL_MAX) == 1);
    CHECK(rf_pow_f64(3, DBL_MAX) == INFINITY && isnan(rf_pow_f64(-2, DBL_TRUE_MIN)));
}

static void expect_exact_power(double x, double y, double power) {
    CHECK_THAT(rf_pow_f64(x, y) == power, "pow(%a, %a)", x, y);
    if ((float)x == x && (float)y == y && (float)power == power)
        CHECK_THAT(rf_pow_f32((float)x, (float)y) == power, "powf(%a, %a)", x, y);
}

static void check_exact_powers(void) {
    for (int exponent = -1074; exponent < 1024; exponent++)
        expect_exact_power(2, exponent, ldexp(1, exponent));
    for (int base = 3; base < 5000; base++) {
        double power = base;
        for (int exponent = 1; power < 0x1p53; exponent++) {
            int scale = base % 2 ? 900 / exponent : -1074 / exponent;
            expect_exact_power(base, exponent, power);
            expect_exact_power(-base, exponent, exponent % 2 ? -power : power);
            expect_exact_power((double)base * base, exponent / 2.0, power);
            expect_exact_power(ldexp(base, scale), exponent, ldexp(power, scale * exponent));
            power *= base;
        }
    }
    expect_exact_power(10, 22, 1e22);
    for (int i = 0; i < 100000; i++) {
        double x = rf_f64_of_bits(seeded_bits() % 0x7ff0000000000000);
        expect_exact_power(x, 1, x);
        expect_exact_power((float)x, 1, (float)x);
    }
}

int main(void) {
    check_integers();
    check_casts();
    check_order();
    check_remainders();
    check_special_cases();
    check_exact_powers();
    return verdict();
}

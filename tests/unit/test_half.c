/* Every float16, and both sides of every point where rounding to float16 changes. */
#include "check.h"
#include "kernels/math/elementwise.h"

#include <math.h>

/* From the format's definition. The bits of infinity read as 2^16, the next step up. */
static double magnitude_of(int bits) {
    int exponent = bits >> 10, fraction = bits & 0x3ff;
    return exponent == 0 ? ldexp(fraction, -24) : ldexp(0x400 + fraction, exponent - 25);
}

static void check_widening(void) {
    for (int bits = 0; bits <= 0xffff; bits++) {
        int rest = bits & 0x7fff;
        double magnitude = rest > 0x7c00 ? NAN : rest == 0x7c00 ? INFINITY : magnitude_of(rest);
        double expected = bits & 0x8000 ? -magnitude : magnitude;
        CHECK_THAT(same_number(rf_cast_f16_f32((rf_f16)bits), expected), "%#x to float32", bits);
        CHECK_THAT(same_number(rf_cast_f16_f64((rf_f16)bits), expected), "%#x to float64", bits);
        CHECK(rf_canonical_f16((rf_f16)bits) == (isnan(expected) ? 0x7e00 : bits));
    }
}

static void expect_narrowed(double x, int bits) {
    CHECK_THAT(rf_cast_f64_f16(x) == bits && rf_cast_f64_f16(-x) == (bits | 0x8000), "%a", x);
    float y = (float)x;
    if (y != x) return;
    CHECK_THAT(rf_cast_f32_f16(y) == bits && rf_cast_f32_f16(-y) == (bits | 0x8000), "%af", x);
}

static void check_narrowing(void) {
    for (int bits = 0; bits < 0x7c00; bits++) {
        double tie = (magnitude_of(bits) + magnitude_of(bits + 1)) / 2;
        expect_narrowed(magnitude_of(bits), bits);
        expect_narrowed(nextafterf((float)tie, 0), bits);
        expect_narrowed(nextafter(tie, 0), bits);
        expect_narrowed(tie, bits + bits % 2);
        expect_narrowed(nextafter(tie, INFINITY), bits + 1);
        expect_narrowed(nextafterf((float)tie, INFINITY), bits + 1);
    }
    for (int exponent = -1074; exponent < -25; exponent++) expect_narrowed(ldexp(1, exponent), 0);
    for (int exponent = 16; exponent <= 1024; exponent++)
        expect_narrowed(ldexp(1, exponent), 0x7c00);
    CHECK(isnan(rf_cast_f16_f32(rf_cast_f32_f16(rf_f32_of_bits(0x7f800001)))));
    CHECK(isnan(rf_cast_f16_f32(rf_cast_f64_f16(rf_f64_of_bits(0xfff0000000000001)))));
}

int main(void) {
    check_widening();
    check_narrowing();
    return verdict();
}

/* src/kernels/text/parse.h: Python's int() and float() of a string with no white space around it.
 * Digits are ASCII, and an underscore may part two of them. Floats are correctly rounded. */
#ifndef RF_KERNELS_TEXT_PARSE_H
#define RF_KERNELS_TEXT_PARSE_H
#include "kernels/math/text_op.h"
#include "kernels/text/characters.h"
#include "kernels/text/decimal.h"

RF_INLINE bool rf_take_byte(rf_chars *s, char wanted) {
    bool is_there = s->at < s->end && *s->at == (uint8_t)wanted;
    s->at += is_there;
    return is_there;
}

/* Whether it was a minus. */
RF_INLINE bool rf_take_sign(rf_chars *s) { return !rf_take_byte(s, '+') && rf_take_byte(s, '-'); }

/* The next digit of a run, or -1. */
RF_INLINE int rf_take_digit(rf_chars *s, bool is_first) {
    const uint8_t *at = s->at + (!is_first && s->at < s->end && *s->at == '_');
    if (at == s->end || (uint32_t)(*at - '0') > 9) return -1;
    s->at = at + 1;
    return *at - '0';
}

RF_INLINE rf_parse_outcome rf_parse_integer(rf_chars s, int64_t least, uint64_t most,
                                            uint64_t *bits) {
    bool is_negative = rf_take_sign(&s), overflows = false, is_first = true;
    uint64_t magnitude = 0;
    for (int digit; (digit = rf_take_digit(&s, is_first)) >= 0; is_first = false) {
        overflows |= magnitude > (~(uint64_t)0 - (uint64_t)digit) / 10;
        magnitude = magnitude * 10 + (uint64_t)digit;
    }
    *bits = is_negative ? 0 - magnitude : magnitude;
    if (is_first || s.at < s.end) return RF_IS_NO_NUMBER;
    overflows |= magnitude > (is_negative ? 0 - (uint64_t)least : most);
    return overflows ? RF_IS_OUT_OF_BOUNDS : RF_IS_NUMBER;
}

/* In either case. */
RF_INLINE bool rf_spells(rf_chars s, const char *word) {
    for (; *word; word++)
        if (s.at == s.end || (*s.at++ | 32) != *word) return false;
    return s.at == s.end;
}

/* The bits of the float64 nearest to x times 10^exponent, where x has that many digits. */
RF_INLINE uint64_t rf_nearest_float(rf_decimal *x, int digits, int64_t exponent) {
    if (!digits || digits + exponent < -324) return 0;
    if (digits + exponent > 309) return rf_bits_of_f64(RF_INF_F64);
    int tens = (int)exponent, bits = rf_decimal_bits(x);
    if (bits <= 53 && tens >= -22 && tens <= 22) { /* both are exact, so this rounds once */
        double whole = (double)(int64_t)(rf_decimal_limb(x, 0) | rf_decimal_limb(x, 1) << 32),
               power = 1;
        for (int i = RF_MAX(tens, -tens); i > 0; i--) power *= 10;
        return rf_bits_of_f64(tens < 0 ? whole / power : whole * power);
    }
    int twos = 60 - bits - tens * 152170 / 65536; /* times the logarithm of 5 */
    uint64_t scaled = rf_decimal_scale(x, twos, tens);
    int unit = tens - twos; /* the exponent of its last bit */
    int dropped = RF_MAX(64 - rf_leading_zeros(scaled) - 53, -1074 - unit);
    if (dropped > 63) return 0;
    uint64_t kept = scaled >> dropped, half = (uint64_t)1 << (dropped - 1);
    kept += (scaled & half) && ((scaled & (half - 1)) || x->is_inexact || (kept & 1));
    uint64_t result = ((uint64_t)(unit + dropped + 1074) << 52) + kept;
    return RF_MIN(result, rf_bits_of_f64(RF_INF_F64));
}

/* The digits so far: those of `number` and then those of `pending`, times 10^exponent. */
typedef struct {
    rf_decimal number;
    uint32_t pending, pending_scale;
    int count;
    int64_t exponent;
} rf_digits;

/* False if there are none. */
RF_INLINE bool rf_take_digits(rf_chars *s, rf_digits *d, bool follow_point) {
    bool is_first = true;
    for (int digit; (digit = rf_take_digit(s, is_first)) >= 0; is_first = false) {
        d->exponent -= follow_point;
        if (d->count == RF_MOST_DECIMAL_DIGITS) {
            d->number.is_inexact |= digit > 0;
            d->exponent++;
        } else if (d->count || digit) {
            d->pending = d->pending * 10 + (uint32_t)digit;
            d->pending_scale *= 10;
            if (++d->count % 9) continue;
            rf_decimal_multiply_add(&d->number, d->pending_scale, d->pending);
            d->pending = 0;
            d->pending_scale = 1;
        }
    }
    return !is_first;
}

RF_INLINE rf_parse_outcome rf_parse_float(rf_chars s, uint64_t *bits) {
    *bits = rf_take_sign(&s) ? RF_SIGN_BIT_F64 : 0;
    if (rf_spells(s, "nan")) {
        *bits = rf_bits_of_f64(RF_NAN_F64);
        return RF_IS_NUMBER;
    }
    if (rf_spells(s, "inf") || rf_spells(s, "infinity")) {
        *bits |= rf_bits_of_f64(RF_INF_F64);
        return RF_IS_NUMBER;
    }
    rf_digits d;
    rf_decimal_set(&d.number, 0);
    d.exponent = d.count = 0;
    d.pending = 0;
    d.pending_scale = 1;
    bool has_digits = rf_take_digits(&s, &d, false);
    if (rf_take_byte(&s, '.')) has_digits |= rf_take_digits(&s, &d, true);
    if (has_digits && (rf_take_byte(&s, 'e') || rf_take_byte(&s, 'E'))) {
        bool is_negative = rf_take_sign(&s);
        int64_t given = 0;
        has_digits = false;
        for (int digit; (digit = rf_take_digit(&s, !has_digits)) >= 0; has_digits = true)
            given = RF_MIN(given * 10 + digit, (int64_t)1 << 40);
        d.exponent += is_negative ? -given : given;
    }
    if (!has_digits || s.at < s.end) return RF_IS_NO_NUMBER;
    rf_decimal_multiply_add(&d.number, d.pending_scale, d.pending);
    *bits |= rf_nearest_float(&d.number, d.count, d.exponent);
    return RF_IS_NUMBER;
}
#endif

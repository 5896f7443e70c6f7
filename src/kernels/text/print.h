/* src/kernels/text/print.h: numbers as NumPy's str() has them. A float gets the fewest digits that
 * are read back as it, and of those the nearest. */
#ifndef RF_KERNELS_TEXT_PRINT_H
#define RF_KERNELS_TEXT_PRINT_H
#include "kernels/text/characters.h"
#include "kernels/text/decimal.h"

enum { RF_MOST_INTEGER_DIGITS = 20 };

/* Fills the buffer from its end, and returns the first digit. */
RF_INLINE const uint8_t *rf_spell_digits(uint8_t *end, uint64_t value) {
    do *--end = (uint8_t)('0' + value % 10);
    while (value /= 10);
    return end;
}

RF_INLINE void rf_print_integer(rf_text_writer *w, uint64_t bits, bool is_signed) {
    uint8_t buffer[RF_MOST_INTEGER_DIGITS], *end = buffer + sizeof buffer;
    bool is_negative = is_signed && bits >> 63;
    if (is_negative) rf_write_byte(w, '-');
    rf_write_bytes(w, rf_spell_digits(end, is_negative ? 0 - bits : bits), end);
}

RF_INLINE void rf_write_word(rf_text_writer *w, const char *word) {
    while (*word) rf_write_byte(w, *word++);
}

RF_INLINE uint64_t rf_in_tens(uint64_t whole, int twos, int tens, bool *is_inexact) {
    rf_decimal x;
    rf_decimal_set(&x, whole);
    uint64_t scaled = rf_decimal_scale(&x, twos - tens, -tens);
    *is_inexact = x.is_inexact;
    return scaled;
}

/* The digits of significand * 2^twos, whose last has the exponent *tens. The float below it may be
 * only half as far as the one above. */
RF_INLINE uint64_t rf_shortest_digits(uint64_t significand, int twos, bool is_lopsided, int *tens) {
    twos -= 2;
    *tens =
        (int)(((int64_t)twos + (1 << 18)) * 78913 >> 18) - 78913 - 1; /* times the logarithm of 2 */
    bool is_even = significand % 2 == 0, is_inexact;
    uint64_t low = rf_in_tens(4 * significand - 2 + is_lopsided, twos, *tens, &is_inexact);
    low += is_inexact || !is_even;
    uint64_t high = rf_in_tens(4 * significand + 2, twos, *tens, &is_inexact);
    high -= !is_inexact && !is_even;
    uint64_t digits = rf_in_tens(4 * significand, twos, *tens, &is_inexact), dropped = 0;
    for (; (low + 9) / 10 <= high / 10 && digits >= 10; ++*tens) {
        low = (low + 9) / 10;
        high /= 10;
        is_inexact |= dropped != 0;
        dropped = digits % 10;
        digits /= 10;
    }
    digits += dropped > 5 || (dropped == 5 && (is_inexact || digits % 2));
    for (digits = RF_MIN(RF_MAX(digits, low), high); digits % 10 == 0; digits /= 10) ++*tens;
    return digits;
}

/* `point` of the digits come before the decimal point. */
RF_INLINE void rf_write_positional(rf_text_writer *w, const uint8_t *digits, int count, int point) {
    for (int i = RF_MIN(point - 1, 0); i < RF_MAX(count, point + 1); i++) {
        if (i == point) rf_write_byte(w, '.');
        rf_write_byte(w, i >= 0 && i < count ? digits[i] : '0');
    }
}

RF_INLINE void rf_write_scientific(rf_text_writer *w, const uint8_t *digits, int count,
                                   int exponent) {
    rf_write_byte(w, digits[0]);
    if (count > 1) rf_write_byte(w, '.');
    rf_write_bytes(w, digits + 1, digits + count);
    rf_write_word(w, exponent < 0 ? "e-" : "e+");
    if (exponent > -10 && exponent < 10) rf_write_byte(w, '0');
    rf_print_integer(w, (uint64_t)RF_MAX(exponent, -exponent), false);
}

/* Of a float with that many bytes. */
RF_INLINE void rf_print_float(rf_text_writer *w, uint64_t bits, int64_t size) {
    int fraction_bits = size == 8   ? 52
                        : size == 4 ? 23
                                    : 10,
        bias = size == 8   ? 1023
               : size == 4 ? 127
                           : 15;
    uint64_t one = (uint64_t)1 << fraction_bits, fraction = bits & (one - 1);
    int field = (int)(bits >> fraction_bits) & (2 * bias + 1);
    bool is_finite = field <= 2 * bias;
    if (bits >> (8 * size - 1) && (is_finite || !fraction)) rf_write_byte(w, '-');
    if (!is_finite || (!field && !fraction)) {
        rf_write_word(w, is_finite ? "0.0" : fraction ? "nan" : "inf");
        return;
    }
    int tens;
    uint8_t buffer[RF_MOST_INTEGER_DIGITS], *end = buffer + sizeof buffer;
    const uint8_t *digits =
        rf_spell_digits(end, rf_shortest_digits(field ? one | fraction : fraction,
                                                RF_MAX(field, 1) - bias - fraction_bits,
                                                field > 1 && !fraction, &tens));
    int count = (int)(end - digits), point = count + tens;
    double magnitude = size == 8   ? rf_f64_of_bits(bits)
                       : size == 4 ? rf_f32_of_bits((uint32_t)bits)
                                   : rf_cast_f16_f32((uint16_t)bits);
    magnitude = rf_fabs(magnitude);
    if (magnitude >= 1e-4 && magnitude < (size == 8 ? 1e16 : size == 4 ? 1e6 : 1e3))
        rf_write_positional(w, digits, count, point);
    else
        rf_write_scientific(w, digits, count, point - 1);
}
#endif

#include "lang/common/numeral.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

int rf_digit_value(char c) {
    if (c >= '0' && c <= '9') return c - '0';
    int letter = c | ('a' - 'A');
    return letter >= 'a' && letter <= 'z' ? letter - 'a' + 10 : 36;
}

/* Drops surrounding space, and underscores between digits. Others stay, to fail the reading. */
static const char *tidy(rf_arena *arena, const char *text, int base) {
    while (isspace((unsigned char)*text)) text++;
    size_t length = strlen(text), kept = 0;
    while (length && isspace((unsigned char)text[length - 1])) length--;
    char *plain = rf_arena_alloc(arena, length + 1, 1);
    for (size_t i = 0; i < length; i++) {
        bool parts_digits = text[i] == '_' && i > 0 && rf_digit_value(text[i - 1]) < base &&
                            rf_digit_value(text[i + 1]) < base;
        if (!parts_digits) plain[kept++] = text[i];
    }
    return plain;
}

static bool read_digits(const char *digits, int base, rf_wide *out) {
    *out = 0;
    for (const char *c = digits; *c; c++) {
        int digit = rf_digit_value(*c);
        if (digit >= base || __builtin_mul_overflow(*out, base, out) ||
            __builtin_add_overflow(*out, digit, out))
            return false;
    }
    return *digits != '\0';
}

bool rf_numeral_read_integer(rf_arena *arena, const char *text, rf_wide *out) {
    text = tidy(arena, text, 10);
    if (!read_digits(text + (*text == '-' || *text == '+'), 10, out)) return false;
    if (*text == '-') *out = -*out;
    return true;
}

bool rf_numeral_read_float(rf_arena *arena, const char *text, double *out) {
    text = tidy(arena, text, 10);
    char *end;
    *out = strtod(text, &end);
    return *text && !*end && !strpbrk(text, "xX("); /* forms that only C has */
}

static int base_of(const char *text) {
    if (text[0] != '0') return 10;
    switch (tolower((unsigned char)text[1])) {
    case 'b': return 2;
    case 'o': return 8;
    case 'x': return 16;
    default: return 10;
    }
}

bool rf_numeral_read_literal(rf_arena *arena, const char *text, rf_numeral *out) {
    int base = base_of(text);
    *out = (rf_numeral){.type = RF_I64};
    if (base != 10)
        return read_digits(tidy(arena, text + 2 + (text[2] == '_'), base), base, &out->integer);
    if (strpbrk(text, ".eE")) {
        out->type = RF_F64;
        return rf_numeral_read_float(arena, text, &out->real);
    }
    return rf_numeral_read_integer(arena, text, &out->integer) && (*text != '0' || !out->integer);
}

const char *rf_wide_text(rf_arena *arena, rf_wide value) {
    char digits[48], *end = digits + sizeof digits, *first = end;
    rf_unsigned_wide rest = value < 0 ? -(rf_unsigned_wide)value : (rf_unsigned_wide)value;
    do {
        *--first = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (value < 0) *--first = '-';
    return rf_arena_copy(arena, first, (size_t)(end - first));
}

#include "base/format.h"

#include "base/float_bits.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_WIDTH = 10000 };

/* Of a float16's bits without the sign. Infinity counts as the next power of two. */
static double half_magnitude(int bits) {
    return bits == RF_INF_F16 ? 0x1p16 : rf_cast_f16_f32((uint16_t)bits);
}

static int64_t signed_value(rf_scalar x) {
    int unused_bits = 64 - 8 * rf_dtype_size(x.dtype);
    return (int64_t)(x.bits << unused_bits) >> unused_bits;
}

static double real_value(rf_scalar x) {
    if (x.dtype == RF_F64) return x.f64;
    if (x.dtype == RF_F32) return x.f32;
    if (rf_dtype_is_signed(x.dtype)) return (double)signed_value(x);
    return x.dtype == RF_F16 ? rf_cast_f16_f32(x.f16) : (double)x.bits;
}

/* Whether `text` reads as the magnitude of x, a finite float that is not zero. */
static bool reads_back(const char *text, rf_scalar x) {
    if (x.dtype == RF_F32) return strtof(text, NULL) == fabsf(x.f32);
    double value = strtod(text, NULL);
    if (x.dtype == RF_F64) return value == fabs(x.f64);
    int bits = x.f16 & ~RF_SIGN_BIT_F16;
    double below = (half_magnitude(bits - 1) + half_magnitude(bits)) / 2;
    double above = (half_magnitude(bits) + half_magnitude(bits + 1)) / 2;
    return bits % 2 ? value > below && value < above : value >= below && value <= above;
}

/* Significant digits, and the power of ten of the first. */
typedef struct {
    const char *digits;
    int exponent;
} decimal;

static decimal rounded_decimal(rf_arena *arena, double magnitude, int digits) {
    char *text = rf_arena_printf(arena, "%#.*e", digits - 1, magnitude);
    int exponent = (int)strtol(text + digits + 2, NULL, 10);
    text[1] = text[0];
    text[digits + 1] = '\0';
    return (decimal){text + 1, exponent};
}

static decimal shortest_decimal(rf_arena *arena, rf_scalar x) {
    double magnitude = fabs(real_value(x));
    if (magnitude == 0) return (decimal){"0", 0};
    for (int count = 1;; count++) {
        decimal nearest = rounded_decimal(arena, magnitude, count);
        uint64_t digits = strtoull(nearest.digits, NULL, 10);
        /* Above a power of two, floats are twice as far apart, so the farther decimal may do. */
        for (uint64_t candidate = digits; candidate <= digits + 1; candidate++) {
            char text[48];
            snprintf(text, sizeof text, "%" PRIu64 "e%d", candidate, nearest.exponent - count + 1);
            if (reads_back(text, x))
                return (decimal){rf_arena_printf(arena, "%" PRIu64, candidate), nearest.exponent};
        }
    }
}

/* Without trailing zeros, except that a positional number keeps one digit after its point. */
static const char *decimal_text(rf_arena *arena, decimal d, bool positional, bool keeps_zeros) {
    int count = (int)strlen(d.digits), whole = d.exponent + 1;
    while (!keeps_zeros && count > 1 && d.digits[count - 1] == '0') count--;
    if (!positional)
        return rf_arena_printf(arena, "%c%s%.*se%+03d", d.digits[0],
                               count > 1 || keeps_zeros ? "." : "", count - 1, d.digits + 1,
                               d.exponent);
    if (whole <= 0) return rf_arena_printf(arena, "0.%.*d%.*s", -whole, 0, count, d.digits);
    if (whole >= count)
        return rf_arena_printf(arena, "%.*s%.*d.0", count, d.digits, whole - count, 0);
    return rf_arena_printf(arena, "%.*s.%.*s", whole, d.digits, count - whole, d.digits + whole);
}

static const char *shortest_magnitude(rf_arena *arena, rf_scalar x, bool keeps_point) {
    static const double positional_below[] = {1e3, 1e6, 1e16};
    double magnitude = fabs(real_value(x));
    if (!isfinite(magnitude)) return isnan(magnitude) ? "nan" : "inf";
    bool positional =
        magnitude == 0 || (magnitude >= 1e-4 && magnitude < positional_below[x.dtype - RF_F16]);
    return decimal_text(arena, shortest_decimal(arena, x), positional, keeps_point);
}

static bool is_negative(double value) { return !isnan(value) && signbit(value); }

const char *rf_format_scalar(rf_arena *arena, rf_scalar x) {
    if (x.dtype == RF_BOOL) return x.b8 ? "True" : "False";
    if (rf_dtype_is_signed(x.dtype)) return rf_arena_printf(arena, "%" PRId64, signed_value(x));
    if (rf_dtype_is_unsigned(x.dtype)) return rf_arena_printf(arena, "%" PRIu64, x.bits);
    return rf_arena_printf(arena, "%s%s", is_negative(real_value(x)) ? "-" : "",
                           shortest_magnitude(arena, x, false));
}

/* [[fill]align][sign][z][#][0][width][grouping][.precision][type]; an absent letter is 0. */
typedef struct {
    char fill[5], align, sign, grouping, type;
    bool drops_minus_zero, alternate, zero_padded;
    int width, precision; /* the precision is -1 if absent */
} format_spec;

static bool is_one_of(char c, const char *set) { return c && strchr(set, c); }

static char take_one_of(const char **cursor, const char *set) {
    if (!is_one_of(**cursor, set)) return '\0';
    return *(*cursor)++;
}

static int take_count(const char **cursor) {
    int count = 0;
    while (isdigit((unsigned char)**cursor) && count <= MOST_WIDTH)
        count = 10 * count + *(*cursor)++ - '0';
    return count;
}

/* The bytes in the first `characters` characters of UTF-8 text. */
static int prefix_bytes(const char *text, int characters) {
    int bytes = 0;
    for (; text[bytes]; bytes++)
        if ((text[bytes] & 0xC0) != 0x80 && characters-- == 0) break;
    return bytes;
}

static format_spec read_spec(rf_arena *arena, const char *text, rf_pos at) {
    format_spec spec = {.precision = -1};
    const char *cursor = text;
    int fill_bytes = prefix_bytes(text, 1);
    if (fill_bytes < (int)sizeof spec.fill && is_one_of(text[fill_bytes], "<>=^")) {
        memcpy(spec.fill, text, (size_t)fill_bytes);
        cursor += fill_bytes;
    }
    spec.align = take_one_of(&cursor, "<>=^");
    spec.sign = take_one_of(&cursor, "+- ");
    spec.drops_minus_zero = take_one_of(&cursor, "z");
    spec.alternate = take_one_of(&cursor, "#");
    spec.zero_padded = !spec.fill[0] && take_one_of(&cursor, "0");
    if (!spec.fill[0]) spec.fill[0] = spec.zero_padded ? '0' : ' ';
    spec.width = take_count(&cursor);
    spec.grouping = take_one_of(&cursor, ",_");
    if (cursor[0] == '.' && isdigit((unsigned char)cursor[1])) {
        cursor++;
        spec.precision = take_count(&cursor);
    }
    spec.type = take_one_of(&cursor, "bdoxXeEfFgG%s");
    if (spec.width > MOST_WIDTH || spec.precision > MOST_WIDTH)
        rf_raise(arena, RF_ERR_JOB, at, "a format's width and precision are at most %d",
                 MOST_WIDTH);
    if (*cursor)
        rf_raise(arena, RF_ERR_JOB, at, "invalid format '%s'; write one like .3f, 08d or >10",
                 text);
    return spec;
}

static char *repeated(rf_arena *arena, const char *unit, int count) {
    size_t size = strlen(unit);
    char *text = rf_arena_alloc(arena, (size_t)count * size + 1, 1);
    for (size_t i = 0; i < (size_t)count * size; i++) text[i] = unit[i % size];
    return text;
}

static const char *padded(rf_arena *arena, const format_spec *spec, const char *prefix,
                          const char *body) {
    int room = spec->width - (int)strlen(prefix);
    for (const char *c = body; *c; c++) room -= (*c & 0xC0) != 0x80;
    room = RF_MAX(room, 0);
    int before = spec->align == '^' ? room / 2 : 0, inside = spec->align == '=' ? room : 0;
    if (spec->align == '>') before = room;
    return rf_arena_printf(arena, "%s%s%s%s%s", repeated(arena, spec->fill, before), prefix,
                           repeated(arena, spec->fill, inside), body,
                           repeated(arena, spec->fill, room - before - inside));
}

/* Groups the digits that `body` starts with, adding zeros until it is `width` long. */
static const char *grouped(rf_arena *arena, const format_spec *spec, const char *body, int width) {
    bool binary = is_one_of(spec->type, "boxX");
    int group = binary ? 4 : 3, digits = (int)(binary ? strlen(body) : strspn(body, "0123456789"));
    if (!digits) return body;
    const char *rest = body + digits;
    int count = digits;
    while (count + (count - 1) / group + (int)strlen(rest) < width) count++;
    char *text = rf_arena_alloc(arena, (size_t)count + 1, 2), *cursor = text;
    for (int left = count; left > 0; left--) {
        *cursor++ = (char)(left > digits ? '0' : body[digits - left]);
        if (left > 1 && (left - 1) % group == 0) *cursor++ = spec->grouping;
    }
    return rf_arena_printf(arena, "%s%s", text, rest);
}

static const char *integer_body(rf_arena *arena, uint64_t magnitude, char type) {
    if (type == 'o') return rf_arena_printf(arena, "%" PRIo64, magnitude);
    if (type == 'x' || type == 'X') return rf_arena_printf(arena, "%" PRIx64, magnitude);
    if (type != 'b') return rf_arena_printf(arena, "%" PRIu64, magnitude);
    int count = 64 - __builtin_clzll(magnitude | 1);
    char *bits = rf_arena_alloc(arena, (size_t)count + 1, 1);
    for (int i = 0; i < count; i++) bits[i] = (char)('0' + (magnitude >> (count - 1 - i) & 1));
    return bits;
}

static const char *float_body(rf_arena *arena, double magnitude, const format_spec *spec) {
    int precision = spec->precision < 0 ? 6 : spec->precision;
    bool keeps = spec->alternate;
    switch (tolower(spec->type)) {
    case 'e': return rf_arena_printf(arena, keeps ? "%#.*e" : "%.*e", precision, magnitude);
    case 'f': return rf_arena_printf(arena, keeps ? "%#.*f" : "%.*f", precision, magnitude);
    case 'g': return rf_arena_printf(arena, keeps ? "%#.*g" : "%.*g", precision, magnitude);
    case '%':
        return rf_arena_printf(arena, keeps ? "%#.*f%%" : "%.*f%%", precision, 100 * magnitude);
    default: break;
    }
    if (spec->precision < 0 || !isfinite(magnitude))
        return shortest_magnitude(arena, (rf_scalar){.dtype = RF_F64, .f64 = magnitude}, keeps);
    precision = RF_MAX(precision, 1);
    decimal d = rounded_decimal(arena, magnitude, precision);
    return decimal_text(arena, d, d.exponent >= -4 && d.exponent < precision - 1, keeps);
}

static bool suits_integer(const format_spec *spec) {
    return spec->precision < 0 && !spec->drops_minus_zero &&
           !(spec->grouping == ',' && is_one_of(spec->type, "boxX"));
}

const char *rf_format_spec(rf_arena *arena, rf_scalar x, const char *spec_text, rf_pos at) {
    if (!spec_text || (!*spec_text && x.dtype == RF_BOOL)) return rf_format_scalar(arena, x);
    format_spec spec = read_spec(arena, spec_text, at);
    bool is_float = rf_dtype_is_float(x.dtype);
    bool as_integer = spec.type ? is_one_of(spec.type, "bdoxX") : !is_float;
    if (spec.type == 's' || (as_integer && (is_float || !suits_integer(&spec))))
        rf_raise(arena, RF_ERR_JOB, at, "the format '%s' does not suit %s; write one like %s",
                 spec_text, rf_dtype_name(x.dtype), is_float ? ".3f or .6g" : "d or .1f");
    if (!spec.align) spec.align = spec.zero_padded ? '=' : '>';

    double value = real_value(x);
    bool negative = is_negative(value);
    const char *body =
        as_integer ? integer_body(arena, negative ? -(uint64_t)signed_value(x) : x.bits, spec.type)
                   : float_body(arena, fabs(value), &spec);
    if (spec.drops_minus_zero && strtod(body, NULL) == 0) negative = false;

    char prefix[4] = {0}, *end = prefix;
    if (negative || is_one_of(spec.sign, "+ ")) *end++ = (char)(negative ? '-' : spec.sign);
    if (spec.alternate && is_one_of(spec.type, "boxX")) {
        *end++ = '0';
        *end++ = spec.type;
    }
    if (is_one_of(spec.type, "XEFG")) {
        char *upper = rf_arena_copy(arena, body, strlen(body));
        for (char *c = upper; *c; c++) *c = (char)toupper((unsigned char)*c);
        body = upper;
    }
    bool zeros_are_digits = spec.align == '=' && spec.fill[0] == '0';
    if (spec.grouping)
        body = grouped(arena, &spec, body, zeros_are_digits ? spec.width - (int)(end - prefix) : 0);
    return padded(arena, &spec, prefix, body);
}

const char *rf_format_text(rf_arena *arena, const char *text, const char *spec_text, rf_pos at) {
    format_spec spec = read_spec(arena, spec_text, at);
    if (spec.sign || spec.alternate || spec.drops_minus_zero || spec.grouping ||
        spec.align == '=' || (spec.type && spec.type != 's'))
        rf_raise(arena, RF_ERR_JOB, at,
                 "the format '%s' does not suit a string; write one like >10", spec_text);
    if (spec.precision >= 0)
        text = rf_arena_copy(arena, text, (size_t)prefix_bytes(text, spec.precision));
    return padded(arena, &spec, "", text);
}

/* Numbers, decimals and times, from Arrow's buffers to a leaf's dtype. */
#include "base/leaves.h"
#include "io/arrow/runs.h"

#include <math.h>

bool rf_arrow_allow_null(const rf_arrow_leaf *leaf, rf_error *err) {
    return leaf->has_nulls || !rf_lacks_null_value(leaf->type) ||
           !rf_fail(err, RF_ERR_IO, "it has a null, though its metadata says that it has none");
}

static uint64_t null_bits(const rf_type *type) {
    if (type->kind == RF_TYPE_TIME) return (uint64_t)RF_NAT;
    if (type->dtype == RF_F16) return 0x7E00;
    if (type->dtype == RF_F32) return 0x7FC00000;
    return type->dtype == RF_F64 ? UINT64_C(0x7FF8) << 48 : 0;
}

RF_INLINE void store(char *to, int64_t at, int size, uint64_t bits) {
    switch (size) { /* a constant size makes the copy one instruction */
    case 1: memcpy(to + at, &bits, 1); break;
    case 2: memcpy(to + at * 2, &bits, 2); break;
    case 4: memcpy(to + at * 4, &bits, 4); break;
    default: memcpy(to + at * 8, &bits, 8);
    }
}

bool rf_arrow_is_verbatim(const rf_arrow_leaf *leaf, const rf_arrow_level *level) {
    const rf_arrow_encoding *e = &level->encoding;
    return (e->kind == RF_ARROW_NUMBER || e->kind == RF_ARROW_TIME) &&
           level->values == level->array && e->dtype == leaf->type->dtype && e->dtype != RF_BOOL &&
           e->time.unit == leaf->type->time.unit;
}

static double of_half(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(fraction + 1024, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

/* What stays the same within a run. */
typedef struct {
    rf_arrow_encoding from;
    const char *values;
    rf_dtype to;
    int64_t ticks; /* of the leaf, in one of the source */
    long double
        power; /* of ten, by which a decimal is divided, or with a negative scale multiplied */
} conversion;

/* False if it takes more than 64 bits. `wide` is set then. */
static bool read_decimal(const conversion *c, int64_t place, int64_t *narrow, long double *wide) {
    int words = (int)(c->from.size / 8);
    *narrow =
        (int64_t)rf_arrow_integer(words ? RF_I64 : RF_I32, c->values, place * RF_MAX(words, 1));
    bool fits = true;
    for (int i = 1; i < words; i++)
        fits &= rf_scalar_at(RF_I64, c->values, place * words + i).i64 == (*narrow < 0 ? -1 : 0);
    if (fits) return true;
    *wide = (long double)rf_scalar_at(RF_I64, c->values, (place + 1) * words - 1).i64;
    for (int i = words - 2; i >= 0; i--)
        *wide = *wide * 0x1p64L + rf_scalar_at(RF_U64, c->values, place * words + i).u64;
    return false;
}

static double decimal_as_double(const conversion *c, int64_t place) {
    enum { EXACT_POWERS = 22 };
    int64_t narrow;
    long double wide;
    if (read_decimal(c, place, &narrow, &wide)) {
        bool rounds_once = c->from.scale >= 0 && c->from.scale <= EXACT_POWERS &&
                           narrow < INT64_C(1) << 53 && narrow > -(INT64_C(1) << 53);
        if (rounds_once) return (double)narrow / (double)c->power;
        wide = narrow;
    }
    return (double)(c->from.scale < 0 ? wide * c->power : wide / c->power);
}

static uint64_t float_bits(rf_dtype dtype, double value) {
    rf_scalar scalar = {.bits = 0};
    if (dtype == RF_F32)
        scalar.f32 = (float)value;
    else
        scalar.f64 = value;
    return scalar.bits;
}

/* False if the leaf's dtype cannot hold it. */
RF_INLINE bool convert_one(const conversion *c, int64_t place, uint64_t *bits) {
    rf_dtype from = c->from.dtype;
    __int128 integer;
    if (c->from.kind == RF_ARROW_DECIMAL && c->to == RF_F64) {
        *bits = float_bits(RF_F64, decimal_as_double(c, place));
        return true;
    }
    if (c->from.kind == RF_ARROW_DECIMAL) {
        int64_t narrow;
        if (!read_decimal(c, place, &narrow, &(long double){0})) return false;
        integer = narrow;
    } else if (rf_dtype_is_float(from)) {
        rf_scalar x = rf_scalar_at(from, c->values, place);
        *bits = from == c->to ? x.bits : float_bits(c->to, from == RF_F16 ? of_half(x.f16) : x.f32);
        return true;
    } else if (from == RF_BOOL) {
        integer = rf_arrow_bit((const uint8_t *)c->values, place);
    } else {
        integer = rf_arrow_integer(from, c->values, place) * c->ticks;
    }
    if (c->to == RF_F64) {
        *bits = float_bits(RF_F64, (double)integer);
        return (__int128)(double)integer == integer;
    }
    *bits = (uint64_t)integer;
    return c->to != RF_I64 || integer == (int64_t)integer;
}

static conversion conversion_of(const rf_arrow_leaf *leaf, const rf_arrow_level *level) {
    conversion c = {level->encoding, level->values->buffers[1], leaf->type->dtype, 1, 1};
    if (c.from.kind == RF_ARROW_TIME)
        c.ticks = (int64_t)(rf_tick_length(c.from.time) / rf_tick_length(leaf->type->time));
    for (int i = RF_MAX(c.from.scale, -c.from.scale); i > 0; i--) c.power *= 10;
    return c;
}

/* False if the run is not of a kind that a simple loop copies. What it gives for nulls is any. */
static bool copy_quickly(const rf_arrow_leaf *leaf, const rf_arrow_level *level, int64_t first,
                         int64_t count, char *to) {
    const rf_arrow_encoding *e = &level->encoding;
    const char *from = level->values->buffers[1];
    int size = rf_dtype_size(leaf->type->dtype);
    if (level->values != level->array || e->kind == RF_ARROW_DECIMAL ||
        e->time.unit != leaf->type->time.unit)
        return false;
    if (rf_arrow_is_verbatim(leaf, level))
        memcpy(to, from + first * size, (size_t)(count * size));
    else if (e->dtype == RF_BOOL && size == 1)
        for (int64_t i = 0; i < count; i++) to[i] = rf_arrow_bit((const uint8_t *)from, first + i);
    else if (e->dtype == RF_I32 && leaf->type->dtype == RF_I64)
        for (int64_t i = 0; i < count; i++)
            store(to, i, 8, (uint64_t)(int64_t)rf_scalar_at(RF_I32, from, first + i).i32);
    else
        return false;
    return true;
}

bool rf_arrow_convert(const rf_arrow_leaf *leaf, const rf_arrow_level *level, int64_t first,
                      int64_t count, char *to, rf_error *err) {
    int size = rf_dtype_size(leaf->type->dtype);
    uint64_t null = null_bits(leaf->type);
    bool has_null = !level;
    if (!level) {
        for (int64_t i = 0; i < count; i++) store(to, i, size, null);
    } else if (copy_quickly(leaf, level, first, count, to)) {
        for (int64_t i = 0, at = first; level->validity && i < count; i++, at++) {
            if (level->validity[at >> 3] == UINT8_MAX) {
                i += 7 - (at & 7);
                at |= 7;
            } else if (!rf_arrow_bit(level->validity, at)) {
                store(to, i, size, null);
                has_null = true;
            }
        }
    } else {
        conversion c = conversion_of(leaf, level);
        for (int64_t i = 0; i < count; i++) {
            int64_t place = rf_arrow_place(level, first + i);
            uint64_t bits = null;
            has_null |= place < 0;
            if (place >= 0 && !convert_one(&c, place, &bits))
                return !rf_fail(err, RF_BECAUSE(RF_ERR_DATA, RF_CAUSE_OVERFLOW),
                                "it has a value that %s cannot hold",
                                c.from.kind == RF_ARROW_TIME ? "the other files' unit of time"
                                                             : rf_dtype_name(c.to));
            store(to, i, size, bits);
        }
    }
    return !has_null || rf_arrow_allow_null(leaf, err);
}

/* Up to its zone, each part of the text has a fixed place, so all of this is element-wise work on
 * columns of bytes. */
#include "lang/lower/iso_text.h"

#include "lang/lower/calendar.h"
#include "lang/lower/shape.h"

enum { DATE_LENGTH = 10, FRACTION_AT = 20, ZONE_LENGTH = 6 };
static const char pattern[] = "0000-00-00T00:00:00.000000000000000000";

/* Where the digits of a unit end, down to seconds. Weeks are written as days. */
static const int ends[] = {[RF_YEARS] = 4, 7, DATE_LENGTH, DATE_LENGTH, 13, 16, 19};

static int decimals_of(rf_time_unit unit) {
    return unit > RF_SECONDS ? 3 * (int)(unit - RF_SECONDS) : 0;
}

static int64_t power_of_ten(int exponent) { return exponent ? 10 * power_of_ten(exponent - 1) : 1; }

static rf_node *both(rf_context *cx, rf_node *a, rf_node *b) {
    return rf_binary(cx, RF_OP_AND, a, b);
}
static rf_node *either(rf_context *cx, rf_node *a, rf_node *b) {
    return rf_binary(cx, RF_OP_OR, a, b);
}
static rf_node *is(rf_context *cx, rf_node *x, int value) {
    return rf_with(cx, RF_OP_EQ, x, value);
}
static rf_node *times_plus(rf_context *cx, rf_node *x, int64_t factor, rf_node *addend) {
    return rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_MUL, x, factor), addend);
}

/* Reading. */

typedef struct {
    rf_node *bytes;
    rf_shape shape; /* of the array */
    int64_t width;
    rf_node *length; /* uint8: of the start of each string that fits the pattern */
} texts;

static rf_node *byte_at(rf_context *cx, const texts *t, int64_t place) {
    if (place >= t->width) return rf_int_as(cx, 0, RF_U8);
    rf_node *column = rf_take_range(cx, t->bytes, t->shape.ndim, place, 1, 1);
    return rf_graph_reshape(cx->g, column, t->shape.ndim, t->shape.dim);
}

static rf_node *as_digit(rf_context *cx, rf_node *byte) {
    return rf_with(cx, RF_OP_SUB, byte, '0');
}
static rf_node *is_digit(rf_context *cx, rf_node *byte) {
    return rf_with(cx, RF_OP_LT, as_digit(cx, byte), 10);
}

static rf_node *matching_length(rf_context *cx, const texts *t) {
    rf_node *length = rf_int_as(cx, 0, RF_U8), *goes_on = rf_bool(cx, true);
    for (int place = 0; pattern[place] && place < t->width; place++) {
        rf_node *byte = byte_at(cx, t, place);
        rf_node *fits = pattern[place] == '0' ? is_digit(cx, byte) : is(cx, byte, pattern[place]);
        if (pattern[place] == 'T') fits = either(cx, fits, is(cx, byte, ' '));
        goes_on = both(cx, goes_on, fits);
        length = rf_binary(cx, RF_OP_ADD, length, rf_cast(cx, goes_on, RF_U8));
    }
    return length;
}

/* Digits that a string lacks are zeros. */
static rf_node *number_at(rf_context *cx, const texts *t, int start, int count) {
    rf_dtype dtype = count <= 2 ? RF_U8 : count <= 9 ? RF_I32 : RF_I64;
    rf_node *number = rf_int_as(cx, 0, dtype);
    for (int place = start; place < start + count; place++) {
        rf_node *digit = rf_choose(cx, rf_at_least(cx, t->length, place + 1),
                                   as_digit(cx, byte_at(cx, t, place)), rf_int_as(cx, 0, RF_U8));
        number = times_plus(cx, number, 10, rf_cast(cx, digit, dtype));
    }
    return rf_cast(cx, number, RF_I64);
}

static rf_node *pair_of(rf_context *cx, const texts *t, rf_time_unit unit) {
    return number_at(cx, t, ends[unit] - 2, 2);
}

/* The bytes that follow the pattern, up to one more than a zone has. */
static void find_rest(rf_context *cx, const texts *t, rf_node *rest[ZONE_LENGTH + 1]) {
    for (int k = 0; k <= ZONE_LENGTH; k++) {
        rest[k] = rf_int_as(cx, 0, RF_U8);
        for (int length = ends[RF_YEARS]; length < (int)sizeof pattern && length + k < t->width;
             length++)
            if (pattern[length - 1] == '0' && (pattern[length] != '0' || length > FRACTION_AT))
                rest[k] =
                    rf_choose(cx, is(cx, t->length, length), byte_at(cx, t, length + k), rest[k]);
    }
}

static rf_node *pair_value(rf_context *cx, rf_node *const pair[2]) {
    return times_plus(cx, as_digit(cx, pair[0]), 10, as_digit(cx, pair[1]));
}

static rf_node *is_pair_below(rf_context *cx, rf_node *const pair[2], int limit) {
    return both(cx, both(cx, is_digit(cx, pair[0]), is_digit(cx, pair[1])),
                rf_with(cx, RF_OP_LT, pair_value(cx, pair), limit));
}

/* The minutes that the zone is ahead. Sets *ok to whether the string ends as it may. */
static rf_node *read_zone(rf_context *cx, const texts *t, rf_node **ok) {
    rf_node *rest[ZONE_LENGTH + 1];
    find_rest(cx, t, rest);
    rf_node *has_colon = is(cx, rest[3], ':'), *has_no_minutes = is(cx, rest[3], 0), *tail[3];
    for (int k = 0; k < 3; k++) tail[k] = rf_choose(cx, has_colon, rest[4 + k], rest[3 + k]);
    rf_node *is_behind = is(cx, rest[0], '-');
    rf_node *is_offset =
        both(cx, either(cx, is_behind, is(cx, rest[0], '+')), is_pair_below(cx, rest + 1, 24));
    is_offset =
        both(cx, is_offset,
             either(cx, has_no_minutes, both(cx, is_pair_below(cx, tail, 60), is(cx, tail[2], 0))));
    rf_node *has_zone = either(cx, is_offset, both(cx, is(cx, rest[0], 'Z'), is(cx, rest[1], 0)));
    *ok = either(cx, is(cx, rest[0], 0),
                 both(cx, has_zone, rf_at_least(cx, t->length, ends[RF_HOURS])));

    rf_node *minutes = rf_choose(cx, has_no_minutes, rf_int_as(cx, 0, RF_U8), pair_value(cx, tail));
    minutes = times_plus(cx, rf_cast(cx, pair_value(cx, rest + 1), RF_I64), 60,
                         rf_cast(cx, minutes, RF_I64));
    return rf_choose(cx, is_offset,
                     rf_choose(cx, is_behind, rf_unary(cx, RF_OP_NEG, minutes), minutes),
                     rf_int(cx, 0));
}

static rf_node *is_missing(rf_context *cx, const texts *t) {
    rf_node *is_nat = is(cx, byte_at(cx, t, 3), 0);
    for (int place = 0; place < 3; place++)
        is_nat =
            both(cx, is_nat,
                 is(cx, rf_with(cx, RF_OP_OR, byte_at(cx, t, place), 'a' ^ 'A'), "nat"[place]));
    return either(cx, is_nat, is(cx, byte_at(cx, t, 0), 0));
}

/* Counts from 0. */
static rf_node *month_or_day(rf_context *cx, const texts *t, rf_time_unit unit) {
    return rf_binary(cx, RF_OP_SUB, pair_of(cx, t, unit),
                     rf_cast(cx, rf_at_least(cx, t->length, ends[unit]), RF_I64));
}

static rf_node *is_below(rf_context *cx, rf_node *x, rf_node *limit) {
    return rf_binary(cx, RF_OP_LT, rf_cast(cx, x, RF_U64), rf_cast(cx, limit, RF_U64));
}

/* Seconds since 1970. Sets *ok to whether the string is a time. */
static rf_node *read_seconds(rf_context *cx, const texts *t, rf_node **ok) {
    rf_node *ahead = read_zone(cx, t, ok), *is_whole = rf_at_least(cx, t->length, FRACTION_AT + 1);
    for (rf_time_unit unit = RF_YEARS; unit <= RF_SECONDS; unit++)
        is_whole = either(cx, is_whole, is(cx, t->length, ends[unit]));
    rf_node *month = month_or_day(cx, t, RF_MONTHS), *day = month_or_day(cx, t, RF_DAYS);
    *ok = both(cx, both(cx, *ok, is_whole), is_below(cx, month, rf_int(cx, 12)));
    month = times_plus(cx, rf_with(cx, RF_OP_SUB, number_at(cx, t, 0, 4), 1970), 12, month);
    rf_node *first = rf_first_day_of_month(cx, month),
            *next = rf_first_day_of_month(cx, rf_with(cx, RF_OP_ADD, month, 1));
    *ok = both(cx, *ok, is_below(cx, day, rf_binary(cx, RF_OP_SUB, next, first)));
    rf_node *count = rf_binary(cx, RF_OP_ADD, first, day);
    for (rf_time_unit unit = RF_HOURS; unit <= RF_SECONDS; unit++) {
        int limit = unit == RF_HOURS ? 24 : 60;
        *ok = both(cx, *ok, rf_with(cx, RF_OP_LT, pair_of(cx, t, unit), limit));
        count = times_plus(cx, count, limit, pair_of(cx, t, unit));
    }
    return times_plus(cx, ahead, -60, count);
}

rf_node *rf_parse_iso(rf_context *cx, rf_node *bytes, rf_time_type type) {
    int ndim = bytes->shape.ndim - 1;
    texts t = {bytes, rf_shape_of(bytes->shape.rows, ndim, bytes->shape.dim),
               bytes->shape.dim[ndim], NULL};
    if (!t.width) return rf_graph_full(cx->g, &t.shape, rf_int(cx, RF_NAT));
    t.length = matching_length(cx, &t);
    rf_node *ok, *seconds = read_seconds(cx, &t, &ok), *missing = is_missing(cx, &t);
    rf_times x = {
        rf_graph_check(cx->g, rf_nat_where(cx, missing, seconds), either(cx, missing, ok),
                       "a string is no time of the form 2024-01-05 or 2024-01-05T10:30:00", NULL,
                       NULL),
        rf_datetime_in(RF_SECONDS)};
    if (type.unit > RF_SECONDS) {
        /* Before 1970 the fraction counts back from the next second, so that no step overflows. */
        rf_time_type fine = rf_datetime_in(type.unit);
        rf_node *fraction = number_at(cx, &t, FRACTION_AT, decimals_of(type.unit));
        rf_node *borrows = rf_cast(
            cx, both(cx, rf_with(cx, RF_OP_LT, seconds, 0), rf_unary(cx, RF_OP_NOT, missing)),
            RF_I64);
        x.ticks = rf_binary(cx, RF_OP_ADD, x.ticks, borrows);
        fraction = times_plus(cx, borrows, -power_of_ten(decimals_of(type.unit)), fraction);
        x = (rf_times){rf_add_ticks(cx, rf_convert_ticks(cx, x, fine), fraction, type), fine};
    }
    return rf_convert_ticks(cx, x, type);
}

/* Writing. */

/* Puts the last `count` digits of a number before `end`. */
static void put_digits(rf_context *cx, rf_node **end, rf_node *number, int count) {
    if (count <= 9) number = rf_cast(cx, number, RF_U32);
    for (; count > 0; count--) {
        rf_node *tens = rf_with(cx, RF_OP_FLOOR_DIV, number, 10);
        rf_node *digit = rf_binary(cx, RF_OP_SUB, number, rf_with(cx, RF_OP_MUL, tens, 10));
        *--end = rf_with(cx, RF_OP_ADD, rf_cast(cx, digit, RF_U8), '0');
        number = tens;
    }
}

rf_node *rf_format_iso(rf_context *cx, rf_times x) {
    rf_node *columns[sizeof pattern], *missing = rf_is_nat(cx, x.ticks);
    rf_time_unit unit = x.type.unit ? x.type.unit : RF_YEARS;
    int decimals = decimals_of(unit), length = decimals ? FRACTION_AT + decimals : ends[unit];
    for (int place = 0; place < FRACTION_AT; place++)
        columns[place] = rf_int_as(cx, pattern[place], RF_U8);
    rf_calendar calendar = x.type.calendar;
    x.type.calendar = RF_NO_CALENDAR;
    rf_node *count =
        unit <= RF_DAYS ? rf_calendar_days(cx, x) : rf_convert_ticks(cx, x, rf_datetime_in(unit));
    for (rf_time_unit part = unit; part > RF_DAYS; part = RF_MIN(part - 1, RF_SECONDS)) {
        bool is_fraction = part > RF_SECONDS;
        int64_t limit = is_fraction ? power_of_ten(decimals) : part == RF_HOURS ? 24 : 60;
        put_digits(cx, columns + (is_fraction ? length : ends[part]),
                   rf_with(cx, RF_OP_MOD, count, limit), is_fraction ? decimals : 2);
        count = rf_with(cx, RF_OP_FLOOR_DIV, count, limit);
    }
    rf_date date = rf_date_of_day(cx, calendar, count);
    date.year = rf_graph_check(
        cx->g, date.year, either(cx, missing, is_below(cx, date.year, rf_int(cx, 10000))),
        "an array of times becomes strings only for the years 0 to 9999, not {0}", date.year, NULL);
    put_digits(cx, columns + ends[RF_YEARS], date.year, 4);
    put_digits(cx, columns + ends[RF_MONTHS], date.month, 2);
    put_digits(cx, columns + ends[RF_DAYS], date.day, 2);
    int axis = x.ticks->shape.ndim;
    for (int place = 0; place < length; place++)
        columns[place] = rf_insert_axis(
            cx,
            rf_choose(cx, missing, rf_int_as(cx, place < 3 ? "NaT"[place] : 0, RF_U8),
                      columns[place]),
            axis);
    return rf_graph_concat(cx->g, columns, length, axis);
}

#include "lang/lower/ticks.h"

#include "lang/lower/calendar.h"

#include <math.h>

enum { MILLION = 1000000 };

static const char *name_of(rf_context *cx, rf_time_type type) {
    return rf_time_type_name(cx->arena, type);
}

static bool is_false(const rf_node *x) { return rf_is_const(x) && !x->value.b8; }

static rf_node *either(rf_context *cx, rf_node *a, rf_node *b) {
    return is_false(a) ? b : is_false(b) ? a : rf_binary(cx, RF_OP_OR, a, b);
}

rf_node *rf_is_nat(rf_context *cx, rf_node *ticks) { return rf_with(cx, RF_OP_EQ, ticks, RF_NAT); }

rf_node *rf_either_is_nat(rf_context *cx, rf_node *a, rf_node *b) {
    return either(cx, rf_is_nat(cx, a), rf_is_nat(cx, b));
}

rf_node *rf_nat_where(rf_context *cx, rf_node *missing, rf_node *ticks) {
    return is_false(missing) ? ticks : rf_choose(cx, missing, rf_int(cx, RF_NAT), ticks);
}

/* NaT where `missing`. Elsewhere `fits` must hold. */
static rf_node *checked(rf_context *cx, rf_node *ticks, rf_node *missing, rf_node *fits,
                        rf_time_type type) {
    const char *message = rf_arena_printf(
        cx->arena, "a value overflows %s; convert to a coarser unit first, with astype",
        name_of(cx, type));
    return rf_graph_check(cx->g, rf_nat_where(cx, missing, ticks), either(cx, missing, fits),
                          message, NULL, NULL);
}

/* For any x but NaT. */
static rf_node *is_within(rf_context *cx, rf_node *x, int64_t limit) {
    return rf_with(cx, RF_OP_LE, rf_unary(cx, RF_OP_ABS, x), limit);
}

/* Arithmetic. */

/* a + b, where `missing` covers both. */
static rf_node *add(rf_context *cx, rf_node *a, rf_node *b, rf_node *missing, rf_time_type type) {
    rf_node *sum = rf_binary(cx, RF_OP_ADD, a, b), *fits;
    if (rf_is_const(b) && b->value.i64 != RF_NAT) {
        int64_t step = b->value.i64;
        fits = step < 0 ? rf_at_least(cx, a, -INT64_MAX - step)
                        : rf_with(cx, RF_OP_LE, a, INT64_MAX - step);
    } else { /* a sum that wraps has the other sign than both its terms */
        rf_node *turned = rf_binary(cx, RF_OP_AND, rf_binary(cx, RF_OP_XOR, a, sum),
                                    rf_binary(cx, RF_OP_XOR, b, sum));
        fits = rf_binary(cx, RF_OP_AND, rf_at_least(cx, turned, 0),
                         rf_with(cx, RF_OP_NE, sum, RF_NAT));
    }
    return checked(cx, sum, missing, fits, type);
}

rf_node *rf_add_ticks(rf_context *cx, rf_node *a, rf_node *b, rf_time_type type) {
    rf_node *missing = rf_either_is_nat(cx, a, b);
    return rf_is_const(a) ? add(cx, b, a, missing, type) : add(cx, a, b, missing, type);
}

rf_node *rf_subtract_ticks(rf_context *cx, rf_node *a, rf_node *b, rf_time_type type) {
    return add(cx, a, rf_unary(cx, RF_OP_NEG, b), rf_either_is_nat(cx, a, b), type);
}

rf_node *rf_multiply_ticks(rf_context *cx, rf_node *ticks, rf_node *factor, rf_time_type type) {
    if (rf_is_exactly(factor, 1)) return ticks;
    rf_node *product = rf_binary(cx, RF_OP_MUL, ticks, factor), *fits;
    if (rf_is_const(factor) && factor->value.i64 > 0) {
        fits = is_within(cx, ticks, INT64_MAX / factor->value.i64);
    } else { /* a product that wraps is off by a multiple of 2^64 */
        rf_node *estimate =
            rf_binary(cx, RF_OP_MUL, rf_cast(cx, ticks, RF_F64), rf_cast(cx, factor, RF_F64));
        rf_node *error = rf_binary(cx, RF_OP_SUB, estimate, rf_cast(cx, product, RF_F64));
        fits = rf_binary(cx, RF_OP_AND, is_within(cx, error, (int64_t)1 << 62),
                         rf_with(cx, RF_OP_NE, product, RF_NAT));
    }
    return checked(cx, product, rf_is_nat(cx, ticks), fits, type);
}

rf_node *rf_ticks_of_numbers(rf_context *cx, rf_node *x, rf_time_type type) {
    rf_node *ticks = rf_cast(cx, x, RF_I64);
    if (x->dtype == RF_U64)
        return checked(cx, ticks, rf_bool(cx, false), rf_at_least(cx, ticks, 0), type);
    if (!rf_dtype_is_float(x->dtype)) return ticks;
    x = rf_cast(cx, x, RF_F64);
    rf_node *fits =
        rf_binary(cx, RF_OP_LT, rf_unary(cx, RF_OP_ABS, x), rf_float_as(cx, 0x1p63, RF_F64));
    rf_node *missing = rf_unary(cx, RF_OP_NOT, rf_unary(cx, RF_OP_ISFINITE, x));
    return checked(cx, ticks, either(cx, missing, rf_with(cx, RF_OP_EQ, x, RF_NAT)), fits, type);
}

/* Decoded times. Whole seconds and their fraction go apart, so that no microsecond is lost. */

rf_node *rf_ticks_of_seconds(rf_context *cx, rf_node *seconds) {
    rf_node *whole = rf_unary(cx, RF_OP_TRUNC, seconds);
    rf_node *fraction = rf_with(cx, RF_OP_MUL, rf_binary(cx, RF_OP_SUB, seconds, whole), MILLION);
    rf_node *ticks =
        rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_MUL, rf_cast(cx, whole, RF_I64), MILLION),
                  rf_cast(cx, rf_unary(cx, RF_OP_RINT, fraction), RF_I64));
    rf_node *missing = rf_unary(cx, RF_OP_ISNAN, seconds);
    return rf_graph_check(
        cx->g, rf_nat_where(cx, missing, ticks),
        either(cx, missing, is_within(cx, seconds, 9000000000000)),
        "a time over 285,000 years from 1970 overflows its microseconds; take the times' .seconds",
        NULL, NULL);
}

rf_node *rf_seconds_of_ticks(rf_context *cx, rf_node *microseconds) {
    rf_node *whole = rf_cast(cx, rf_with(cx, RF_OP_FLOOR_DIV, microseconds, MILLION), RF_F64);
    rf_node *rest = rf_cast(cx, rf_with(cx, RF_OP_MOD, microseconds, MILLION), RF_F64);
    return rf_choose(cx, rf_is_nat(cx, microseconds), rf_float_as(cx, NAN, RF_F64),
                     rf_binary(cx, RF_OP_ADD, whole, rf_with(cx, RF_OP_DIV, rest, MILLION)));
}

/* Units. */

static __int128 common_divisor(__int128 a, __int128 b) { return b ? common_divisor(b, a % b) : a; }

static _Noreturn void refuse_calendars(rf_context *cx, rf_time_type a, rf_time_type b) {
    RF_REFUSE_AS(
        cx, TYPE,
        "%s and %s cannot be mixed, since the days of the %s calendar are no real ones; use "
        "ISO strings such as \"2001-02-28\", or the times' .year, .month and .day",
        name_of(cx, a), name_of(cx, b),
        rf_calendar_usual_name(rf_days_in_year(a.calendar) ? a.calendar : b.calendar));
}

/* Decoded times stay so beside durations, and beside others of their calendar. */
static rf_calendar common_calendar(rf_context *cx, rf_time_type a, rf_time_type b) {
    if (a.calendar == b.calendar || b.is_duration || !b.unit) return a.calendar;
    if (a.is_duration || !a.unit) return b.calendar;
    if (rf_days_in_year(a.calendar) || rf_days_in_year(b.calendar)) refuse_calendars(cx, a, b);
    return RF_NO_CALENDAR;
}

rf_time_type rf_promote_times(rf_context *cx, rf_time_type a, rf_time_type b) {
    rf_time_type coarse = a.unit < b.unit ? a : b, fine = a.unit < b.unit ? b : a;
    bool is_uneven = rf_unit_varies(coarse.unit) && !rf_unit_varies(fine.unit);
    if (is_uneven && coarse.is_duration)
        RF_REFUSE_AS(
            cx, TYPE,
            "%s and %s have no common unit, since years and months vary in length; convert "
            "one with astype",
            name_of(cx, a), name_of(cx, b));
    rf_calendar calendar = common_calendar(cx, a, b);
    if (calendar) return rf_decoded_in(calendar);
    if (is_uneven) { /* days do hold every month, where NumPy's weeks would not */
        coarse = rf_datetime_in(RF_DAYS);
        if (fine.unit == RF_WEEKS) fine = coarse;
    }
    if (coarse.unit) {
        __int128 units = rf_tick_length(coarse) / rf_tick_length(rf_timedelta_in(fine.unit));
        fine.count = (int32_t)common_divisor(units, fine.count);
    }
    return (rf_time_type){fine.unit, fine.count, a.is_duration && b.is_duration, RF_NO_CALENDAR};
}

/* Between ticks whose lengths are in a fixed ratio. `wanted` is for messages. */
static rf_node *rescale(rf_context *cx, rf_times x, rf_time_type to, rf_time_type wanted) {
    __int128 from_length = rf_tick_length(x.type), to_length = rf_tick_length(to);
    __int128 shared = common_divisor(from_length, to_length);
    __int128 factor = from_length / shared, divisor = to_length / shared;
    if (factor > INT64_MAX || divisor > INT64_MAX)
        RF_REFUSE_AS(cx, OVERFLOW,
                     "the factor between %s and %s overflows int64; convert in two steps",
                     name_of(cx, x.type), name_of(cx, wanted));
    rf_node *ticks = rf_multiply_ticks(cx, x.ticks, rf_int(cx, (int64_t)factor), wanted);
    if (divisor == 1) return ticks;
    return rf_nat_where(cx, rf_is_nat(cx, ticks),
                        rf_with(cx, RF_OP_FLOOR_DIV, ticks, (int64_t)divisor));
}

/* Days or months, within what the calendar's arithmetic can take. */
static rf_times in_calendar_unit(rf_context *cx, rf_times x, rf_time_unit unit,
                                 rf_time_type wanted) {
    rf_times y = {rescale(cx, x, rf_datetime_in(unit), wanted), rf_datetime_in(unit)};
    if (x.type.unit < RF_SECONDS || x.type.count > 1)
        y.ticks = checked(cx, y.ticks, rf_is_nat(cx, y.ticks),
                          is_within(cx, y.ticks, (int64_t)1 << 52), wanted);
    return y;
}

static rf_times months_of(rf_context *cx, rf_times x, rf_time_type wanted) {
    rf_node *day = in_calendar_unit(cx, x, RF_DAYS, wanted).ticks;
    rf_date date =
        rf_date_of_day(cx, rf_days_in_year(x.type.calendar) ? x.type.calendar : RF_PROLEPTIC, day);
    rf_node *months = rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_MUL, date.year, 12), date.month);
    return (rf_times){
        rf_nat_where(cx, rf_is_nat(cx, day), rf_with(cx, RF_OP_SUB, months, 1970 * 12 + 1)),
        rf_datetime_in(RF_MONTHS)};
}

static rf_times days_of(rf_context *cx, rf_times x, rf_time_type wanted) {
    rf_node *month = in_calendar_unit(cx, x, RF_MONTHS, wanted).ticks;
    return (rf_times){rf_nat_where(cx, rf_is_nat(cx, month), rf_first_day_of_month(cx, month)),
                      rf_datetime_in(RF_DAYS)};
}

rf_node *rf_calendar_days(rf_context *cx, rf_times x) {
    rf_time_type days = rf_datetime_in(RF_DAYS);
    if (!x.type.unit) return x.ticks;
    return (rf_unit_varies(x.type.unit) ? days_of(cx, x, days)
                                        : in_calendar_unit(cx, x, RF_DAYS, days))
        .ticks;
}

/* The Julian calendar counts from another day than the other real ones. */
static rf_node *with_lag(rf_context *cx, rf_node *microseconds, int sign, rf_time_type wanted) {
    return rf_add_ticks(cx, microseconds,
                        rf_int(cx, sign * RF_JULIAN_LAG * (int64_t)86400 * MILLION), wanted);
}

rf_node *rf_convert_ticks(rf_context *cx, rf_times x, rf_time_type to) {
    if (rf_time_types_equal(x.type, to) || !x.type.unit || !to.unit) return x.ticks;
    if (to.is_duration) return rescale(cx, x, to, to);
    /* Every calendar has the same months. */
    if (rf_days_in_year(to.calendar) ||
        (rf_days_in_year(x.type.calendar) && !rf_unit_varies(to.unit)))
        refuse_calendars(cx, x.type, to);
    if (x.type.calendar == RF_JULIAN) x.ticks = with_lag(cx, x.ticks, 1, to);
    if (rf_unit_varies(x.type.unit) != rf_unit_varies(to.unit))
        x = rf_unit_varies(to.unit) ? months_of(cx, x, to) : days_of(cx, x, to);
    rf_node *ticks = rescale(cx, x, to, to);
    return to.calendar == RF_JULIAN ? with_lag(cx, ticks, -1, to) : ticks;
}

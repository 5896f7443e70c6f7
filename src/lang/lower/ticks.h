/* src/lang/lower/ticks.h: arithmetic on the int64 ticks of times and durations (base/times.h).
 * NaT stays NaT, and a result that int64 cannot hold fails the run. Operands are scalars or of one
 * shape. */
#ifndef RF_LANG_LOWER_TICKS_H
#define RF_LANG_LOWER_TICKS_H
#include "base/times.h"
#include "lang/lower/context.h"

typedef struct {
    rf_node *ticks;
    rf_time_type type;
} rf_times;

rf_node *rf_is_nat(rf_context *cx, rf_node *ticks);
/* Whether a or b is NaT. */
rf_node *rf_either_is_nat(rf_context *cx, rf_node *a, rf_node *b);
/* NaT where `missing`, and elsewhere `ticks`. */
rf_node *rf_nat_where(rf_context *cx, rf_node *missing, rf_node *ticks);

/* NaT is the least int64, but sorts last. Keys are in that order: each is one less, and wraps. */
static inline rf_node *rf_keys_of_ticks(rf_context *cx, rf_node *ticks) {
    return rf_with(cx, RF_OP_SUB, ticks, 1);
}
static inline rf_node *rf_ticks_of_keys(rf_context *cx, rf_node *keys) {
    return rf_with(cx, RF_OP_ADD, keys, 1);
}

/* The type in which two meet, as in NumPy. It is a duration only if both are. Raises if there is
 * none. */
rf_time_type rf_promote_times(rf_context *cx, rf_time_type a, rf_time_type b);
/* x in other ticks, rounded down. Both are times, or both durations. */
rf_node *rf_convert_ticks(rf_context *cx, rf_times x, rf_time_type to);
/* The days of x, which are few enough for lower/calendar.h. */
rf_node *rf_calendar_days(rf_context *cx, rf_times x);

/* `type` is that of the result, for messages. */
rf_node *rf_add_ticks(rf_context *cx, rf_node *a, rf_node *b, rf_time_type type);
rf_node *rf_subtract_ticks(rf_context *cx, rf_node *a, rf_node *b, rf_time_type type);
/* The factor is int64. */
rf_node *rf_multiply_ticks(rf_context *cx, rf_node *ticks, rf_node *factor, rf_time_type type);
/* From numbers of any dtype. Floats are rounded toward zero, and NaN and infinities give NaT. */
rf_node *rf_ticks_of_numbers(rf_context *cx, rf_node *x, rf_time_type type);

/* Between the float64 seconds of decoded times and their ticks, which are the nearest microseconds.
 */
rf_node *rf_ticks_of_seconds(rf_context *cx, rf_node *seconds);
rf_node *rf_seconds_of_ticks(rf_context *cx, rf_node *microseconds);
#endif

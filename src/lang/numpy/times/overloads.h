/* src/lang/numpy/times/overloads.h: NumPy's functions on times and durations. Most are the function
 * of numbers, applied to the ticks. Those that only move elements, or that sort one array, take
 * times by themselves and are not here. */
#ifndef RF_LANG_NUMPY_TIMES_OVERLOADS_H
#define RF_LANG_NUMPY_TIMES_OVERLOADS_H
#include "lang/object/call.h"
#include "lang/object/times.h"

/* The result of the call if it is on times, and otherwise NULL. */
rf_object *rf_call_on_times(rf_context *cx, const rf_function *function, const rf_call *call);

/* The rest is for this folder. */

/* A call that is being turned into one on numbers. */
typedef struct {
    const rf_function *function;
    rf_call call;                 /* a copy, to change */
    int slots[RF_MAX_PARAMETERS]; /* of the parameters that may be times */
    int count;
    int variant;
} rf_time_call;

typedef struct {
    const char *names;    /* of functions */
    const char *operands; /* the parameters that may be times, or that may name their dtype */
    rf_object *(*lower)(rf_context *cx, rf_time_call *c);
    int variant;
} rf_time_overload;

/* Each ends with a row of zeros. */
extern const rf_time_overload rf_time_creation_overloads[], rf_time_type_overloads[],
    rf_time_statistics_overloads[];

static inline rf_object **rf_time_operand(rf_time_call *c, int index) {
    return &c->call.arg[c->slots[index]];
}
/* The place of the argument with that name; NULL if the function has no such parameter. */
rf_object **rf_time_argument(rf_time_call *c, const char *name);
/* Brings the operands to one type, which it returns, and puts their ticks in their place. With
 * `as_keys`, NaT is the greatest (lower/ticks.h). */
rf_time_type rf_unwrap_operands(rf_context *cx, rf_time_call *c, bool as_keys);
/* Calls the function of numbers. */
static inline rf_object *rf_call_plainly(rf_context *cx, const rf_time_call *c) {
    return c->function->lower(cx, &c->call);
}
/* The same, for a result that is ticks. */
rf_object *rf_call_for_times(rf_context *cx, const rf_time_call *c, rf_time_type type);
/* Refuses times, for a function that takes only durations. */
void rf_check_durations(rf_context *cx, const rf_time_call *c, rf_time_type type);
#endif

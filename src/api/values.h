/* src/api/values.h: the handles that a program holds, and how a call makes one.
 * Handles have a lock of their own, so that releasing one never waits for a computation. */
#ifndef RF_API_VALUES_H
#define RF_API_VALUES_H
#include "api/intent.h"

/* The steps that have filled one output so far. The handles of the file and of its parts share it.
 * Expressions do not point at it, so there is no cycle. */
typedef struct {
    atomic_int_least64_t references;
    rf_expression *last_step; /* for the holder of the context's lock */
} rf_output_steps;

struct riffle_value {
    riffle_context *context;
    /* A write changes it, under both the context's lock and that of the handles: see writes.h. */
    rf_expression *expression;
    rf_expression *first;    /* what it was at first, which `expression` keeps alive */
    rf_output_steps *output; /* NULL unless it is an output or a part of one */
    atomic_int holders;      /* the program, and the calls that are using it */
    atomic_uint_least64_t writes;
    uint64_t serial;
    riffle_value *older, *newer;
    riffle_value *next_sharer, **link_to_it; /* in one of the lists of writes.c, unless NULL */
};

/* Local, like the rest. Takes over the reference to the expression, which may be NULL for memory
 * that ran out. NULL on failure, and for a NULL context. */
riffle_value *rf_value_new(riffle_context *context, rf_expression *expression, rf_error *err);
/* Ends the call that makes a value. Gives it to the program, or drops it if the call has failed. */
riffle_value *rf_value_hand_over(riffle_value *value, riffle_status status);
/* A callback may release any value, so a call holds those that it uses. Both accept NULL. */
riffle_value *rf_value_hold(riffle_value *value);
void rf_value_drop(riffle_value *value);

/* The lock of the handles, for a context that a fork may have left behind. */
void rf_values_lock(riffle_context *context);
void rf_values_unlock(riffle_context *context);
/* The value's expression with one more reference, for a caller without the context's lock. */
rf_expression *rf_value_expression(const riffle_value *value);

/* Fails unless the value can be used in this context. For NULL, that is with the thread's earlier
 * error, so call it on the program's thread. */
rf_status rf_value_check(const riffle_context *context, const riffle_value *value, rf_error *err);
/* Checks the operands, and makes an expression of them, not yet tried. The operands of a call may
 * be keywords. `owner` comes before them, unless the kind has none. NULL on failure. */
riffle_value *rf_value_compose(riffle_context *context, rf_expression_kind kind, const char *text,
                               riffle_value *owner, int count, riffle_value *const *operands,
                               rf_error *err);

/* For an intent: the value's expression, or for an output the last step in filling it. */
rf_expression *rf_value_subject(const riffle_value *value);

/* As rf_api_run, for a call whose first part ran on the program's thread and may have failed
 * there. The body runs only if it has not. The first is local. The second is collective: the body
 * runs only if all ranks have that intent, and none has failed. */
riffle_status rf_run_locally(riffle_context *context, const rf_error *failure, rf_body *body,
                             void *argument);
riffle_status rf_run_together(riffle_context *context, const rf_error *failure,
                              const rf_intent *intent, rf_body *body, void *argument);
#endif

/* Cancelling, and telling afterwards whether a signal was the cause of a failure. */
#include "runner/comm/stop.h"
#include "api/context.h"
#include "io/fs/lockfile.h"
#include "riffle_tools.h"

_Static_assert((int)RIFFLE_STOP_PROMPTLY == RF_STOP_PROMPTLY &&
                   (int)RIFFLE_STOP_PATIENTLY == RF_STOP_PATIENTLY &&
                   (int)RIFFLE_STOP_AT_ONCE == RF_STOP_AT_ONCE,
               "the two kinds of manner have the same numbers");

void riffle_stop(riffle_context *context, int signal) {
    bool is_signal = signal > 0 && signal < RF_NO_SIGNAL;
    if (context) rf_interrupt_set(&context->group.interrupt, is_signal ? signal : RF_NO_SIGNAL);
}

void riffle_cancel(riffle_context *context) { riffle_stop(context, RF_NO_SIGNAL); }

riffle_stop_manner riffle_how_to_stop(const riffle_context *context) {
    return context ? (riffle_stop_manner)context->group.interrupt.manner : RIFFLE_STOP_PROMPTLY;
}

void riffle_remove_unfinished_outputs(riffle_context *context) {
    if (context) context->removed_outputs = true;
    rf_lockfiles_abandon();
}

typedef struct {
    rf_status status;
    riffle_failure failure;
} inquiry;

/* With its outputs removed under it, a run may fail before its ranks agree to stop. */
static rf_status examine_failure(riffle_context *context, void *argument, rf_error *err) {
    inquiry *q = argument;
    const rf_ranks *ranks = &context->runtime.ranks;
    uint64_t signal = 0;
    if (q->status == RF_ERR_STOPPED) signal = (uint64_t)context->stop_signal;
    if (q->status == RF_ERR_IO && context->removed_outputs)
        signal = (uint64_t)rf_interrupt_signal();
    signal %= RF_NO_SIGNAL;
    rf_ranks_reduce(ranks, RF_COMBINE_MAX, &signal, 1);
    q->failure.signal = (int)signal;
    q->failure.rank = rf_ranks_culprit(ranks);
    if (q->failure.rank >= 0)
        snprintf(q->failure.host, sizeof q->failure.host, "%s",
                 rf_ranks_host(ranks, q->failure.rank).name);
    return err->status;
}

riffle_failure riffle_last_failure(riffle_context *context) {
    rf_error last = *rf_api_error();
    inquiry q = {last.status, {.is_located = last.located, .rank = -1}};
    rf_api_run(context, examine_failure, &q);
    rf_api_report(&last);
    return q.failure;
}

/* src/runner/comm/signals.h: stopping on SIGINT, SIGTERM, SIGHUP or SIGUSR1.
 * A signal only sets the flag of base/interrupt.h, which the watch spreads to the other ranks.
 * Planning fails as soon as it sees the flag; a pass goes on until the ranks reach a verdict at the
 * end of a round. Either way they agree on RF_ERR_STOPPED and clean up as after any failure.
 * A second SIGINT ends the process at once. */
#ifndef RF_RUNNER_COMM_SIGNALS_H
#define RF_RUNNER_COMM_SIGNALS_H
#include "runner/comm/ranks.h"

/* Call before any thread starts. Signals that the caller's parent had it ignore stay ignored.
 * Returns errno, or 0. */
int rf_stop_listen(void);

/* What a signal does besides setting the flag. */
typedef enum {
    /* If the ranks have not stopped in half a second, unfinished outputs are removed, because
     * mpirun follows SIGTERM with SIGKILL after one. This is the default. */
    RF_STOP_PROMPTLY,
    RF_STOP_PATIENTLY, /* nothing: unfinished outputs are needed, or are being committed */
    RF_STOP_AT_ONCE,   /* it ends the process, which may be blocked and has nothing to clean up */
} rf_stop_manner;
void rf_stop_choose(rf_stop_manner manner);

/* Collective, and agrees: fails with RF_ERR_STOPPED if any rank has been signalled. */
rf_status rf_stop_agree(const rf_ranks *ranks, rf_error *err);
/* Collective. The signal that accounts for an agreed failure, or 0. */
int rf_stop_cause(const rf_ranks *ranks, const rf_error *err);
/* Ends the process as the signal would have. */
_Noreturn void rf_stop_by(int signal);
#endif

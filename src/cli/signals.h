/* src/cli/signals.h: stopping on SIGINT, SIGTERM, SIGHUP or SIGUSR1.
 * A signal cancels the context. If the ranks have not stopped in half a second, unfinished outputs
 * are removed where the library allows it, because mpirun follows SIGTERM with SIGKILL after one.
 * A second SIGINT ends the process at once. */
#ifndef RF_CLI_SIGNALS_H
#define RF_CLI_SIGNALS_H
#include "riffle.h"

/* Call before any thread starts. Signals that the caller's parent had it ignore stay ignored.
 * Returns errno, or 0. */
int rf_signals_listen(riffle_context *context);
/* Call before the context is freed. */
void rf_signals_forget_context(void);
/* Ends the process as the signal would have. */
_Noreturn void rf_die_of(int signal);
#endif

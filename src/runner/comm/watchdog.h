/* src/runner/comm/watchdog.h: a thread on each rank that ends the run when it cannot go on.
 * Rank 0 and the others exchange heartbeats. The run is aborted if a rank has been silent for the
 * timeout, or if all ranks have been waiting for each other that long. A rank that is alive and
 * busy, as in a slow fsync, may take any time. Heartbeats also spread a request to stop.
 * Without rf_watchdog_start the marks below cost nothing. From the thread that drives MPI. */
#ifndef RF_RUNNER_COMM_WATCHDOG_H
#define RF_RUNNER_COMM_WATCHDOG_H
#include <stdbool.h>

typedef struct {
    char name[64];
} rf_host;

/* Before MPI starts. Until rf_watchdog_connect, and after rf_watchdog_disconnect, there are no
 * heartbeats, and MPI gets a minute more than the timeout to start or to end. */
void rf_watchdog_start(double timeout);
/* Collective. `hosts` are by rank, and borrowed. `threads` says whether MPI may be called from two
 * at once: if not, nothing is watched. */
void rf_watchdog_connect(const rf_host *hosts, bool threads);
void rf_watchdog_set_timeout(double seconds);
double rf_watchdog_timeout(void);
void rf_watchdog_disconnect(void); /* collective */
void rf_watchdog_stop(void);

/* Marks a statement in which this rank waits for others. `library` is a literal. */
#define RF_WAITING_IN(library, statement)                                                          \
    do {                                                                                           \
        rf_watchdog_mark(library);                                                                 \
        statement;                                                                                 \
        rf_watchdog_mark(NULL);                                                                    \
    } while (0)
void rf_watchdog_mark(const char *library);
/* A failure that this rank is about to report. If the others never come to hear it, the abort
 * quotes it. */
void rf_watchdog_note_failure(const char *text);

/* Called first in an abort, from any thread. NULL for nothing. */
void rf_watchdog_on_abort(void (*release)(void));
/* The last resort, from any thread: prints the error, removes unfinished outputs, and ends all
 * ranks with exit code 1. */
_Noreturn void rf_watchdog_abort(const char *text);
#endif

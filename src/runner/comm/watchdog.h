/* src/runner/comm/watchdog.h: a thread on each rank that reports when the run cannot go on.
 * Rank 0 and the others exchange heartbeats. It is fatal if a rank has been silent for the timeout,
 * or if all ranks have been waiting for each other that long. A rank that is alive and busy, as in
 * a slow fsync, may take any time. Heartbeats also spread a signal that asks to stop.
 * From the thread that drives MPI. With a NULL watchdog, the calls do nothing. */
#ifndef RF_RUNNER_COMM_WATCHDOG_H
#define RF_RUNNER_COMM_WATCHDOG_H
#include "runner/comm/libmpi.h"

typedef struct {
    char name[64];
} rf_host;

/* Who hears that the ranks cannot go on, or that one keeps the others waiting. */
typedef struct {
    void *context;
    void (*fatal)(void *context, const char *text);
    void (*warning)(void *context, const char *text); /* may be NULL */
    /* The program has called MPI_Finalize, on this thread, so rf_ranks_stop is due. May be NULL. */
    void (*finalizing)(void *context);
} rf_fatal_handler;

typedef struct rf_watchdog rf_watchdog;

/* Before MPI starts. Until rf_watchdog_connect, and after rf_watchdog_disconnect, there are no
 * heartbeats, and MPI gets a minute more than the timeout to start or to end. The handler is called
 * from the watchdog's thread. */
rf_status rf_watchdog_start(double timeout, rf_fatal_handler handler, rf_watchdog **out,
                            rf_error *err);
/* Collective over `ranks`. `hosts` are by rank, and borrowed. `threads` says whether MPI may
 * be called from two at once: if not, nothing is watched. */
void rf_watchdog_connect(rf_watchdog *watchdog, rf_mpi_handle ranks, const rf_host *hosts,
                         bool threads);
void rf_watchdog_set_timeout(rf_watchdog *watchdog, double seconds); /* from any thread */
void rf_watchdog_disconnect(rf_watchdog *watchdog);                  /* collective */
void rf_watchdog_stop(rf_watchdog *watchdog);

/* This rank starts to wait for others in a library, named by a literal, or with NULL it stops. */
void rf_watchdog_mark(rf_watchdog *watchdog, const char *library);
/* A failure that this rank is about to report. If the others never come to hear it, the fatal
 * message quotes it. */
void rf_watchdog_note_failure(rf_watchdog *watchdog, const char *text);
#endif

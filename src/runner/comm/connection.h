/* src/runner/comm/connection.h: what one rank knows of the others. Private to this folder. */
#ifndef RF_RUNNER_COMM_CONNECTION_H
#define RF_RUNNER_COMM_CONNECTION_H
#include "runner/comm/libmpi.h"
#include "runner/comm/meeting.h"

#include <pthread.h>

struct rf_mpi {
    rf_mpi_handle world, node;
    rf_meetings meetings;
    bool has_started_mpi, serves_threads;
    _Atomic bool is_ending;
    rf_host *hosts; /* by rank */
    int culprit;
    double timeout;
    rf_watchdog *watchdog; /* or NULL */
    rf_fatal_handler handler;
    /* The attribute of MPI_COMM_SELF by which MPI_Finalize announces itself. */
    struct {
        bool is_set, has_come;
        int key;
    } finalizing;
    pthread_mutex_t release_lock; /* guards the next two */
    void (*release)(void *context);
    void *release_context;
};

/* Aborts the ranks if MPI's code is a failure. */
void rf_mpi_check(const rf_ranks *ranks, int code);
/* Makes a call in which this rank may wait for the others. */
#define RF_MPI_WAIT(ranks, call)                                                                   \
    (rf_ranks_mark(ranks, "MPI"), rf_mpi_check(ranks, call), rf_ranks_mark(ranks, NULL))
#endif

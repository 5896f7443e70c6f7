/* src/runner/comm/ranks.h: the processes of a run, and control messages between them over MPI.
 * A rank that is alone never loads MPI. Calls are collective, from one thread at a time. */
#ifndef RF_RUNNER_COMM_RANKS_H
#define RF_RUNNER_COMM_RANKS_H
#include "base/error.h"
#include "kernels/math/accumulator.h"
#include "runner/comm/watchdog.h"

#include <stddef.h>

typedef struct rf_ranks {
    int rank, count;
    int node_rank, node_count; /* among the ranks on this host */
    struct rf_mpi *mpi;        /* NULL without MPI */
} rf_ranks;

/* One rank on its own, for work that every rank repeats. */
extern const rf_ranks rf_ranks_alone;

/* These two replace rf_ranks_alone, and work on a duplicate of a communicator. `handler` is
 * rf_ranks_abort's, and its `fatal` does not return.
 * The first takes MPI_COMM_WORLD, and starts MPI if a launcher offers peers and the program has
 * not. With a `watchdog_handler`, watchdog.h reports a wait that would never end. `timeout` is in
 * seconds, or 0 for the default. */
rf_status rf_ranks_start(rf_ranks *ranks, double timeout, rf_fatal_handler handler,
                         rf_fatal_handler watchdog_handler, rf_error *err);
/* The second takes a program's communicator, given as MPI_Comm_c2f does. These ranks have no
 * watchdog, since MPI may not serve two threads at once. */
rf_status rf_ranks_adopt(rf_ranks *ranks, int fortran_handle, rf_fatal_handler handler,
                         rf_error *err);
/* Even if they failed to start. It waits for all, since a launcher kills the rest when one rank
 * exits with a failure. They keep their numbers, but can no longer be used together. */
void rf_ranks_stop(rf_ranks *ranks);

/* The calls from here to rf_agree are local. */
void rf_ranks_set_timeout(const rf_ranks *ranks, double timeout);
double rf_ranks_timeout(const rf_ranks *ranks);
void rf_ranks_mark(const rf_ranks *ranks, const char *library); /* as rf_watchdog_mark */
/* Under Slurm, the node's name. */
rf_host rf_ranks_host(const rf_ranks *ranks, int rank);
/* The rank whose failure was last agreed on; -1 if the job or its data failed on all alike. */
int rf_ranks_culprit(const rf_ranks *ranks);
/* Whether MPI serves the watchdog's thread too. */
bool rf_ranks_serve_threads(const rf_ranks *ranks);
/* The last resort, where other ranks wait in a collective that cannot end: calls the handler. */
_Noreturn void rf_ranks_abort(const rf_ranks *ranks, const rf_error *err);
/* Sets what frees this rank's GPU from such a collective. NULL takes back that of `context`. */
void rf_ranks_on_abort(const rf_ranks *ranks, void (*release)(void *), void *context);
/* From any thread. The first calls that function; the second then ends the processes of all ranks.
 */
void rf_ranks_release_waiters(const rf_ranks *ranks);
void rf_ranks_end_all(const rf_ranks *ranks);

/* Every rank leaves with the lowest failing rank's error, or with RF_OK. With an error that is
 * already agreed it returns at once. */
rf_status rf_agree(const rf_ranks *ranks, rf_error *err);
void rf_ranks_broadcast(const rf_ranks *ranks, int root, void *bytes, size_t size);
/* `all` gets `size` bytes from each rank, or from each rank on this host, in order. */
void rf_ranks_gather(const rf_ranks *ranks, const void *mine, void *all, size_t size);
void rf_ranks_gather_node(const rf_ranks *ranks, const void *mine, void *all, size_t size);
void rf_ranks_reduce(const rf_ranks *ranks, rf_combine combine, uint64_t *words, size_t count);
/* All get the bits that are set on any rank. */
void rf_ranks_overlay(const rf_ranks *ranks, void *bytes, int size);
/* Tells each rank one count, and gets one from each. */
void rf_ranks_trade_counts(const rf_ranks *ranks, const int64_t *to_each, int64_t *from_each);
int64_t rf_ranks_least(const rf_ranks *ranks, int64_t count); /* of counts, so not negative */
static inline bool rf_ranks_any(const rf_ranks *ranks, bool here) {
    return !rf_ranks_least(ranks, !here);
}
/* Local. The rank `shift` places on from this one, around the ring; `shift` is above -count. */
static inline int rf_rank_after(const rf_ranks *ranks, int shift) {
    return (ranks->rank + ranks->count + shift) % ranks->count;
}
/* Sends to one rank while receiving from another; only those ranks take part. A side with no
 * bytes is skipped. */
void rf_ranks_swap(const rf_ranks *ranks, int to, const void *sent, size_t sent_size, int from,
                   void *received, size_t received_size);
#endif

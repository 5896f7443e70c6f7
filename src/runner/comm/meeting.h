/* src/runner/comm/meeting.h: how ranks that run a program's own code find out that all have come to
 * the same collective call, before any enters a collective that could not end.
 *
 * A meeting has two steps, on a communicator of its own: the ranks arrive, and then they vote. A
 * rank that gives up waiting, or that leaves for good, starts both steps and goes its way. So the
 * others are never left with a meeting that they cannot finish. */
#ifndef RF_RUNNER_COMM_MEETING_H
#define RF_RUNNER_COMM_MEETING_H
#include "base/hash128.h"
#include "runner/comm/libmpi.h"
#include "runner/comm/ranks.h"

enum { RF_VOTE_WORDS = 7 };

/* Private. Start as zeros and a communicator. */
typedef struct {
    rf_mpi_handle comm;
    rf_mpi_handle arrival, voting; /* the requests of the present meeting */
    enum { RF_BETWEEN_MEETINGS, RF_ARRIVING, RF_VOTING } step;
    int64_t votes[RF_VOTE_WORDS];
    int leaver; /* 1 + the lowest rank that is known to have left, or 0 */
    bool have_parted;
} rf_meetings;

typedef enum {
    RF_MET_ALIKE,      /* all have come with the same hash */
    RF_MET_DIFFERING,  /* all have come */
    RF_MET_FAILING,    /* all have come, and some have failed: call rf_agree */
    RF_MET_NOBODY,     /* this rank gave up, and the others go on waiting for its next call */
    RF_MET_NEVER_AGAIN /* rf_meeting_leaver has left */
} rf_meeting_result;

/* `keeps_waiting` is asked now and then, with the seconds that have passed. */
typedef struct {
    bool (*keeps_waiting)(void *context, double seconds);
    void *context;
} rf_patience;

/* These are for ranks that have MPI. */
rf_meeting_result rf_meet(const rf_ranks *ranks, rf_hash128 hash, bool has_failed,
                          rf_patience patience);
int rf_meeting_leaver(const rf_ranks *ranks);
/* Local, and never waits. This rank will come to no more meetings. */
void rf_meeting_leave(const rf_ranks *ranks);
/* Leaves, and waits until all ranks have done so. False if its patience ends first, and then the
 * ranks can only be aborted. It may be called again after it has succeeded. */
bool rf_meeting_part(const rf_ranks *ranks, rf_patience patience);

/* Collective. Whether all ranks have the same hash. */
bool rf_ranks_are_alike(const rf_ranks *ranks, rf_hash128 hash);

typedef struct {
    char text[400];
} rf_rank_text;
/* Collective. Appends to the failure a line for each of the first few different hashes, which names
 * the ranks that have it, and gives the text of the lowest. */
void rf_ranks_list(const rf_ranks *ranks, rf_hash128 hash, const rf_rank_text *own, rf_error *err);
#endif

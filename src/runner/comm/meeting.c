#include "runner/comm/meeting.h"

#include "base/clock.h"
#include "base/prelude.h"
#include "base/text.h"
#include "runner/comm/connection.h"

#include <math.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

/* Each is the maximum over the ranks. A hash comes with its complement, which gives the minimum. */
enum { LEAVES, GIVES_UP, FAILS, HASH, COMPLEMENT = HASH + 2 };
_Static_assert(COMPLEMENT + 2 == RF_VOTE_WORDS, "a vote has these words");
enum { MOST_LINES = 4, MOST_NAMED = 4 };
/* A rank that has waited this long sleeps, since the others may need its core. */
static const double spinning_seconds = 20e-6, yielding_seconds = 2e-3, longest_nap_seconds = 2e-3;

static bool await(const rf_ranks *ranks, rf_mpi_handle *request, rf_patience patience,
                  double began) {
    for (;;) {
        int is_done = 0;
        rf_mpi_check(ranks, rf_libmpi.Test(request, &is_done, &(rf_mpi_status){0}));
        if (is_done) return true;
        double waited = rf_now() - began;
        if (waited > yielding_seconds) {
            if (patience.keeps_waiting && !patience.keeps_waiting(patience.context, waited))
                return false;
            usleep((useconds_t)(1e6 * fmin(waited / 50, longest_nap_seconds)));
        } else if (waited > spinning_seconds) {
            sched_yield();
        }
    }
}

static void arrive(const rf_ranks *ranks) {
    rf_meetings *m = &ranks->mpi->meetings;
    m->arrival = 0;
    m->step = RF_ARRIVING;
    rf_mpi_check(ranks, rf_libmpi.Ibarrier(m->comm, &m->arrival));
}

static void vote(const rf_ranks *ranks, const int64_t votes[RF_VOTE_WORDS]) {
    rf_meetings *m = &ranks->mpi->meetings;
    memcpy(m->votes, votes, sizeof m->votes);
    m->voting = 0;
    m->step = RF_VOTING;
    rf_mpi_check(ranks,
                 rf_libmpi.Iallreduce(rf_libmpi.IN_PLACE, m->votes, RF_VOTE_WORDS,
                                      rf_libmpi.INT64_T, rf_libmpi.MAX, m->comm, &m->voting));
}

/* Ends the meeting in which this rank has voted, if there is one. */
static bool count_votes(const rf_ranks *ranks, rf_patience patience, double began) {
    rf_meetings *m = &ranks->mpi->meetings;
    if (m->step != RF_VOTING) return true;
    if (!await(ranks, &m->arrival, patience, began) || !await(ranks, &m->voting, patience, began))
        return false;
    m->step = RF_BETWEEN_MEETINGS;
    if (m->votes[LEAVES]) m->leaver = 1 + ranks->count - (int)m->votes[LEAVES];
    return true;
}

static rf_meeting_result meet(const rf_ranks *ranks, const int64_t votes[RF_VOTE_WORDS],
                              rf_patience patience) {
    rf_meetings *m = &ranks->mpi->meetings;
    double began = rf_now();
    if (!count_votes(ranks, patience, began)) return RF_MET_NOBODY;
    do {
        if (m->leaver) return RF_MET_NEVER_AGAIN;
        arrive(ranks);
        bool have_come = await(ranks, &m->arrival, patience, began);
        vote(ranks, have_come ? votes : (int64_t[RF_VOTE_WORDS]){[GIVES_UP] = true});
        if (!have_come) return RF_MET_NOBODY;
        count_votes(ranks, (rf_patience){0}, began); /* the others count on this vote */
    } while (m->leaver || m->votes[GIVES_UP]);
    if (m->votes[FAILS]) return RF_MET_FAILING;
    bool are_alike =
        m->votes[HASH] == ~m->votes[COMPLEMENT] && m->votes[HASH + 1] == ~m->votes[COMPLEMENT + 1];
    return are_alike ? RF_MET_ALIKE : RF_MET_DIFFERING;
}

rf_meeting_result rf_meet(const rf_ranks *ranks, rf_hash128 hash, bool has_failed,
                          rf_patience patience) {
    int64_t low = (int64_t)hash.low, high = (int64_t)hash.high;
    int64_t votes[RF_VOTE_WORDS] = {[FAILS] = has_failed, [HASH] = low, high, ~low, ~high};
    rf_ranks_mark(ranks, "MPI");
    rf_meeting_result result = meet(ranks, votes, patience);
    rf_ranks_mark(ranks, NULL);
    return result;
}

int rf_meeting_leaver(const rf_ranks *ranks) { return ranks->mpi->meetings.leaver - 1; }

void rf_meeting_leave(const rf_ranks *ranks) {
    const rf_meetings *m = &ranks->mpi->meetings;
    if (m->leaver || m->step != RF_BETWEEN_MEETINGS) return;
    arrive(ranks);
    vote(ranks, (int64_t[RF_VOTE_WORDS]){[LEAVES] = ranks->count - ranks->rank});
}

/* The first vote to be counted may be one in which this rank gave up. */
bool rf_meeting_part(const rf_ranks *ranks, rf_patience patience) {
    rf_meetings *m = &ranks->mpi->meetings;
    double began = rf_now();
    if (m->have_parted) return true;
    while (!m->leaver) {
        rf_meeting_leave(ranks);
        if (!count_votes(ranks, patience, began)) return false;
    }
    arrive(ranks);
    return m->have_parted = await(ranks, &m->arrival, patience, began);
}

bool rf_ranks_are_alike(const rf_ranks *ranks, rf_hash128 hash) {
    uint64_t most[] = {hash.low, hash.high, ~hash.low, ~hash.high};
    rf_ranks_reduce(ranks, RF_COMBINE_MAX, most, 4);
    return most[0] == ~most[2] && most[1] == ~most[3];
}

#define APPEND(...) rf_text_append(err->text, sizeof err->text, __VA_ARGS__)

/* Collective. The lowest rank that is a member, or the rank count if none is. */
static int lowest(const rf_ranks *ranks, bool is_member) {
    return (int)rf_ranks_least(ranks, is_member ? ranks->rank : ranks->count);
}

/* Collective. As "ranks 1, 2, 5, 6 and 9 more". */
static void name_members(const rf_ranks *ranks, bool is_member, rf_error *err) {
    uint64_t total = is_member;
    rf_ranks_reduce(ranks, RF_COMBINE_ADD, &total, 1);
    int count = (int)total, last = -1;
    APPEND("\n  rank%s", count > 1 ? "s" : "");
    for (int i = 0; i < RF_MIN(count, MOST_NAMED); i++) {
        last = lowest(ranks, is_member && ranks->rank > last);
        APPEND("%s %d", !i ? "" : i == count - 1 ? " and" : ",", last);
    }
    if (count > MOST_NAMED) APPEND(" and %d more", count - MOST_NAMED);
}

void rf_ranks_list(const rf_ranks *ranks, rf_hash128 hash, const rf_rank_text *own, rf_error *err) {
    bool is_listed = false;
    for (int line = 0, first; (first = lowest(ranks, !is_listed)) < ranks->count; line++) {
        if (line == MOST_LINES) {
            name_members(ranks, !is_listed, err);
            APPEND(": something else");
            return;
        }
        struct {
            rf_hash128 hash;
            rf_rank_text said;
        } theirs = {hash, *own};
        rf_ranks_broadcast(ranks, first, &theirs, sizeof theirs);
        bool is_member = theirs.hash.low == hash.low && theirs.hash.high == hash.high;
        name_members(ranks, is_member, err);
        APPEND(": %s", theirs.said.text);
        is_listed |= is_member;
    }
}

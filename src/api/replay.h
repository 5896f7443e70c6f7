/* src/api/replay.h: lowers recorded calls into a graph, by making them again.
 * Collective wherever the language is, and inside rf_context_guard. */
#ifndef RF_API_REPLAY_H
#define RF_API_REPLAY_H
#include "api/expression.h"

typedef struct {
    rf_context cx;
    rf_replay_slot slot;
    uint64_t number; /* that no other replay has */
    int64_t repeats; /* expressions, other than plain values, that an earlier replay had lowered */
    rf_map opened;   /* the first path of each call of open() */
    RF_LIST(rf_expression *) waiting;
} rf_replay;

/* Needs no guard. The graph borrows nothing from expressions but their sources. */
rf_replay rf_replay_begin(rf_replay_slot slot, rf_graph *graph, const rf_job_host *host);
/* Each expression is lowered once in a replay, after all that it needs. */
rf_object *rf_replay_object(rf_replay *replay, rf_expression *expression);
/* Whether the expression is a call of open() whose path the replay has opened already. */
bool rf_replay_has_opened(rf_replay *replay, const rf_expression *expression);
#endif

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
    const rf_expression *lowering; /* or NULL */
    int objects_before;            /* in the outputs, when that began */
    rf_openings openings;          /* of all that a computation has asked for */
    const char *file;              /* of the last origin, in the arena */
    rf_map objects;                /* of a guest, by expression */
    RF_LIST(rf_shared_source *) sources;
    RF_LIST(rf_expression *) waiting;
} rf_replay;

/* These two need no guard. The graph may outlive the expressions, until the replay ends. That comes
 * before the graph's arena is freed, and may also be done to a replay that is all zeros. */
rf_replay rf_replay_begin(rf_replay_slot slot, rf_graph *graph, const rf_job_host *host);
void rf_replay_end(rf_replay *replay);
/* Each expression is lowered once in a replay, after all that it needs. */
rf_object *rf_replay_object(rf_replay *replay, rf_expression *expression);
/* NULL until it is lowered. This needs no guard. */
rf_object *rf_replay_find(const rf_replay *replay, const rf_expression *e);
/* After a failure, and with no guard. Whether an output may be half changed, or may be in the way
 * of another of its path. */
bool rf_replay_has_spoiled_output(const rf_replay *replay);
#endif

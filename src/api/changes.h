/* src/api/changes.h: a script that runs again must not add to a file what it has added already. So
 * with a checkpoint, each step that changes such an output is looked up before it is replayed.
 * Collective, and inside rf_context_guard. */
#ifndef RF_API_CHANGES_H
#define RF_API_CHANGES_H
#include "api/replay.h"

/* For a step whose operands have been lowered. `make` lowers it, unless an earlier run has made the
 * change. Either way, this gives the step's result. */
rf_object *rf_change_once(rf_replay *replay, const rf_expression *step,
                          rf_object *(*make)(rf_replay *, const rf_expression *));
#endif

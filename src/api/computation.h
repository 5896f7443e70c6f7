/* src/api/computation.h: runs the engine on recorded calls, in place of a job's text. */
#ifndef RF_API_COMPUTATION_H
#define RF_API_COMPUTATION_H
#include "api/context.h"
#include "api/replay.h"

/* Start with the fields before the arena. Free the arena once the outcome has been used. */
typedef struct {
    /* Inside a guard. Replays what is wanted and adds the effects that ask for it. Returns how many
     * outputs are to be written. */
    int (*ask)(rf_replay *replay, void *data);
    void *data;
    bool is_guest;      /* the expressions may be of other contexts, which are in use */
    char **explanation; /* if set, it is only planned, and this gets the text of the plan */
    rf_arena arena;
    rf_outcome outcome;
} rf_computation;

/* For a body. Collective, and agrees. */
rf_status rf_computation_run(riffle_context *context, rf_computation *computation, rf_error *err);
/* Likewise. The text is empty but on rank 0. Give it to free(), even after a failure. */
rf_status rf_explain_as_text(const rf_request *request, bool emit_cuda, char **text, rf_error *err);
/* For `ask`. The value of a scalar or a text is then the next of the outcome's results. */
void rf_ask_for_result(rf_context *cx, rf_object *object);

/* The public form of an array. It borrows the data. */
riffle_array rf_public_array(const rf_array *array, riffle_memory memory);
#endif

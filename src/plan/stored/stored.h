/* src/plan/stored/stored.h: a plan as text, which any later release runs whatever it would now
 * plan. docs/checkpoints.md has the format.
 *
 * The text has the plan's graph, the roots of its effects, and the goals of each pass. It has no
 * programs: the reader lowers the passes anew. Datasets, effects and places in the job are not in
 * it either, but are taken from the plain graph, which is what the job lowers to before any
 * rewrite. Pure. Results live in the arena that is given. */
#ifndef RF_PLAN_STORED_STORED_H
#define RF_PLAN_STORED_STORED_H
#include "plan/plan.h"
#include "plan/stored/slots.h"

/* The part of a plain graph that some effects reach. */
typedef struct {
    const rf_effects *effects; /* borrowed */
    rf_numbering numbering;
    /* A hash of that part, with enums by name, and of the names of its inputs and outputs. Only a
     * change to what the job lowers to changes it. */
    uint64_t fingerprint;
    int input_count; /* of the graph */
} rf_plain_graph;
rf_status rf_plain_graph_make(rf_arena *arena, const rf_graph *graph, const rf_effects *effects,
                              rf_plain_graph *out, rf_error *err);

/* Which of a plan's `copies` are stored with it: the scalars that it has to compute. */
static inline bool rf_is_stored_copy(const rf_plain_graph *plain, const rf_node_pair *pair) {
    return !pair->copy->shape.ndim && pair->copy->kind != RF_NODE_CONST &&
           rf_node_number(&plain->numbering, pair->original) >= 0;
}

typedef struct {
    const char *bytes;
    size_t size;
} rf_plan_text;

/* `plan` was made from `plain`, or read with it, and gives no arrays to a callback. */
rf_status rf_plan_write(rf_arena *arena, const rf_plain_graph *plain, const rf_plan *plan,
                        rf_plan_text *out, rf_error *err);
/* Takes any bytes. Unless memory runs out, a failure says only what is wrong with them. Nodes and
 * row sets get the numbers that they had. *slots has, for each pass, the keys that it had. */
rf_status rf_plan_read(rf_arena *arena, const rf_plain_graph *plain, rf_plan_text text,
                       rf_plan *plan, const rf_slot_keys **slots, rf_error *err);
#endif

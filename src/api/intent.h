/* src/api/intent.h: how a collective call makes sure that all ranks have asked for the same thing.
 * Each such call opens with a meeting (runner/comm/meeting.h). Ranks that differ fail there, with a
 * message that says what each asked, and the context stays usable. */
#ifndef RF_API_INTENT_H
#define RF_API_INTENT_H
#include "api/context.h"
#include "api/expression.h"

/* What a call asks for. The ranks compare all of this, and the options that they must share. */
typedef struct {
    const char *action; /* such as "compute" */
    int count;
    const void *list;
    rf_expression *(*item)(const void *list, int index); /* called with the context's lock */
    rf_hash128 details;                                  /* of anything else that must be alike */
    const char *about_details;                           /* for messages; or NULL */
    bool has_begun;    /* it goes on with a computation, whose options are settled */
    bool is_for_draft; /* it hashes only the expressions that no earlier such meeting has */
} rf_intent;

/* An `item` for an array of expressions. */
rf_expression *rf_item_of_expressions(const void *list, int index);

/* For a body. Collective, and agrees, but for a rank that gives up waiting: that one fails as if it
 * had not called. With a failure in `err`, it only shares that, and the expressions are not used.
 */
rf_status rf_api_meet(riffle_context *context, const rf_intent *intent, rf_error *err);
#endif

/* src/api/draft.h: the graph in which a context tries each call as it is made.
 *
 * That finds a mistake at its own call, and tells dtypes and shapes. Nothing is computed from this
 * graph but what a shape depends on. It is only a cache: it is thrown away when it has grown or may
 * be out of date, and expressions are replayed into the next as they are needed. All ranks must
 * throw it away together, so that depends on their calls alone, and never on what was released.
 * These are for a body (context.h). Those that can fail are collective, and agree. */
#ifndef RF_API_DRAFT_H
#define RF_API_DRAFT_H
#include "api/context.h"
#include "api/expression.h"

/* Runs inside a guard. It may run twice, so it must do nothing that lasts. */
typedef void rf_draft_visitor(rf_context *cx, rf_object *object, void *data);

rf_status rf_draft_visit(riffle_context *context, rf_expression *expression,
                         rf_draft_visitor *visitor, void *data, rf_error *err);
/* Closes the draft if those inputs may have changed, or if it holds values that came from rows. */
void rf_draft_refresh(riffle_context *context, rf_openings openings);
void rf_draft_close(riffle_context *context);
#endif

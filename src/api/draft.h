/* src/api/draft.h: the graph in which a context tries each call as it is made.
 *
 * That finds a mistake at its own call, and tells dtypes and shapes. Nothing is computed from this
 * graph but what a shape depends on. It is only a cache: it is thrown away when it has grown or may
 * be out of date, and expressions are replayed into the next as they are needed.
 *
 * With several ranks, each has a draft of its own, for which it reads the files' metadata itself.
 * So one rank may make values that the others do not. An expression whose shape depends on rows, or
 * that opens more files than every rank should, goes to a shared draft instead. A visit to that one
 * is collective, and agrees, and opens with a meeting (intent.h).
 *
 * These are for a body (context.h). */
#ifndef RF_API_DRAFT_H
#define RF_API_DRAFT_H
#include "api/context.h"
#include "api/expression.h"

/* Runs inside a guard. It may run twice, so it must do nothing that lasts. */
typedef void rf_draft_visitor(rf_context *cx, rf_object *object, void *data);
/* For a visitor: what an expression that the visited one was made from has become. */
rf_object *rf_draft_find(const rf_context *cx, const rf_expression *expression);

rf_status rf_draft_visit(riffle_context *context, rf_expression *expression,
                         rf_draft_visitor *visitor, void *data, rf_error *err);
/* The same, after rf_draft_refresh of the draft that it visits. */
rf_status rf_draft_visit_afresh(riffle_context *context, rf_expression *expression,
                                rf_openings openings, rf_draft_visitor *visitor, void *data,
                                rf_error *err);
/* Collective. Closes a draft if those inputs may have changed, or if it holds values that came from
 * rows. */
void rf_draft_refresh(riffle_context *context, rf_openings openings);
/* Collective, before a computation. Frees a large draft that has mostly been made since the last
 * one, as the computation is likely to need as much memory again. */
void rf_draft_make_room(riffle_context *context);
void rf_draft_close(riffle_context *context); /* collective */
#endif

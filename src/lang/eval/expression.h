/* src/lang/eval/expression.h: evaluates expressions, in Python's order. */
#ifndef RF_LANG_EVAL_EXPRESSION_H
#define RF_LANG_EVAL_EXPRESSION_H
#include "lang/object/object.h"
#include "lang/syntax/syntax.h"

/* Leaves g->at on the expression. */
rf_object *rf_evaluate(rf_context *cx, const rf_expr *expr);

/* Whether the condition of an `if` holds. One that depends on the data is computed now. */
bool rf_evaluate_condition(rf_context *cx, const rf_expr *condition);

/* Whether a node made since the graph had `node_count` can fail the run. Python skips the right of
 * `and` and `or`, and the message of an assertion that holds; a graph computes all that it is
 * given, so there such a node makes it necessary to compute the condition first. */
bool rf_may_fail_since(const rf_context *cx, int node_count);
#endif

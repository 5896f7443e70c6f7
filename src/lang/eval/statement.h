/* src/lang/eval/statement.h: runs statements in order, in the current scope. Loops are unrolled and
 * branches chosen here, so the graph has neither. */
#ifndef RF_LANG_EVAL_STATEMENT_H
#define RF_LANG_EVAL_STATEMENT_H
#include "lang/object/object.h"
#include "lang/syntax/syntax.h"

/* What the block returns, or None. */
rf_object *rf_run_body(rf_context *cx, const rf_block *body);
void rf_assign(rf_context *cx, const rf_expr *target, rf_object *value);
#endif

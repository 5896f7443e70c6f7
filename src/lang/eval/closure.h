/* src/lang/eval/closure.h: the functions that a job defines. A call runs the body there and then,
 * which inlines it into the graph. */
#ifndef RF_LANG_EVAL_CLOSURE_H
#define RF_LANG_EVAL_CLOSURE_H
#include "lang/object/call.h"
#include "lang/syntax/syntax.h"

/* Evaluates the defaults, and keeps the current scope. */
rf_object *rf_new_closure(rf_context *cx, rf_definition *definition);
#endif

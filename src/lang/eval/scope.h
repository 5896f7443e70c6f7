/* src/lang/eval/scope.h: variables, in Python's scopes: the job, each call and each comprehension.
 */
#ifndef RF_LANG_EVAL_SCOPE_H
#define RF_LANG_EVAL_SCOPE_H
#include "base/text.h"
#include "lang/object/object.h"
#include "lang/syntax/syntax.h"

typedef struct rf_scope rf_scope;

/* A call's scope has its `function`, whose locals hide outer names even before they are bound. */
rf_scope *rf_new_scope(rf_context *cx, rf_scope *outer, rf_definition *function);

/* These work on the interpreter's current scope. */

void rf_bind_name(rf_context *cx, const char *name, rf_object *value);
void rf_unbind_name(rf_context *cx, const char *name);         /* raises if it is not bound */
rf_object *rf_find_variable(rf_context *cx, const char *name); /* or NULL */
void rf_offer_variables(rf_context *cx, rf_nearest *nearest);
#endif

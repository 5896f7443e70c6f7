/* src/lang/eval/comprehension.h: (element for x in items if condition), which list and dict
 * comprehensions are made of. */
#ifndef RF_LANG_EVAL_COMPREHENSION_H
#define RF_LANG_EVAL_COMPREHENSION_H
#include "lang/object/object.h"
#include "lang/syntax/syntax.h"

/* An ITERATOR. As in Python, the first iterable is evaluated now and the rest on demand. */
rf_object *rf_start_comprehension(rf_context *cx, const rf_expr *generator);
#endif

/* src/lang/eval/builtin_reductions.h: Python's sum, min, max, any and all, whose names are NumPy's
 * too.
 *
 * They are Python's where the arguments mean nothing to NumPy: a generator, a mapping or its view,
 * strings, or key=. A bare name is also Python's on Python's numbers, and is refused where the two
 * functions would give different things. Any other call is NumPy's. */
#ifndef RF_LANG_EVAL_BUILTIN_REDUCTIONS_H
#define RF_LANG_EVAL_BUILTIN_REDUCTIONS_H
#include "lang/object/call.h"

/* Python's function of the callee's name if the call is such a one, and else the callee's own. */
const rf_function *rf_choose_fold(rf_context *cx, const rf_object *callee,
                                  const rf_argument *arguments, int count);
#endif

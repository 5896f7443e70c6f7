/* src/lang/fold.h: Python's sum, min, max, any and all. Those names are NumPy's, except where the
 * arguments mean nothing to NumPy: a generator, a mapping or its view, strings, or key=. */
#ifndef RF_LANG_FOLD_H
#define RF_LANG_FOLD_H
#include "lang/call.h"

/* Python's function of that name if the call is such a one, and else `function`. */
const rf_function *rf_choose_fold(const rf_function *function, const rf_argument *arguments,
                                  int count);
#endif

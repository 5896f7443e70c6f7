/* src/lang/registry/builtin_reductions.h: Python's sum, min, max, any and all, whose names are
 * NumPy's too.
 *
 * They are Python's where the arguments mean nothing to NumPy: a generator, a mapping or its view,
 * strings, or key=. A bare name is also Python's on Python's numbers, and is refused where the two
 * functions would give different things. Any other call is NumPy's. */
#ifndef RF_LANG_REGISTRY_BUILTIN_REDUCTIONS_H
#define RF_LANG_REGISTRY_BUILTIN_REDUCTIONS_H
#include "lang/object/call.h"

/* If x is NumPy's function of one of these names, a function that chooses between the two at each
 * call. Any other object is returned as it is. */
rf_object *rf_overload_reduction(rf_context *cx, rf_object *x, bool is_bare);
#endif

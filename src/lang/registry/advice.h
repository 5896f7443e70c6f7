/* src/lang/registry/advice.h: what to write in place of the Python and NumPy that jobs lack.
 *
 * Code that a message offers must give NumPy's result, under the condition that the message states.
 * tests/language/test_advice.py takes it from the messages and runs it. */
#ifndef RF_LANG_REGISTRY_ADVICE_H
#define RF_LANG_REGISTRY_ADVICE_H
#include "lang/object/object.h"

/* Raises if `name`, which a look-up did not find, is a real one that jobs lack. `owner` is what
 * stands before the dot, or NULL. */
void rf_refuse_if_absent(rf_context *cx, const rf_object *owner, const char *name);

#endif

/* src/lang/registry/advice.h: what to write in place of the Python and NumPy that jobs lack.
 *
 * Code that a message offers must give NumPy's result, under the condition that the message states.
 * tests/language/test_advice.py takes it from the messages and runs it. */
#ifndef RF_LANG_REGISTRY_ADVICE_H
#define RF_LANG_REGISTRY_ADVICE_H
#include "base/text.h"
#include "lang/common/operator.h"
#include "lang/object/object.h"

/* Raises if `name`, which a look-up did not find, is a real one that jobs lack. `owner` is what
 * stands before the dot, or NULL. */
void rf_refuse_if_absent(rf_context *cx, const rf_object *owner, const char *name);

/* The best of the built-in names that were offered, if the wanted one is a mere slip from it, and
 * else NULL. A looser guess would lead from one real function to another. */
const char *rf_mistyped_builtin(const rf_nearest *nearest);

/* Refuses `array[index] = value`, or with `op` not NULL `array[index] op= value`. */
_Noreturn void rf_refuse_assignment(rf_context *cx, rf_object *array, rf_object *index,
                                    const rf_operator *op, rf_object *value);
#endif

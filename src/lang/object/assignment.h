/* src/lang/object/assignment.h: arrays are values, so their elements cannot be assigned. These say
 * what to write instead, and tests/language/test_advice.py runs what they say. */
#ifndef RF_LANG_OBJECT_ASSIGNMENT_H
#define RF_LANG_OBJECT_ASSIGNMENT_H
#include "lang/common/operator.h"
#include "lang/object/object.h"

/* Refuses `array[index] = value`, or with `op` not NULL `array[index] op= value`. */
_Noreturn void rf_refuse_assignment(rf_context *cx, rf_object *array, rf_object *index,
                                    const rf_operator *op, rf_object *value);
/* The `set_item` of any array. */
_Noreturn void rf_refuse_set_item(rf_context *cx, rf_object *array, rf_object *index,
                                  rf_object *value);
#endif

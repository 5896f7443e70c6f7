/* src/api/writes.h: what a call that writes to an array does to the program's values.
 *
 * Expressions never change, and neither do the objects of a replay. A call that writes stands for
 * the array as it has become (lang/object/views.h). Each value that shares that array's memory then
 * gets another expression, after_write(what it first was, that call), which is lowered only if the
 * value is used. */
#ifndef RF_API_WRITES_H
#define RF_API_WRITES_H
#include "api/context.h"
#include "api/expression.h"

/* For the holder of the handles' lock, as the program gets a value and releases it. */
void rf_sharers_add(riffle_value *value);
void rf_sharers_remove(riffle_value *value);
/* Before a value goes to another context. If others share its memory, no write could reach them
 * all any more, so this forbids writing to it, here and in copies of its expressions. */
void rf_sharers_part(riffle_value *value);

/* For a body, once the write has been tried. On failure no value has changed. Local. */
rf_status rf_spread_write(riffle_context *context, rf_expression *write, rf_error *err);
#endif

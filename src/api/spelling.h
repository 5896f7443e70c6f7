/* src/api/spelling.h: an expression as Python would spell it, for messages. Local. */
#ifndef RF_API_SPELLING_H
#define RF_API_SPELLING_H
#include "api/expression.h"

/* Appends to `text` as many levels of it as fit in a line, with "..." for the rest, and then the
 * line of the program that made it, if that is known. */
void rf_expression_spell(const rf_expression *expression, char *text, size_t size);
#endif

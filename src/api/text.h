/* src/api/text.h: a text for the caller, from a function that prints it. */
#ifndef RF_API_TEXT_H
#define RF_API_TEXT_H
#include "base/arena.h"

#include <stdio.h>

/* It may raise on the arena. */
typedef void rf_printer(rf_arena *arena, const void *subject, FILE *out);

/* Local, from any thread. The caller frees the text. NULL on failure, also on an earlier one. */
char *rf_print_to_text(rf_printer *print, const void *subject, rf_error *err);
#endif

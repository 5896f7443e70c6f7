/* src/base/text.h: helpers for messages. */
#ifndef RF_BASE_TEXT_H
#define RF_BASE_TEXT_H
#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* Finds the candidate that a mistyped name most likely meant. Start as {.wanted = name}, offer
 * every candidate, and read `best`: NULL if none was close. Candidates are borrowed. */
typedef struct {
    const char *wanted, *best;
    int distance;
} rf_nearest;
void rf_nearest_offer(rf_nearest *nearest, const char *candidate);

/* The length of the UTF-8 character at the start of a text that ends with a NUL, or 0 if it is not
 * valid. */
int rf_utf8_decode(const char *text, uint32_t *code);
/* Returns how many bytes it has. A code that is no character gives U+FFFD. */
int rf_utf8_encode(uint32_t code, char bytes[4]);

/* As snprintf, after what `text` holds. What does not fit is left out. */
void rf_text_append(char *text, size_t size, const char *fmt, ...) RF_PRINTF(3, 4);

/* "512 B", "1.5 GiB". Use as rf_size_text(n).text within one expression. */
typedef struct {
    char text[24];
} rf_short_text;
rf_short_text rf_size_text(int64_t bytes);
#endif

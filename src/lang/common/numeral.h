/* src/lang/common/numeral.h: Python's numbers, and reading them from text.
 * Python's integers are unbounded; these have 128 bits, which is enough to build any dtype's. */
#ifndef RF_LANG_COMMON_NUMERAL_H
#define RF_LANG_COMMON_NUMERAL_H
#include "base/arena.h"
#include "base/dtype.h"

typedef __int128 rf_wide;
typedef unsigned __int128 rf_unsigned_wide;

typedef struct {
    rf_dtype type;   /* RF_BOOL, RF_I64 for any integer, or RF_F64 */
    double real;     /* of a float */
    rf_wide integer; /* of the others */
} rf_numeral;

/* Each takes the whole text or returns false. Underscores may part digits. */

/* A literal in a job: no sign, and integers in base 2, 8, 10 or 16. */
bool rf_numeral_read_literal(rf_arena *arena, const char *text, rf_numeral *out);
/* As int(text) and float(text). */
bool rf_numeral_read_integer(rf_arena *arena, const char *text, rf_wide *out);
bool rf_numeral_read_float(rf_arena *arena, const char *text, double *out);

const char *rf_wide_text(rf_arena *arena, rf_wide value);
/* 0 to 35 for a digit or letter, and more for anything else. */
int rf_digit_value(char c);
#endif

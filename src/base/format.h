/* src/base/format.h: numbers and text written as Python and NumPy write them.
 * Results live in the arena, which must be inside a guard. */
#ifndef RF_BASE_FORMAT_H
#define RF_BASE_FORMAT_H
#include "base/arena.h"
#include "base/value.h"

/* str(x): "True", "12", "0.1", "1e+20", "nan", "-inf"; the fewest digits that read back as x in
 * its own dtype. */
const char *rf_format_scalar(rf_arena *arena, rf_scalar x);
/* format(x, spec). A spec that does not suit the dtype raises RF_ERR_JOB at `at`, whatever the
 * value, so a spec can be checked before the value is known. A NULL spec gives str(x). */
const char *rf_format_spec(rf_arena *arena, rf_scalar x, const char *spec_text, rf_pos at);
/* The same for UTF-8 text. */
const char *rf_format_text(rf_arena *arena, const char *text, const char *spec_text, rf_pos at);
#endif

/* src/base/format.h: numbers and text written as Python and NumPy write them.
 * Results live in the arena, which must be inside a guard. */
#ifndef RF_BASE_FORMAT_H
#define RF_BASE_FORMAT_H
#include "base/arena.h"
#include "base/times.h"
#include "base/value.h"

/* str(x): "True", "12", "0.1", "1e+20", "nan", "-inf"; the fewest digits that read back as x in
 * its own dtype. */
const char *rf_format_scalar(rf_arena *arena, rf_scalar x);
/* format(x, spec). A spec that does not suit the dtype raises RF_ERR_JOB at `at`, whatever the
 * value, so a spec can be checked before the value is known. A NULL spec gives str(x). */
const char *rf_format_spec(rf_arena *arena, rf_scalar x, const char *spec_text, rf_pos at);
/* The same for UTF-8 text. */
const char *rf_format_text(rf_arena *arena, const char *text, const char *spec_text, rf_pos at);

enum { RF_MOST_SHOWN_WHOLE = 1000, RF_EDGE_ITEMS = 3 };
/* Whether only the ends of each axis are shown. It reads only the shape, as does the next. */
bool rf_is_shown_in_part(const rf_array *array);
const char *rf_format_shape(rf_arena *arena, const rf_array *array); /* " (shape 5000 x 3)" */
/* "[1, 2, 3]". If `shape` is not NULL, the array is the ends of a larger one that has that shape,
 * with one more item in the middle of each long axis. With `times`, it holds their ticks, and
 * may have no axes. */
const char *rf_format_array(rf_arena *arena, const rf_array *array, const char *shape,
                            const rf_time_type *times);
#endif

/* src/io/arrow/values.h: one leaf of an Arrow batch, as dense arrays. The batch's own types may be
 * any that the leaf's type is common to (types.h). Safe on any thread. Failures give only a cause.
 */
#ifndef RF_IO_ARROW_VALUES_H
#define RF_IO_ARROW_VALUES_H
#include "base/error.h"
#include "base/type.h"
#include "riffle_arrow.h"

enum { RF_DEEPEST_ARROW_TYPE = 16 };

/* Its elements are counted in C order: `width` for each row, or if it `is_listed`, for each value
 * of the list that it is in. A list that is null has no values. */
typedef struct {
    const rf_type *type;
    const char *names[RF_DEEPEST_ARROW_TYPE]; /* that lead to it through structs */
    bool is_listed;
    int64_t width;
    int64_t string_bytes; /* that strings are padded to */
    bool has_nulls;       /* without this, a null that has no value of its own is a failure */
} rf_arrow_leaf;

typedef enum {
    RF_ARROW_VALUES,  /* numbers, ticks or padded strings. A null is NaN, NaT or zeros */
    RF_ARROW_VALID,   /* a bool for each element, which is false for a null */
    RF_ARROW_LENGTHS, /* an int64 for each string or list */
    RF_ARROW_BYTES,   /* of the strings, end to end */
} rf_arrow_part;

/* Some rows of a struct. */
typedef struct {
    const struct ArrowSchema *schema;
    const struct ArrowArray *array;
    int64_t first, count;
} rf_arrow_rows;

/* Fails unless the part takes just so many bytes. */
rf_status rf_arrow_copy(const rf_arrow_leaf *leaf, rf_arrow_rows rows, rf_arrow_part part, void *to,
                        int64_t bytes, rf_error *err);

typedef struct {
    int64_t total, longest;    /* of the lengths of strings or lists */
    bool has_nulls, has_zeros; /* the second, among the bytes of strings */
} rf_arrow_measures;
rf_status rf_arrow_measure(const rf_arrow_leaf *leaf, rf_arrow_rows rows, rf_arrow_measures *out,
                           rf_error *err);

/* The leaf's values where they lie, if they need no conversion; otherwise NULL. */
const void *rf_arrow_in_place(const rf_arrow_leaf *leaf, rf_arrow_rows rows);
#endif

/* src/lang/inputs/codes.h: recognizes the integers that common formats use to point at something
 * else in their own file. */
#ifndef RF_LANG_INPUTS_CODES_H
#define RF_LANG_INPUTS_CODES_H
#include "lang/inputs/file_object.h"

typedef enum {
    RF_NOT_CODED,
    RF_CODES,     /* rows of a table of categories, which other files may have too */
    RF_POSITIONS, /* offsets into the file's own rows, such as those of a sparse matrix */
} rf_coding_kind;

typedef struct {
    rf_coding_kind kind;
    const char *table; /* of categories */
    /* NULL, or an expression in one file `f` whose values can be joined: the categories that codes
     * stand for, or the lengths between offsets. */
    const char *decoded;
} rf_coding;

/* Of a dataset of integers, or of such a field if that is not NULL. */
rf_coding rf_coding_of(rf_context *cx, const rf_file_object *dataset, const char *field);
/* Whether a dataset is where anndata or pandas keeps the categories of a column. */
bool rf_is_categories(rf_context *cx, const rf_file_object *dataset);
#endif

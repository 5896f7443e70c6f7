/* src/base/numpy_text.h: types as NumPy writes them in the header of a .npy file. Call inside a
 * guard of the arena. */
#ifndef RF_BASE_NUMPY_TEXT_H
#define RF_BASE_NUMPY_TEXT_H
#include "base/type.h"

/* The one array of a raw binary file has no name, so it goes by its layout: this, and then the
 * rest of such a header. Its first length may be -1, and it may have an 'offset'. */
#define RF_RAW_NAME_START "/{'descr': "
#define RF_RAW_OFFSET_KEY "'offset': "
static inline bool rf_is_raw_name(const char *name) {
    return !strncmp(name, RF_RAW_NAME_START, strlen(RF_RAW_NAME_START));
}

/* As in "<f4", "|S3" or "<M8[s]", in native byte order, for a number, a time or a fixed string. */
const char *rf_numpy_type_string(rf_arena *arena, const rf_type *type);
/* As a Python literal in ASCII, with no slash in it. */
const char *rf_numpy_quote(rf_arena *arena, const char *text);
/* The literal for a type with no axes of its own: a type string, or a list of packed fields.
 * `leaves` has the type string of each leaf, or is NULL for their own. */
const char *rf_numpy_descr(rf_arena *arena, const rf_type *type, const char *const *leaves);
const char *rf_numpy_shape(rf_arena *arena, int ndim, const int64_t *dim); /* "(5,)" */
/* The items with ", " between them. */
const char *rf_join_items(rf_arena *arena, const char *const *items, int count);
#endif

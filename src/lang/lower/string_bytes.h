/* src/lang/lower/string_bytes.h: the leaf of an array of strings, whose last axis is their bytes.
 */
#ifndef RF_LANG_LOWER_STRING_BYTES_H
#define RF_LANG_LOWER_STRING_BYTES_H
#include "lang/lower/context.h"

/* Cut or padded to that many bytes. */
rf_node *rf_resize_strings(rf_context *cx, rf_node *bytes, int64_t length);
#endif

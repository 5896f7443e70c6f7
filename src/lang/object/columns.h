/* src/lang/object/columns.h: the part of an index that is about the later axes of an array that is
 * read from files. It is applied first, so that the rest reads no more than it touches. */
#ifndef RF_LANG_OBJECT_COLUMNS_H
#define RF_LANG_OBJECT_COLUMNS_H
#include "lang/object/entries.h"

/* Whether that may spare reading. */
bool rf_selection_crops(rf_context *cx, const rf_selection *s);
/* Puts a smaller array in the place of s->x, with the index that takes the same from that. It may
 * leave both as they are. */
void rf_crop_selection(rf_context *cx, rf_selection *s);
#endif

/* src/lang/object/str.h: Python's strings. One that formats a value computed from the data stays in
 * parts until the run, unless its characters are needed for planning. */
#ifndef RF_LANG_OBJECT_STR_H
#define RF_LANG_OBJECT_STR_H
#include "lang/object/protocol.h"

rf_object *rf_new_text(rf_context *cx, const char *text); /* borrowed */
rf_object *rf_new_text_of_part(rf_context *cx, rf_text_part part);
const char *rf_to_text(rf_context *cx, rf_object *x, const char *what);
/* The characters of a TEXT that has them in one piece, at no cost; otherwise NULL. */
static inline const char *rf_plain_text(const rf_object *x) {
    return x->kind == RF_OBJECT_TEXT && x->part_count == 1 ? x->parts[0].literal : NULL;
}
/* The TEXT objects, end to end. */
rf_object *rf_join_texts(rf_context *cx, rf_object *const *texts, int count);
/* An f-string's {x!conversion:spec}. The conversion is 's', 'r' or 0. */
rf_object *rf_format_object(rf_context *cx, rf_object *x, char conversion, const char *spec);

extern const rf_protocol rf_text_protocol;
#endif

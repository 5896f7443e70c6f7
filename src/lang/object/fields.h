/* src/lang/object/fields.h: the fields of arrays of records. */
#ifndef RF_LANG_OBJECT_FIELDS_H
#define RF_LANG_OBJECT_FIELDS_H
#include "lang/object/composite.h"

/* The name or list of names in an index, or NULL. *index becomes the rest: NULL if there is none.
 */
rf_object *rf_split_fields(rf_context *cx, rf_object **index);
/* x[name], or x[[names]]. */
rf_object *rf_select_fields(rf_context *cx, const rf_composite *x, rf_object *names);
/* x, with other leaves for the fields that rf_select_fields takes. */
rf_object *rf_with_fields(rf_context *cx, const rf_composite *x, rf_object *names,
                          const rf_field_array *leaves);
/* dtype[name] */
rf_object *rf_field_type(rf_context *cx, const rf_type *record, rf_object *name);
/* For messages: the first few, as in "'a', 'b' and 98 more". */
const char *rf_field_names_text(rf_context *cx, const rf_type *record);

/* A record type and its leaves, as they are put together. Start as {0}. */
typedef struct {
    RF_LIST(rf_member) members;
    RF_LIST(rf_field_array) leaves;
    rf_map names;
} rf_record_layout;

/* The caller adds its leaves. */
void rf_record_add_member(rf_context *cx, rf_record_layout *l, rf_member member);
/* An array like x, of that type and those leaves. */
rf_object *rf_with_record_layout(rf_context *cx, rf_composite x, const rf_record_layout *l);
#endif

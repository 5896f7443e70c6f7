/* src/lang/object/protocol.h: how a kind of object takes part in loops, `in`, len(), isinstance()
 * and attribute look-up. A kind that has any of these adds a row to the table in protocol.c. */
#ifndef RF_LANG_OBJECT_PROTOCOL_H
#define RF_LANG_OBJECT_PROTOCOL_H
#include "lang/object/call.h"

/* Every member is optional. */
typedef struct {
    const char *class_name; /* for isinstance(): "Group", "Dataset", "ndarray", "list" */
    /* What iterating gives, as a tuple or list. Without it, an object that has `length` gives
     * x[0], x[1] and so on. */
    rf_object *(*items)(rf_context *cx, rf_object *x);
    rf_object *(*length)(rf_context *cx, rf_object *x); /* without it, items are counted */
    /* Without it, items are compared. */
    bool (*contains)(rf_context *cx, rf_object *x, rf_object *item);
    /* Its items are keys for rf_get_item. That gives it keys(), values(), items(), get() and **. */
    bool is_mapping;
    const rf_function *methods; /* ends with a row of zeros; their spellings do not matter */
    /* x.name, or NULL to go on looking. */
    rf_object *(*attribute)(rf_context *cx, rf_object *x, const char *name);
    const char *const *attribute_names; /* to suggest for a mistyped one; ends with NULL */
} rf_protocol;

const rf_protocol *rf_protocol_of(const rf_object *x); /* never NULL */
#endif

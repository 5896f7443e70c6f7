/* src/lang/object/protocol.h: what a kind of object does when it is called, indexed, looped over
 * or asked for an attribute. The kinds of this folder find their protocol by their kind. Those that
 * higher folders define, such as datasets and closures, carry theirs. */
#ifndef RF_LANG_OBJECT_PROTOCOL_H
#define RF_LANG_OBJECT_PROTOCOL_H
#include "lang/object/call.h"

/* Every member is optional. */
typedef struct rf_protocol {
    const char *class_name; /* for isinstance(): "Group", "Dataset", "ndarray", "list" */
    rf_object *(*call)(rf_context *cx, rf_object *x, const rf_argument *arguments, int count);
    /* The elements of a DATASET, which must have this, as an ARRAY or a COMPOSITE. */
    rf_object *(*as_array)(rf_context *cx, rf_object *x);
    rf_object *(*get_item)(rf_context *cx, rf_object *x, rf_object *index);
    void (*set_item)(rf_context *cx, rf_object *x, rf_object *index, rf_object *value);
    /* What iterating gives, as a tuple or list. Without it, an object that has `length` gives
     * x[0], x[1] and so on. */
    rf_object *(*items)(rf_context *cx, rf_object *x);
    rf_object *(*length)(rf_context *cx, rf_object *x); /* without it, items are counted */
    /* Without it, items are compared. */
    bool (*contains)(rf_context *cx, rf_object *x, rf_object *item);
    /* Its items are keys for `get_item` and `contains`. That gives it keys(), values(), items(),
     * get() and **. */
    bool is_mapping;
    /* It ends with a row of zeros, and their spellings do not matter. The methods of arrays,
     * strings and lists are in higher folders, where the registry finds them. */
    const rf_function *methods;
    /* x.name, or NULL to go on looking. */
    rf_object *(*attribute)(rf_context *cx, rf_object *x, const char *name);
    const char *const *attribute_names; /* to suggest for a mistyped one; ends with NULL */
} rf_protocol;

const rf_protocol *rf_protocol_of(const rf_object *x); /* never NULL */
/* For a CLOSURE, GROUP, DATASET, ATTRIBUTES or AXIS. */
rf_object *rf_new_with_protocol(rf_context *cx, rf_object_kind kind, const rf_protocol *protocol);
#endif

/* src/lang/object/protocol.h: what a kind of object does when it is called, indexed, looped over
 * or asked for an attribute. The kinds of this folder find their protocol by their kind. Those that
 * higher folders define, such as datasets and closures, carry theirs. */
#ifndef RF_LANG_OBJECT_PROTOCOL_H
#define RF_LANG_OBJECT_PROTOCOL_H
#include "lang/common/operator.h"
#include "lang/object/call.h"

/* Every member is optional. */
typedef struct rf_protocol {
    const char *class_name;  /* for isinstance(): "Group", "Dataset", "ndarray", "list" */
    const char *description; /* for messages; an INSTANCE must have it: "a flat iterator" */
    const char *advice;      /* how to get numbers from it, for a message that they were wanted */
    rf_object *(*call)(rf_context *cx, rf_object *x, const rf_argument *arguments, int count);
    /* The elements of a DATASET, which must have this, as an ARRAY or a COMPOSITE. An
     * INSTANCE that has it can be an operand. */
    rf_object *(*as_array)(rf_context *cx, rf_object *x);
    rf_object *(*get_item)(rf_context *cx, rf_object *x, rf_object *index);
    void (*set_item)(rf_context *cx, rf_object *x, rf_object *index, rf_object *value);
    /* array[x], for an array that has no such slot of its own. */
    rf_object *(*pick)(rf_context *cx, rf_object *array, rf_object *x);
    /* What iterating gives, as a tuple or list. Without it, an object that has `length` gives
     * x[0], x[1] and so on. */
    rf_object *(*items)(rf_context *cx, rf_object *x);
    rf_object *(*length)(rf_context *cx, rf_object *x); /* without it, items are counted */
    /* Does a function's work if x is among its arguments, or in a list that is one of NumPy's. NULL
     * leaves the work to the function. */
    rf_object *(*serve)(rf_context *cx, const rf_function *function, const rf_call *call);
    /* An arithmetic, bitwise or comparing operator, if x is on either side. b may be NULL. */
    rf_object *(*operate)(rf_context *cx, rf_operator op, rf_object *a, rf_object *b);
    rf_pending (*to_pending)(rf_context *cx, rf_object *x); /* see pending.h */
    rf_object *(*to_text)(rf_context *cx, rf_object *x);    /* str(x) */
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
/* For a CLOSURE, GROUP, DATASET, ATTRIBUTES, AXIS or INSTANCE. */
rf_object *rf_new_with_protocol(rf_context *cx, rf_object_kind kind, const rf_protocol *protocol);
#endif

/* src/lang/object/call.h: the functions that jobs can call. Each is a row in the table of its area,
 * which serves all its spellings: sum(x), np.sum(x) and x.sum(). */
#ifndef RF_LANG_OBJECT_CALL_H
#define RF_LANG_OBJECT_CALL_H
#include "lang/object/object.h"

enum { RF_MAX_PARAMETERS = 16 };

typedef struct {
    const char *keyword; /* NULL if positional; those come first */
    rf_object *value;
    rf_pos at;
} rf_argument;

typedef struct rf_call {
    const char *name;
    int variant;
    bool is_method;
    /* By parameter. An optional one is NULL if it was left out or None. */
    rf_object *arg[RF_MAX_PARAMETERS];
    bool given[RF_MAX_PARAMETERS];
    /* As they were written, after the object of a method. */
    const rf_argument *arguments;
    int argument_count, positional_count;
} rf_call;

typedef enum {
    RF_BARE = 1,
    RF_IN_NUMPY = 2,
    RF_IN_NUMPY_RANDOM = 4,
    RF_ON_ARRAY = 8, /* a method's object is its first argument */
    RF_ON_GENERATOR = 16,
    RF_IN_NUMPY_STRINGS = 32,
    RF_IN_H5PY = 64,
    RF_IN_NUMPY_LINALG = 1 << 10,
    RF_FOR_PROGRAMS = 1 << 11, /* only the C interface finds it */
    RF_IN_MATH = 128,
    RF_IN_NUMPY_LIB = 1 << 14,
    RF_IN_STRIDE_TRICKS = 1 << 15,
    RF_FUNCTION = RF_BARE | RF_IN_NUMPY,
    RF_FUNCTION_OR_METHOD = RF_FUNCTION | RF_ON_ARRAY,
} rf_spelling;

/* Traits, which share a row's `spellings`. */
enum {
    RF_CLASS = 1 << 16,    /* isinstance() accepts it */
    RF_ITERATES = 1 << 17, /* others get a list in place of a range, a view or an iterator */
};

typedef struct rf_function {
    const char *name;
    /* Names in NumPy's order, each perhaps with a mark: `?` if optional, `!` if NumPy has it but it
     * is refused (but see out.h), `*` for a tuple of the remaining positional arguments, `*?` if
     * there may be none. NULL binds nothing, for a function that reads `arguments` itself, as one
     * that takes any keyword does. */
    const char *parameters;
    unsigned spellings;
    rf_object *(*lower)(rf_context *cx, const rf_call *call);
    int variant; /* tells apart the rows that share `lower` */
} rf_function;

/* `self` is the object of a method, and otherwise NULL. */
rf_object *rf_new_function(rf_context *cx, const rf_function *function, rf_object *self);
rf_object *rf_call_function(rf_context *cx, const rf_function *function, rf_object *self,
                            const rf_argument *arguments, int count);
/* The place of a word in a list such as a function's parameters, or -1. */
int rf_place_in(const char *list, const char *word, size_t length);
/* Calls a FUNCTION, a CLOSURE, or a DTYPE as in float32(x). */
rf_object *rf_call_object(rf_context *cx, rf_object *callee, const rf_argument *arguments,
                          int count);
/* Calls the built-in function of that name, such as "moveaxis" or "linalg.norm". */
rf_object *rf_call_builtin(rf_context *cx, const char *name, const rf_argument *arguments,
                           int count);
/* The same with positional arguments, of which NULL stands for None: RF_NUMPY(cx, "sum", x, axis).
 */
rf_object *rf_call_builtin_on(rf_context *cx, const char *name, rf_object *const *values,
                              int count);
#define RF_NUMPY(cx, name, ...)                                                                    \
    rf_call_builtin_on(cx, name, (rf_object *[]){__VA_ARGS__},                                     \
                       sizeof((rf_object *[]){__VA_ARGS__}) / sizeof(rf_object *))
extern const struct rf_protocol rf_function_protocol;
#endif

/* src/lang/object/object.h: the values that a job's expressions have while it is planned.
 * Objects live in the arena. Where a function takes `what`, that names the value in errors. */
#ifndef RF_LANG_OBJECT_OBJECT_H
#define RF_LANG_OBJECT_OBJECT_H
#include "lang/common/numeral.h"
#include "lang/inputs/file_object.h"
#include "lang/lower/context.h"
#include "lang/lower/shape.h"

enum { RF_MAX_ITEMS = 1 << 20 }; /* in one string or list */

typedef enum {
    RF_OBJECT_NONE,
    RF_OBJECT_ELLIPSIS,
    RF_OBJECT_NUMBER,    /* Python's bool, int and float, which are weak in NumPy's promotion */
    RF_OBJECT_ARRAY,     /* NumPy's scalars too */
    RF_OBJECT_COMPOSITE, /* an array of strings, records or times */
    RF_OBJECT_TEXT,
    RF_OBJECT_TUPLE,
    RF_OBJECT_LIST,
    RF_OBJECT_DICT,
    RF_OBJECT_SLICE,
    RF_OBJECT_RANGE,
    RF_OBJECT_VIEW,     /* from keys(), values() or items() */
    RF_OBJECT_ITERATOR, /* gives its items once: from zip(), enumerate() or (x for ...) */
    RF_OBJECT_CLOSURE,  /* a function from def */
    RF_OBJECT_DTYPE,
    RF_OBJECT_TYPE, /* a dtype that is not a number's */
    RF_OBJECT_FUNCTION,
    RF_OBJECT_MODULE,
    RF_OBJECT_GROUP, /* a file is its root group */
    RF_OBJECT_DATASET,
    RF_OBJECT_ATTRIBUTES,
    RF_OBJECT_AXIS, /* dataset.dims[i] */
    RF_OBJECT_GENERATOR,
    RF_OBJECT_INSTANCE, /* is all that its protocol says, as np.r_ and x.flat are */
} rf_object_kind;

/* What a front end knows some memory by, from one graph to the next. */
typedef struct {
    void *maker; /* NULL until it has a name */
    int item;
} rf_memory_name;

/* Stands for the memory that NumPy would share between an array and its views: see views.h. */
typedef struct {
    struct rf_write *latest; /* NULL until it is written to */
    rf_memory_name name;
    bool is_read_only;
} rf_alias_set;

/* What an array keeps of the datasets or fields that it came from: see provenance.h. */
typedef struct {
    const rf_type *type;
    /* The one that it is a copy of, and whose attributes all describe it. NULL for a field, and
     * after a change of shape or a concatenation. */
    const rf_file_object *dataset;
    bool is_whole;
    rf_input_leaves sources; /* of numbers with no `dataset`: those that they are stored in */
    /* In place of both, after a cast. The numbers have lost their attributes, and still stand for
     * what those say. */
    rf_input_leaves cast_from;
} rf_provenance;

typedef struct {
    int64_t start, step, count;
} rf_py_range;

typedef struct rf_object {
    rf_object_kind kind;
    /* An ARRAY's elements; a NUMBER's value (bool, int64 or float64) if that depends on the data.
     */
    rf_node *node;
    /* Of a COMPOSITE, of an ARRAY unless it is one of NumPy's scalars, and of a DATASET once it was
     * operated on in place. The next three are for views.h. */
    rf_alias_set *memory;
    const struct rf_link *link;      /* its place in that memory; NULL until that matters */
    struct rf_write *seen;           /* the last write to the memory that it shows */
    bool is_contiguous;              /* it is known that NumPy would have it dense and in C order */
    const rf_provenance *provenance; /* of an ARRAY or a COMPOSITE, or NULL */
    union {
        rf_numeral number;     /* NUMBER: with a node, only its type */
        rf_node *untransposed; /* ARRAY: see numpy/common/axes.h */
        struct {               /* DTYPE */
            rf_dtype dtype;
            bool is_of_array; /* the job wrote x.dtype, and did not name it */
        };
        const rf_type *type;
        const struct rf_composite *composite;
        struct { /* TEXT */
            const rf_text_part *parts;
            int part_count;
        };
        struct { /* TUPLE, LIST; SLICE: start, stop and step */
            struct rf_object **items;
            int count, capacity;
            bool is_ndarray;               /* a LIST that h5py gives as an array: see strings.h */
            const char *const *item_names; /* of a named TUPLE, or NULL */
        };
        struct rf_dict *dict;
        rf_py_range range;
        struct { /* VIEW */
            struct rf_object *mapping;
            int shows;
        };
        struct rf_iterator *iterator;
        struct { /* FUNCTION */
            const struct rf_function *function;
            struct rf_object *self; /* NULL unless it is a method */
        };
        unsigned module; /* the rf_spelling of its functions */
        struct rf_generator *generator;
        struct { /* the kinds that higher folders define */
            const struct rf_protocol *protocol;
            union {
                struct rf_closure *closure;
                rf_file_object *place; /* GROUP, DATASET, ATTRIBUTES, AXIS */
                void *state;           /* INSTANCE: its protocol's own */
            };
            int axis;
        };
    };
} rf_object;

rf_object *rf_object_new(rf_context *cx, rf_object_kind kind);
rf_object *rf_new_numeral(rf_context *cx, rf_numeral value);
rf_object *rf_new_bool(rf_context *cx, bool value);
rf_object *rf_new_int(rf_context *cx, rf_wide value);
rf_object *rf_new_float(rf_context *cx, double value);
/* The Python number of a scalar's kind and value. */
rf_object *rf_new_known_number(rf_context *cx, rf_scalar x);
/* The same of a scalar node. */
rf_object *rf_new_number(rf_context *cx, rf_node *scalar);
/* With no axes it is a NumPy scalar, which cannot be changed in place. */
rf_object *rf_new_array(rf_context *cx, rf_node *node);
/* An array even with no axes, as array(1.0) is. */
rf_object *rf_new_ndarray(rf_context *cx, rf_node *node);
rf_object *rf_new_dtype(rf_context *cx, rf_dtype dtype);
/* A TUPLE, LIST or SLICE. The items are copied. */
rf_object *rf_new_sequence(rf_context *cx, rf_object_kind kind, rf_object *const *items, int count);
rf_object *rf_new_pair(rf_context *cx, rf_object *first, rf_object *second);
/* To a LIST, or to a TUPLE that is still being built. */
void rf_append(rf_context *cx, rf_object *list, rf_object *item);

static inline bool rf_is_sequence(const rf_object *x) {
    return x->kind == RF_OBJECT_TUPLE || x->kind == RF_OBJECT_LIST;
}
/* Whether x stands for items that it does not hold. */
static inline bool rf_is_lazy(const rf_object *x) {
    return x->kind == RF_OBJECT_RANGE || x->kind == RF_OBJECT_VIEW || x->kind == RF_OBJECT_ITERATOR;
}
static inline bool rf_is_array(const rf_object *x) {
    return x->kind == RF_OBJECT_ARRAY || x->kind == RF_OBJECT_COMPOSITE ||
           x->kind == RF_OBJECT_DATASET;
}
static inline bool rf_is_numpy_scalar(const rf_object *x) {
    return x->kind == RF_OBJECT_ARRAY && !x->memory;
}
static inline bool rf_is_const_number(const rf_object *x) {
    return x->kind == RF_OBJECT_NUMBER && !x->node;
}
static inline bool rf_is_const_int(const rf_object *x) {
    return rf_is_const_number(x) && x->number.type == RF_I64;
}

/* For messages: "a string", "an int64 array of shape (rows, 3)". */
const char *rf_describe(rf_context *cx, const rf_object *x);
#endif

/* src/lang/object/composite.h: arrays of strings, records or times, which kernels do not know.
 * Each is held as its leaves (base/type.h), and indexing it indexes every leaf. A leaf is asked of
 * the host and enters the graph only when it is used. */
#ifndef RF_LANG_OBJECT_COMPOSITE_H
#define RF_LANG_OBJECT_COMPOSITE_H
#include "base/leaves.h"
#include "lang/object/protocol.h"
#include "lang/strings/dictionary.h"

typedef struct {
    rf_node *node;                   /* if NULL, it is... */
    int number;                      /* ...this leaf of the source */
    rf_input_leaves sources;         /* of `node`, if it holds stored numbers */
    const struct rf_indexing *after; /* the last step that `node` has had already, or NULL */
    const rf_ragged *dictionary;     /* if `node` has the codes of strings */
} rf_field_array;

/* One use of square brackets. */
typedef struct rf_indexing {
    const struct rf_indexing *previous;
    const struct rf_selection *selection;
    rf_pos at;
    int depth;
} rf_indexing;

typedef struct rf_composite {
    const rf_type *type; /* of an element; the type's own axes are in `shape` already */
    rf_shape shape;
    const rf_file_object *source;
    const rf_field_array *leaves; /* copies share them */
    bool is_scalar; /* one record or time, which is a NumPy scalar and not an array of no axes */
    const rf_indexing *last_step; /* of the indexing that the leaves still lack */
} rf_composite;

static inline int rf_leaf_count(const rf_type *type) {
    return type->kind == RF_TYPE_RECORD && !type->obstacle ? type->leaf_count : 1;
}

rf_object *rf_new_composite(rf_context *cx, const rf_composite *composite); /* copied */
rf_object *rf_composite_of_dataset(rf_context *cx, const rf_file_object *dataset);
/* Of a type with one leaf. */
rf_composite *rf_composite_of_leaf(rf_context *cx, const rf_type *type, rf_node *leaf);
rf_composite *rf_composite_of_strings(rf_context *cx, const rf_type *type, rf_strings s);
/* NULL unless x is a COMPOSITE, or a DATASET that holds one. */
const rf_composite *rf_as_composite(rf_context *cx, rf_object *x);

/* Gives x a copy of its leaves, which the caller may change. */
rf_field_array *rf_own_leaves(rf_context *cx, rf_composite *x);
/* x.copy(), for a COMPOSITE or a DATASET that holds one: it shares no memory with x. */
rf_object *rf_copy_composite(rf_context *cx, rf_object *x);
/* asarray(x), for the same: a COMPOSITE is itself, and each read of a DATASET is a copy. */
rf_object *rf_load_composite(rf_context *cx, rf_object *x);

/* Its axes are the composite's, and then its own. Strings are padded, whatever that costs. */
rf_node *rf_leaf_node(rf_context *cx, const rf_composite *x, int leaf);
/* The same, but strings of uneven length come as their codes. Only those have a dictionary. */
rf_strings rf_coded_leaf(rf_context *cx, const rf_composite *x, int leaf);

/* These take any array. */
rf_shape rf_array_shape(rf_context *cx, rf_object *x);
rf_object *rf_array_length(rf_context *cx, rf_object *x);

/* For messages: "an array of strings of shape (rows,)". */
const char *rf_describe_composite(rf_context *cx, const rf_composite *x);
/* Raises, saying how to get numbers from x. */
_Noreturn void rf_refuse_as_numbers(rf_context *cx, const rf_composite *x);
#endif

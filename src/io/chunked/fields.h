/* src/io/chunked/fields.h: where each leaf (base/type.h) lies in a dataset's elements, and how it
 * is copied out of them. Private to src/io. Safe on any thread. */
#ifndef RF_IO_CHUNKED_FIELDS_H
#define RF_IO_CHUNKED_FIELDS_H
#include "io/chunked/dataset.h"

/* How stored elements become a dtype's. */
typedef struct {
    rf_dtype dtype;
    bool plain;   /* the stored bytes are the dtype's, but perhaps for their order */
    bool swapped; /* plain, in the other byte order */
} rf_encoding;

/* Puts elements in native order, with each bool 0 or 1. */
void rf_encoding_finish(rf_encoding encoding, void *elements, int64_t count);

typedef enum { RF_PADDED_WITH_ZEROS, RF_PADDED_WITH_SPACES, RF_ENDS_AT_ZERO } rf_string_padding;

typedef enum {
    RF_PART_NUMBER,
    RF_PART_FIXED_STRING,
    RF_PART_VARIABLE_STRING, /* in an element it is a pointer, perhaps NULL */
    RF_PART_SEQUENCE,        /* in an element it is an rf_sequence */
    RF_PART_RECORD,
    RF_PART_UNREADABLE,
    RF_PART_UTF32_STRING, /* padded with zeros, and read as UTF-8 of varying length */
} rf_part_kind;

typedef struct {
    size_t length;
    const void *values;
} rf_sequence;

typedef struct {
    rf_part_kind kind;
    bool is_in_heap;           /* an element has the format's reference, in place of a pointer */
    rf_encoding encoding;      /* a number's, or that of a sequence's numbers or of UTF-32 */
    rf_string_padding padding; /* a fixed string's */
    int64_t offset, bytes;     /* of its first value */
    int64_t values;            /* in one element */
    int array_count;
    struct {
        uint32_t count, stride;
    } arrays[RF_MAX_DIMS]; /* those around it, innermost first */
} rf_field_layout;

/* How many variable-length strings the leaf has in one element. */
int64_t rf_leaf_string_count(const rf_field_layout *leaf);
/* Where the leaf's value of that index lies in an element. */
char *rf_leaf_value_in(const rf_field_layout *leaf, char *element, int64_t value);

/* Some elements, and their places among those that a read delivers. */
typedef struct {
    const char *from;
    int64_t to;
    int ndim;
    struct {
        int64_t count, from_bytes, to_elements; /* the last two are strides */
    } axis[RF_MAX_DIMS];
} rf_box;

/* Whether elements, as they are, are what the target wants. */
bool rf_leaf_is_element(const rf_field_layout *leaf, const rf_leaf_target *target,
                        int64_t element_bytes);
/* Whether each value is copied by its own length, by rf_leaf_visit and not rf_leaf_copy. */
static inline bool rf_leaf_varies(const rf_field_layout *leaf, const rf_leaf_target *target) {
    return leaf->kind == RF_PART_VARIABLE_STRING || leaf->kind == RF_PART_UTF32_STRING ||
           target->form != RF_AS_ELEMENTS;
}
/* False if a string is too long for the target. */
bool rf_leaf_copy(const rf_field_layout *leaf, const rf_leaf_target *target, const rf_box *box);
/* Some of the leaf's values in a box, and their places among those that a read delivers. */
typedef struct {
    const char *from;
    int64_t to, count, from_step, to_step;
} rf_value_line;
/* Calls `visit` with all of them, until it returns false. */
void rf_leaf_visit(const rf_field_layout *leaf, const rf_box *box,
                   bool (*visit)(void *context, const rf_value_line *line), void *context);
/* A fixed string's bytes, without its padding. */
int64_t rf_fixed_string_length(const rf_field_layout *leaf, const char *string);
/* Completes what was copied for the box: byte order, bools and padding. */
void rf_leaf_finish(const rf_field_layout *leaf, const rf_leaf_target *target, const rf_box *box);
int64_t rf_leaf_target_bytes(const rf_field_layout *leaf,
                             const rf_leaf_target *target); /* of a value */
#endif

/* src/io/chunked/fields.h: where each leaf (base/type.h) lies in a dataset's elements, and how it
 * is copied out of them. Private to src/io. */
#ifndef RF_IO_CHUNKED_FIELDS_H
#define RF_IO_CHUNKED_FIELDS_H
#include "io/chunked/dataset.h"
#include "io/hdf5/types.h"

typedef enum {
    RF_PART_NUMBER,
    RF_PART_FIXED_STRING,
    RF_PART_VARIABLE_STRING, /* in an element it is a pointer, perhaps NULL */
    RF_PART_RECORD,
    RF_PART_UNREADABLE,
} rf_part_kind;

typedef struct {
    rf_part_kind kind;
    rf_encoding encoding;  /* a number's */
    H5T_str_t padding;     /* a fixed string's */
    int64_t offset, bytes; /* of its first value */
    int64_t values;        /* in one element */
    int array_count;
    struct {
        uint32_t count, stride;
    } arrays[RF_MAX_DIMS]; /* those around it, innermost first */
} rf_field_layout;

/* hdf5/fields_layout.c, inside a visit to libhdf5. */

/* A type or a member of one, with the array types around it taken off. */
typedef struct {
    rf_part_kind kind;
    hid_t type; /* scoped */
    int ndim;
    hsize_t dim[RF_MAX_DIMS];
    rf_encoding encoding;
    const char *obstacle;
} rf_field_part;
/* The part lies under `axes` axes and inside `depth` records. */
rf_field_part rf_part_examine(hid_t type, int axes, int depth);

/* Whether the leaves can be taken from the bytes in the file, with no conversion by libhdf5. */
bool rf_leaves_are_plain(hid_t stored, int axes);
/* Fills in every leaf, and returns an element's size. Unless `plain`, elements are as libhdf5 gives
 * them for rf_leaves_memory_type. */
int64_t rf_leaves_lay_out(hid_t stored, int axes, bool plain, rf_field_layout *leaves);
/* Scoped. It leaves gaps for the leaves that are not among the targets. */
hid_t rf_leaves_memory_type(hid_t stored, int axes, const rf_leaf_target *targets, int count);

/* fields_copy.c, on any thread. */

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
/* False if a string is too long for the target. */
bool rf_leaf_copy(const rf_field_layout *leaf, const rf_leaf_target *target, const rf_box *box);
/* Completes what was copied: byte order, bools and padding. */
void rf_leaf_finish(const rf_field_layout *leaf, const rf_leaf_target *target, int64_t elements);
int64_t rf_leaf_target_bytes(const rf_field_layout *leaf,
                             const rf_leaf_target *target); /* of a value */
int64_t rf_leaf_longest(const rf_field_layout *leaf, const rf_box *box);
#endif

/* src/io/output/element.h: how the leaves of a type (base/type.h) are packed into an output's
 * elements. Local. Packing may run on any number of threads. */
#ifndef RF_IO_OUTPUT_ELEMENT_H
#define RF_IO_OUTPUT_ELEMENT_H
#include "base/arena.h"
#include "base/type.h"

typedef struct {
    int64_t count;          /* of its values in one element */
    const int64_t *offsets; /* of each */
    int64_t width, room;    /* a value's bytes in the leaf's array, and in the element */
    bool swapped, spaced;   /* in the other byte order; padded with spaces */
    bool is_utf32;          /* UTF-8 text gets four bytes for each character */
    int64_t texts_at;       /* for variable-length strings: where they follow the pointers; or 0 */
} rf_element_leaf;

typedef struct {
    const rf_type *type;
    const rf_element_leaf *leaves;
    int leaf_count;
    int64_t bytes;        /* packed */
    int64_t stored_bytes; /* in a chunk */
    bool verbatim;        /* the one leaf's array is packed as it is */
    /* Packed elements are not the stored ones, and only the format can convert them: they hold
     * variable-length strings, or numbers in an unusual format. */
    bool converted;
} rf_element;

/* The slot `describe_element` (format.h) for elements as NumPy holds them: in native byte order,
 * with no gaps between fields. Strings of bytes keep their length. Texts, and strings whose length
 * varies, are UTF-32 and have room for the longest. */
rf_status rf_element_describe_plain(rf_arena *arena, const rf_type *type, const int64_t *leaf_bytes,
                                    int leaf_count, rf_element *out, rf_error *err);
/* NumPy's name for a leaf of such an element, as in "<f4", "|S3" or "<M8[s]". Needs a guard. */
const char *rf_element_leaf_name(rf_arena *arena, const rf_element *element, int leaf);

/* Puts one leaf into `count` elements, which were zeroed before their first leaf. */
void rf_element_pack(const rf_element *element, int leaf, const void *values, int64_t count,
                     void *elements);
/* Copies the first `size` bytes of each element, which are all but its texts, with its pointers set
 * to those texts. */
void rf_element_point(const rf_element *element, const char *elements, int64_t count, size_t size,
                      char *out);
#endif

/* src/lang/strings/dictionary.h: arrays of strings, from nodes to nodes.
 *
 * Strings of about one length are bytes along a last axis, padded with zeros. Any others are
 * dictionary-encoded: each is an int64 code, which is the number of its row in a ragged array of
 * bytes. The rows of that need not be distinct, or all be used. Whatever only moves strings about
 * moves their codes. */
#ifndef RF_LANG_STRINGS_DICTIONARY_H
#define RF_LANG_STRINGS_DICTIONARY_H
#include "lang/ragged/ragged.h"

typedef struct {
    rf_node *node;               /* the padded bytes, or the codes */
    const rf_ragged *dictionary; /* NULL if they are padded */
} rf_strings;

/* Whether that many strings, with that many bytes in all, would waste too much on padding. */
bool rf_lengths_are_uneven(const rf_context *cx, double count, double bytes, int64_t longest);

rf_shape rf_strings_shape(rf_strings s);
/* Of padded bytes. */
static inline int64_t rf_padded_width(const rf_node *bytes) {
    return bytes->shape.dim[bytes->shape.ndim - 1];
}

/* The rows in order, in a shape with as many elements. */
rf_strings rf_strings_of_rows(rf_context *cx, rf_ragged rows, const rf_shape *shape);
/* The other way round, in C order. */
rf_ragged rf_rows_of_strings(rf_context *cx, rf_strings s);
/* s, with a dictionary. */
rf_strings rf_encode_strings(rf_context *cx, rf_strings s);
/* s, with a dictionary of its own if it is sure to use little of the one that it has. */
rf_strings rf_trim_dictionary(rf_context *cx, rf_strings s);
/* x[codes], for an x that has a row for each of the dictionary's. */
rf_node *rf_take_by_codes(rf_context *cx, rf_strings s, rf_node *x);

/* Row i is the bytes from starts[i] on, cut or padded. No range ends after the next one starts. */
rf_node *rf_pad_ranges(rf_context *cx, rf_node *bytes, rf_node *starts, rf_node *lengths,
                       int64_t width);
/* As bytes that are cut or padded to that many. */
rf_node *rf_cut_strings(rf_context *cx, rf_strings s, int64_t width);
/* As bytes that are padded to the longest. Finding that may cost passes. */
rf_node *rf_pad_strings(rf_context *cx, rf_strings s);
rf_strings rf_broadcast_strings(rf_context *cx, rf_strings s, const rf_shape *shape);

/* The first takes the second as its elements. If its length `is_fixed`, that is cut or padded to
 * fit. */
void rf_fit_strings(rf_context *cx, rf_strings pair[2], bool is_fixed);
/* Gives them all one dictionary. */
void rf_share_dictionary(rf_context *cx, rf_strings *all, int count);
/* The same or one width, so that their nodes can be mixed. They get a dictionary only if one has
 * it, or if they `may_vary` in length and padding them would waste too much. */
void rf_store_alike(rf_context *cx, rf_strings *all, int count, bool may_vary);
#endif

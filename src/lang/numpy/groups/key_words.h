/* src/lang/numpy/groups/key_words.h: packs tuples of keys into unsigned words, which compare as the
 * tuples do (lower/order.h), and unpacks them again.
 *
 * A key is an array of numbers, and each element of its rows is a field. So a string has a field
 * for each byte. A field takes only the room that its range needs, which a survey can find: the
 * strings "id001" to "id100" take 2 * 10 * 10 numbers. */
#ifndef RF_LANG_NUMPY_KEY_WORDS_H
#define RF_LANG_NUMPY_KEY_WORDS_H
#include "lang/lower/context.h"

/* What is compared of each row: words, or else one matrix of integers. */
typedef struct {
    rf_node **at;
    int count;
} rf_key_parts;

typedef struct {
    rf_node *values;      /* 1-D */
    uint64_t least, span; /* their order keys run from `least` to `least + span` at most */
    int word;
    uint64_t stride; /* the word has (order key - least) * stride */
} rf_key_field;

typedef struct {
    rf_node *const *keys; /* borrowed; all on one row set */
    int key_count;
    RF_LIST(rf_key_field) fields; /* the first decides most, and likewise in `words` */
    rf_key_parts words;           /* uint32 or uint64; there is at least one */
} rf_key_words;

/* With the ranges that are certain before any row is read, and no words yet. */
rf_key_words rf_key_fields(rf_context *cx, rf_node *const *keys, int count);
/* Narrows the ranges to those of the data, by one pass now. Returns the number of rows. */
int64_t rf_survey_keys(rf_context *cx, rf_key_words *w);
/* How many tuples lie within the ranges. */
double rf_possible_keys(const rf_key_words *w);

/* Into one word below rf_possible_keys, which must be below 2^32. */
rf_key_words rf_pack_densely(rf_context *cx, const rf_key_words *unpacked);
/* Into as many words as it takes, with whole bits for each field. */
rf_key_words rf_pack_bits(rf_context *cx, const rf_key_words *unpacked);
/* The keys that some words stand for, with -0 as +0. `words` are on one row set. */
void rf_unpack_keys(rf_context *cx, const rf_key_words *w, rf_key_parts words, rf_node **keys);
#endif

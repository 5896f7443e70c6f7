/* src/lang/numpy/joins/keys.h: the keys of a join's two sides, made comparable. */
#ifndef RF_LANG_NUMPY_JOINS_KEYS_H
#define RF_LANG_NUMPY_JOINS_KEYS_H
#include "lang/object/object.h"

enum { RF_LEFT, RF_RIGHT, RF_SIDES };

/* One key on both sides: numbers, or the bytes of strings. A side's keys share a row set. */
typedef struct {
    rf_node *of[RF_SIDES];
    bool are_strings;
    const rf_time_type *times; /* whose units both are in; NULL for anything else */
} rf_key_pair;
typedef RF_LIST(rf_key_pair) rf_key_pairs;

/* Each side is a 1-D array, or a tuple or list of them, or records. Refuses keys that cannot be
 * compared. */
rf_key_pairs rf_read_join_keys(rf_context *cx, rf_object *left, rf_object *right);

/* Rows as sorting/find.h takes them, which are equal where all the keys are: numbers by their exact
 * values, with NaN equal to NaN. */
typedef struct {
    rf_node *left, *right;
    /* NULL, or the mask of the left rows for which that holds. The others equal no right row. */
    rf_node *can_match;
} rf_join_words;
rf_join_words rf_equal_keys(rf_context *cx, const rf_key_pair *keys, int count);
#endif

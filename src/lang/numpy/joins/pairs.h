/* src/lang/numpy/joins/pairs.h: which rows of a join's two sides go together. */
#ifndef RF_LANG_NUMPY_JOINS_PAIRS_H
#define RF_LANG_NUMPY_JOINS_PAIRS_H
#include "lang/numpy/joins/keys.h"

typedef enum {
    RF_JOIN_INNER,
    RF_JOIN_LEFT,
    RF_JOIN_RIGHT,
    RF_JOIN_OUTER,
    RF_JOIN_SEMI,
    RF_JOIN_ANTI,
    RF_JOIN_ASOF,
} rf_join_kind;

/* Row numbers of the left and the right, on one row set, in the order of i and then j. A row with
 * no partner has the other side's length. */
typedef struct {
    rf_node *i, *j;
} rf_pairs;

/* pairs.c: any kind but RF_JOIN_ASOF. */
rf_pairs rf_join_equal(rf_context *cx, rf_key_pairs given, rf_join_kind kind);
/* For each left row, the first right row with its keys, or the right's length. */
rf_node *rf_first_partners(rf_context *cx, rf_join_words keys);

typedef enum { RF_BACKWARD, RF_FORWARD, RF_NEAREST } rf_direction;

typedef struct {
    rf_direction direction;
    bool allows_exact;  /* a partner may have the row's own time */
    rf_node *tolerance; /* NULL, or a scalar that is not negative, in the times' units */
} rf_asof_options;

/* asof.c: the last key is the time. */
rf_pairs rf_join_asof(rf_context *cx, rf_key_pairs keys, const rf_asof_options *options);
#endif

/* src/lang/object/update.h: puts new numbers where an index points. Integers and slices pick a box
 * (lower/box.h), masks choose element by element, and only arrays of integers need a scatter. */
#ifndef RF_LANG_OBJECT_UPDATE_H
#define RF_LANG_OBJECT_UPDATE_H
#include "lang/object/selection.h"

/* Combines each row of `base` with all the `rows` whose `index`, which is 1-D and in range, names
 * it. */
typedef struct rf_combiner {
    rf_node *(*combine)(rf_context *cx, const struct rf_combiner *self, rf_node *base,
                        rf_node *index, rf_node *rows);
} rf_combiner;

/* x after x[index] = value, where the last of equal indices wins. x is as for rf_apply_selection,
 * and the value has its dtype. With a combiner, the index must hold an array, and the value may
 * have any dtype. */
rf_node *rf_update(rf_context *cx, const rf_selection *read, rf_node *x, rf_node *value,
                   const rf_combiner *combiner);
/* Whether the index holds an array of integers, and so may name an element twice. */
bool rf_may_repeat(const rf_selection *read);
/* The value, repeated to that shape as by x[...] = value. */
rf_node *rf_filling(rf_context *cx, const rf_shape *shape, rf_node *value);
#endif

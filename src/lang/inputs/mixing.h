/* src/lang/inputs/mixing.h: keeps stored numbers that stand for different things out of one array.
 */
#ifndef RF_LANG_INPUTS_MIXING_H
#define RF_LANG_INPUTS_MIXING_H
#include "lang/inputs/agreement.h"

/* The node for a leaf that the host gave. If its files disagree, that is a stand-in, which has a
 * shape and a dtype and can be indexed, but fails any plan that needs its elements. A scalar has no
 * stand-in, and raises. */
rf_node *rf_guarded(rf_context *cx, rf_input_leaf source, rf_node *leaf);
/* What a stand-in stands for; any other node as it is. */
rf_node *rf_bare_numbers(rf_node *x);

/* These raise if the parts cannot be one array: as stored; once unpacked, and perhaps decoded as
 * times; or as a copy with the attributes of the first. */
void rf_check_stored_alike(rf_context *cx, rf_meanings parts);
void rf_check_unpacked_alike(rf_context *cx, rf_meanings parts, bool decodes_times);
void rf_check_copy_alike(rf_context *cx, rf_meanings parts);

/* For messages: "/x differs between a.h5 and b.h5", with the verb that is given. */
const char *rf_between(rf_context *cx, const rf_meaning *a, const rf_meaning *b, const char *verb);
#endif

/* src/lang/lower/sign.h: a number of any dtype as its sign and its magnitude. */
#ifndef RF_LANG_LOWER_SIGN_H
#define RF_LANG_LOWER_SIGN_H
#include "lang/lower/context.h"

/* As bool. It is true of -0, and false of a computed NaN, whatever the processor made of it. */
rf_node *rf_sign_bit(rf_context *cx, rf_node *x);
/* A float keeps its dtype. Anything else becomes uint64, which holds that of the least int64. */
rf_node *rf_magnitude(rf_context *cx, rf_node *x);
#endif

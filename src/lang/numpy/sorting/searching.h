/* src/lang/numpy/sorting/searching.h: the functions that look numbers up in a table. */
#ifndef RF_LANG_NUMPY_SEARCHING_H
#define RF_LANG_NUMPY_SEARCHING_H
#include "lang/lower/context.h"

/* numpy.isin, for any shapes and dtypes. */
rf_node *rf_is_among_numbers(rf_context *cx, rf_node *x, rf_node *numbers);
#endif

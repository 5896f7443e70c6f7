/* src/lang/numpy/indexing/scatter.h: put_rows(), add_rows() and update_rows(). The updates are
 * first combined into one new row for each row that they hit (lower/hits.h). */
#ifndef RF_LANG_NUMPY_SCATTER_H
#define RF_LANG_NUMPY_SCATTER_H
#include "lang/lower/context.h"

/* add_rows(base, index, rows), on behalf of the function `name`. */
rf_node *rf_add_rows(rf_context *cx, const char *name, rf_node *base, rf_node *index,
                     rf_node *rows);
#endif

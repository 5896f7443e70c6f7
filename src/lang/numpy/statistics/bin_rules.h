/* src/lang/numpy/statistics/bin_rules.h: NumPy's rules for the number of a histogram's bins. */
#ifndef RF_LANG_NUMPY_BIN_RULES_H
#define RF_LANG_NUMPY_BIN_RULES_H
#include "lang/numpy/statistics/binning.h"

/* An int, which may depend on the data. `whole` is one bin over the histogram's range, and
 * `has_outliers` is false if all of x lies in it. */
rf_object *rf_bins_by_rule(rf_context *cx, const char *rule, rf_node *x, bool has_outliers,
                           const rf_binning *whole);
#endif

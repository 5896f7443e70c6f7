/* src/lang/lower/probe.h: what is often true of an array, but only its data can prove. Where that
 * would spare a sort, a quick pass finds out while planning. A job that is only explained reads
 * nothing for it, and no answer changes a result. */
#ifndef RF_LANG_LOWER_PROBE_H
#define RF_LANG_LOWER_PROBE_H
#include "lang/lower/context.h"

/* Whether the job will run, and x takes only a few operations on datasets, as diff(indptr) does. */
bool rf_is_worth_reading(const rf_context *cx, const rf_node *x);
/* Declares that the integers ascend from 0 or more (range_analysis.h), if they are many and turn
 * out to. */
void rf_learn_order(rf_context *cx, rf_node *x);
/* Whether the 1-D integers are many, and turn out to be labels: from -1 to below RF_MOST_LABELS. */
enum { RF_MOST_LABELS = (1 << 16) - 1 };
bool rf_learn_if_labels(rf_context *cx, rf_node *x);
#endif

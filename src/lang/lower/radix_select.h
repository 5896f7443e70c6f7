/* src/lang/lower/radix_select.h: finds the elements of given ranks without sorting, by radix
 * selection.
 *
 * Each pass counts the elements by the next digit of their keys, which tells the next digit of each
 * answer. Once the leading digits have singled out a small share, those candidates are kept, and
 * the remaining passes see only them. Ranks count from 0, in an order that has -0 below +0 and NaN
 * last. A rank that no element has gives an arbitrary answer, and no failure. */
#ifndef RF_LANG_LOWER_RADIX_SELECT_H
#define RF_LANG_LOWER_RADIX_SELECT_H
#include "lang/lower/context.h"

typedef struct {
    rf_node *values;     /* an array of any dtype and shape */
    bool is_spread;      /* their leading bits tell them apart, as those of random keys do */
    rf_node *cell;       /* NULL, or the cell of each value (int64): ranks count within cells */
    int64_t cell_count;  /* 1 without `cell` */
    rf_node *cell_sizes; /* int64: how many values each cell has; a scalar if all have as many */
    bool shuns_sorts;    /* histograms are taken even where cells have only hundreds of values */
} rf_population;

/* In the order of (key, row), the wanted rows come before this. */
typedef struct {
    rf_node *key; /* uint64: rf_selection_keys of a value */
    rf_node *row; /* int64 */
} rf_threshold;

/* In a population without cells. All else is scalar. */

/* The values of two ranks, of which the second is the first or the next. It may be NULL. */
void rf_select_neighbours(rf_context *cx, const rf_population *from, rf_node *const ranks[2],
                          rf_node *found[2]);
/* The threshold of the k smallest of 1-D values. */
rf_threshold rf_select_threshold(rf_context *cx, const rf_population *from, rf_node *k);

/* In each cell. These sort where histograms would be too many or too narrow. */

/* The values of `ranks`, which has a row for each cell. */
rf_node *rf_select_in_cells(rf_context *cx, const rf_population *from, rf_node *ranks);
/* The thresholds of the k[c] smallest of 1-D values in each cell c. */
rf_threshold rf_select_thresholds(rf_context *cx, const rf_population *from, rf_node *k);

/* The mask of the rows before the threshold, or before that of their cell. */
rf_node *rf_select_mask(rf_context *cx, const rf_population *from, rf_threshold threshold);
#endif

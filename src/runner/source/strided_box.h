/* src/runner/source/strided_box.h: a box of elements, as nested loops that step through an origin,
 * a table and a result together. */
#ifndef RF_RUNNER_SOURCE_STRIDED_BOX_H
#define RF_RUNNER_SOURCE_STRIDED_BOX_H
#include "graph/node.h"

/* Steps are in elements: of the origin, of the table, and of the result. */
typedef struct {
    int64_t count, from, pick, to;
} rf_strided_box_loop;

typedef struct {
    int loops;
    int64_t from, pick, to;
    rf_strided_box_loop at[RF_MOST_LOOPS];
} rf_strided_box;

/* Indices [first, first + count) of loop j. */
static inline rf_strided_box rf_strided_box_part(rf_strided_box b, int j, int64_t first,
                                                 int64_t count) {
    b.from += first * b.at[j].from;
    b.pick += first * b.at[j].pick;
    b.to += first * b.at[j].to;
    b.at[j].count = count;
    return b;
}

/* The same elements, by loops that all go up the origin, in steps from the longest down. None of
 * them goes round only once. It must not step through the table. */
rf_strided_box rf_strided_box_ascending(rf_strided_box b);
/* Copies elements of `unit` bytes, given where the first is and where it goes. */
void rf_strided_box_copy(char *to, const char *from, rf_strided_box b, int64_t unit);
/* The same for a part of `whole`, whose `to` counts the elements in the order of the whole's loops.
 * Each of its loops goes along one of those, and on into the ones outside that. `result` is what
 * the whole's `to` counts from, and `from` what the part's does. */
void rf_strided_box_copy_part(char *result, const char *from, rf_strided_box part,
                              const rf_strided_box *whole, int64_t unit);
#endif

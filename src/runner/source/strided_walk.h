/* src/runner/source/strided_walk.h: goes over the elements that some rows of a strided read take,
 * in the order in which they lie in the origin. For any thread.
 *
 * Every rank goes over the same rows in the same order. So the owner of stored elements knows what
 * to send without being asked, and threads share a batch by taking parts of that order. */
#ifndef RF_RUNNER_SOURCE_STRIDED_WALK_H
#define RF_RUNNER_SOURCE_STRIDED_WALK_H
#include "runner/source/strided.h"

typedef enum {
    RF_WALK_READ,   /* from the origin to the result */
    RF_WALK_PACK,   /* from the origin to a message */
    RF_WALK_UNPACK, /* from that to the result */
    RF_WALK_COUNT,
} rf_walk_action;

typedef struct {
    const rf_source_state *source;
    rf_walk_action action;
    int owner; /* of the stored elements that it is about */
    rf_row_range rows;
    /* It takes part `part` of the rows' elements, of about `part_elements`. If that is 0, all. */
    int64_t part, part_elements;
    char *result;          /* where the first of the rows goes */
    char *packed;          /* where the part starts in the message */
    int64_t *packed_parts; /* NULL, or takes all the parts, and adds the bytes of each here */
    rf_transfer *transfer;
} rf_strided_walk;

void rf_strided_walk_run(const rf_strided_walk *walk, rf_error *err);
/* The offset that the table adds. */
int64_t rf_strided_picked_offset(const rf_strided_state *read, int64_t pick);
#endif

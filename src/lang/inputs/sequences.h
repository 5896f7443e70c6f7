/* src/lang/inputs/sequences.h: an input's sequences, or its strings of varying length, as they lie
 * end to end. */
#ifndef RF_LANG_INPUTS_SEQUENCES_H
#define RF_LANG_INPUTS_SEQUENCES_H
#include "lang/inputs/file_object.h"

/* All have one axis of known length, and take the elements in C order. */
typedef struct {
    rf_node *offsets, *lengths; /* int64; there is one more of the first, and those start at 0 */
    rf_node *starts, *ends;     /* the offsets but the last, and but the first */
    rf_node *values;            /* NULL for the few layouts that cannot be read so */
    int64_t longest, total;
    bool has_zeros; /* these three as in rf_sequences_info */
} rf_sequences;

/* Of such a leaf of a dataset with axes. The first call reads all the lengths. */
rf_sequences rf_read_sequences(rf_context *cx, const rf_file_object *dataset, int leaf);
#endif

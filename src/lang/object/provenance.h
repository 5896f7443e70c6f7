/* src/lang/object/provenance.h: what an array keeps of the datasets or fields that it came from,
 * while its elements are only picked, rearranged or joined. */
#ifndef RF_LANG_OBJECT_PROVENANCE_H
#define RF_LANG_OBJECT_PROVENANCE_H
#include "base/type.h"

/* One leaf (base/type.h) of an input's dataset. */
typedef struct {
    const struct rf_file_object *dataset;
    int leaf;
} rf_source_state;

typedef struct {
    const rf_source_state *at;
    int count;
} rf_sources;

typedef struct {
    const rf_type *type;
    /* The one that it is a copy of, and whose attributes all describe it. NULL for a field, and
     * after a change of shape or a join. */
    const struct rf_file_object *dataset;
    bool is_whole;
    rf_sources sources; /* of numbers with no `dataset`: those that they are stored in */
    /* In place of both, after a cast. The numbers have lost their attributes, and still stand for
     * what those say. */
    rf_sources cast_from;
} rf_provenance;
#endif

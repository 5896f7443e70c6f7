/* src/lang/provenance.h: what an array keeps of the dataset or field that it came from, while it is
 * only indexed. */
#ifndef RF_LANG_PROVENANCE_H
#define RF_LANG_PROVENANCE_H
#include "base/type.h"

typedef struct {
    const rf_type *type;
    const struct rf_place *dataset; /* whose attributes describe it; NULL for a field */
    bool is_whole;
} rf_provenance;
#endif

/* src/base/leaves.h: questions about the leaves of a type (type.h). */
#ifndef RF_BASE_LEAVES_H
#define RF_BASE_LEAVES_H
#include "base/type.h"

static inline const rf_type *rf_leaf_type(const rf_type *type, int leaf) {
    while (type->kind == RF_TYPE_RECORD && !type->obstacle) {
        const rf_member *member = type->members;
        for (; leaf >= member->type->leaf_count; member++) leaf -= member->type->leaf_count;
        type = member->type;
    }
    return type;
}

static inline bool rf_length_varies(const rf_type *type) {
    return type->kind == RF_TYPE_STRING && !type->length && !type->obstacle;
}
#endif

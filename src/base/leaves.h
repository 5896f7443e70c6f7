/* src/base/leaves.h: questions about the leaves of a type (type.h). */
#ifndef RF_BASE_LEAVES_H
#define RF_BASE_LEAVES_H
#include "base/type.h"

static inline const rf_type *rf_leaf_type(const rf_type *type, int leaf) {
    while (type->kind == RF_TYPE_RECORD && !type->obstacle) {
        const rf_member *member = type->members;
        if (type->leaf_count == type->member_count) { /* each has one leaf, as none has fewer */
            member += leaf;
            leaf = 0;
        }
        for (; leaf >= member->type->leaf_count; member++) leaf -= member->type->leaf_count;
        type = member->type;
    }
    return type;
}

static inline bool rf_length_varies(const rf_type *type) {
    return type->kind == RF_TYPE_STRING && !type->length && !type->obstacle;
}

/* Complex numbers are records of `r` and `i`, as in h5py. */
static inline bool rf_type_is_complex(const rf_type *type) {
    if (type->kind != RF_TYPE_RECORD || type->member_count != 2) return false;
    const rf_member *m = type->members;
    for (int i = 0; i < 2; i++)
        if (m[i].type->kind != RF_TYPE_NUMBER || m[i].type->ndim || m[i].type->dtype < RF_F32 ||
            strcmp(m[i].name, i ? "i" : "r") != 0)
            return false;
    return m[0].type->dtype == m[1].type->dtype;
}

/* Whether a leaf has no NaN or NaT to stand for a null. */
static inline bool rf_lacks_null_value(const rf_type *type) {
    return type->kind != RF_TYPE_TIME && !rf_dtype_is_float(type->dtype);
}
#endif

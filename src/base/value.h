/* src/base/value.h: values that are wholly known on the host: scalars, small arrays, text. */
#ifndef RF_BASE_VALUE_H
#define RF_BASE_VALUE_H
#include "base/dtype.h"

#include <string.h>

enum {
    RF_MAX_DIMS = 8,
    RF_WIDEST_ROW = 1 << 21, /* a row with more elements is wide, and is never handled whole */
};

/* The bytes of `bits` past the dtype's size are zero, so equal scalars have equal bits. */
typedef struct {
    rf_dtype dtype;
    union {
        uint64_t bits;
#define RF_X(enumerator, suffix, storage, name) storage suffix;
        RF_DTYPES(RF_X)
#undef RF_X
    };
} rf_scalar;

static inline rf_scalar rf_scalar_at(rf_dtype dtype, const void *elements, int64_t index) {
    rf_scalar scalar = {.dtype = dtype, .bits = 0};
    size_t size = (size_t)rf_dtype_size(dtype);
    memcpy(&scalar.bits, (const char *)elements + (size_t)index * size, size);
    return scalar;
}

/* Dense, in C order and native byte order. With ndim 0 it holds one element. */
typedef struct {
    rf_dtype dtype;
    int ndim;
    int64_t dim[RF_MAX_DIMS];
    const void *data;
} rf_array;

static inline int64_t rf_array_size(const rf_array *array) {
    int64_t size = 1;
    for (int axis = 0; axis < array->ndim; axis++) size *= array->dim[axis];
    return size;
}

/* What an attribute holds, or a job prints. */
typedef enum { RF_VALUE_NONE, RF_VALUE_TEXT, RF_VALUE_ARRAY, RF_VALUE_LIST } rf_value_kind;
typedef struct rf_value {
    rf_value_kind kind;
    const char *text; /* UTF-8 */
    rf_array array;
    const struct rf_value *items;
    int count;
    bool is_dict; /* a list of keys, which are texts, each followed by its value */
} rf_value;

/* One leaf (base/type.h) of an input dataset, as it is known before its rows are read. */
typedef struct rf_dataset_info {
    const char *file, *name;
    rf_dtype dtype;
    int ndim;
    int64_t dim[RF_MAX_DIMS];
    struct rf_array_source *handle; /* base/source.h; the same for all the leaves of a dataset */
    int leaf;
    int64_t chunk[RF_MAX_DIMS];     /* the elements that are decoded together; all 0 if none are */
    int64_t raw_chunk[RF_MAX_DIMS]; /* if none are, any chunks that cut rows apart */
    bool has_loose_bools; /* true is any byte but 0, so it is read as uint8 and converted */
    const char *refusal;  /* if set, why no plan may read it */
    /* NULL, or a bool for each element, which is false where it is null. It holds zeros there. */
    const struct rf_dataset_info *valid;
} rf_dataset_info;

/* The chunks that reads do well to follow, or NULL. */
static inline const int64_t *rf_dataset_chunk(const rf_dataset_info *info) {
    return info->chunk[0] ? info->chunk : info->raw_chunk[0] ? info->raw_chunk : NULL;
}
#endif

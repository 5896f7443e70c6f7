/* src/io/arrow/runs.h: finds a leaf's elements in a batch, as runs of consecutive ones. Private to
 * values.c. */
#ifndef RF_IO_ARROW_RUNS_H
#define RF_IO_ARROW_RUNS_H
#include "io/arrow/encoding.h"
#include "io/arrow/values.h"

/* One array on the way to a leaf. Places in it count its offset too. */
typedef struct {
    rf_arrow_encoding encoding; /* of its dictionary's values, if it has one */
    const struct ArrowArray *array;
    const struct ArrowArray *values; /* its dictionary, or itself */
    rf_dtype index_dtype;
    const uint8_t *validity; /* NULL if it has no nulls of its own */
    int64_t elements;        /* of the leaf in each of its own; 0 above a list */
} rf_arrow_level;

typedef struct rf_arrow_walk {
    /* Takes each run in order. With no level it is all null. False ends the walk. */
    bool (*take)(struct rf_arrow_walk *walk, const rf_arrow_level *level, int64_t first,
                 int64_t count);
    const rf_arrow_leaf *leaf;
    rf_error *err;
} rf_arrow_walk;

rf_status rf_arrow_walk_rows(rf_arrow_walk *walk, rf_arrow_rows rows);

RF_INLINE bool rf_arrow_bit(const uint8_t *bits, int64_t at) {
    return bits[at >> 3] >> (at & 7) & 1;
}

RF_INLINE __int128 rf_arrow_integer(rf_dtype dtype, const void *integers, int64_t at) {
    switch (dtype) {
    case RF_I8: return rf_scalar_at(RF_I8, integers, at).i8;
    case RF_I16: return rf_scalar_at(RF_I16, integers, at).i16;
    case RF_I32: return rf_scalar_at(RF_I32, integers, at).i32;
    case RF_I64: return rf_scalar_at(RF_I64, integers, at).i64;
    case RF_U8: return rf_scalar_at(RF_U8, integers, at).u8;
    case RF_U16: return rf_scalar_at(RF_U16, integers, at).u16;
    case RF_U32: return rf_scalar_at(RF_U32, integers, at).u32;
    default: return rf_scalar_at(RF_U64, integers, at).u64;
    }
}

/* The place of an element's value in level->values, or -1 if it is null. */
RF_INLINE int64_t rf_arrow_place(const rf_arrow_level *level, int64_t at) {
    if (level->validity && !rf_arrow_bit(level->validity, at)) return -1;
    const struct ArrowArray *values = level->values;
    if (values == level->array) return at;
    __int128 index = rf_arrow_integer(level->index_dtype, level->array->buffers[1], at);
    if (index < 0 || index >= values->length) return -1;
    at = values->offset + (int64_t)index;
    return !values->null_count || !values->buffers[0] || rf_arrow_bit(values->buffers[0], at) ? at
                                                                                              : -1;
}

typedef struct {
    int64_t start, length;
} rf_arrow_span;

/* Of a list, or of a string that has offsets. */
RF_INLINE rf_arrow_span rf_arrow_span_at(const rf_arrow_level *level, int64_t place) {
    const void *const *buffers = level->values->buffers;
    bool is_view = level->encoding.kind == RF_ARROW_LIST_VIEW;
    if (level->encoding.dtype == RF_I32) {
        int64_t start = rf_scalar_at(RF_I32, buffers[1], place).i32;
        return (rf_arrow_span){start,
                               is_view ? rf_scalar_at(RF_I32, buffers[2], place).i32
                                       : rf_scalar_at(RF_I32, buffers[1], place + 1).i32 - start};
    }
    int64_t start = rf_scalar_at(RF_I64, buffers[1], place).i64;
    return (rf_arrow_span){start, is_view
                                      ? rf_scalar_at(RF_I64, buffers[2], place).i64
                                      : rf_scalar_at(RF_I64, buffers[1], place + 1).i64 - start};
}

/* numbers.c. Converts a run of numbers, decimals or times to the leaf's, with their nulls. */
bool rf_arrow_convert(const rf_arrow_leaf *leaf, const rf_arrow_level *level, int64_t first,
                      int64_t count, char *to, rf_error *err);
/* Whether the bytes of a level's values are the leaf's. */
bool rf_arrow_is_verbatim(const rf_arrow_leaf *leaf, const rf_arrow_level *level);
/* Fails if the leaf is to have no nulls. */
bool rf_arrow_allow_null(const rf_arrow_leaf *leaf, rf_error *err);
#endif

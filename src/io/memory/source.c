#include "io/memory/private.h"

#include <stdlib.h>

static rf_status measure_row(const rf_source_shape *shape, int64_t *row_bytes, rf_error *err) {
    if (shape->ndim < 1 || shape->ndim > RF_MAX_DIMS)
        return rf_fail(err, RF_ERR_JOB, "%s has %d axes, but must have 1 to %d", shape->name,
                       shape->ndim, RF_MAX_DIMS);
    int64_t bound = *row_bytes = rf_dtype_size(shape->dtype);
    for (int axis = 0; axis < shape->ndim; axis++) {
        if (shape->dim[axis] < 0)
            return rf_fail(err, RF_ERR_JOB, "axis %d of %s has a negative length", axis,
                           shape->name);
        if (__builtin_mul_overflow(bound, RF_MAX(shape->dim[axis], 1), &bound))
            return rf_fail(err, RF_ERR_JOB, "%s is larger than 2^63 bytes", shape->name);
        if (axis > 0) *row_bytes *= shape->dim[axis];
    }
    return RF_OK;
}

void *rf_program_source_new(size_t size, const rf_source_ops *ops, const char *place,
                            const rf_source_shape *shape, rf_error *err) {
    int64_t row_bytes = 0;
    if (measure_row(shape, &row_bytes, err) != RF_OK) return NULL;
    size_t name_size = strlen(shape->name) + 1;
    rf_program_source *s = calloc(1, size + name_size);
    if (!s) {
        rf_fail_memory(err);
        return NULL;
    }
    s->source.ops = ops;
    s->row_bytes = row_bytes;
    s->info = (rf_dataset_info){.file = place,
                                .name = memcpy((char *)s + size, shape->name, name_size),
                                .dtype = shape->dtype,
                                .ndim = shape->ndim,
                                .handle = &s->source,
                                .has_loose_bools = shape->dtype == RF_BOOL};
    memcpy(s->info.dim, shape->dim, (size_t)shape->ndim * sizeof *shape->dim);
    return s;
}

void rf_memory_source_close(const rf_dataset_info *info) {
    if (!info) return;
    info->handle->ops->release(info->handle);
    free(info->handle);
}

rf_source_layout rf_source_is_read_directly(const rf_array_source *source, int threads,
                                            int64_t cache_bytes) {
    (void)threads, (void)cache_bytes;
    bool is_partitioned = source->stored || (source->in_memory && source->in_memory->rank_rows);
    const char *how = is_partitioned ? "each rank holding its own rows" : "directly on all threads";
    return (rf_source_layout){
        .route = RF_READ_DIRECT, .how = how, .part_count = 1, .chunk_rows = 1};
}

void rf_source_holds_nothing(rf_array_source *source) { (void)source; }

void rf_memory_source_identify(const rf_dataset_info *info, rf_hash128 identity) {
    rf_program_source *s = (rf_program_source *)info->handle;
    s->has_identity = true;
    s->identity = identity;
}

bool rf_program_source_identity(const rf_array_source *source, rf_hash128 *out) {
    const rf_program_source *s = (const rf_program_source *)source;
    *out = s->identity;
    return s->has_identity;
}

static inline void copy_each(char *to, const char *from, size_t size, int64_t stride,
                             int64_t count) {
    for (int64_t i = 0; i < count; i++) memcpy(to + (size_t)i * size, from + i * stride, size);
}

void rf_copy_rows_by_step(char *to, const char *from, int64_t row_bytes, int64_t step,
                          int64_t count) {
    if (step == 1 || count == 1) {
        memcpy(to, from, (size_t)(count * row_bytes));
        return;
    }
    switch (row_bytes) { /* a constant size makes each copy one move */
    case 1: copy_each(to, from, 1, step, count); break;
    case 2: copy_each(to, from, 2, step * 2, count); break;
    case 4: copy_each(to, from, 4, step * 4, count); break;
    case 8: copy_each(to, from, 8, step * 8, count); break;
    default: copy_each(to, from, (size_t)row_bytes, step * row_bytes, count);
    }
}

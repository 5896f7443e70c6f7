/* The program's own arrays, as values. */
#include "api/values.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    const riffle_array *array;
    bool is_partitioned;
    rf_read_callback *read; /* or NULL */
    rf_wrapped *wrapped;
} wrapping;

/* What the ranks compare. It has no padding. */
typedef struct {
    int64_t dtype, ndim, on_device, dim[RF_MAX_DIMS];
} rank_layout;

static rf_status check_array(const riffle_array *array, rf_error *err) {
    if (!array) return rf_fail(err, RF_ERR_JOB, "the array is NULL");
    if ((unsigned)array->dtype >= RF_DTYPE_COUNT || (unsigned)array->memory > RIFFLE_DEVICE)
        return rf_fail(err, RF_ERR_JOB, "the array's dtype or kind of memory is not Riffle's");
    if (array->ndim < 1 || array->ndim > RF_MAX_DIMS)
        return rf_fail(err, RF_ERR_JOB, "an array to wrap has 1 to %d axes, not %d", RF_MAX_DIMS,
                       array->ndim);
    for (int axis = 0; axis < array->ndim; axis++)
        if (array->shape[axis] < 0)
            return rf_fail(err, RF_ERR_JOB, "axis %d of the array has the length %" PRId64, axis,
                           array->shape[axis]);
    return err->status;
}

/* Collective. Fills in the shape of the whole array, and each rank's rows. */
static rf_status compare_ranks(const rf_ranks *ranks, const wrapping *w, rank_layout *all,
                               int64_t *rank_rows, rf_source_shape *shape, rf_error *err) {
    const riffle_array *array = w->array;
    rank_layout mine = {array->dtype, array->ndim, .on_device = array->memory == RIFFLE_DEVICE};
    memcpy(mine.dim, array->shape, (size_t)array->ndim * sizeof *mine.dim);
    rf_ranks_gather(ranks, &mine, all, sizeof mine);
    *shape = (rf_source_shape){"an array", (rf_dtype)array->dtype, .ndim = array->ndim};
    memcpy(shape->dim, mine.dim, sizeof mine.dim);
    if (w->is_partitioned) shape->dim[0] = 0;
    for (int rank = 0; rank < ranks->count; rank++) {
        rank_rows[rank] = all[rank].dim[0];
        if (w->is_partitioned) {
            all[rank].dim[0] = 0;
            if (__builtin_add_overflow(shape->dim[0], rank_rows[rank], &shape->dim[0]))
                return rf_fail(err, RF_ERR_JOB, "the ranks have more than 2^63 rows in all");
        }
        if (memcmp(&all[rank], &all[0], sizeof mine) != 0)
            return rf_fail(
                err, RF_ERR_JOB,
                "ranks 0 and %d wrap arrays of different dtypes, shapes or memories%s", rank,
                w->is_partitioned ? "" : "; if each has its own rows, use riffle_wrap_own_rows");
    }
    return RF_OK;
}

static rf_status open_source(riffle_context *context, void *argument, rf_error *err) {
    const wrapping *w = argument;
    const rf_ranks *ranks = &context->runtime.ranks;
    rank_layout *all = calloc((size_t)ranks->count, sizeof *all);
    int64_t *rank_rows = calloc((size_t)ranks->count, sizeof *rank_rows);
    rf_shared_source *source = w->wrapped->source = calloc(1, sizeof *source);
    if (source) atomic_init(&source->references, 1);
    if (!all || !rank_rows || !source) rf_fail_memory(err);
    if (rf_agree(ranks, err) != RF_OK || !all || !rank_rows || !source) goto done;
    rf_source_shape shape;
    RF_TRY(compare_ranks(ranks, w, all, rank_rows, &shape, err));
    rf_rows_in_memory rows = {w->array->data, w->array->memory == RIFFLE_DEVICE,
                              w->is_partitioned ? rank_rows : NULL};
    if (w->read)
        rf_callback_source_open(&shape, w->read, w->wrapped->user, &source->info, err);
    else
        rf_memory_source_open(&shape, rows, ranks->rank, ranks->count, &source->info, err);
    if (!w->read && err->status == RF_OK) {
        rf_array own = {shape.dtype, .ndim = shape.ndim};
        memcpy(own.dim, w->array->shape, (size_t)own.ndim * sizeof *own.dim);
        source->begin = (uintptr_t)rows.data;
        source->end = source->begin + (uintptr_t)(rf_array_size(&own) * rf_dtype_size(own.dtype));
    }
done:
    free(all);
    free(rank_rows);
    return rf_agree(ranks, err);
}

static riffle_value *wrap(riffle_context *context, wrapping w, rf_wrapped wrapped, rf_error *err) {
    rf_expression *expression = rf_expression_new(RF_EXPRESSION_SOURCE, "", 0);
    if (expression) {
        expression->wrapped = wrapped;
        w.wrapped = &expression->wrapped;
    } else if (wrapped.release) {
        wrapped.release(wrapped.user);
    }
    riffle_value *value = rf_value_new(context, expression, err);
    check_array(w.array, err);
    return rf_value_hand_over(value, rf_run_unless_failed(context, err, open_source, &w));
}

riffle_value *riffle_wrap(riffle_context *context, const riffle_array *array,
                          void (*release)(void *user), void *user) {
    return wrap(context, (wrapping){.array = array}, (rf_wrapped){NULL, release, user},
                &(rf_error){0});
}

riffle_value *riffle_wrap_own_rows(riffle_context *context, const riffle_array *rows,
                                   void (*release)(void *user), void *user) {
    return wrap(context, (wrapping){rows, .is_partitioned = true},
                (rf_wrapped){NULL, release, user}, &(rf_error){0});
}

riffle_value *riffle_wrap_reader(riffle_context *context, const riffle_array *layout,
                                 int (*read)(void *user, int64_t first_row, int64_t rows, void *to),
                                 void (*release)(void *user), void *user) {
    rf_error err = {0};
    if (!read) rf_fail(&err, RF_ERR_JOB, "the function that reads the rows is NULL");
    return wrap(context, (wrapping){layout, .read = read}, (rf_wrapped){NULL, release, user}, &err);
}

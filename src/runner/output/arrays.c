#include "runner/output/arrays.h"

#include "kernels/cuda/memory.h"

rf_row_range rf_array_rows_of(const rf_reserved_array *array, int rank) {
    if (!array->wanted->sink.is_split) return (rf_row_range){0, 1, array->rows};
    int64_t each = array->rows / array->ranks->count, longer = array->rows % array->ranks->count;
    return (rf_row_range){rank * each + RF_MIN(rank, longer), 1, each + (rank < longer)};
}

static rf_status reserve(rf_reserved_array *array, int64_t rows, rf_error *err) {
    const rf_output_array *wanted = array->wanted;
    array->is_reserved = true;
    array->rows = rows;
    array->row_bytes = rf_shape_width(&wanted->shape) * rf_dtype_size(wanted->node->dtype);
    if (__builtin_mul_overflow(rows, array->row_bytes, &(int64_t){0}))
        return rf_fail(err, RF_ERR_MEMORY, "the result has more than 2^63 bytes");
    rf_row_range mine = rf_array_rows_of(array, array->ranks->rank);
    rf_array_share share = {{wanted->node->dtype, .ndim = wanted->shape.ndim},
                            mine.first,
                            rows,
                            array->machine->devices->seat.ordinal};
    memcpy(share.rows.dim, wanted->shape.dim, sizeof share.rows.dim);
    share.rows.dim[0] = mine.count;
    void *data = NULL;
    if (wanted->sink.allocates)
        RF_TRY(rf_machine_make_room(array->machine, wanted->sink.on_device,
                                    mine.count * array->row_bytes, err));
    RF_TRY(wanted->sink.reserve(wanted->sink.context, wanted->index, &share, &data, err));
    array->data = data;
    /* The program's kernels may still be using memory of its own. */
    if (wanted->sink.on_device && !wanted->sink.allocates) rf_cuda_synchronize(share.gpu, err);
done:
    return err->status;
}

rf_status rf_array_begin(rf_reserved_array *array, rf_machine *machine, rf_error *err) {
    array->machine = machine;
    const rf_output_array *wanted = array->wanted;
    if (wanted->sink.on_device && rf_memory_is_host(machine->main))
        return rf_fail(err, RF_ERR_JOB,
                       "a result is wanted in device memory, but this computation runs on the CPU");
    if (wanted->sink.kind != RF_TO_MEMORY || wanted->shape.dim[0] == RF_UNKNOWN) return err->status;
    return reserve(array, wanted->shape.dim[0], err);
}

rf_status rf_array_reserve(rf_reserved_array *array, rf_results *results, rf_error *err) {
    int64_t rows;
    if (array->is_reserved || rf_results_length(results, array->wanted->shape.rows, &rows, err))
        return err->status;
    return reserve(array, rows, err);
}

rf_status rf_array_reserve_if_counted(rf_reserved_array *array, rf_results *results,
                                      rf_error *err) {
    if (array->is_reserved || array->wanted->sink.kind != RF_TO_MEMORY) return err->status;
    const rf_rows *rows = array->wanted->shape.rows;
    bool is_counted =
        results->lengths[rows->id] != RF_UNKNOWN || rf_results_holds(results, rows->length);
    return is_counted ? rf_array_reserve(array, results, err) : err->status;
}

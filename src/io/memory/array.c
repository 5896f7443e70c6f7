/* An array that lies in the program's memory. */
#include "io/memory/private.h"

typedef struct {
    rf_program_source base;
    rf_rows_in_memory rows;
    int64_t rank_rows[];
} array_source;

static rf_status check_readable(const array_source *a, rf_error *err) {
    if (!a->rows.on_device && !a->rows.rank_rows) return RF_OK;
    return rf_fail(err, RF_ERR_JOB, "%s cannot be read by this rank alone: it is %s",
                   a->base.info.name,
                   a->rows.on_device ? "in device memory" : "partitioned among the ranks");
}

static rf_status read_rows(rf_array_source *source, int64_t start, int64_t step, int64_t count,
                           const rf_read_target *targets, int target_count, rf_error *err) {
    const array_source *a = (array_source *)source;
    int64_t row_bytes = a->base.row_bytes;
    if (count == 0 || row_bytes == 0) return RF_OK;
    if (check_readable(a, err) != RF_OK) return err->status;
    for (int i = 0; i < target_count; i++)
        rf_copy_rows_by_step(targets[i].rows, (const char *)a->rows.data + start * row_bytes,
                             row_bytes, step, count);
    return RF_OK;
}

static rf_status read_bytes(rf_array_source *source, rf_read_target target, int64_t first,
                            int64_t bytes, int64_t cache_bytes, rf_error *err) {
    const array_source *a = (array_source *)source;
    (void)cache_bytes;
    if (bytes == 0) return RF_OK;
    if (check_readable(a, err) != RF_OK) return err->status;
    memcpy(target.rows, (const char *)a->rows.data + first, (size_t)bytes);
    return RF_OK;
}

static const rf_source_ops array_ops = {.read = read_rows,
                                        .read_bytes = read_bytes,
                                        .layout = rf_source_is_read_directly,
                                        .chunk_around = rf_source_has_no_chunks,
                                        .release = rf_source_holds_nothing,
                                        .identity = rf_program_source_identity};

static bool adds_up_to(const int64_t *counts, int ranks, int64_t rows) {
    for (int rank = 0; rank < ranks; rows -= counts[rank++])
        if (counts[rank] < 0 || counts[rank] > rows) return false;
    return rows == 0;
}

rf_status rf_memory_source_open(const rf_source_shape *shape, rf_rows_in_memory rows, int rank,
                                int ranks, const rf_dataset_info **out, rf_error *err) {
    *out = NULL;
    size_t counts_size = rows.rank_rows ? (size_t)ranks * sizeof *rows.rank_rows : 0;
    array_source *a =
        rf_program_source_new(sizeof *a + counts_size, &array_ops,
                              rows.on_device ? "device memory" : "memory", shape, err);
    if (!a) return err->status;
    a->rows = rows;
    a->base.source.in_memory = &a->rows;
    if (rows.rank_rows) /* one rank's own rows are all the rows */
        a->rows.rank_rows = ranks > 1 ? memcpy(a->rank_rows, rows.rank_rows, counts_size) : NULL;
    int64_t own_rows = rows.rank_rows ? rows.rank_rows[rank] : shape->dim[0];
    if (rows.rank_rows && !adds_up_to(rows.rank_rows, ranks, shape->dim[0]))
        rf_fail(err, RF_ERR_JOB, "the ranks' rows of %s do not add up to its length", shape->name);
    else if (!rows.data && own_rows > 0 && a->base.row_bytes > 0)
        rf_fail(err, RF_ERR_JOB, "%s has elements, but its address is NULL", shape->name);
    else
        *out = &a->base.info;
    if (!*out) rf_memory_source_close(&a->base.info);
    return err->status;
}

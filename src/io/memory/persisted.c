/* An array that an earlier computation has left in a store. The runner takes its rows from there.
 */
#include "io/memory/private.h"

static rf_status refuse(const rf_array_source *source, rf_error *err) {
    return rf_fail(err, RF_ERR_JOB, "%s cannot be read by this rank alone: it is in the store",
                   ((const rf_program_source *)source)->info.name);
}

static rf_status read_rows(rf_array_source *source, int64_t start, int64_t step, int64_t count,
                           const rf_read_target *targets, int target_count, rf_error *err) {
    (void)start, (void)step, (void)count, (void)targets, (void)target_count;
    return refuse(source, err);
}

static rf_status read_bytes(rf_array_source *source, rf_read_target target, int64_t first,
                            int64_t bytes, int64_t cache_bytes, rf_error *err) {
    (void)target, (void)first, (void)bytes, (void)cache_bytes;
    return refuse(source, err);
}

static const rf_source_ops persisted_ops = {.read = read_rows,
                                            .read_bytes = read_bytes,
                                            .layout = rf_source_is_read_directly,
                                            .chunk_around = rf_source_has_no_chunks,
                                            .release = rf_source_holds_nothing,
                                            .identity = rf_program_source_identity};

rf_status rf_persisted_source_open(const rf_source_shape *shape, const struct rf_stored *rows,
                                   const rf_dataset_info **out, rf_error *err) {
    *out = NULL;
    rf_program_source *s =
        rf_program_source_new(sizeof *s, &persisted_ops, "the store", shape, err);
    if (!s) return err->status;
    s->source.stored = rows;
    s->info.has_loose_bools = false;
    *out = &s->info;
    return RF_OK;
}

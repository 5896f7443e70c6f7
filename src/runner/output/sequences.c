#include "runner/output/sequences.h"

#include "base/interrupt.h"
#include "runner/output/chunk_files.h"
#include "runner/output/staged_records.h"

#include <inttypes.h>
#include <stdlib.h>

/* One write takes so much, or else one row. */
enum { BLOCK_ELEMENTS = 1 << 15, BLOCK_BYTES = 4 << 20 };

typedef struct {
    const rf_shard *part;
    const rf_output_form *form;
    rf_file *staged;
    int64_t ends_at, values_at, value_bytes;
    int64_t *offsets;
    char *values;
    int64_t room; /* of `values` */
} conversion;

static rf_status complete_form(const rf_outputs *outputs, int dataset, const rf_shard *part,
                               rf_error *err) {
    const rf_output_dataset *ends = &outputs->effects->datasets.at[dataset];
    const rf_output_sequences *wanted = ends->sequences;
    rf_output_form *form = outputs->datasets[dataset].sequences;
    *form = (rf_output_form){.name = ends->name,
                             .ndim = wanted->ndim,
                             .origin = wanted->origin,
                             .shards = RF_MAX(outputs->effects->files.at[ends->file].shards, 1)};
    memcpy(form->dim, wanted->dim, sizeof form->dim);
    if (form->dim[0] == RF_UNKNOWN) {
        form->dim[0] = outputs->datasets[dataset].form.dim[0];
        for (int axis = 1; axis < form->ndim; axis++) form->dim[0] /= form->dim[axis];
    }
    /* Chunks of their own are sized for strings of the mean length. */
    int64_t count = RF_MAX(outputs->datasets[dataset].form.dim[0], 1);
    int64_t width =
        part->format->chunk_files ? outputs->datasets[dataset + 1].form.dim[0] / count + 4 : 0;
    RF_TRY(wanted->type->kind == RF_TYPE_RECORD
               ? rf_staged_records_describe(outputs, dataset, part, err)
               : part->format->describe_element(outputs->request->arena, wanted->type, &width, 1,
                                                &form->element, err));
    RF_TRY(rf_form_complete(form, &wanted->storage, (int64_t[RF_MAX_DIMS]){0}, err));
    if (part->format->complete_form)
        part->format->complete_form(outputs->request->arena,
                                    outputs->effects->files.at[ends->file].traits, &wanted->storage,
                                    form, err);
done:
    return err->status;
}

/* The offsets of `count` elements from `first` on: one more than those. */
static rf_status read_offsets(conversion *c, int64_t first, int64_t count, rf_error *err) {
    int64_t size = sizeof *c->offsets, skipped = first == 0;
    c->offsets[0] = 0;
    RF_TRY(rf_file_read(c->staged, c->ends_at + (first - 1 + skipped) * size, c->offsets + skipped,
                        (count + 1 - skipped) * size, err));
    for (int64_t i = 0; i < count; i++)
        if ((uint64_t)(c->offsets[i + 1] - c->offsets[i]) > UINT32_MAX / (uint64_t)c->value_bytes)
            return rf_fail(err, RF_ERR_DATA,
                           "element %" PRId64 " of %s takes over 4 GiB, which is too much for one "
                           "in HDF5; write .values and .offsets as two datasets",
                           first + i, c->form->name);
done:
    return err->status;
}

/* Writes the first of `left` rows whose offsets were read, and sets their count. */
static rf_status write_block(conversion *c, rf_sequence_rows *rows, int64_t left, rf_error *err) {
    int64_t each = c->form->row_elements;
    const int64_t *offsets = rows->offsets;
    for (rows->count = 1; rows->count < left; rows->count++)
        if ((offsets[(rows->count + 1) * each] - offsets[0]) * c->value_bytes > BLOCK_BYTES) break;
    int64_t bytes = (offsets[rows->count * each] - offsets[0]) * c->value_bytes;
    if (bytes >= c->room) {
        free(c->values);
        c->values = malloc((size_t)(c->room = bytes + 1));
        if (!c->values) return rf_fail_memory(err);
    }
    rows->values = c->values;
    rf_moment started = rf_stage_begin();
    RF_TRY(
        rf_file_read(c->staged, c->values_at + offsets[0] * c->value_bytes, c->values, bytes, err));
    c->part->format->write_sequences(c->part->owned, c->form, rows, err);
    rf_stage_end(RF_STAGE_ENCODE, bytes, started);
done:
    return rf_interrupt_check(err);
}

static rf_status write_share(conversion *c, rf_error *err) {
    int64_t each = c->form->row_elements, first = rf_form_shard_start(c->form, c->part->shard);
    int64_t end = rf_form_shard_start(c->form, c->part->shard + 1);
    if (!each || c->part->is_view) return RF_OK;
    int64_t most = RF_MAX(BLOCK_ELEMENTS / each, 1);
    c->offsets = malloc((size_t)(most * each + 1) * sizeof *c->offsets);
    if (!c->offsets) return rf_fail_memory(err);
    for (int64_t row = first; row < end;) {
        int64_t stop = RF_MIN(row + most, end);
        RF_TRY(read_offsets(c, row * each, (stop - row) * each, err));
        for (rf_sequence_rows rows = {.offsets = c->offsets}; row < stop; row += rows.count) {
            rows.first = row - first;
            RF_TRY(write_block(c, &rows, stop - row, err));
            rows.offsets += rows.count * each;
        }
    }
done:
    free(c->offsets);
    free(c->values);
    return err->status;
}

static rf_status write_dataset(rf_outputs *outputs, int dataset, const rf_shard *part,
                               rf_file *staged, rf_error *err) {
    const rf_laid_dataset *ends = &outputs->datasets[dataset], *values = ends + 1;
    int64_t unused;
    RF_TRY(complete_form(outputs, dataset, part, err));
    if (part->format->chunk_files)
        return rf_chunk_files_write_strings(outputs, dataset, part, staged, err);
    RF_TRY(part->is_view ? part->format->add_view(part->owned, ends->sequences, err)
                         : part->format->add_dataset(part->owned, ends->sequences, part->shard,
                                                     &unused, err));
    if (ends->sequences->element.type->kind == RF_TYPE_RECORD)
        return rf_staged_records_write(outputs, dataset, part, staged, err);
    write_share(&(conversion){part, ends->sequences, staged, ends->offsets[0], values->offsets[0],
                              .value_bytes = values->form.element.bytes},
                err);
done:
    return err->status;
}

rf_status rf_sequences_write(rf_outputs *outputs, const rf_shard *part, rf_error *err) {
    const rf_effects *effects = outputs->effects;
    const rf_shard *staging = &outputs->stagings[part->file];
    rf_file *staged = NULL;
    if (effects->files.at[part->file].traits->holds == RF_HOLDS_TABLE) return err->status;
    if (staging->staged_path)
        rf_file_open(staging->staged_path, effects->files.at[part->file].path, false, &staged, err);
    for (int i = 0; staged && i < effects->datasets.count && err->status == RF_OK; i++) {
        const rf_output_dataset *dataset = &effects->datasets.at[i];
        rf_error cause = {0};
        if (dataset->file == part->file && dataset->sequences)
            write_dataset(outputs, i, part, staged, &cause);
        rf_placed(&cause, dataset->at, err);
    }
    return rf_file_close(staged, false, err);
}

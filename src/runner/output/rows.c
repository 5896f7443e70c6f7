/* Puts rows in their places in the files of an output. */
#include "runner/output/chunk_files.h"

/* Writes packed bytes of a flat dataset, from byte `at` of all its shards together. */
static rf_status write_in_order(const rf_flat_writer *w, int64_t at, const char *from,
                                int64_t bytes, rf_error *err) {
    const rf_laid_dataset *laid = &w->outputs->datasets[w->dataset];
    const rf_output_form *form = &laid->form;
    for (int64_t written = 0, part; written < bytes; written += part) {
        int shard = rf_form_shard_of(form, (at + written) / form->row_bytes);
        int64_t start = rf_form_shard_start(form, shard) * form->row_bytes;
        int64_t end = rf_form_shard_start(form, shard + 1) * form->row_bytes;
        part = RF_MIN(bytes - written, end - at - written);
        const rf_shard *file = rf_outputs_part(w->outputs, w->dataset, shard);
        if (w->only_own_shards && file->owner != w->outputs->request->ranks->rank) continue;
        rf_moment started = rf_stage_begin();
        RF_TRY(rf_outputs_fill(w->outputs, file, laid->offsets[shard] + at + written - start,
                               from + written, part, err));
        rf_stage_end(RF_STAGE_WRITE, part, started);
    }
done:
    return err->status;
}

/* The same for bytes that come tile by tile. Each line of a tile is cut off at the shape's edge. */
static rf_status write_tiles(const rf_flat_writer *w, int64_t at, const char *from, int64_t bytes,
                             rf_error *err) {
    const rf_output_form *form = &w->outputs->datasets[w->dataset].form;
    const rf_output_dataset *wanted = &w->outputs->effects->datasets.at[w->dataset];
    const int64_t *tile = wanted->tile;
    int last = form->ndim - 1; /* the axis of the lines */
    int64_t unit = form->element.bytes, lines = 1;
    while (last && tile[last] == form->dim[last]) unit *= tile[last--];
    for (int axis = 0; axis < last; axis++) lines *= tile[axis];
    int64_t line_bytes = tile[last] * unit, bands = rf_ceil_div(form->dim[0], tile[0]), strips = 1;
    for (int axis = 1; axis <= last; axis++) strips *= rf_ceil_div(form->dim[axis], tile[axis]);
    for (int64_t done = 0, part; done < bytes && err->status == RF_OK; done += part) {
        int64_t line = (at + done) / line_bytes, skipped = (at + done) % line_bytes;
        int64_t number = line / lines, offset = 0, stride = unit, room = 0;
        if (wanted->by_strips) number = number % bands * strips + number / bands;
        part = RF_MIN(bytes - done, line_bytes - skipped);
        for (int axis = last; axis >= 0; stride *= form->dim[axis--]) {
            int64_t across = rf_ceil_div(form->dim[axis], tile[axis]);
            int64_t index = number % across * tile[axis] + (axis < last ? line % tile[axis] : 0);
            number /= across;
            if (axis < last) line /= tile[axis];
            if (axis == last) room = (form->dim[axis] - index) * unit - skipped;
            if (index >= form->dim[axis]) room = 0;
            offset += index * stride;
        }
        write_in_order(w, offset + skipped, from + done, RF_MIN(part, room), err);
    }
    return err->status;
}

rf_status rf_outputs_write_flat(const rf_flat_writer *writer, int64_t at, const char *from,
                                int64_t bytes, rf_error *err) {
    bool in_tiles = writer->outputs->effects->datasets.at[writer->dataset].tile[0];
    return (in_tiles ? write_tiles : write_in_order)(writer, at, from, bytes, err);
}

rf_status rf_outputs_write_band(const rf_outputs *outputs, const rf_band_bytes *band,
                                rf_error *err) {
    const rf_output_form *form = outputs->datasets[band->dataset].stream;
    const rf_shard *part = rf_outputs_part(outputs, band->dataset, band->shard);
    if (part->format->chunk_files) {
        rf_outputs_add_chunks(outputs, band, err);
        return rf_outputs_flush_chunks(outputs, band->dataset, outputs->pool, err);
    }
    if (form->element.converted)
        part->format->write_rows(part->owned, form, band->row, band->rows, band->bytes, err);
    else
        part->format->write_chunks(part->owned, form, band->row, band->chunks, band->bytes, err);
    int64_t end = rf_form_shard_start(form, band->shard) + band->row + band->rows;
    return end == rf_form_shard_start(form, band->shard + 1) && !outputs->keeps_editing
               ? part->format->end_edits(part->owned, err)
               : err->status;
}

#include "runner/output/chunk_files.h"

#include "io/fs/coherence.h"
#include "io/fs/output_path.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

rf_status rf_chunk_files_join(rf_shard *part, const char *temporary, const char *label,
                              rf_error *err) {
    rf_refresh_name(temporary);
    part->folder.descriptor = open(temporary, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (part->folder.descriptor < 0) return rf_fail_to_write(label, errno, err);
    part->folder.label = label;
    return err->status;
}

static const rf_shard *folder_of(const rf_outputs *outputs, int dataset) {
    return &outputs->parts.at[outputs->first_parts[outputs->effects->datasets.at[dataset].file]];
}

/* NULL on failure. */
static rf_chunk_files *files_of(const rf_outputs *outputs, int dataset, const rf_output_form *form,
                                rf_error *err) {
    const rf_shard *part = folder_of(outputs, dataset);
    rf_chunk_files **files = &outputs->datasets[dataset].files;
    if (!*files) part->format->chunk_files->open(&part->folder, form, files, err);
    return *files;
}

rf_status rf_outputs_add_chunks(const rf_outputs *outputs, const rf_band_bytes *band,
                                rf_error *err) {
    const rf_chunk_file_ops *ops = folder_of(outputs, band->dataset)->format->chunk_files;
    const rf_laid_dataset *laid = &outputs->datasets[band->dataset];
    rf_chunk_files *files = files_of(outputs, band->dataset, &laid->form, err);
    for (int64_t i = 0; i < laid->stream->chunks_across && err->status == RF_OK; i++) {
        int64_t corner[RF_MAX_DIMS];
        rf_form_chunk_corner(laid->stream, band->row, i, corner);
        ops->add(files, corner, band->bytes + band->chunks[i].at, band->chunks[i].bytes, err);
    }
    return err->status;
}

rf_status rf_outputs_flush_chunks(const rf_outputs *outputs, int dataset, rf_pool *pool,
                                  rf_error *err) {
    rf_chunk_files *files = outputs->datasets[dataset].files;
    return files ? folder_of(outputs, dataset)->format->chunk_files->flush(files, pool, err)
                 : err->status;
}

rf_status rf_chunk_files_write_strings(const rf_outputs *outputs, int dataset, const rf_shard *part,
                                       rf_file *staged, rf_error *err) {
    const rf_ranks *ranks = outputs->request->ranks;
    const rf_laid_dataset *ends = &outputs->datasets[dataset], *values = ends + 1;
    rf_chunk_files *files = files_of(outputs, dataset, ends->sequences, err);
    if (!files) return err->status;
    return part->format->chunk_files->write_strings(
        files, &(rf_staged_strings){staged, ends->offsets[0], values->offsets[0]}, ranks->rank,
        ranks->count, outputs->pool, err);
}

/* One call flushes the file system, where an fsync would be needed for every file and folder. */
rf_status rf_chunk_files_finish(const rf_outputs *outputs, const rf_shard *part, bool sync,
                                rf_error *err) {
    for (int i = 0; i < outputs->effects->datasets.count && err->status == RF_OK; i++)
        if (outputs->datasets[i].files && folder_of(outputs, i) == part)
            part->format->chunk_files->finish(outputs->datasets[i].files, outputs->pool, err);
    if (err->status == RF_OK && sync && syncfs(part->folder.descriptor) != 0)
        rf_fail_to_write(part->folder.label, errno, err);
    return err->status;
}

void rf_chunk_files_close(const rf_outputs *outputs) {
    for (int i = 0; outputs->datasets && i < outputs->effects->datasets.count; i++)
        if (outputs->datasets[i].files)
            folder_of(outputs, i)->format->chunk_files->close(outputs->datasets[i].files);
    for (int i = 0; i < outputs->parts.count; i++)
        if (outputs->parts.at[i].folder.label) close(outputs->parts.at[i].folder.descriptor);
}

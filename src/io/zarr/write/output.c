#include "io/zarr/write/output.h"

#include "io/zarr/write/files.h"

#include <stdlib.h>

void rf_zarr_close(rf_output *output) {
    if (!output) return;
    rf_overlay_close(&output->overlay, &output->folder);
    rf_atomic_folder_discard(&output->folder);
    free(output);
}

rf_status rf_zarr_create(const char *path, bool overwrite, rf_folder_check *is_replaceable,
                         rf_output **out, rf_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return rf_fail_memory(err);
    if (rf_atomic_folder_create(&(*out)->folder, path, overwrite, is_replaceable, err)) {
        rf_zarr_close(*out);
        *out = NULL;
    }
    return err->status;
}

const char *rf_zarr_temporary_path(const rf_output *output) { return output->folder.temporary; }

/* Folders are made as their files are. */
rf_status rf_zarr_add_dataset(rf_output *output, const rf_output_form *form, int shard,
                              int64_t *offset, rf_error *err) {
    (void)output, (void)form, (void)shard;
    *offset = 0;
    return err->status;
}

static void put_file(rf_arena *arena, const rf_output *output, const rf_zarr_new_node *node,
                     const char *key, const char *bytes, int64_t size) {
    int cause = rf_zarr_put_file(output->folder.descriptor, node->name, key, bytes, size);
    if (cause)
        RF_RAISE_IO_AS(arena, rf_cause_of_errno(cause), "cannot write %s in %s: %s", node->name,
                       output->folder.label, strerror(cause));
}

void rf_zarr_put_text(rf_arena *arena, const rf_output *output, const rf_zarr_new_node *node,
                      const char *file, const char *text) {
    put_file(arena, output, node, file, text, (int64_t)strlen(text));
}

void rf_zarr_put_value(rf_arena *arena, const rf_output *output, const rf_zarr_new_node *node) {
    const rf_output_form *form = node->form;
    char *chunk = RF_NEW(arena, char, rf_zarr_bound(form));
    int64_t size = 0;
    rf_codec *codec = NULL;
    rf_error cause = {0};
    memcpy(chunk, node->value, (size_t)form->element.bytes);
    if (rf_codec_open(&codec, &cause) == RF_OK) rf_zarr_encode(form, codec, chunk, &size, &cause);
    rf_codec_close(codec);
    if (cause.status != RF_OK) rf_reraise(arena, &cause, (rf_pos){0});
    put_file(arena, output, node, rf_zarr_key_of(rf_zarr_layout_of(form), NULL).text, chunk, size);
}

static int64_t chunks_in_file(const rf_output_form *form) {
    return rf_zarr_chunks_in_shard(rf_zarr_layout_of(form));
}

const rf_chunk_file_ops rf_zarr_chunk_files = {
    .open = rf_zarr_files_open,
    .bound = rf_zarr_bound,
    .encode = rf_zarr_encode,
    .chunks_in_file = chunks_in_file,
    .writer_of = rf_zarr_writer_of,
    .add = rf_zarr_files_add,
    .flush = rf_zarr_files_flush,
    .write_strings = rf_zarr_write_strings,
    .finish = rf_zarr_files_finish,
    .close = rf_zarr_files_close,
};

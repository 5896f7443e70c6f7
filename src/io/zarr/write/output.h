/* src/io/zarr/write/output.h: what writing a new store and adding to one share. Private to this
 * folder. Whatever has the name of a slot (io/output/format.h) is that slot. */
#ifndef RF_IO_ZARR_WRITE_OUTPUT_H
#define RF_IO_ZARR_WRITE_OUTPUT_H
#include "io/fs/atomic_folder.h"
#include "io/fs/overlay.h"
#include "io/zarr/write/nodes.h"

struct rf_output {
    rf_atomic_file folder;
    rf_overlay overlay; /* of an addition */
};

extern const rf_chunk_file_ops rf_zarr_chunk_files;

rf_status rf_zarr_create(const char *path, bool overwrite, rf_folder_check *is_replaceable,
                         rf_output **out, rf_error *err);
const char *rf_zarr_temporary_path(const rf_output *output);
rf_status rf_zarr_add_dataset(rf_output *output, const rf_output_form *form, int shard,
                              int64_t *offset, rf_error *err);
void rf_zarr_close(rf_output *output);

/* Those that a new store and an addition to one share. */
#define RF_ZARR_SLOTS                                                                              \
    .describe_element = rf_zarr_describe_element, .complete_form = rf_zarr_complete_form,          \
    .chunk_files = &rf_zarr_chunk_files, .temporary_path = rf_zarr_temporary_path,                 \
    .add_dataset = rf_zarr_add_dataset, .end_edits = rf_no_edits_to_end, .close = rf_zarr_close

/* These write into the temporary folder, and need a guard. The second is for an array with no axes.
 */
void rf_zarr_put_text(rf_arena *arena, const rf_output *output, const rf_zarr_new_node *node,
                      const char *file, const char *text);
void rf_zarr_put_value(rf_arena *arena, const rf_output *output, const rf_zarr_new_node *node);
#endif

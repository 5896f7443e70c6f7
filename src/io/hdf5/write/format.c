#include "io/hdf5/write/format.h"

#include "io/hdf5/write/copy.h"
#include "io/hdf5/write/old_shards.h"
#include "io/hdf5/write/private.h"
#include "io/output/single_file.h"

const rf_file_format rf_hdf5_format = {
    RF_SINGLE_FILE_SLOTS,
    .describe_element = rf_element_describe,
    .old_view_at = rf_old_view_at,
    .is_old_shard = rf_is_old_shard,
    .create = rf_output_create,
    .begin = rf_output_begin,
    .add_dataset = rf_output_add_dataset,
    .locate_chunks = rf_output_locate_chunks,
    .add_view = rf_output_add_view,
    .write_chunks = rf_output_write_chunks,
    .write_rows = rf_output_write_rows,
    .write_sequences = rf_output_write_sequences,
    .move_chunks = rf_output_move_chunks,
    .complete = rf_output_complete,
    .end_edits = rf_output_end_edits,
    .finish = rf_output_finish,
    .close = rf_output_close,
};

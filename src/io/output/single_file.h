/* src/io/output/single_file.h: the slots of format.h that concern only its path, for an output that
 * is one file. Its struct must begin with an rf_atomic_file. Private to src/io. */
#ifndef RF_IO_OUTPUT_SINGLE_FILE_H
#define RF_IO_OUTPUT_SINGLE_FILE_H
#include "io/fs/atomic_file.h"
#include "io/fs/output_path.h"
#include "io/output/format.h"

const char *rf_single_file_temporary_path(const rf_output *output);
/* For a format that has nothing of its own left to write. */
rf_status rf_single_file_finish(rf_output *output, bool sync, rf_error *err);
rf_status rf_single_file_clear_path(rf_output *output, rf_error *err);
rf_status rf_single_file_commit(rf_output *output, bool sync, rf_error *err);
void rf_single_file_revert(rf_output *output);

#define RF_SINGLE_FILE_SLOTS                                                                       \
    .check_path = rf_output_check, .temporary_path = rf_single_file_temporary_path,                \
    .clear_path = rf_single_file_clear_path, .commit = rf_single_file_commit,                      \
    .revert = rf_single_file_revert
#endif

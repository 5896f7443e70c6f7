#include "io/output/single_file.h"

const char *rf_single_file_temporary_path(const rf_output *output) {
    return ((const rf_atomic_file *)output)->temporary;
}

rf_status rf_single_file_finish(rf_output *output, bool sync, rf_error *err) {
    return rf_atomic_file_finish((rf_atomic_file *)output, sync, err);
}

rf_status rf_single_file_clear_path(rf_output *output, rf_error *err) {
    return rf_atomic_file_clear_path((rf_atomic_file *)output, err);
}

rf_status rf_single_file_commit(rf_output *output, bool sync, rf_error *err) {
    return rf_atomic_file_commit((rf_atomic_file *)output, sync, err);
}

void rf_single_file_revert(rf_output *output) { rf_atomic_file_revert((rf_atomic_file *)output); }

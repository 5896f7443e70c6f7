/* src/io/hdf5/write/input_storage.h: finds how an input dataset is stored, for a copy to keep.
 * Local. */
#ifndef RF_IO_HDF5_WRITE_INPUT_STORAGE_H
#define RF_IO_HDF5_WRITE_INPUT_STORAGE_H
#include "base/error.h"
#include "base/type.h"

/* `type` is the one that the dataset is read as. The caller frees *out, even on failure. */
rf_status rf_input_storage_examine(rf_origin dataset, const rf_type *type, rf_input_storage **out,
                                   rf_error *err);
#endif

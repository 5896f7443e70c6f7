/* src/io/hdf5/write/input_storage.h: finds how an input dataset is stored, for a copy to keep.
 * Local. */
#ifndef RF_IO_HDF5_WRITE_INPUT_STORAGE_H
#define RF_IO_HDF5_WRITE_INPUT_STORAGE_H
#include "base/error.h"
#include "base/type.h"

/* The file that was last examined, which stays open for the next dataset. Start as NULL. */
typedef struct rf_held_input rf_held_input;
void rf_input_storage_release(rf_held_input **held);

/* `type` is the one that the dataset is read as. `known` is what rf_metadata_known_storage has
 * found, or NULL. The caller frees *out, even on failure. */
rf_status rf_input_storage_examine(rf_held_input **held, rf_origin dataset, const rf_type *type,
                                   const rf_input_storage *known, rf_input_storage **out,
                                   rf_error *err);
#endif

/* src/io/hdf5/format.h: HDF5 as a format of inputs. Call outside any visit to libhdf5. */
#ifndef RF_IO_HDF5_FORMAT_H
#define RF_IO_HDF5_FORMAT_H
#include "io/inputs/format.h"

extern const rf_input_format rf_hdf5_input_format;

/* Even one that is damaged, or being written. */
bool rf_hdf5_recognises(const char *path);

/* How two types of one dtype compare, in what their `stored` parts add to that. */
typedef struct {
    bool ours_is_enum, theirs_is_enum;
    bool ours_includes_theirs, theirs_includes_ours; /* of two enums: each name, with its value */
    bool same_precision;
} rf_stored_comparison;
rf_stored_comparison rf_stored_numbers_compare(const rf_type *ours, const rf_type *theirs);
#endif

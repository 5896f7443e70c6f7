/* src/io/hdf5/format.h: HDF5 as a format of inputs. Call outside any visit to libhdf5. */
#ifndef RF_IO_HDF5_FORMAT_H
#define RF_IO_HDF5_FORMAT_H
#include "io/inputs/format.h"

extern const rf_input_format rf_hdf5_input_format;

/* Even one that is damaged, or being written. */
bool rf_hdf5_recognises(const char *path);
#endif

/* src/io/hdf5/write/format.h: writes HDF5 files. */
#ifndef RF_IO_HDF5_WRITE_FORMAT_H
#define RF_IO_HDF5_WRITE_FORMAT_H
#include "io/output/format.h"

extern const rf_file_format rf_hdf5_format;
#endif

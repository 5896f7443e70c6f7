/* src/io/zarr/write/format.h: Zarr 2 and 3 as an output format. */
#ifndef RF_IO_ZARR_WRITE_FORMAT_H
#define RF_IO_ZARR_WRITE_FORMAT_H
#include "io/output/format.h"

extern const rf_file_format rf_zarr_format;
/* For an output that adds to the store at its path. */
extern const rf_file_format rf_zarr_addition_format;
#endif

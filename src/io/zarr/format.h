/* src/io/zarr/format.h: Zarr 2 and 3 as an input format. Private to src/io. */
#ifndef RF_IO_ZARR_FORMAT_H
#define RF_IO_ZARR_FORMAT_H
#include "io/inputs/format.h"

extern const rf_input_format rf_zarr_input_format;
#endif

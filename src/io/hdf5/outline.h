/* src/io/hdf5/outline.h: rf_outline_read for HDF5, whose links and types only libhdf5 can tell. */
#ifndef RF_IO_HDF5_OUTLINE_H
#define RF_IO_HDF5_OUTLINE_H
#include "io/inputs/outline.h"

rf_status rf_hdf5_outline(rf_arena *arena, const char *path, rf_outline *out, rf_error *err);
#endif

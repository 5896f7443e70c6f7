/* src/io/zarr/write/replacing.h: whether a folder may be removed to make way for a store. Private
 * to this folder. */
#ifndef RF_IO_ZARR_WRITE_REPLACING_H
#define RF_IO_ZARR_WRITE_REPLACING_H
#include "base/error.h"

/* Fails unless it is empty, or is a Zarr store with nothing else in it. An rf_folder_check. */
rf_status rf_zarr_check_replaceable(const char *path, rf_error *err);
#endif

/* src/io/zarr/version.h: which version of Zarr a store has. Local. */
#ifndef RF_IO_ZARR_VERSION_H
#define RF_IO_ZARR_VERSION_H
#include "base/error.h"

/* 3 or 2, for a folder that is a store. */
int rf_zarr_version_at(const char *path, rf_error *err);
#endif

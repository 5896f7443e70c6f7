/* src/io/zarr/fill.h: the forms that fill values take, which xarray's attributes share. Private to
 * io/zarr. */
#ifndef RF_IO_ZARR_FILL_H
#define RF_IO_ZARR_FILL_H
#include "base/value.h"
#include "io/fs/blob.h"

/* False if it is no base64. The bytes end with a NUL. Call inside a guard. */
bool rf_base64_decode(rf_arena *arena, const char *text, rf_blob *bytes);
/* The nearest that a float dtype has. */
rf_scalar rf_zarr_float(rf_dtype dtype, double value);
/* For a number whose dtype is set, to an integer or bool. False if it cannot hold the value. */
bool rf_zarr_whole(__int128 value, rf_scalar *number);
#endif

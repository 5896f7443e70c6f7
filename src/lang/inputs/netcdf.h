/* src/lang/inputs/netcdf.h: what netCDF and CF say about a variable in places other than its own
 * attributes. */
#ifndef RF_LANG_INPUTS_NETCDF_H
#define RF_LANG_INPUTS_NETCDF_H
#include "lang/inputs/file_object.h"

/* On the root of an output that holds variables without netCDF's own marks. */
#define RF_NETCDF_MARK "riffle_netcdf"

/* For each of the dataset's files, whether it is a netCDF file. */
const bool *rf_netcdf_files(rf_context *cx, const rf_file_object *dataset);
/* Whether it is a variable with no _FillValue, of a dtype that has a default. */
bool rf_may_hold_default_fill(rf_context *cx, const rf_file_object *dataset);
/* The variable that names this one as its `bounds` or `climatology`, or NULL. */
const char *rf_coordinate_of_bounds(rf_context *cx, const rf_file_object *dataset);
/* What netCDF puts where nothing was written. Returns false for a dtype in which that is not taken
 * for a missing value: bytes have too few values to spare one. */
bool rf_default_fill(rf_dtype dtype, rf_scalar *fill);
#endif

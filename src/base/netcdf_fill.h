/* src/base/netcdf_fill.h: what netCDF puts where nothing was written. */
#ifndef RF_BASE_NETCDF_FILL_H
#define RF_BASE_NETCDF_FILL_H
#include "base/value.h"

/* All bits are 0 for a dtype that netCDF lacks. */
rf_scalar rf_netcdf_fill(rf_dtype dtype);
#endif

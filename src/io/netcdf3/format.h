/* src/io/netcdf3/format.h: netCDF-3 as a format of inputs. */
#ifndef RF_IO_NETCDF3_FORMAT_H
#define RF_IO_NETCDF3_FORMAT_H
#include "io/inputs/format.h"

extern const rf_input_format rf_netcdf3_input_format;
#endif

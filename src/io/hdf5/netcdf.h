/* src/io/hdf5/netcdf.h: the dimensions and variables of a netCDF-4 file, which HDF5 holds as
 * datasets and their dimension scales. Private to src/io. Call inside a visit to libhdf5 and a
 * guard. */
#ifndef RF_IO_HDF5_NETCDF_H
#define RF_IO_HDF5_NETCDF_H
#include "base/map.h"
#include "base/type.h"
#include "io/hdf5/libhdf5.h"
#include "io/inputs/dimensions.h"

/* Whether it has netCDF dimensions. Dimension scales alone do not make a file a netCDF file. */
bool rf_netcdf_includes(hid_t dataset);
/* Of the file that holds `object`. */
const rf_netcdf *rf_netcdf_survey(rf_arena *arena, hid_t object);

/* What is known of the variables that are shorter than their dimensions. Start as {0}. */
typedef struct {
    rf_map surveyed; /* by file */
    rf_map lengths;  /* by identity */
} rf_short_variables;

/* Gives a dataset's entry the lengths of its unlimited dimensions, if it is a netCDF variable. It
 * surveys each file once, and keeps in `lasting` only what concerns short variables. */
void rf_netcdf_pad(rf_arena *lasting, rf_short_variables *known, rf_arena *scratch, hid_t dataset,
                   rf_entry *entry);
#endif

/* src/io/hdf5/netcdf.h: the dimensions and variables of a netCDF-4 file, which HDF5 holds as
 * datasets and their dimension scales. Private to src/io. Call inside a visit to libhdf5 and a
 * guard. */
#ifndef RF_IO_HDF5_NETCDF_H
#define RF_IO_HDF5_NETCDF_H
#include "base/map.h"
#include "io/chunked/dataset.h"

typedef struct {
    const char *name; /* of its dataset */
    bool unlimited;
    bool has_coordinate; /* its dataset is a variable too */
    int64_t length;      /* of the longest variable along it */
} rf_netcdf_dimension;

typedef struct {
    const char *name;
    uint64_t identity;   /* as in its entry */
    bool is_variable;    /* false if it only stands for a dimension */
    bool counts_samples; /* it has the lengths of a ragged array's rows (CF's sample_dimension) */
    int ndim;
    int dimension[RF_MAX_DIMS]; /* an index, or -1 if it is unknown */
    int64_t stored[RF_MAX_DIMS];
    bool unlimited[RF_MAX_DIMS];
} rf_netcdf_dataset;

typedef struct {
    RF_LIST(rf_netcdf_dimension) dimensions;
    RF_LIST(rf_netcdf_dataset) datasets; /* those with axes */
} rf_netcdf;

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

/* src/io/inputs/dimensions.h: the named dimensions of a file and the variables along them, as
 * netCDF has them. Private to src/io. */
#ifndef RF_IO_INPUTS_DIMENSIONS_H
#define RF_IO_INPUTS_DIMENSIONS_H
#include "base/arena.h"
#include "base/value.h"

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
#endif

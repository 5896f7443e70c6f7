/* src/base/file_format.h: the formats of files. */
#ifndef RF_BASE_FILE_FORMAT_H
#define RF_BASE_FILE_FORMAT_H
#include <stdbool.h>

typedef enum {
    RF_FORMAT_HDF5,
    RF_FORMAT_ZARR,
    RF_FORMAT_NPY, /* and raw binary, which is that without its header */
    RF_FORMAT_NETCDF3,
    RF_FORMAT_PARQUET,
    RF_FORMAT_ARROW,
    RF_FORMAT_COUNT
} rf_format;

/* Its files hold one array of records, whose fields are stored apart. */
static inline bool rf_is_table_format(rf_format format) {
    return format == RF_FORMAT_PARQUET || format == RF_FORMAT_ARROW;
}
#endif

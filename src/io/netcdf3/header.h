/* src/io/netcdf3/header.h: the header of a netCDF-3 file: classic, 64-bit offset or CDF-5. Private
 * to this folder. */
#ifndef RF_IO_NETCDF3_HEADER_H
#define RF_IO_NETCDF3_HEADER_H
#include "base/value.h"
#include "io/fs/blob.h"

typedef struct {
    const char *name;
    int64_t length;
    bool unlimited;
} rf_netcdf3_dimension;

typedef struct {
    const char *name;
    rf_value value; /* text, a scalar, or an array with one axis */
} rf_netcdf3_attribute;
typedef RF_LIST(rf_netcdf3_attribute) rf_netcdf3_attributes;

typedef struct {
    const char *name;
    rf_dtype dtype;
    bool is_char;
    bool has_records;  /* its rows lie `record_bytes` apart */
    RF_LIST(int) axes; /* the index of each one's dimension */
    rf_netcdf3_attributes attributes;
    int64_t address, bytes; /* of its first record, or else of all of it */
} rf_netcdf3_variable;

typedef struct {
    RF_LIST(rf_netcdf3_dimension) dimensions;
    rf_netcdf3_attributes attributes;
    RF_LIST(rf_netcdf3_variable) variables;
    int64_t record_bytes;
} rf_netcdf3_header;

bool rf_netcdf3_has_signature(const char first_bytes[4]);
/* `start` is the first bytes of the file. Returns false if the header goes on beyond them. Raises
 * if it is damaged, or if a variable lies past the file's end. Call inside a guard. */
bool rf_netcdf3_parse(rf_arena *arena, const char *path, rf_blob start, int64_t file_bytes,
                      rf_netcdf3_header *out);
#endif

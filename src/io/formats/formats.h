/* src/io/formats/formats.h: all the formats that are read. Private to src/io. */
#ifndef RF_IO_FORMATS_FORMATS_H
#define RF_IO_FORMATS_FORMATS_H
#include "io/inputs/format.h"

extern const rf_input_format *const rf_input_formats[RF_FORMAT_COUNT];

/* The format of the array that a descriptor is of. */
const rf_input_format *rf_format_of_descriptor(rf_blob descriptor);
/* Whether a folder is one input, as a Zarr store is. */
bool rf_is_store(const char *folder);
#endif

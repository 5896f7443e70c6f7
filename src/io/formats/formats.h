/* src/io/formats/formats.h: all the formats that are read. Private to src/io. */
#ifndef RF_IO_FORMATS_FORMATS_H
#define RF_IO_FORMATS_FORMATS_H
#include "io/inputs/format.h"

extern const rf_input_format *const rf_input_formats[RF_FORMAT_COUNT];

/* The format of the array that a descriptor is of. */
const rf_input_format *rf_format_of_descriptor(rf_blob descriptor);
/* An rf_folder_lister. A Zarr store is one input, and a table's part files are one each. */
void rf_list_folder(rf_arena *arena, const char *folder, bool may_enter, rf_paths *paths);
#endif

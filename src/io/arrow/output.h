/* src/io/arrow/output.h: Parquet and Arrow files as outputs. All ranks stage the parts of the
 * columns (batches.h), and the owner then has the library write them, a row group at a time. */
#ifndef RF_IO_ARROW_OUTPUT_H
#define RF_IO_ARROW_OUTPUT_H
#include "io/output/format.h"

extern const rf_file_format rf_parquet_format, rf_arrow_format;
#endif

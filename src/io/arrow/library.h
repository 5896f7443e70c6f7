/* src/io/arrow/library.h: the code that a program has lent for Parquet and Arrow files. */
#ifndef RF_IO_ARROW_LIBRARY_H
#define RF_IO_ARROW_LIBRARY_H
#include "base/error.h"
#include "base/file_format.h"
#include "riffle_arrow.h"

void rf_table_library_lend(const riffle_table_library *library);
/* NULL if there is none, after a failure that says how to `verb` the file at `path`. */
const riffle_table_library *rf_table_library(const char *verb, rf_format format, const char *path,
                                             rf_error *err);
/* `column` may be NULL. */
riffle_table_call rf_table_call(const riffle_table_library *library, rf_format format,
                                const char *path, const char *const *column);

/* Why a call to the stream has returned that code. */
const char *rf_arrow_stream_error(struct ArrowArrayStream *stream, int code);
/* For any of Arrow's three structs, even one that is released or all zeros. */
#define RF_ARROW_RELEASE(x) ((x)->release ? (x)->release(x) : (void)0)
#endif

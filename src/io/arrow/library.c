#include "io/arrow/library.h"

#include <string.h>

static const riffle_table_library *_Atomic lent;

void rf_table_library_lend(const riffle_table_library *library) { lent = library; }

const riffle_table_library *rf_table_library(const char *verb, rf_format format, const char *path,
                                             rf_error *err) {
    const riffle_table_library *library = lent;
    if (!library)
        rf_fail(err, RF_BECAUSE(RF_ERR_IO, RF_CAUSE_UNSUPPORTED),
                "cannot %s %s: %s files need pyarrow, which this program cannot call; use the "
                "riffle command of the Python package: pip install 'riffle-engine[parquet]', and "
                "then python -m riffle run ...",
                verb, path, format == RF_FORMAT_PARQUET ? "Parquet" : "Arrow");
    return library;
}

riffle_table_call rf_table_call(const riffle_table_library *library, rf_format format,
                                const char *path, const char *const *column) {
    return (riffle_table_call){library->user, format == RF_FORMAT_PARQUET ? "parquet" : "arrow",
                               path, .column = column};
}

const char *rf_arrow_stream_error(struct ArrowArrayStream *stream, int code) {
    const char *text = stream->get_last_error(stream);
    return text ? text : strerror(code);
}

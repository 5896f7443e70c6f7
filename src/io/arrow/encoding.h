/* src/io/arrow/encoding.h: what the format string of an Arrow type says. Private to this folder. */
#ifndef RF_IO_ARROW_ENCODING_H
#define RF_IO_ARROW_ENCODING_H
#include "base/dtype.h"
#include "base/times.h"

typedef enum {
    RF_ARROW_UNKNOWN,
    RF_ARROW_NULL,
    RF_ARROW_NUMBER, /* a bool is one bit */
    RF_ARROW_DECIMAL,
    RF_ARROW_TIME,
    RF_ARROW_STRING,
    RF_ARROW_STRING_VIEW,
    RF_ARROW_FIXED_STRING,
    RF_ARROW_LIST,
    RF_ARROW_LIST_VIEW,
    RF_ARROW_FIXED_LIST,
    RF_ARROW_STRUCT,
} rf_arrow_kind;

typedef struct {
    rf_arrow_kind kind;
    rf_dtype dtype; /* of numbers, ticks or offsets */
    int64_t size;   /* of a fixed list; the bytes of a decimal or a fixed string */
    int scale;      /* of a decimal */
    bool is_text, has_zone;
    rf_time_type time;
} rf_arrow_encoding;

/* The letter of each dtype. */
#define RF_ARROW_NUMBER_FORMATS "bcsilCSILefg"
/* And of each unit of time, from seconds on. */
#define RF_ARROW_UNITS "smun"

rf_arrow_encoding rf_arrow_encoding_of(const char *format);
#endif

/* src/io/codec.h: HDF5's chunk filters, run without libhdf5 on any number of threads. */
#ifndef RF_IO_CODEC_H
#define RF_IO_CODEC_H
#include "base/error.h"
#include "base/type.h"

enum { RF_MOST_FILTERS = 8, RF_MOST_FILTER_VALUES = 12 };

/* A dataset's filters, in the order that writing applies them, as H5Pget_filter2 gives them. */
typedef struct {
    int count;
    struct {
        unsigned id, value_count, values[RF_MOST_FILTER_VALUES];
    } at[RF_MOST_FILTERS];
} rf_filters;

/* The filters, with their values complete, that store chunks of that size in the way asked for. */
rf_filters rf_filters_for(const rf_storage *storage, int64_t element_bytes, int64_t chunk_bytes);

/* One thread's compressors and buffers. */
typedef struct rf_codec rf_codec;
rf_status rf_codec_open(rf_codec **out, rf_error *err);
void rf_codec_close(rf_codec *codec); /* accepts NULL */

/* Encodes a chunk for filters from rf_filters_for. The result is borrowed until the codec's next
 * call. It is never larger than the chunk: a filter that gains nothing is skipped, and its bit is
 * set in *skipped, which is the mask for H5Dwrite_chunk. */
rf_status rf_codec_encode(rf_codec *codec, const rf_filters *filters, const void *chunk,
                          int64_t bytes, const void **encoded, int64_t *encoded_bytes,
                          uint32_t *skipped, rf_error *err);
#endif

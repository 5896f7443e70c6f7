/* src/io/codec/codec.h: HDF5's chunk filters, run without libhdf5 on any number of threads. */
#ifndef RF_IO_CODEC_CODEC_H
#define RF_IO_CODEC_CODEC_H
#include "base/error.h"
#include "base/type.h"

/* HDF5's numbers for the filters that are built in. */
enum {
    RF_FILTER_GZIP = 1,
    RF_FILTER_SHUFFLE = 2,
    RF_FILTER_FLETCHER32 = 3,
    RF_FILTER_LZF = 32000,
    RF_FILTER_BLOSC = 32001,
    RF_FILTER_LZ4 = 32004,
    RF_FILTER_BITSHUFFLE = 32008,
    RF_FILTER_ZSTD = 32015,
};

/* The filters, with their values complete, that store chunks of that size in the way asked for.
 * Those of a copy's origin that cannot be encoded give way to gzip. */
rf_filters rf_filters_for(const rf_storage *storage, int64_t element_bytes, int64_t chunk_bytes);
/* The most that encoding makes of a chunk. */
int64_t rf_filters_bound(const rf_filters *filters, int64_t chunk_bytes);
bool rf_filters_include(const rf_filters *filters, unsigned id);

/* One thread's compressors and buffers. */
typedef struct rf_codec rf_codec;
rf_status rf_codec_open(rf_codec **out, rf_error *err);
void rf_codec_close(rf_codec *codec); /* accepts NULL */

/* Replaces a chunk of *bytes with its encoding, for filters from rf_filters_for. It must have room
 * for their bound. A filter that gains nothing is skipped, and its bit is set in *skipped, which is
 * the mask for H5Dwrite_chunk. But without fletcher32, gzip and zstd always run, for the checksums
 * that they hold. */
rf_status rf_codec_encode(rf_codec *codec, const rf_filters *filters, char *chunk, int64_t *bytes,
                          uint32_t *skipped, rf_error *err);

bool rf_codec_decodes(const rf_filter *filter);
/* Undoes the filters whose bits are not set in `skipped`, all of which it must decode. Fails with
 * RF_ERR_DATA and a phrase such as "fails its checksum" unless that gives exactly `bytes`. */
rf_status rf_codec_decode(rf_codec *codec, const rf_filters *filters, uint32_t skipped,
                          const void *stored, int64_t stored_bytes, void *chunk, int64_t bytes,
                          rf_error *err);

/* Gives libhdf5 the filters that it lacks. The first visit to it does this. */
void rf_codec_register(void);
#endif

/* src/io/codec/codec.h: the filters that chunks go through (base/storage.h), run on any number of
 * threads. */
#ifndef RF_IO_CODEC_CODEC_H
#define RF_IO_CODEC_CODEC_H
#include "base/error.h"
#include "base/type.h"

/* The filters, with their parameters complete, that store chunks of that size in the way asked for.
 * Those of a copy's origin that cannot be encoded give way to gzip. */
rf_filters rf_filters_for(const rf_storage *storage, int64_t element_bytes, int64_t chunk_bytes);
/* The most that encoding makes of a chunk. */
int64_t rf_filters_bound(const rf_filters *filters, int64_t chunk_bytes);
bool rf_filters_include(const rf_filters *filters, rf_codec_kind codec);
/* As messages have it. Not for RF_PLAIN or RF_OPAQUE. */
const char *rf_codec_name(rf_codec_kind codec);

/* One thread's compressors and buffers. */
typedef struct rf_codec rf_codec;
rf_status rf_codec_open(rf_codec **out, rf_error *err);
void rf_codec_close(rf_codec *codec); /* accepts NULL */

/* Replaces a chunk of *bytes with its encoding, for filters from rf_filters_for. It must have space
 * for their bound. A filter that gains nothing is skipped, and its bit is set in *skipped.
 * But without fletcher32, gzip and zstd always run, for the checksums
 * that they hold. */
rf_status rf_codec_encode(rf_codec *codec, const rf_filters *filters, char *chunk, int64_t *bytes,
                          uint32_t *skipped, rf_error *err);

/* Undoes the filters whose bits are not set in `skipped`, none of which may be opaque. Fails with
 * RF_ERR_DATA and a phrase such as "fails its checksum" unless that gives exactly `bytes`. */
rf_status rf_codec_decode(rf_codec *codec, const rf_filters *filters, uint32_t skipped,
                          const void *stored, int64_t stored_bytes, void *chunk, int64_t bytes,
                          rf_error *err);
#endif

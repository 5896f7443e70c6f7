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
/* The same for rf_codec_encode_fully, and more than any usual encoder makes. */
int64_t rf_filters_full_bound(const rf_filters *filters, int64_t chunk_bytes);
/* As messages have it. Not for RF_PLAIN or RF_OPAQUE. */
const char *rf_codec_name(rf_codec_kind codec);

/* One thread's compressors and buffers. */
typedef struct rf_codec rf_codec;
rf_status rf_codec_open(rf_codec **out, rf_error *err);
void rf_codec_close(rf_codec *codec);        /* accepts NULL */
void rf_codec_free_buffers(rf_codec *codec); /* it gets new ones when it needs them */

/* Replaces a chunk of *bytes with its encoding, for filters from rf_filters_for. It must have space
 * for their bound. A filter that gains nothing is skipped, and its bit is set in *skipped.
 * But without fletcher32, gzip and zstd always run, for the checksums
 * that they hold. */
rf_status rf_codec_encode(rf_codec *codec, const rf_filters *filters, char *chunk, int64_t *bytes,
                          uint32_t *skipped, rf_error *err);

/* The same for a format that cannot note a skipped filter, so that all of them run. The chunk must
 * have space for rf_filters_full_bound. */
rf_status rf_codec_encode_fully(rf_codec *codec, const rf_filters *filters, char *chunk,
                                int64_t *bytes, rf_error *err);

/* Undoes the filters whose bits are not set in `skipped`, none of which may be opaque. Fails with
 * RF_ERR_DATA and a phrase such as "fails its checksum" unless that gives exactly `bytes`. */
rf_status rf_codec_decode(rf_codec *codec, const rf_filters *filters, uint32_t skipped,
                          const void *stored, int64_t stored_bytes, void *chunk, int64_t bytes,
                          rf_error *err);
/* Undoes all the filters of a chunk whose size is unknown, but at most `most`. *chunk is in
 * `stored` or in the codec's buffers, until their next use. */
rf_status rf_codec_decode_unsized(rf_codec *codec, const rf_filters *filters, const void *stored,
                                  int64_t stored_bytes, int64_t most, const char **chunk,
                                  int64_t *bytes, rf_error *err);

uint32_t rf_crc32c(const void *bytes, int64_t size);
#endif

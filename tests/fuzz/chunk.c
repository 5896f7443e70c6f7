/* Decodes any bytes through any filters, and encodes them and decodes them again.
 * An input is a `header`, a `packed_filter` for each filter, and the stored chunk. */
#include "io/codec/codec.h"
#include "io/hdf5/filters.h"
#include "target.h"

enum { KINDS = 8, MOST_FILTERS = 4, PACKED_VALUES = 5 };

typedef struct {
    uint16_t chunk_bytes;
    uint8_t skipped, filter_count;
} header;

typedef struct {
    uint16_t kind, value_count;
    uint32_t values[PACKED_VALUES];
} packed_filter;

static rf_filter unpack(const uint8_t *bytes) {
    static const rf_codec_kind codecs[KINDS] = {RF_GZIP,  RF_SHUFFLE, RF_FLETCHER32, RF_LZF,
                                                RF_BLOSC, RF_LZ4,     RF_BITSHUFFLE, RF_ZSTD};
    packed_filter packed;
    memcpy(&packed, bytes, sizeof packed);
    rf_hdf5_filter filter = rf_filter_to_hdf5(&(rf_filter){.codec = codecs[packed.kind % KINDS]});
    filter.value_count = packed.value_count % (PACKED_VALUES + 1U);
    memcpy(filter.values, packed.values, sizeof packed.values);
    return rf_filter_from_hdf5(&filter);
}

static void decode(rf_codec *codec, const rf_filters *filters, header head, const uint8_t *stored,
                   size_t size) {
    for (int i = 0; i < filters->count; i++)
        if (filters->at[i].codec == RF_OPAQUE) return;
    char *chunk = malloc(head.chunk_bytes);
    rf_error err = {0};
    rf_codec_decode(codec, filters, head.skipped, stored, (int64_t)size, chunk, head.chunk_bytes,
                    &err);
    assert(err.status == RF_OK || err.status == RF_ERR_DATA);
    free(chunk);
}

static void round_trip(rf_codec *codec, header head, const uint8_t *chunk, size_t size) {
    rf_storage storage = {.compression = (rf_codec_kind)(head.chunk_bytes % (RF_LZF + 1)),
                          .shuffle = head.skipped & 1,
                          .checksum = head.skipped & 2};
    rf_filters filters = rf_filters_for(&storage, 1 + head.skipped / 2, (int64_t)size);
    int64_t encoded_bytes = (int64_t)size, bound = rf_filters_bound(&filters, encoded_bytes);
    char *encoded = memcpy(malloc((size_t)bound), chunk, size);
    uint32_t skipped;
    rf_error err = {0};
    rf_codec_encode(codec, &filters, encoded, &encoded_bytes, &skipped, &err);
    assert(err.status == RF_OK && encoded_bytes <= bound);
    char *stored = memcpy(malloc((size_t)encoded_bytes), encoded, (size_t)encoded_bytes);
    char *decoded = malloc(size);
    rf_codec_decode(codec, &filters, skipped, stored, encoded_bytes, decoded, (int64_t)size, &err);
    assert(err.status == RF_OK && memcmp(decoded, chunk, size) == 0);
    free(decoded);
    free(stored);
    free(encoded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    header head;
    if (size < sizeof head) return 0;
    memcpy(&head, data, sizeof head);
    rf_filters filters = {.count = head.filter_count % (MOST_FILTERS + 1)};
    size_t start = sizeof head + (size_t)filters.count * sizeof(packed_filter);
    if (size <= start || head.chunk_bytes == 0) return 0;
    for (int i = 0; i < filters.count; i++)
        filters.at[i] = unpack(data + sizeof head + (size_t)i * sizeof(packed_filter));

    rf_codec *codec; /* a new one, so that no larger buffer of an earlier input hides an overrun */
    if (rf_codec_open(&codec, &(rf_error){0}) != RF_OK) abort();
    if (filters.count)
        decode(codec, &filters, head, data + start, size - start);
    else
        round_trip(codec, head, data + start, size - start);
    rf_codec_close(codec);
    return 0;
}

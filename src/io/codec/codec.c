/* Runs a chunk through its filters, one after another. */
#include "io/codec/stages.h"

#include <assert.h>

enum { CHECKSUM_BYTES = 4 };

static const rf_filter_kind kinds[] = {
    [RF_GZIP] = {"gzip", rf_gzip_decode, rf_gzip_encode},
    [RF_SHUFFLE] = {"shuffle", rf_shuffle_decode, rf_shuffle_encode},
    [RF_LZF] = {"lzf", rf_lzf_decode, rf_lzf_encode},
    [RF_BLOSC] = {"blosc", rf_blosc_decode, rf_blosc_encode},
    [RF_LZ4] = {"lz4", rf_lz4_decode, rf_lz4_encode},
    [RF_BITSHUFFLE] = {"bitshuffle", rf_bitshuffle_decode, rf_bitshuffle_encode},
    [RF_ZSTD] = {"zstd", rf_zstd_decode, rf_zstd_encode},
    [RF_FLETCHER32] = {.name = "fletcher32"},
};

const rf_filter_kind *rf_filter_kind_of(rf_codec_kind codec) {
    assert(codec > RF_PLAIN && codec < RF_OPAQUE);
    return &kinds[codec];
}

const char *rf_codec_name(rf_codec_kind codec) { return rf_filter_kind_of(codec)->name; }

rf_status rf_codec_open(rf_codec **out, rf_error *err) {
    *out = calloc(1, sizeof **out);
    return *out ? RF_OK : rf_fail_memory(err);
}

void rf_codec_close(rf_codec *codec) {
    if (!codec) return;
    rf_compressors_free(codec);
    rf_reusable_free(&codec->between[0]);
    rf_reusable_free(&codec->between[1]);
    rf_reusable_free(&codec->block);
    free(codec);
}

/* Modulo 65535, but only 0 gives 0. */
static uint64_t fold(uint64_t sum) { return sum ? (sum - 1) % 65535 + 1 : 0; }

/* Over big-endian words. A run is as long as its weighted sum allows in 32 bits. */
static uint32_t fletcher32(const uint8_t *bytes, int64_t size) {
    enum { RUN = 256 };
    uint64_t sum = 0, sum_of_sums = 0;
    for (int64_t left = size / 2; left > 0; left -= RUN) {
        int words = (int)RF_MIN(left, RUN);
        uint32_t plain = 0, weighted = 0;
#pragma omp simd reduction(+ : plain, weighted)
        for (int i = 0; i < words; i++) {
            uint16_t word = (uint16_t)(bytes[2 * i] << 8 | bytes[2 * i + 1]);
            plain += word;
            weighted += (uint32_t)word * (uint16_t)(words - i);
        }
        sum_of_sums = fold(sum_of_sums + (uint64_t)words * sum + weighted);
        sum = fold(sum + plain);
        bytes += 2 * words;
    }
    if (size % 2) {
        sum = fold(sum + ((uint64_t)bytes[0] << 8));
        sum_of_sums = fold(sum_of_sums + sum);
    }
    return (uint32_t)(sum_of_sums << 16 | sum);
}

/* HDF5 before 1.6.3 swapped the bytes of each half. */
static bool checksum_holds(const char *bytes, int64_t size) {
    if (size < CHECKSUM_BYTES) return false;
    size -= CHECKSUM_BYTES;
    uint32_t stored = __builtin_bswap32((uint32_t)rf_load_big_endian(bytes + size, CHECKSUM_BYTES));
    uint32_t sum = fletcher32((const uint8_t *)bytes, size);
    return stored == sum || stored == ((sum & 0x00ff00ff) << 8 | (sum >> 8 & 0x00ff00ff));
}

/* Whether a filter's own checksum is the only one that a chunk has. */
static bool is_only_check(const rf_filters *filters, int index) {
    rf_codec_kind codec = filters->at[index].codec;
    return (codec == RF_GZIP || codec == RF_ZSTD) && !rf_filters_include(filters, RF_FLETCHER32);
}

/* The formula covers the bounds of both libdeflate and zstd. */
static int64_t room_after(const rf_filters *filters, int index, int64_t bytes) {
    if (filters->at[index].codec == RF_FLETCHER32) return bytes + CHECKSUM_BYTES;
    return is_only_check(filters, index) ? bytes + bytes / 128 + 96 : bytes;
}

int64_t rf_filters_bound(const rf_filters *filters, int64_t chunk_bytes) {
    for (int i = 0; i < filters->count; i++) chunk_bytes = room_after(filters, i, chunk_bytes);
    return chunk_bytes;
}

static int64_t append_checksum(char *bytes, int64_t size) {
    uint32_t sum = fletcher32((const uint8_t *)bytes, size);
    for (int i = 0; i < CHECKSUM_BYTES; i++) bytes[size + i] = (char)(sum >> 8 * i);
    return size + CHECKSUM_BYTES;
}

rf_status rf_codec_encode(rf_codec *codec, const rf_filters *filters, char *chunk, int64_t *bytes,
                          uint32_t *skipped, rf_error *err) {
    int64_t size = *bytes, bound = rf_filters_bound(filters, size);
    char *from = chunk;
    *skipped = 0;
    for (int i = 0, turn = 0; i < filters->count; i++) {
        const rf_filter *filter = &filters->at[i];
        if (filter->codec == RF_FLETCHER32) {
            size = append_checksum(from, size);
            continue;
        }
        char *to = rf_reusable_reserve(&codec->between[turn], bound);
        if (!to) return rf_fail_memory(err);
        codec->zstd_checks = is_only_check(filters, i);
        int64_t made = rf_filter_kind_of(filter->codec)
                           ->encode(codec, filter, from, size, to, room_after(filters, i, size));
        if (made == RF_STAGE_NO_MEMORY) return rf_fail_memory(err);
        if (made < 0) {
            *skipped |= 1U << i;
            continue;
        }
        from = to;
        size = made;
        turn ^= 1;
    }
    if (from != chunk) memcpy(chunk, from, (size_t)size);
    *bytes = size;
    return RF_OK;
}

rf_status rf_codec_decode(rf_codec *codec, const rf_filters *filters, uint32_t skipped,
                          const void *stored, int64_t stored_bytes, void *chunk, int64_t bytes,
                          rf_error *err) {
    const char *from = stored;
    int64_t size = stored_bytes;
    for (int i = filters->count - 1, turn = 0; i >= 0; i--) {
        const rf_filter *filter = &filters->at[i];
        if (skipped >> i & 1) continue;
        if (filter->codec == RF_FLETCHER32) {
            if (!checksum_holds(from, size)) return rf_fail(err, RF_ERR_DATA, "fails its checksum");
            size -= CHECKSUM_BYTES;
            continue;
        }
        /* The filters still to be undone may have added to the size; at worst, a framing for every
         * few bytes. Pages that are not needed are never touched. */
        bool is_last = (~skipped & ((1U << i) - 1)) == 0;
        int64_t room = is_last ? bytes : 2 * bytes + 1024;
        char *to = is_last ? chunk : rf_reusable_reserve(&codec->between[turn], room);
        if (!to) return rf_fail_memory(err);
        const rf_filter_kind *kind = rf_filter_kind_of(filter->codec);
        size = size > 0 && size <= UINT32_MAX ? kind->decode(codec, filter, from, size, to, room)
                                              : RF_STAGE_DAMAGED;
        if (size == RF_STAGE_NO_MEMORY) return rf_fail_memory(err);
        if (size < 0) return rf_fail(err, RF_ERR_DATA, "does not decode as %s", kind->name);
        from = to;
        turn ^= 1;
    }
    if (size != bytes) return rf_fail(err, RF_ERR_DATA, "has the wrong size");
    if (from != chunk) memcpy(chunk, from, (size_t)bytes);
    rf_reusable_trim(&codec->between[0]);
    rf_reusable_trim(&codec->between[1]);
    return RF_OK;
}

/* Runs a chunk through its filters, one after another. */
#include "base/text.h"
#include "io/codec/stages.h"

#include <assert.h>

enum { CHECKSUM_BYTES = 4 };

static const rf_filter_kind kinds[] = {
    [RF_GZIP] = {"gzip", rf_gzip_decode, rf_gzip_encode, NULL},
    [RF_SHUFFLE] = {"shuffle", rf_shuffle_decode, rf_shuffle_encode, NULL},
    [RF_LZF] = {"lzf", rf_lzf_decode, rf_lzf_encode, NULL},
    [RF_BLOSC] = {"blosc", rf_blosc_decode, rf_blosc_encode, NULL},
    [RF_LZ4] = {"lz4", rf_lz4_decode, rf_lz4_encode, NULL},
    [RF_BITSHUFFLE] = {"bitshuffle", rf_bitshuffle_decode, rf_bitshuffle_encode, NULL},
    [RF_ZSTD] = {"zstd", rf_zstd_decode, rf_zstd_encode, NULL},
    [RF_FLETCHER32] = {"fletcher32", .checksum = rf_fletcher32},
    [RF_GZIP_FILE] = {"gzip", rf_gzip_file_decode, rf_gzip_file_encode, NULL},
    [RF_LZ4_SIZED] = {"lz4", rf_lz4_sized_decode, rf_lz4_sized_encode, NULL},
    [RF_CRC32C] = {"crc32c", .checksum = rf_crc32c},
    [RF_CRC32] = {"crc32", .checksum = rf_crc32},
    [RF_ADLER32] = {"adler32", .checksum = rf_adler32},
};

const rf_filter_kind *rf_filter_kind_of(rf_codec_kind codec) {
    assert(codec > RF_PLAIN && codec < RF_CODEC_COUNT && codec != RF_OPAQUE);
    return &kinds[codec];
}

const char *rf_codec_name(rf_codec_kind codec) { return rf_filter_kind_of(codec)->name; }

rf_status rf_codec_open(rf_codec **out, rf_error *err) {
    *out = calloc(1, sizeof **out);
    return *out ? RF_OK : rf_fail_memory(err);
}

void rf_codec_free_buffers(rf_codec *codec) {
    rf_reusable_free(&codec->between[0]);
    rf_reusable_free(&codec->between[1]);
    rf_reusable_free(&codec->block);
}

void rf_codec_close(rf_codec *codec) {
    if (!codec) return;
    rf_compressors_free(codec);
    rf_codec_free_buffers(codec);
    free(codec);
}

/* Takes the checksum off, and returns whether it holds. HDF5 before 1.6.3 swapped the bytes of each
 * half of fletcher32. */
static bool strip_checksum(const rf_filter *filter, const char **bytes, int64_t *size) {
    if (*size < CHECKSUM_BYTES) return false;
    *size -= CHECKSUM_BYTES;
    uint32_t stored = rf_load_little_endian32(*bytes + (filter->is_leading ? 0 : *size));
    if (filter->is_leading) *bytes += CHECKSUM_BYTES;
    uint32_t sum = kinds[filter->codec].checksum(*bytes, *size);
    return stored == sum || (filter->codec == RF_FLETCHER32 &&
                             stored == ((sum & 0x00ff00ff) << 8 | (sum >> 8 & 0x00ff00ff)));
}

static int64_t add_checksum(const rf_filter *filter, char *bytes, int64_t size) {
    uint32_t sum = kinds[filter->codec].checksum(bytes, size);
    if (filter->is_leading) memmove(bytes + CHECKSUM_BYTES, bytes, (size_t)size);
    rf_store_little_endian32(bytes + (filter->is_leading ? 0 : size), sum);
    return size + CHECKSUM_BYTES;
}

/* Whether a filter's own checksum is the only one that a chunk has. */
static bool is_only_check(const rf_filters *filters, int index) {
    rf_codec_kind codec = filters->at[index].codec;
    return (codec == RF_GZIP || codec == RF_ZSTD) && !rf_filters_include(filters, RF_FLETCHER32);
}

/* The formula covers the bounds of libdeflate, zstd, LZ4 and Blosc. */
static int64_t room_after(const rf_filters *filters, int index, int64_t bytes, bool fully) {
    if (kinds[filters->at[index].codec].checksum) return bytes + CHECKSUM_BYTES;
    return fully || is_only_check(filters, index) ? bytes + bytes / 128 + 96 : bytes;
}

static int64_t bound_of(const rf_filters *filters, int64_t bytes, bool fully) {
    for (int i = 0; i < filters->count; i++) bytes = room_after(filters, i, bytes, fully);
    return bytes;
}

int64_t rf_filters_bound(const rf_filters *filters, int64_t chunk_bytes) {
    return bound_of(filters, chunk_bytes, false);
}

int64_t rf_filters_full_bound(const rf_filters *filters, int64_t chunk_bytes) {
    return bound_of(filters, chunk_bytes, true);
}

/* With no `skipped`, every filter must run. */
static rf_status encode(rf_codec *codec, const rf_filters *filters, char *chunk, int64_t *bytes,
                        uint32_t *skipped, rf_error *err) {
    int64_t size = *bytes, bound = bound_of(filters, size, !skipped);
    char *from = chunk;
    for (int i = 0, turn = 0; i < filters->count; i++) {
        const rf_filter *filter = &filters->at[i];
        const rf_filter_kind *kind = rf_filter_kind_of(filter->codec);
        if (kind->checksum) {
            size = add_checksum(filter, from, size);
            continue;
        }
        char *to = rf_reusable_reserve(&codec->between[turn], bound);
        if (!to) return rf_fail_memory(err);
        codec->zstd_checks = skipped ? is_only_check(filters, i) : filter->has_checksum;
        int64_t made =
            kind->encode(codec, filter, from, size, to, room_after(filters, i, size, !skipped));
        if (made == RF_STAGE_NO_MEMORY) return rf_fail_memory(err);
        if (made < 0 && !skipped)
            return rf_fail(err, RF_ERR_DATA, "%s cannot encode a chunk of %s", kind->name,
                           rf_size_text(size).text);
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

rf_status rf_codec_encode(rf_codec *codec, const rf_filters *filters, char *chunk, int64_t *bytes,
                          uint32_t *skipped, rf_error *err) {
    *skipped = 0;
    return encode(codec, filters, chunk, bytes, skipped, err);
}

rf_status rf_codec_encode_fully(rf_codec *codec, const rf_filters *filters, char *chunk,
                                int64_t *bytes, rf_error *err) {
    return encode(codec, filters, chunk, bytes, NULL, err);
}

/* A chunk on its way back through the filters. */
typedef struct {
    const char *from;
    int64_t size;
    int turn;
    bool lacked_room;
} decoding;

/* Into `to`, or with none into a buffer of the codec. Pages that are not needed are never touched.
 */
static rf_status undo(rf_codec *codec, const rf_filter *filter, decoding *d, char *to, int64_t room,
                      rf_error *err) {
    const rf_filter_kind *kind = rf_filter_kind_of(filter->codec);
    if (kind->checksum)
        return strip_checksum(filter, &d->from, &d->size)
                   ? RF_OK
                   : rf_fail(err, RF_ERR_DATA, "fails its checksum");
    if (!to && !(to = rf_reusable_reserve(&codec->between[d->turn], room)))
        return rf_fail_memory(err);
    int64_t made = d->size > 0 && d->size <= UINT32_MAX
                       ? kind->decode(codec, filter, d->from, d->size, to, room)
                       : RF_STAGE_DAMAGED;
    d->lacked_room = made == RF_STAGE_NO_ROOM;
    if (made == RF_STAGE_NO_MEMORY) return rf_fail_memory(err);
    if (made < 0) return rf_fail(err, RF_ERR_DATA, "does not decode as %s", kind->name);
    *d = (decoding){.from = to, .size = made, .turn = d->turn ^ 1};
    return RF_OK;
}

rf_status rf_codec_decode(rf_codec *codec, const rf_filters *filters, uint32_t skipped,
                          const void *stored, int64_t stored_bytes, void *chunk, int64_t bytes,
                          rf_error *err) {
    decoding d = {.from = stored, .size = stored_bytes};
    for (int i = filters->count - 1; i >= 0; i--) {
        if (skipped >> i & 1) continue;
        /* The filters still to be undone may have added to the size; at worst, a framing for every
         * few bytes. */
        bool is_last = (~skipped & ((1U << i) - 1)) == 0;
        if (undo(codec, &filters->at[i], &d, is_last ? chunk : NULL,
                 is_last ? bytes : 2 * bytes + 1024, err))
            return err->status;
    }
    if (d.size != bytes) return rf_fail(err, RF_ERR_DATA, "has the wrong size");
    if (d.from != chunk) memcpy(chunk, d.from, (size_t)bytes);
    rf_reusable_trim(&codec->between[0]);
    rf_reusable_trim(&codec->between[1]);
    return RF_OK;
}

rf_status rf_codec_decode_unsized(rf_codec *codec, const rf_filters *filters, const void *stored,
                                  int64_t stored_bytes, int64_t most, const char **chunk,
                                  int64_t *bytes, rf_error *err) {
    enum { GROWTH = 8 };
    decoding d = {.from = stored, .size = stored_bytes};
    for (int i = filters->count - 1; i >= 0; i--) {
        int64_t room = RF_MAX(GROWTH * d.size + 4096, codec->between[d.turn].capacity);
        for (;; room *= GROWTH) {
            rf_error cause = {0};
            if (undo(codec, &filters->at[i], &d, NULL, RF_MIN(room, most), &cause) == RF_OK) break;
            if (!d.lacked_room) return rf_fail(err, cause.status, "%s", cause.text);
            if (room >= most)
                return rf_fail(err, RF_ERR_DATA, "decodes to more than %s, which is the limit",
                               rf_size_text(most).text);
            d.lacked_room = false;
        }
    }
    *chunk = d.from;
    *bytes = d.size;
    return RF_OK;
}

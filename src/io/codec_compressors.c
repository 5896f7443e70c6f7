/* The compression libraries, each in the framing that its HDF5 filter gives it. */
#include "io/codec_stages.h"

#include <blosc.h>
#include <errno.h>
#include <libdeflate.h>
#include <limits.h>
#include <lz4.h>
#include <lzf.h>
#include <zstd.h>
#include <zstd_errors.h>

void rf_compressors_free(rf_codec *codec) {
    libdeflate_free_compressor(codec->deflater);
    libdeflate_free_decompressor(codec->inflater);
    ZSTD_freeCCtx(codec->zstd_encoder);
    ZSTD_freeDCtx(codec->zstd_decoder);
}

int64_t rf_gzip_decode(rf_codec *codec, const rf_filter *filter, const char *from, int64_t size,
                       char *to, int64_t room) {
    (void)filter;
    if (!codec->inflater) codec->inflater = libdeflate_alloc_decompressor();
    if (!codec->inflater) return RF_STAGE_NO_MEMORY;
    size_t made;
    switch (libdeflate_zlib_decompress(codec->inflater, from, size, to, room, &made)) {
    case LIBDEFLATE_SUCCESS: return (int64_t)made;
    case LIBDEFLATE_INSUFFICIENT_SPACE: return RF_STAGE_NO_ROOM;
    default: return RF_STAGE_DAMAGED;
    }
}

int64_t rf_gzip_encode(rf_codec *codec, const rf_filter *filter, const char *from, int64_t size,
                       char *to, int64_t room) {
    int level = (int)rf_filter_value(filter, 0, 0);
    if (!codec->deflater || codec->deflater_level != level) {
        libdeflate_free_compressor(codec->deflater);
        codec->deflater = libdeflate_alloc_compressor(level);
        codec->deflater_level = level;
    }
    if (!codec->deflater) return RF_STAGE_NO_MEMORY;
    size_t made = libdeflate_zlib_compress(codec->deflater, from, size, to, room);
    return made ? (int64_t)made : RF_STAGE_NO_ROOM;
}

static int64_t zstd_outcome(size_t result) {
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error: return (int64_t)result;
    case ZSTD_error_dstSize_tooSmall: return RF_STAGE_NO_ROOM;
    case ZSTD_error_memory_allocation: return RF_STAGE_NO_MEMORY;
    default: return RF_STAGE_DAMAGED;
    }
}

int64_t rf_zstd_decode(rf_codec *codec, const rf_filter *filter, const char *from, int64_t size,
                       char *to, int64_t room) {
    (void)filter;
    if (!codec->zstd_decoder) codec->zstd_decoder = ZSTD_createDCtx();
    if (!codec->zstd_decoder) return RF_STAGE_NO_MEMORY;
    return zstd_outcome(ZSTD_decompressDCtx(codec->zstd_decoder, to, room, from, size));
}

int64_t rf_zstd_encode(rf_codec *codec, const rf_filter *filter, const char *from, int64_t size,
                       char *to, int64_t room) {
    if (!codec->zstd_encoder) codec->zstd_encoder = ZSTD_createCCtx();
    if (!codec->zstd_encoder) return RF_STAGE_NO_MEMORY;
    int level = (int)rf_filter_value(filter, 0, 0);
    return zstd_outcome(ZSTD_compressCCtx(codec->zstd_encoder, to, room, from, size, level));
}

/* The lz4 filter stores the whole size (8 bytes) and the size of a block (4), then each block
 * behind its stored size (4), all big-endian. A block that did not shrink is stored as it is. */
enum { LZ4_HEADER_BYTES = 12, LZ4_PREFIX_BYTES = 4, LZ4_BLOCK_BYTES = 1 << 30 };

int64_t rf_lz4_block_decode(rf_codec *codec, const rf_filter *filter, const char *from,
                            int64_t size, char *to, int64_t room) {
    (void)codec, (void)filter;
    if (size > INT_MAX) return RF_STAGE_DAMAGED;
    int made = LZ4_decompress_safe(from, to, (int)size, (int)RF_MIN(room, INT_MAX));
    return made < 0 ? RF_STAGE_DAMAGED : made;
}

int64_t rf_lz4_decode(rf_codec *codec, const rf_filter *filter, const char *from, int64_t size,
                      char *to, int64_t room) {
    if (size < LZ4_HEADER_BYTES) return RF_STAGE_DAMAGED;
    if (rf_load_big_endian(from, 8) > (uint64_t)room) return RF_STAGE_NO_ROOM;
    int64_t total = (int64_t)rf_load_big_endian(from, 8);
    int64_t block = (int64_t)rf_load_big_endian(from + 8, 4);
    for (int64_t done = 0, at = LZ4_HEADER_BYTES; done < total; done += block) {
        if (block == 0 || size - at < LZ4_PREFIX_BYTES) return RF_STAGE_DAMAGED;
        int64_t stored = (int64_t)rf_load_big_endian(from + at, LZ4_PREFIX_BYTES);
        int64_t wanted = RF_MIN(block, total - done);
        at += LZ4_PREFIX_BYTES;
        if (stored > size - at) return RF_STAGE_DAMAGED;
        if (stored == wanted)
            memcpy(to + done, from + at, (size_t)wanted);
        else if (rf_lz4_block_decode(codec, filter, from + at, stored, to + done, wanted) != wanted)
            return RF_STAGE_DAMAGED;
        at += stored;
    }
    return total;
}

static void store_big_endian(char *to, int bytes, int64_t value) {
    for (int i = bytes - 1; i >= 0; i--, value >>= 8) to[i] = (char)(value & 0xff);
}

int64_t rf_lz4_encode(rf_codec *codec, const rf_filter *filter, const char *from, int64_t size,
                      char *to, int64_t room) {
    (void)codec, (void)filter;
    if (room < LZ4_HEADER_BYTES) return RF_STAGE_NO_ROOM;
    int64_t block = RF_MIN(size, LZ4_BLOCK_BYTES), at = LZ4_HEADER_BYTES;
    store_big_endian(to, 8, size);
    store_big_endian(to + 8, 4, block);
    for (int64_t done = 0; done < size; done += block) {
        int64_t taken = RF_MIN(block, size - done);
        int64_t most = RF_MIN(taken - 1, room - at - LZ4_PREFIX_BYTES);
        if (most <= 0) return RF_STAGE_NO_ROOM;
        int made =
            LZ4_compress_default(from + done, to + at + LZ4_PREFIX_BYTES, (int)taken, (int)most);
        if (made <= 0) return RF_STAGE_NO_ROOM;
        store_big_endian(to + at, LZ4_PREFIX_BYTES, made);
        at += LZ4_PREFIX_BYTES + made;
    }
    return at;
}

int64_t rf_lzf_decode(rf_codec *codec, const rf_filter *filter, const char *from, int64_t size,
                      char *to, int64_t room) {
    (void)codec, (void)filter;
    unsigned made = lzf_decompress(from, (unsigned)size, to, (unsigned)RF_MIN(room, UINT_MAX));
    if (made) return made;
    return errno == E2BIG ? RF_STAGE_NO_ROOM : RF_STAGE_DAMAGED;
}

int64_t rf_lzf_encode(rf_codec *codec, const rf_filter *filter, const char *from, int64_t size,
                      char *to, int64_t room) {
    (void)codec, (void)filter;
    if (size < 4) return RF_STAGE_NO_ROOM; /* the library reads ahead without looking */
    unsigned made = lzf_compress(from, (unsigned)size, to, (unsigned)RF_MIN(room, UINT_MAX));
    return made ? (int64_t)made : RF_STAGE_NO_ROOM;
}

int64_t rf_blosc_decode(rf_codec *codec, const rf_filter *filter, const char *from, int64_t size,
                        char *to, int64_t room) {
    (void)codec, (void)filter;
    if (size < BLOSC_MIN_HEADER_LENGTH) return RF_STAGE_DAMAGED;
    size_t total, stored, block; /* some writers leave slack after what is stored */
    blosc_cbuffer_sizes(from, &total, &stored, &block);
    if (stored > (size_t)size || blosc_cbuffer_validate(from, stored, &total) != 0)
        return RF_STAGE_DAMAGED;
    if (total > (size_t)room) return RF_STAGE_NO_ROOM;
    int made = blosc_decompress_ctx(from, to, total, 1);
    return made > 0 ? made : RF_STAGE_DAMAGED;
}

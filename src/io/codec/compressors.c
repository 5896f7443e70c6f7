/* The compression libraries, in the framings that HDF5's filters and Zarr's codecs give them. */
#include "io/codec/stages.h"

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

static bool has_inflater(rf_codec *codec) {
    if (!codec->inflater) codec->inflater = libdeflate_alloc_decompressor();
    return codec->inflater;
}

static int64_t inflate_failure(enum libdeflate_result result) {
    return result == LIBDEFLATE_INSUFFICIENT_SPACE ? RF_STAGE_NO_ROOM : RF_STAGE_DAMAGED;
}

int64_t rf_gzip_decode(rf_codec *codec, const rf_filter *filter, const char *from, int64_t size,
                       char *to, int64_t room) {
    (void)filter;
    if (!has_inflater(codec)) return RF_STAGE_NO_MEMORY;
    size_t made;
    enum libdeflate_result result =
        libdeflate_zlib_decompress(codec->inflater, from, size, to, room, &made);
    return result == LIBDEFLATE_SUCCESS ? (int64_t)made : inflate_failure(result);
}

/* A file may have several members, which follow each other. */
int64_t rf_gzip_file_decode(rf_codec *codec, const rf_filter *filter, const char *from,
                            int64_t size, char *to, int64_t room) {
    (void)filter;
    if (!has_inflater(codec)) return RF_STAGE_NO_MEMORY;
    int64_t done = 0;
    for (size_t taken, made; size > 0; from += taken, size -= (int64_t)taken) {
        enum libdeflate_result result = libdeflate_gzip_decompress_ex(
            codec->inflater, from, size, to + done, room - done, &taken, &made);
        if (result != LIBDEFLATE_SUCCESS) return inflate_failure(result);
        done += (int64_t)made;
    }
    return done;
}

static bool has_deflater(rf_codec *codec, int level) {
    if (!codec->deflater || codec->deflater_level != level) {
        libdeflate_free_compressor(codec->deflater);
        codec->deflater = libdeflate_alloc_compressor(level);
        codec->deflater_level = level;
    }
    return codec->deflater;
}

int64_t rf_gzip_encode(rf_codec *codec, const rf_filter *filter, const char *from, int64_t size,
                       char *to, int64_t room) {
    if (!has_deflater(codec, filter->level)) return RF_STAGE_NO_MEMORY;
    size_t made = libdeflate_zlib_compress(codec->deflater, from, size, to, room);
    return made ? (int64_t)made : RF_STAGE_NO_ROOM;
}

int64_t rf_gzip_file_encode(rf_codec *codec, const rf_filter *filter, const char *from,
                            int64_t size, char *to, int64_t room) {
    if (!has_deflater(codec, filter->level)) return RF_STAGE_NO_MEMORY;
    size_t made = libdeflate_gzip_compress(codec->deflater, from, size, to, room);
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

/* A filter that has `element_bytes` holds numbers. Level 3 spends much of its time on matches that
 * are shorter than two numbers of four bytes. Without them, floats and integers take up to 40% less
 * time, and the same room to within 3%. */
static void tune_for_numbers(ZSTD_CCtx *encoder, const rf_filter *filter) {
    if (filter->level != ZSTD_CLEVEL_DEFAULT || filter->element_bytes != 4) return;
    ZSTD_CCtx_setParameter(encoder, ZSTD_c_strategy, ZSTD_fast);
    ZSTD_CCtx_setParameter(encoder, ZSTD_c_minMatch, 6);
}

int64_t rf_zstd_encode(rf_codec *codec, const rf_filter *filter, const char *from, int64_t size,
                       char *to, int64_t room) {
    if (!codec->zstd_encoder) codec->zstd_encoder = ZSTD_createCCtx();
    if (!codec->zstd_encoder) return RF_STAGE_NO_MEMORY;
    ZSTD_CCtx_reset(codec->zstd_encoder, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(codec->zstd_encoder, ZSTD_c_compressionLevel, filter->level);
    ZSTD_CCtx_setParameter(codec->zstd_encoder, ZSTD_c_checksumFlag, codec->zstd_checks);
    tune_for_numbers(codec->zstd_encoder, filter);
    return zstd_outcome(ZSTD_compress2(codec->zstd_encoder, to, room, from, size));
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

int64_t rf_lz4_block_encode(rf_codec *codec, const rf_filter *filter, const char *from,
                            int64_t size, char *to, int64_t room) {
    (void)codec, (void)filter;
    if (room <= 0 || size > LZ4_MAX_INPUT_SIZE) return RF_STAGE_NO_ROOM;
    int made = LZ4_compress_default(from, to, (int)size, (int)RF_MIN(room, INT_MAX));
    return made > 0 ? made : RF_STAGE_NO_ROOM;
}

int64_t rf_lz4_encode(rf_codec *codec, const rf_filter *filter, const char *from, int64_t size,
                      char *to, int64_t room) {
    if (room < LZ4_HEADER_BYTES) return RF_STAGE_NO_ROOM;
    int64_t block = RF_MIN(size, LZ4_BLOCK_BYTES), at = LZ4_HEADER_BYTES;
    rf_store_big_endian(to, 8, size);
    rf_store_big_endian(to + 8, 4, block);
    for (int64_t done = 0; done < size; done += block) {
        int64_t taken = RF_MIN(block, size - done);
        int64_t most = RF_MIN(taken - 1, room - at - LZ4_PREFIX_BYTES);
        int64_t made = rf_lz4_block_encode(codec, filter, from + done, taken,
                                           to + at + LZ4_PREFIX_BYTES, most);
        if (made < 0) return made;
        rf_store_big_endian(to + at, LZ4_PREFIX_BYTES, made);
        at += LZ4_PREFIX_BYTES + made;
    }
    return at;
}

int64_t rf_lz4_sized_decode(rf_codec *codec, const rf_filter *filter, const char *from,
                            int64_t size, char *to, int64_t room) {
    if (size <= LZ4_PREFIX_BYTES) return RF_STAGE_DAMAGED;
    int64_t total = rf_load_little_endian32(from);
    if (total > room) return RF_STAGE_NO_ROOM;
    int64_t made = rf_lz4_block_decode(codec, filter, from + LZ4_PREFIX_BYTES,
                                       size - LZ4_PREFIX_BYTES, to, total);
    return made == total ? total : RF_STAGE_DAMAGED;
}

int64_t rf_lz4_sized_encode(rf_codec *codec, const rf_filter *filter, const char *from,
                            int64_t size, char *to, int64_t room) {
    int64_t made = rf_lz4_block_encode(codec, filter, from, size, to + LZ4_PREFIX_BYTES,
                                       room - LZ4_PREFIX_BYTES);
    if (made < 0) return made;
    rf_store_little_endian32(to, (uint32_t)size);
    return LZ4_PREFIX_BYTES + made;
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

enum { HIGHEST_BLOSC_LEVEL = 9 };

const char *rf_blosc_compressor(const rf_filter *filter) {
    const char *name = NULL;
    bool known = blosc_compcode_to_compname(filter->blosc_compressor, &name) >= 0 &&
                 filter->level >= 0 && filter->level <= HIGHEST_BLOSC_LEVEL &&
                 filter->blosc_shuffle >= BLOSC_NOSHUFFLE &&
                 filter->blosc_shuffle <= BLOSC_BITSHUFFLE;
    return known ? name : NULL;
}

int64_t rf_blosc_encode(rf_codec *codec, const rf_filter *filter, const char *from, int64_t size,
                        char *to, int64_t room) {
    (void)codec;
    const char *compressor = rf_blosc_compressor(filter);
    if (!compressor || room < BLOSC_MAX_OVERHEAD || size > BLOSC_MAX_BUFFERSIZE)
        return RF_STAGE_NO_ROOM;
    int made =
        blosc_compress_ctx(filter->level, filter->blosc_shuffle, RF_MAX(filter->element_bytes, 1),
                           (size_t)size, from, to, (size_t)RF_MIN(room, INT_MAX), compressor, 0, 1);
    return made > 0 ? made : RF_STAGE_NO_ROOM;
}

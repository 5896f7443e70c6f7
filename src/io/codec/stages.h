/* src/io/codec/stages.h: each filter by itself. Private to the files behind codec.h, and to
 * io/hdf5/lent_filters.c. */
#ifndef RF_IO_CODEC_STAGES_H
#define RF_IO_CODEC_STAGES_H
#include "io/codec/codec.h"
#include "io/fs/buffer.h"

/* Each part is made when it is first needed. */
struct rf_codec {
    struct libdeflate_compressor *deflater;
    int deflater_level;
    struct libdeflate_decompressor *inflater;
    struct ZSTD_CCtx_s *zstd_encoder;
    bool zstd_checks; /* its frames end with a checksum */
    struct ZSTD_DCtx_s *zstd_decoder;
    rf_reusable between[2]; /* the results of stages, in turn */
    rf_reusable block;      /* bitshuffle's */
};

enum { RF_STAGE_DAMAGED = -1, RF_STAGE_NO_ROOM = -2, RF_STAGE_NO_MEMORY = -3 };

/* Returns the bytes that it put in `to`, or one of the above. `size` is positive and below 2^32. */
typedef int64_t rf_codec_stage(rf_codec *codec, const rf_filter *filter, const char *from,
                               int64_t size, char *to, int64_t room);

typedef struct {
    const char *name;
    rf_codec_stage *decode, *encode;
    uint32_t (*checksum)(const void *bytes, int64_t size);
} rf_filter_kind;
/* Not for RF_PLAIN or RF_OPAQUE. A checksum has no stages, since it moves no bytes. */
const rf_filter_kind *rf_filter_kind_of(rf_codec_kind codec);

static inline uint64_t rf_load_big_endian(const char *from, int bytes) {
    uint64_t value = 0;
    for (int i = 0; i < bytes; i++) value = value << 8 | (uint8_t)from[i];
    return value;
}

static inline void rf_store_big_endian(char *to, int bytes, int64_t value) {
    for (int i = bytes - 1; i >= 0; i--, value >>= 8) to[i] = (char)(value & 0xff);
}

static inline uint32_t rf_load_little_endian32(const char *from) {
    return __builtin_bswap32((uint32_t)rf_load_big_endian(from, 4));
}

static inline void rf_store_little_endian32(char *to, uint32_t value) {
    rf_store_big_endian(to, 4, __builtin_bswap32(value));
}

/* checksums.c */
uint32_t rf_fletcher32(const void *bytes, int64_t size);
uint32_t rf_crc32(const void *bytes, int64_t size);
uint32_t rf_adler32(const void *bytes, int64_t size);

/* compressors.c */
rf_codec_stage rf_gzip_decode, rf_gzip_encode, rf_zstd_decode, rf_zstd_encode, rf_lz4_decode,
    rf_lz4_encode, rf_lzf_decode, rf_lzf_encode, rf_blosc_decode, rf_blosc_encode;
rf_codec_stage rf_gzip_file_decode, rf_gzip_file_encode, rf_lz4_sized_decode, rf_lz4_sized_encode;
/* One bare LZ4 block, without the filter's framing. */
rf_codec_stage rf_lz4_block_decode, rf_lz4_block_encode;
/* Its name, or NULL if the library cannot encode with those parameters. */
const char *rf_blosc_compressor(const rf_filter *filter);
void rf_compressors_free(rf_codec *codec);

/* shuffles.c */
rf_codec_stage rf_shuffle_decode, rf_shuffle_encode, rf_bitshuffle_decode, rf_bitshuffle_encode;
#endif

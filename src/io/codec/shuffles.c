/* The filters that transpose: shuffle stores a plane for each byte of an element, and bitshuffle
 * one for each bit. */
#include "io/codec/stages.h"

enum { LANES = 16, WIDEST_GROUP = 8 };
typedef uint8_t lanes __attribute__((vector_size(LANES)));

/* Each round riffles the first half of the bytes with the second, which rotates the bits of every
 * byte's index by one. So log2(count) rounds turn planes into elements, and log2(LANES) undo it. */
RF_INLINE void riffle_bytes(lanes *vectors, int count, int rounds) {
#pragma GCC unroll 4
    for (int round = 0; round < rounds; round++) {
        lanes mixed[WIDEST_GROUP];
#pragma GCC unroll 4
        for (int i = 0; i < count / 2; i++) {
            lanes a = vectors[i], b = vectors[i + count / 2];
            mixed[2 * i] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21,
                                                   6, 22, 7, 23);
            mixed[2 * i + 1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28,
                                                       13, 29, 14, 30, 15, 31);
        }
#pragma GCC unroll 8
        for (int i = 0; i < count; i++) vectors[i] = mixed[i];
    }
}

/* Moves `group` neighbouring bytes of each of LANES elements, which lie `width` apart, out of
 * planes that lie `count` apart. */
RF_INLINE void tile_to_elements(char *elements, const char *planes, int64_t count, int64_t width,
                                int group) {
    lanes vectors[WIDEST_GROUP];
#pragma GCC unroll 8
    for (int i = 0; i < group; i++) memcpy(&vectors[i], planes + i * count, LANES);
    riffle_bytes(vectors, group, __builtin_ctz(group));
    if (width == group) {
#pragma GCC unroll 8
        for (int i = 0; i < group; i++) memcpy(elements + i * LANES, &vectors[i], LANES);
    } else {
#pragma GCC unroll 16
        for (int i = 0; i < LANES; i++)
            memcpy(elements + i * width, (char *)vectors + i * group, group);
    }
}

RF_INLINE void tile_to_planes(char *planes, const char *elements, int64_t count, int64_t width,
                              int group) {
    lanes vectors[WIDEST_GROUP];
    if (width == group) {
#pragma GCC unroll 8
        for (int i = 0; i < group; i++) memcpy(&vectors[i], elements + i * LANES, LANES);
    } else {
#pragma GCC unroll 16
        for (int i = 0; i < LANES; i++)
            memcpy((char *)vectors + i * group, elements + i * width, group);
    }
    riffle_bytes(vectors, group, __builtin_ctz(LANES));
#pragma GCC unroll 8
    for (int i = 0; i < group; i++) memcpy(planes + i * count, &vectors[i], LANES);
}

/* Works in strips, so that a wide element's planes do not crowd each other out of the cache. Where
 * `group` does not divide `width`, the last group overlaps the one before. */
RF_INLINE void transpose_in_groups(char *to, const char *from, int64_t count, int64_t width,
                                   int group, bool to_planes) {
    enum { STRIP = 16 * LANES };
    int64_t tiled = count - count % LANES;
    for (int64_t strip = 0; strip < tiled; strip += STRIP) {
        int64_t end = RF_MIN(strip + STRIP, tiled);
        for (int64_t next = 0; next < width; next += group) {
            int64_t byte = RF_MIN(next, width - group);
            for (int64_t i = strip; i < end; i += LANES) {
                int64_t in_planes = byte * count + i, in_elements = i * width + byte;
                if (to_planes)
                    tile_to_planes(to + in_planes, from + in_elements, count, width, group);
                else
                    tile_to_elements(to + in_elements, from + in_planes, count, width, group);
            }
        }
    }
    for (int64_t i = tiled; i < count; i++)
        for (int64_t byte = 0; byte < width; byte++) {
            int64_t in_planes = byte * count + i, in_elements = i * width + byte;
            to[to_planes ? in_planes : in_elements] = from[to_planes ? in_elements : in_planes];
        }
}

RF_INLINE void transpose(char *to, const char *from, int64_t count, int64_t width, bool to_planes) {
    switch (width) {
    case 1: memcpy(to, from, (size_t)count); break;
    case 2: transpose_in_groups(to, from, count, 2, 2, to_planes); break;
    case 3: transpose_in_groups(to, from, count, 3, 2, to_planes); break;
    case 4: transpose_in_groups(to, from, count, 4, 4, to_planes); break;
    case 5:
    case 6:
    case 7: transpose_in_groups(to, from, count, width, 4, to_planes); break;
    case 8: transpose_in_groups(to, from, count, 8, 8, to_planes); break;
    default: transpose_in_groups(to, from, count, width, 8, to_planes); break;
    }
}

static void planes_to_elements(char *to, const char *from, int64_t count, int64_t width) {
    transpose(to, from, count, width, false);
}

static void elements_to_planes(char *to, const char *from, int64_t count, int64_t width) {
    transpose(to, from, count, width, true);
}

/* Bytes after the last whole element stay as they are. */
static int64_t run_shuffle(void (*move)(char *, const char *, int64_t, int64_t),
                           const rf_filter *filter, const char *from, int64_t size, char *to,
                           int64_t room) {
    int64_t width = filter->element_bytes;
    if (width == 0) return RF_STAGE_DAMAGED;
    if (size > room) return RF_STAGE_NO_ROOM;
    int64_t whole = size - size % width;
    move(to, from, size / width, width);
    memcpy(to + whole, from + whole, (size_t)(size - whole));
    return size;
}

int64_t rf_shuffle_decode(rf_codec *codec, const rf_filter *filter, const char *from, int64_t size,
                          char *to, int64_t room) {
    (void)codec;
    return run_shuffle(planes_to_elements, filter, from, size, to, room);
}

int64_t rf_shuffle_encode(rf_codec *codec, const rf_filter *filter, const char *from, int64_t size,
                          char *to, int64_t room) {
    (void)codec;
    return run_shuffle(elements_to_planes, filter, from, size, to, room);
}

/* Treats each 8 bytes as a square of bits, and mirrors it in its diagonal. */
static void transpose_bit_squares(char *squares, int64_t count) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        uint64_t square, moved;
        memcpy(&square, squares + 8 * i, 8);
        moved = (square ^ square >> 7) & 0x00aa00aa00aa00aa;
        square ^= moved ^ moved << 7;
        moved = (square ^ square >> 14) & 0x0000cccc0000cccc;
        square ^= moved ^ moved << 14;
        moved = (square ^ square >> 28) & 0x00000000f0f0f0f0;
        square ^= moved ^ moved << 28;
        memcpy(squares + 8 * i, &square, 8);
    }
}

/* `count` is a multiple of 8, and `planes` is room for as many bytes as the block has. */
static void bits_to_elements(char *to, const char *from, int64_t count, int64_t width,
                             char *planes) {
    for (int64_t byte = 0; byte < width; byte++)
        planes_to_elements(planes + byte * count, from + byte * count, count / 8, 8);
    transpose_bit_squares(planes, count / 8 * width);
    planes_to_elements(to, planes, count, width);
}

static void elements_to_bits(char *to, const char *from, int64_t count, int64_t width,
                             char *planes) {
    elements_to_planes(planes, from, count, width);
    transpose_bit_squares(planes, count / 8 * width);
    for (int64_t byte = 0; byte < width; byte++)
        elements_to_planes(to + byte * count, planes + byte * count, count / 8, 8);
}

static int64_t usual_block(int64_t width) { return RF_MAX(8192 / width / 8 * 8, 128); }

/* Elements are transposed in blocks, each a multiple of 8; fewer than 8 at the end stay as they
 * are. With a compressor the framing is the lz4 filter's, but every block is compressed. */
int64_t rf_bitshuffle_decode(rf_codec *codec, const rf_filter *filter, const char *from,
                             int64_t size, char *to, int64_t room) {
    if (filter->element_bytes == 0) return RF_STAGE_DAMAGED;
    rf_codec_kind compressor = filter->inner;
    int64_t width = filter->element_bytes, block = filter->block_elements;
    int64_t total = size, at = 0;
    if (compressor != RF_PLAIN) {
        if (size < 12) return RF_STAGE_DAMAGED;
        total = (int64_t)rf_load_big_endian(from, 8);
        block = (int64_t)rf_load_big_endian(from + 8, 4) / width;
        at = 12;
    }
    if (block == 0) block = usual_block(width);
    if (total < 0 || total % width != 0 || block % 8 != 0) return RF_STAGE_DAMAGED;
    if (total > room) return RF_STAGE_NO_ROOM;

    int64_t transposed = total - total / width % 8 * width;
    int64_t block_bytes = RF_MIN(block, transposed / width) * width;
    char *planes = rf_reusable_reserve(&codec->block, 2 * block_bytes);
    if (!planes) return RF_STAGE_NO_MEMORY;
    rf_codec_stage *expand = compressor == RF_LZ4 ? rf_lz4_block_decode : rf_zstd_decode;
    for (int64_t done = 0; done < transposed; done += block_bytes) {
        int64_t wanted = RF_MIN(block_bytes, transposed - done), stored = wanted;
        const char *bits = from + at;
        if (compressor != RF_PLAIN) {
            if (size - at < 4) return RF_STAGE_DAMAGED;
            stored = (int64_t)rf_load_big_endian(from + at, 4);
            at += 4;
            if (stored > size - at ||
                expand(codec, filter, from + at, stored, planes + block_bytes, wanted) != wanted)
                return RF_STAGE_DAMAGED;
            bits = planes + block_bytes;
        }
        bits_to_elements(to + done, bits, wanted / width, width, planes);
        at += stored;
    }
    if (total - transposed > size - at) return RF_STAGE_DAMAGED;
    memcpy(to + transposed, from + at, (size_t)(total - transposed));
    return total;
}

int64_t rf_bitshuffle_encode(rf_codec *codec, const rf_filter *filter, const char *from,
                             int64_t size, char *to, int64_t room) {
    if (filter->element_bytes == 0) return RF_STAGE_DAMAGED;
    rf_codec_kind compressor = filter->inner;
    int64_t width = filter->element_bytes, block = filter->block_elements;
    int64_t at = compressor == RF_PLAIN ? 0 : 12;
    if (block == 0) block = usual_block(width);
    if (size % width != 0 || block % 8 != 0 || block > UINT32_MAX / width) return RF_STAGE_DAMAGED;
    if (room < (at ? at : size)) return RF_STAGE_NO_ROOM;
    if (at) {
        rf_store_big_endian(to, 8, size);
        rf_store_big_endian(to + 8, 4, block * width);
    }

    int64_t transposed = size - size / width % 8 * width;
    int64_t block_bytes = RF_MIN(block, transposed / width) * width;
    char *planes = rf_reusable_reserve(&codec->block, 2 * block_bytes);
    if (!planes) return RF_STAGE_NO_MEMORY;
    rf_codec_stage *shrink = compressor == RF_LZ4 ? rf_lz4_block_encode : rf_zstd_encode;
    for (int64_t done = 0; done < transposed; done += block_bytes) {
        int64_t taken = RF_MIN(block_bytes, transposed - done), made = taken;
        char *bits = compressor == RF_PLAIN ? to + at : planes + block_bytes;
        elements_to_bits(bits, from + done, taken / width, width, planes);
        if (compressor != RF_PLAIN) {
            if (room - at <= 4) return RF_STAGE_NO_ROOM;
            made = shrink(codec, filter, bits, taken, to + at + 4, room - at - 4);
            if (made < 0) return made;
            rf_store_big_endian(to + at, 4, made);
            at += 4;
        }
        at += made;
    }
    if (size - transposed > room - at) return RF_STAGE_NO_ROOM;
    memcpy(to + at, from + transposed, (size_t)(size - transposed));
    return at + size - transposed;
}

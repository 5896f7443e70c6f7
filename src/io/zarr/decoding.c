/* Decodes the chunks whose elements are not stored as they are held: strings of varying length,
 * and numbers that numcodecs' filters have changed. */
#include "io/zarr/chunks.h"
#include "io/zarr/shard.h"
#include "kernels/math/half.h"

#include <endian.h>
#include <inttypes.h>

static uint32_t take_count(const char **at) {
    uint32_t count;
    memcpy(&count, *at, sizeof count);
    *at += sizeof count;
    return le32toh(count);
}

/* There is their number, and then each one behind its length. */
static rf_status decode_strings(rf_codec *codec, const rf_filters *filters, rf_blob stored,
                                int64_t count, char *chunk, void **attachment, rf_error *err) {
    const char *at;
    int64_t size, prefix = sizeof(uint32_t);
    if (rf_codec_decode_unsized(codec, filters, stored.bytes, (int64_t)stored.size,
                                RF_ZARR_MOST_STRING_BYTES, &at, &size, err) != RF_OK)
        return err->status;
    if (size < prefix * (count + 1) || take_count(&at) != count)
        return rf_fail(err, RF_ERR_DATA, "does not hold %" PRId64 " strings", count);
    size -= prefix;
    if (!(*attachment = malloc((size_t)size))) return rf_fail_memory(err);
    at = memcpy(*attachment, at, (size_t)size);
    const char *end = at + size;
    for (int64_t i = 0; i < count; i++) {
        rf_zarr_string string = {.length = take_count(&at)};
        if (string.length > end - at - prefix * (count - 1 - i))
            return rf_fail(err, RF_ERR_DATA, "has a string that reaches past its end");
        string.bytes = at;
        at += string.length;
        memcpy(chunk + i * (int64_t)sizeof string, &string, sizeof string);
    }
    return at == end ? RF_OK : rf_fail(err, RF_ERR_DATA, "has bytes after its last string");
}

/* An integer wraps, and so keeps the bits of any dtype. */
typedef struct {
    uint64_t whole;
    double real;
} number;

static number of_real(double real) {
    bool fits = real >= -0x1p63 && real < 0x1p64;
    return (number){!fits ? 0 : real < 0 ? (uint64_t)(int64_t)real : (uint64_t)real, real};
}

RF_INLINE number load(rf_dtype dtype, const char *elements, int64_t index) {
#define RF_LOAD(enumerator, type, result)                                                          \
    case enumerator: {                                                                             \
        type x;                                                                                    \
        memcpy(&x, elements + index * (int64_t)sizeof x, sizeof x);                                \
        return result;                                                                             \
    }
#define RF_LOAD_WHOLE(enumerator, type)                                                            \
    RF_LOAD(enumerator, type, ((number){(uint64_t)x, (double)x}))
    switch (dtype) {
        RF_LOAD_WHOLE(RF_I8, int8_t)
        RF_LOAD_WHOLE(RF_I16, int16_t)
        RF_LOAD_WHOLE(RF_I32, int32_t)
        RF_LOAD_WHOLE(RF_I64, int64_t)
        RF_LOAD_WHOLE(RF_U8, uint8_t)
        RF_LOAD_WHOLE(RF_U16, uint16_t)
        RF_LOAD_WHOLE(RF_U32, uint32_t)
        RF_LOAD_WHOLE(RF_U64, uint64_t)
        RF_LOAD(RF_F16, uint16_t, of_real(rf_cast_f16_f32(x)))
        RF_LOAD(RF_F32, float, of_real(x))
    default: RF_LOAD(RF_F64, double, of_real(x))
    }
#undef RF_LOAD_WHOLE
#undef RF_LOAD
}

RF_INLINE void store(rf_dtype dtype, char *elements, int64_t index, number x) {
    rf_scalar stored = {.bits = x.whole};
    if (dtype == RF_F16) stored.f16 = rf_cast_f64_f16(x.real);
    if (dtype == RF_F32) stored.f32 = (float)x.real;
    if (dtype == RF_F64) stored.f64 = x.real;
    switch (rf_dtype_size(dtype)) {
    case 1: memcpy(elements + index, &stored.bits, 1); break;
    case 2: memcpy(elements + index * 2, &stored.bits, 2); break;
    case 4: memcpy(elements + index * 4, &stored.bits, 4); break;
    default: memcpy(elements + index * 8, &stored.bits, 8); break;
    }
}

/* Each operation is rounded as NumPy would round it. */
static void convert(rf_zarr_conversion step, const char *from, char *to) {
    bool is_single = step.packed == RF_F32;
    number x = {0};
    for (int64_t i = 0; i < step.count; i++) {
        number next = load(step.packed, from, i);
        if (step.kind == RF_ZARR_SCALED)
            x = of_real(is_single ? (float)next.real / (float)step.scale + (float)step.offset
                                  : next.real / step.scale + step.offset);
        else if (step.kind == RF_ZARR_DELTA && i > 0)
            x = (number){x.whole + next.whole,
                         is_single ? (float)x.real + (float)next.real : x.real + next.real};
        else
            x = next;
        store(step.plain, to, i, x);
    }
}

/* The first byte counts the bits that are left over in the last. */
static void unpack_bits(const char *from, int64_t count, char *to) {
    for (int64_t i = 0; i < count; i++) to[i] = (char)((uint8_t)from[1 + i / 8] >> (7 - i % 8) & 1);
}

static rf_status decode_numbers(rf_codec *codec, const rf_zarr_layout *layout, rf_blob stored,
                                char *chunk, rf_error *err) {
    int64_t bytes = rf_zarr_packed_bytes(&layout->conversions[layout->conversion_count - 1]);
    char *from = malloc((size_t)bytes);
    if (!from) return rf_fail_memory(err);
    rf_codec_decode(codec, &layout->filters, 0, stored.bytes, (int64_t)stored.size, from, bytes,
                    err);
    for (int i = layout->conversion_count - 1; i >= 0 && err->status == RF_OK; i--) {
        rf_zarr_conversion step = layout->conversions[i];
        char *between = i ? malloc((size_t)(step.count * rf_dtype_size(step.plain))) : NULL;
        if (i && !between) {
            rf_fail_memory(err);
            break;
        }
        if (step.kind == RF_ZARR_PACKED_BITS)
            unpack_bits(from, step.count, i ? between : chunk);
        else
            convert(step, from, i ? between : chunk);
        free(from);
        from = between;
    }
    free(from);
    return err->status;
}

rf_status rf_zarr_decode(rf_zarr_decoder decoder, const rf_zarr_layout *layout, rf_blob stored,
                         char *chunk, void **attachment, rf_error *err) {
    int64_t count = rf_zarr_chunk_elements(layout);
    if (layout->holds_shards)
        return rf_zarr_decode_shard(decoder, layout, stored, chunk, attachment, err);
    if (layout->has_varying_strings)
        return decode_strings(decoder.codec, &layout->filters, stored, count, chunk, attachment,
                              err);
    if (layout->conversion_count) return decode_numbers(decoder.codec, layout, stored, chunk, err);
    return rf_codec_decode(decoder.codec, &layout->filters, 0, stored.bytes, (int64_t)stored.size,
                           chunk, count * decoder.element_bytes, err);
}

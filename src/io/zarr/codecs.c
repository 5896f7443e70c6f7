/* The codecs that an array's metadata lists. Zarr 3 has numcodecs' own under a prefix. */
#include "io/zarr/parsing.h"

#include <blosc.h>
#include <limits.h>

#define NUMCODECS "numcodecs."

/* The name without its prefix is that of Zarr 2. */
static const char *const names[RF_CODEC_COUNT] = {
    [RF_GZIP_FILE] = "gzip",
    [RF_ZSTD] = "zstd",
    [RF_BLOSC] = "blosc",
    [RF_CRC32C] = "crc32c",
    [RF_GZIP] = NUMCODECS "zlib",
    [RF_LZ4_SIZED] = NUMCODECS "lz4",
    [RF_SHUFFLE] = NUMCODECS "shuffle",
    [RF_FLETCHER32] = NUMCODECS "fletcher32",
    [RF_CRC32] = NUMCODECS "crc32",
    [RF_ADLER32] = NUMCODECS "adler32",
};

static const char *without_prefix(const char *name) {
    return strncmp(name, NUMCODECS, strlen(NUMCODECS)) ? name : name + strlen(NUMCODECS);
}

const char *rf_zarr_codec_name(rf_codec_kind codec, int version) {
    return version == 2 && names[codec] ? without_prefix(names[codec]) : names[codec];
}

/* For what decoding does not need. */
static int hint(json_object *settings, const char *key, int otherwise) {
    json_object *value = rf_zarr_member(settings, key);
    return json_object_is_type(value, json_type_int) ? json_object_get_int(value) : otherwise;
}

static void note_blosc(json_object *settings, rf_filter *filter) {
    json_object *shuffle = rf_zarr_member(settings, "shuffle");
    int number = hint(settings, "shuffle", BLOSC_SHUFFLE);
    filter->level = hint(settings, "clevel", 5);
    filter->element_bytes = (uint32_t)hint(settings, "typesize", 0);
    filter->blosc_compressor =
        blosc_compname_to_compcode(rf_zarr_text(rf_zarr_member(settings, "cname")));
    filter->blosc_shuffle = rf_zarr_text_is(shuffle, "noshuffle")    ? BLOSC_NOSHUFFLE
                            : rf_zarr_text_is(shuffle, "bitshuffle") ? BLOSC_BITSHUFFLE
                            : number < 0                             ? BLOSC_SHUFFLE
                                                                     : number;
}

/* netCDF's library writes 0 for the size of an element, and its older versions write a string. */
static uint32_t shuffled_bytes(rf_arena *arena, json_object *settings) {
    json_object *width = rf_zarr_member(settings, "elementsize");
    const char *digits = rf_zarr_text(width);
    if (*digits && !digits[strspn(digits, "0123456789")])
        return (uint32_t)json_object_get_int(width);
    return width ? (uint32_t)rf_zarr_integer(arena, width, "elementsize", 0, INT_MAX) : 4;
}

/* False if it is no codec from bytes to bytes. */
static bool add_filter(rf_arena *arena, const char *name, json_object *settings,
                       rf_filters *filters) {
    rf_filter filter = {.codec = RF_GZIP};
    while (!names[filter.codec] || strcmp(without_prefix(names[filter.codec]), name) != 0)
        if (++filter.codec == RF_CODEC_COUNT) return false;
    json_object *location = rf_zarr_member(settings, "location");
    switch (filter.codec) {
    case RF_ZSTD:
        filter.has_checksum = json_object_get_boolean(rf_zarr_member(settings, "checksum"));
        filter.level = hint(settings, "level", 0);
        break;
    case RF_GZIP:
    case RF_GZIP_FILE: filter.level = hint(settings, "level", 1); break;
    case RF_BLOSC: note_blosc(settings, &filter); break;
    case RF_SHUFFLE: filter.element_bytes = shuffled_bytes(arena, settings); break;
    case RF_CRC32C: filter.is_leading = rf_zarr_text_is(location, "start"); break;
    case RF_CRC32:
    case RF_ADLER32: filter.is_leading = !rf_zarr_text_is(location, "end"); break;
    default: break;
    }
    if (filters->count == RF_MOST_FILTERS)
        RF_ZARR_REFUSE(arena, "has more than %d codecs, which is the limit", RF_MOST_FILTERS);
    filters->at[filters->count++] = filter;
    return true;
}

static rf_dtype dtype_in(rf_arena *arena, json_object *settings, const char *key,
                         const char *codec) {
    const char *name = rf_zarr_text(rf_zarr_member(settings, key));
    for (rf_dtype dtype = RF_I8; dtype < RF_DTYPE_COUNT; dtype++)
        if (!strcmp(name, rf_dtype_name(dtype))) return dtype;
    rf_numpy_type named = rf_numpy_type_named(arena, name);
    rf_dtype dtype = named.type->dtype;
    if (named.type->obstacle || named.type->kind != RF_TYPE_NUMBER || dtype == RF_BOOL ||
        named.leaves->encoding.swapped)
        RF_ZARR_REFUSE(arena, "uses the codec '%s' with the dtype '%.40s', which is not supported",
                       codec, name);
    return dtype;
}

static double number_in(rf_arena *arena, json_object *settings, const char *key) {
    json_object *number = rf_zarr_member(settings, key);
    if (!rf_zarr_is_number(number)) rf_zarr_refuse_member(arena, number, key);
    return json_object_get_double(number);
}

/* False if it is no codec from numbers to numbers. Those that only round need no undoing. */
static bool add_conversion(rf_arena *arena, const char *name, json_object *settings,
                           rf_zarr_layout *layout) {
    bool has_astype = rf_zarr_member(settings, "astype"), rounds = !strcmp(name, "quantize");
    bool scales = !strcmp(name, "fixedscaleoffset");
    if (!strcmp(name, "bitround") || (rounds && !has_astype)) return true;
    rf_zarr_conversion step = {.kind = RF_ZARR_CAST};
    if (!strcmp(name, "packbits")) {
        step = (rf_zarr_conversion){.kind = RF_ZARR_PACKED_BITS, .plain = RF_BOOL, .packed = RF_U8};
    } else if (!strcmp(name, "astype")) {
        step.plain = dtype_in(arena, settings, "decode_dtype", name);
        step.packed = dtype_in(arena, settings, "encode_dtype", name);
    } else if (rounds || scales || !strcmp(name, "delta")) {
        step.kind = rounds ? RF_ZARR_CAST : scales ? RF_ZARR_SCALED : RF_ZARR_DELTA;
        step.plain = dtype_in(arena, settings, "dtype", name);
        step.packed = has_astype ? dtype_in(arena, settings, "astype", name) : step.plain;
        step.scale = scales ? number_in(arena, settings, "scale") : 1;
        step.offset = scales ? number_in(arena, settings, "offset") : 0;
    } else {
        return false;
    }
    if (step.kind == RF_ZARR_CAST && step.plain == step.packed) return true;
    if (step.kind != RF_ZARR_CAST && (step.plain == RF_F16 || step.packed == RF_F16))
        RF_ZARR_REFUSE(arena, "uses the codec '%s' with float16, which is not supported", name);
    if (layout->filters.count || layout->has_varying_strings ||
        layout->conversion_count == RF_ZARR_MOST_CONVERSIONS)
        RF_ZARR_REFUSE(arena, "uses the codec '%s' after others, in a way that is not supported",
                       name);
    layout->conversions[layout->conversion_count++] = step;
    return true;
}

static bool is_for_strings(const char *name) {
    return !strcmp(name, "vlen-utf8") || !strcmp(name, "vlen-bytes");
}

static _Noreturn void refuse_codec(rf_arena *arena, const char *name) {
    RF_ZARR_REFUSE(arena, "uses the codec '%.60s', which is not supported", name);
}

static void add_codec2(rf_arena *arena, json_object *codec, rf_zarr_layout *layout, bool *is_text) {
    const char *name = rf_zarr_text(rf_zarr_member(codec, "id"));
    if (!*name) rf_zarr_refuse_member(arena, codec, "codec");
    if (is_for_strings(name) && !layout->has_varying_strings && !layout->filters.count &&
        !layout->conversion_count) {
        layout->has_varying_strings = true;
        *is_text = !strcmp(name, "vlen-utf8");
    } else if (!add_filter(arena, name, codec, &layout->filters) &&
               !add_conversion(arena, name, codec, layout)) {
        refuse_codec(arena, name);
    }
}

void rf_zarr_parse_codecs2(rf_arena *arena, json_object *document, rf_zarr_layout *layout,
                           bool *is_text) {
    json_object *order = rf_zarr_member(document, "order");
    bool is_fortran = rf_zarr_text_is(order, "F");
    if (!is_fortran && !rf_zarr_text_is(order, "C")) rf_zarr_refuse_member(arena, order, "order");
    for (int axis = 0; is_fortran && axis < layout->ndim; axis++)
        layout->order[axis] = layout->ndim - 1 - axis;
    json_object *filters = rf_zarr_member(document, "filters");
    for (int i = 0; filters && i < rf_zarr_count(arena, filters, "filters"); i++)
        add_codec2(arena, json_object_array_get_idx(filters, (size_t)i), layout, is_text);
    json_object *compressor = rf_zarr_member(document, "compressor");
    if (compressor) add_codec2(arena, compressor, layout, is_text);
}

/* Drafts of Zarr 3 had "C" and "F". */
static void transpose(rf_arena *arena, json_object *order, rf_zarr_layout *layout) {
    int64_t axes[RF_MAX_DIMS];
    int before[RF_MAX_DIMS], ndim = layout->ndim;
    if (rf_zarr_text_is(order, "C")) return;
    for (int i = 0; i < ndim; i++) axes[i] = ndim - 1 - i;
    if (!rf_zarr_text_is(order, "F") && rf_zarr_lengths(arena, order, "order", 0, axes) != ndim)
        rf_zarr_refuse_member(arena, order, "order");
    memcpy(before, layout->order, sizeof before);
    unsigned seen = 0;
    for (int i = 0; i < ndim; i++) {
        if (axes[i] >= ndim || seen >> axes[i] & 1) rf_zarr_refuse_member(arena, order, "order");
        seen |= 1U << axes[i];
        layout->order[i] = before[axes[i]];
    }
}

static bool is_bytes_codec(const char *name) {
    return !strcmp(name, "bytes") || !strcmp(name, "endian");
}

static char byte_order_of(rf_arena *arena, json_object *codec) {
    json_object *endian = rf_zarr_setting(codec, "endian");
    if (rf_zarr_text_is(endian, "big")) return '>';
    if (endian && !rf_zarr_text_is(endian, "little"))
        rf_zarr_refuse_member(arena, endian, "endian");
    return '<';
}

static void parse_index_codecs(rf_arena *arena, json_object *codecs, rf_zarr_layout *layout) {
    int count = rf_zarr_count(arena, codecs, "index_codecs");
    if (!count) rf_zarr_refuse_member(arena, codecs, "index_codecs");
    for (int i = 0; i < count; i++) {
        const char *name = rf_zarr_name(json_object_array_get_idx(codecs, (size_t)i));
        if (i == 0 ? !is_bytes_codec(name) : i > 1 || strcmp(name, "crc32c") != 0)
            RF_ZARR_REFUSE(
                arena, "uses the codec '%.60s' for the index of a shard, which is not supported",
                name);
    }
    layout->index_is_big_endian = byte_order_of(arena, json_object_array_get_idx(codecs, 0)) == '>';
    layout->index_has_checksum = count == 2;
}

static char parse_codecs(rf_arena *arena, json_object *codecs, rf_zarr_node *node,
                         rf_zarr_layout *layout);

static rf_zarr_layout *add_inner_layout(rf_arena *arena, rf_zarr_node *node,
                                        rf_zarr_layout *outer) {
    if (node->inner_count == RF_ZARR_MOST_INNER_LAYOUTS)
        RF_ZARR_REFUSE(arena, "has shards that are nested too deeply");
    if (!node->inner) node->inner = RF_NEW(arena, rf_zarr_layout, RF_ZARR_MOST_INNER_LAYOUTS);
    rf_zarr_layout *inner = &node->inner[node->inner_count++];
    outer->holds_shards = true;
    inner->ndim = outer->ndim;
    memcpy(inner->dim, outer->chunk, sizeof inner->dim);
    memcpy(inner->shard, outer->chunk, sizeof inner->shard);
    memcpy(inner->order, outer->order, sizeof inner->order);
    return inner;
}

/* Its shape and its index are in terms of the axes as the codecs before it have left them. */
static char parse_sharding(rf_arena *arena, json_object *codec, bool is_last, rf_zarr_node *node,
                           rf_zarr_layout *outer) {
    if (outer->conversion_count)
        RF_ZARR_REFUSE(arena, "has a filter outside its shards, which is not supported");
    rf_zarr_layout *layout =
        is_last && !outer->is_sharded ? outer : add_inner_layout(arena, node, outer);
    layout->is_sharded = true;
    memcpy(layout->index_order, layout->order, sizeof layout->order);
    int64_t chunk[RF_MAX_DIMS];
    json_object *shape = rf_zarr_setting(codec, "chunk_shape");
    if (rf_zarr_lengths(arena, shape, "chunk_shape", 1, chunk) != layout->ndim)
        rf_zarr_refuse_member(arena, shape, "chunk_shape");
    for (int i = 0; i < layout->ndim; i++) {
        layout->chunk[layout->order[i]] = chunk[i];
        if (layout->shard[layout->order[i]] % chunk[i])
            RF_ZARR_REFUSE(arena, "has inner chunks that do not divide its shards");
    }
    json_object *location = rf_zarr_setting(codec, "index_location");
    layout->index_is_first = rf_zarr_text_is(location, "start");
    if (location && !layout->index_is_first && !rf_zarr_text_is(location, "end"))
        rf_zarr_refuse_member(arena, location, "index_location");
    parse_index_codecs(arena, rf_zarr_setting(codec, "index_codecs"), layout);
    char byte_order = parse_codecs(arena, rf_zarr_setting(codec, "codecs"), node, layout);
    /* A shard that is decoded whole keeps its elements as its chunks have them. */
    outer->has_varying_strings = layout->has_varying_strings;
    memmove(outer->order, layout->order, sizeof outer->order);
    return byte_order;
}

/* What numcodecs' filters do depends on how a transposed array happens to lie in memory. */
static void check_conversions_are_plain(rf_arena *arena, const rf_zarr_layout *layout,
                                        char byte_order) {
    bool is_plain = byte_order == '<';
    for (int i = 0; i < layout->ndim; i++) is_plain &= layout->order[i] == i;
    if (layout->conversion_count && !is_plain)
        RF_ZARR_REFUSE(arena, "uses a filter of numcodecs on transposed or big-endian numbers, "
                              "which is not supported");
}

static char parse_codecs(rf_arena *arena, json_object *codecs, rf_zarr_node *node,
                         rf_zarr_layout *layout) {
    char byte_order = 0; /* until the array has become bytes */
    for (int i = 0, count = rf_zarr_count(arena, codecs, "codecs"); i < count; i++) {
        json_object *codec = json_object_array_get_idx(codecs, (size_t)i);
        json_object *settings = rf_zarr_member(codec, "configuration");
        const char *full_name = rf_zarr_name(codec), *name = without_prefix(full_name);
        bool came_as_bytes = byte_order, takes_bytes = false;
        if (!strcmp(name, "transpose")) {
            transpose(arena, rf_zarr_setting(codec, "order"), layout);
        } else if (is_bytes_codec(name)) {
            byte_order = byte_order_of(arena, codec);
        } else if (is_for_strings(name) && !layout->conversion_count) {
            layout->has_varying_strings = true;
            byte_order = '<';
        } else if (!strcmp(name, "sharding_indexed")) {
            if (came_as_bytes) rf_zarr_refuse_member(arena, codecs, "codecs");
            byte_order = parse_sharding(arena, codec, i == count - 1, node, layout);
        } else if (!add_conversion(arena, name, settings, layout)) {
            takes_bytes = add_filter(arena, name, settings, &layout->filters);
            if (!takes_bytes) refuse_codec(arena, full_name);
        }
        if (came_as_bytes != takes_bytes) rf_zarr_refuse_member(arena, codecs, "codecs");
    }
    if (!byte_order) rf_zarr_refuse_member(arena, codecs, "codecs");
    check_conversions_are_plain(arena, layout, byte_order);
    return byte_order;
}

char rf_zarr_parse_codecs3(rf_arena *arena, json_object *codecs, rf_zarr_node *node) {
    return parse_codecs(arena, codecs, node, &node->layout);
}

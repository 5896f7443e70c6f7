#include "lang/h5py/storage_options.h"

#include "lang/numpy/ragged/array.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"

#include <inttypes.h>

/* One with no levels has both limits 0. */
static const struct {
    const char *name;
    int lowest, highest;
} compressions[] = {
    [RF_GZIP] = {"gzip", 0, 9},      [RF_ZSTD] = {"zstd", 1, 22},  [RF_LZ4] = {"lz4", 0, 0},
    [RF_LZF] = {"lzf", 0, 0},        [RF_BLOSC] = {"blosc", 0, 9}, [RF_SNAPPY] = {"snappy", 0, 0},
    [RF_BROTLI] = {"brotli", 0, 11},
};

void rf_check_takes(rf_context *cx, const rf_output_traits *traits, unsigned options,
                    const char *argument) {
    if (!(traits->options & options))
        RF_REFUSE_AS(cx, UNSUPPORTED, "%s has no use for %s=; leave it out", traits->name,
                     argument);
}

static bool is_python_bool(const rf_object *x) {
    return rf_is_const_number(x) && x->number.type == RF_BOOL;
}

static _Noreturn void refuse_compression(rf_context *cx, const rf_output_traits *traits,
                                         const char *name) {
    const char *choices = "";
    for (const char *at = traits->compressions; at && *at; at += *at == ' ') {
        int length = (int)strcspn(at, " ");
        choices = rf_arena_printf(cx->arena, "%s\"%.*s\"%s", choices, length, at,
                                  at[length] ? ", " : " or ");
        at += length;
    }
    RF_REFUSE(cx, "compression must be %sNone, not \"%s\"%s", choices, name,
              traits->format == RF_FORMAT_HDF5
                  ? ""
                  : rf_arena_printf(cx->arena, ", in %s", traits->name));
}

/* "blosc:lz4" names the compressor inside Blosc. */
static void set_compression(rf_context *cx, const rf_output_traits *traits, rf_storage *storage,
                            const char *name) {
    static const char *const in_blosc[] = {"blosc:blosclz", "blosc:lz4", "blosc:lz4hc", "",
                                           "blosc:zlib",    "blosc:zstd"};
    const char *given = name;
    for (int i = 0; *name && i < (int)(sizeof in_blosc / sizeof *in_blosc); i++)
        if (!strcmp(name, in_blosc[i])) {
            storage->blosc = (rf_filter){RF_BLOSC, .blosc_compressor = i, .blosc_shuffle = 1};
            name = "blosc";
        }
    storage->is_zlib = !strcmp(name, "zlib");
    for (rf_codec_kind c = RF_GZIP; c <= RF_BROTLI; c++)
        if (compressions[c].name && !strcmp(storage->is_zlib ? "gzip" : name, compressions[c].name))
            storage->compression = c;
    if ((!storage->compression && strcmp(name, "none") != 0) ||
        !rf_words_include(traits->compressions, name, strlen(name)))
        refuse_compression(cx, traits, given);
}

static void set_level(rf_context *cx, rf_storage *storage, rf_object *level) {
    if (storage->compression == RF_PLAIN)
        RF_REFUSE(cx, "compression_opts needs a compression, such as compression=\"gzip\"");
    const char *name = compressions[storage->compression].name;
    int lowest = compressions[storage->compression].lowest;
    int highest = compressions[storage->compression].highest;
    if (!highest) RF_REFUSE(cx, "%s has no levels; leave out compression_opts", name);
    int64_t value = rf_to_computed_integer(cx, level, "compression_opts");
    if (value < lowest || value > highest)
        RF_REFUSE(cx, "the level of %s must be from %d to %d, not %" PRId64, name, lowest, highest,
                  value);
    storage->has_level = true;
    storage->level = (int)value;
}

void rf_set_filters(rf_context *cx, const rf_output_traits *traits, rf_storage *storage,
                    rf_object *const *filters, bool replaces) {
    rf_object *compression = filters[0], *level = filters[1], *shuffle = filters[2];
    rf_object *checksum = filters[3];
    if (replaces)
        *storage = (rf_storage){.sets_compression = true,
                                .sets_checksum = storage->sets_checksum,
                                .checksum = storage->checksum,
                                .shard_count = storage->shard_count};
    if (compression && is_python_bool(compression)) {
        if (compression->number.integer) set_compression(cx, traits, storage, "gzip");
    } else if (compression && rf_is_const_int(compression)) { /* h5py takes it as gzip's level */
        if (level) RF_REFUSE(cx, "the level is given twice; write compression=\"gzip\"");
        set_compression(cx, traits, storage, "gzip");
        level = compression;
    } else if (compression) {
        set_compression(cx, traits, storage, rf_to_text(cx, compression, "compression"));
    }
    if (level && traits->needs_chunks && !storage->sets_compression) {
        storage->compression = RF_ZSTD; /* the usual one there */
        storage->sets_compression = true;
    }
    if (level) set_level(cx, storage, level);
    storage->shuffle = rf_to_flag(cx, shuffle, storage->shuffle);
    storage->sets_shuffle |= shuffle != NULL;
    storage->sets_checksum |= checksum != NULL;
    storage->checksum = storage->sets_checksum
                            ? rf_to_flag(cx, checksum, storage->checksum)
                            : storage->compression != RF_PLAIN &&
                                  traits->format == RF_FORMAT_HDF5 && rf_graph_edition(cx->g) > 1;
    storage->chunked = storage->compression != RF_PLAIN || storage->shuffle || storage->checksum;
    if (storage->shuffle) rf_check_takes(cx, traits, RF_TAKES_SHUFFLE, "shuffle");
    if (storage->checksum) rf_check_takes(cx, traits, RF_TAKES_CHECKSUM, "fletcher32");
}

static void read_lengths(rf_context *cx, rf_object *given, const char *what, const rf_shape *shape,
                         int64_t *lengths) {
    int count = rf_is_sequence(given) ? given->count : 1;
    if (count != shape->ndim)
        RF_REFUSE(cx, "%s must have a length for each axis of the shape %s, but has %d", what,
                  rf_shape_text(cx, shape), count);
    const char *each = rf_arena_printf(cx->arena, "each length in %s", what);
    for (int axis = 0; axis < count; axis++) {
        lengths[axis] =
            rf_to_computed_integer(cx, rf_is_sequence(given) ? given->items[axis] : given, each);
        if (lengths[axis] < 1)
            RF_REFUSE(cx, "%s must be positive, not %" PRId64, each, lengths[axis]);
    }
}

/* The rows may be unknown or cut short by a trial run, so a chunk may have more than the data. */
void rf_set_chunks(rf_context *cx, const rf_output_traits *traits, rf_storage *storage,
                   rf_object *chunks, const rf_shape *shape) {
    bool declined = chunks && is_python_bool(chunks) && !chunks->number.integer;
    if (chunks && !declined) rf_check_takes(cx, traits, RF_TAKES_CHUNKS, "chunks");
    if (declined && traits->needs_chunks)
        RF_REFUSE(cx, "every array in %s has chunks; leave out chunks=False", traits->name);
    if (declined && storage->chunked)
        RF_REFUSE(cx, "compression, shuffle and fletcher32 need chunks; leave out chunks=False");
    storage->sets_chunks = chunks;
    storage->chunked |= chunks && !declined;
    if (storage->chunked && !shape->ndim && !traits->needs_chunks)
        RF_REFUSE(cx, "a scalar dataset cannot have chunks, compression, shuffle or fletcher32");
    if (!chunks || is_python_bool(chunks)) return;
    read_lengths(cx, chunks, "chunks", shape, storage->chunk);
    storage->keeps_chunks = traits->needs_chunks;
    for (int axis = 1; axis < shape->ndim && !storage->keeps_chunks; axis++)
        if (storage->chunk[axis] > shape->dim[axis])
            RF_REFUSE(cx, "chunks of %" PRId64 " on axis %d are larger than the shape %s",
                      storage->chunk[axis], axis, rf_shape_text(cx, shape));
}

/* The first axes are divided first, so that a chunk has whole rows if it can. */
static void divide_shard(rf_storage *storage, int ndim) {
    enum { CHUNK_ELEMENTS = 1 << 18, LARGEST_FACTOR = 1 << 10 };
    double elements = 1;
    for (int axis = 0; axis < ndim; axis++)
        elements *= (double)(storage->chunk[axis] = storage->shard[axis]);
    for (int axis = 0; axis < ndim; axis++)
        for (int factor = 2; factor <= LARGEST_FACTOR; factor++)
            while (elements > CHUNK_ELEMENTS && storage->chunk[axis] % factor == 0) {
                storage->chunk[axis] /= factor;
                elements /= factor;
            }
}

void rf_set_shards(rf_context *cx, const rf_output_traits *traits, rf_storage *storage,
                   rf_object *shards, const rf_shape *shape) {
    if (!shards) return;
    if (traits->options & RF_TAKES_VIEW)
        RF_REFUSE(cx, "the datasets of %s are all cut alike; write create(path, shards=4)",
                  traits->name);
    rf_check_takes(cx, traits, RF_TAKES_SHARDS, "shards");
    if (!rf_is_sequence(shards))
        RF_REFUSE_AS(cx, TYPE,
                     "a dataset's shards must be a tuple, which is the shape of each; to give "
                     "their number, write create(path, shards=4)");
    read_lengths(cx, shards, "shards", shape, storage->shard);
    if (!storage->chunk[0]) divide_shard(storage, shape->ndim);
    storage->chunked = storage->sets_chunks = storage->keeps_chunks = true;
    for (int axis = 0; axis < shape->ndim; axis++)
        if (storage->shard[axis] % storage->chunk[axis])
            RF_REFUSE(cx,
                      "a shard must hold whole chunks, but on axis %d its %" PRId64
                      " is no multiple of %" PRId64,
                      axis, storage->shard[axis], storage->chunk[axis]);
}

void rf_set_order(rf_context *cx, const rf_output_traits *traits, rf_storage *storage,
                  rf_object *order) {
    if (!order) return;
    const char *name = rf_to_text(cx, order, "order");
    storage->sets_order = true;
    storage->is_fortran = !strcmp(name, "F");
    if (!storage->is_fortran && strcmp(name, "C") != 0)
        RF_REFUSE(cx, "order must be \"C\" or \"F\", not \"%s\"", name);
    if (storage->is_fortran) rf_check_takes(cx, traits, RF_TAKES_ORDER, "order");
}

void rf_set_fill(rf_context *cx, const rf_output_traits *traits, rf_storage *storage,
                 rf_object *fill, rf_object *data) {
    if (!fill) return;
    rf_check_takes(cx, traits, RF_TAKES_FILL, "fillvalue");
    if (rf_is_texts(data) || rf_is_ragged(data) || rf_as_composite(cx, data))
        RF_REFUSE_AS(cx, UNSUPPORTED, "only a dataset of numbers can be given a fill value");
    rf_node *value = rf_to_node_as(cx, fill, rf_to_node(cx, data)->dtype);
    if (value->shape.ndim) RF_REFUSE(cx, "a fill value must be one number, not an array");
    storage->has_fill = true;
    storage->fill = rf_compute_now(cx, value);
}

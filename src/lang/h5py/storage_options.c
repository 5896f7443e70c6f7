#include "lang/h5py/storage_options.h"

#include "lang/object/convert.h"
#include "lang/object/str.h"

#include <inttypes.h>

/* One with no levels has both limits 0. */
static const struct {
    const char *name;
    int lowest, highest;
} compressions[] = {
    [RF_GZIP] = {"gzip", 0, 9},
    [RF_ZSTD] = {"zstd", 1, 22},
    [RF_LZ4] = {"lz4", 0, 0},
    [RF_LZF] = {"lzf", 0, 0},
};

static bool is_python_bool(const rf_object *x) {
    return rf_is_const_number(x) && x->number.type == RF_BOOL;
}

static rf_codec_kind compression_named(rf_context *cx, const char *name) {
    for (rf_codec_kind c = RF_GZIP; c <= RF_LZF; c++)
        if (!strcmp(name, compressions[c].name)) return c;
    RF_REFUSE(cx, "compression must be \"gzip\", \"zstd\", \"lz4\", \"lzf\" or None, not \"%s\"",
              name);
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

void rf_set_filters(rf_context *cx, rf_storage *storage, rf_object *const *filters, bool replaces) {
    rf_object *compression = filters[0], *level = filters[1], *shuffle = filters[2];
    rf_object *checksum = filters[3];
    if (replaces)
        *storage = (rf_storage){.sets_compression = true,
                                .sets_checksum = storage->sets_checksum,
                                .checksum = storage->checksum};
    if (compression && is_python_bool(compression)) {
        storage->compression = compression->number.integer ? RF_GZIP : RF_PLAIN;
    } else if (compression && rf_is_const_int(compression)) { /* h5py takes it as gzip's level */
        if (level) RF_REFUSE(cx, "the level is given twice; write compression=\"gzip\"");
        storage->compression = RF_GZIP;
        level = compression;
    } else if (compression) {
        storage->compression = compression_named(cx, rf_to_text(cx, compression, "compression"));
    }
    if (level) set_level(cx, storage, level);
    storage->shuffle = rf_to_flag(cx, shuffle, storage->shuffle);
    storage->sets_shuffle |= shuffle != NULL;
    storage->sets_checksum |= checksum != NULL;
    storage->checksum = storage->sets_checksum
                            ? rf_to_flag(cx, checksum, storage->checksum)
                            : storage->compression != RF_PLAIN && rf_graph_edition(cx->g) > 1;
    storage->chunked = storage->compression != RF_PLAIN || storage->shuffle || storage->checksum;
}

/* The rows may be unknown or cut short by a trial run, so a chunk may have more than the data. */
static void set_chunk_shape(rf_context *cx, rf_storage *storage, rf_object *chunks,
                            const rf_shape *shape) {
    int count = rf_is_sequence(chunks) ? chunks->count : 1;
    if (count != shape->ndim)
        RF_REFUSE(cx, "chunks must have a length for each axis of the shape %s, but has %d",
                  rf_shape_text(cx, shape), count);
    for (int axis = 0; axis < count; axis++) {
        int64_t length = rf_to_computed_integer(
            cx, rf_is_sequence(chunks) ? chunks->items[axis] : chunks, "each length in chunks");
        if (length < 1)
            RF_REFUSE(cx, "each length in chunks must be positive, not %" PRId64, length);
        if (axis && length > shape->dim[axis])
            RF_REFUSE(cx, "chunks of %" PRId64 " on axis %d are larger than the shape %s", length,
                      axis, rf_shape_text(cx, shape));
        storage->chunk[axis] = length;
    }
}

void rf_set_chunks(rf_context *cx, rf_storage *storage, rf_object *chunks, const rf_shape *shape) {
    bool declined = chunks && is_python_bool(chunks) && !chunks->number.integer;
    if (declined && storage->chunked)
        RF_REFUSE(cx, "compression, shuffle and fletcher32 need chunks; leave out chunks=False");
    storage->sets_chunks = chunks;
    storage->chunked |= chunks && !declined;
    if (storage->chunked && !shape->ndim)
        RF_REFUSE(cx, "a scalar dataset cannot have chunks, compression, shuffle or fletcher32");
    if (chunks && !is_python_bool(chunks)) set_chunk_shape(cx, storage, chunks, shape);
}

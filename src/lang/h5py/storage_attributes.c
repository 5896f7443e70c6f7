#include "lang/h5py/storage_attributes.h"

#include "lang/object/str.h"

typedef enum { CHUNKS, MAXSHAPE, COMPRESSION, LEVEL, SHUFFLE, CHECKSUM, SCALES, NONE } property;

static property property_named(const char *name) {
    static const char *const names[NONE] = {
        "chunks", "maxshape", "compression", "compression_opts", "shuffle", "fletcher32", "scales"};
    property found = CHUNKS;
    while (found < NONE && strcmp(name, names[found]) != 0) found++;
    return found;
}

static rf_object *none(rf_context *cx) { return rf_object_new(cx, RF_OBJECT_NONE); }

static rf_object *scale_names(rf_context *cx, const rf_file_object *dataset) {
    const char *const *names = NULL;
    int count = 0;
    RF_ASK(cx, cx->g->at, scales, dataset->input, dataset->name, &names, &count);
    rf_object *items[RF_MAX_DIMS] = {0};
    for (int axis = 0; axis < count; axis++)
        items[axis] = *names[axis] ? rf_new_text(cx, names[axis]) : none(cx);
    return rf_new_sequence(cx, RF_OBJECT_TUPLE, items, count);
}

/* The axes of an array type are whole in every chunk. */
static rf_object *lengths(rf_context *cx, const rf_entry *entry, const rf_input_storage *storage,
                          property which) {
    rf_object *items[RF_MAX_DIMS] = {0};
    for (int axis = 0; axis < entry->ndim; axis++) {
        int64_t length = axis >= storage->ndim ? entry->dim[axis]
                         : which == CHUNKS     ? storage->chunk[axis]
                                               : storage->most[axis];
        if (which == MAXSHAPE && length != RF_UNLIMITED) length = RF_MAX(length, entry->dim[axis]);
        items[axis] = length == RF_UNLIMITED ? none(cx) : rf_new_int(cx, length);
    }
    return rf_new_sequence(cx, RF_OBJECT_TUPLE, items, entry->ndim);
}

static rf_object *from_filters(rf_context *cx, const rf_filters *filters, property which) {
    static const char *const compressions[RF_CODEC_COUNT] = {
        [RF_GZIP] = "gzip",      [RF_ZSTD] = "zstd",      [RF_LZ4] = "lz4",
        [RF_LZF] = "lzf",        [RF_BLOSC] = "blosc",    [RF_BITSHUFFLE] = "bitshuffle",
        [RF_OPAQUE] = "unknown", [RF_GZIP_FILE] = "gzip", [RF_LZ4_SIZED] = "lz4"};
    for (const rf_filter *filter = filters->at; filter < filters->at + filters->count; filter++) {
        rf_codec_kind codec = filter->codec;
        if ((which == SHUFFLE && codec == RF_SHUFFLE) ||
            (which == CHECKSUM && codec == RF_FLETCHER32))
            return rf_new_bool(cx, true);
        if (which == COMPRESSION && compressions[codec])
            return rf_new_text(cx, compressions[codec]);
        if (which == LEVEL && (codec == RF_GZIP || codec == RF_GZIP_FILE || codec == RF_ZSTD))
            return rf_new_int(cx, filter->level);
    }
    return which == SHUFFLE || which == CHECKSUM ? rf_new_bool(cx, false) : none(cx);
}

rf_object *rf_storage_attribute(rf_context *cx, const rf_file_object *dataset, const char *name) {
    property which = property_named(name);
    const rf_entry *entry = &dataset->entry;
    if (which == NONE || !cx->host->storage || !cx->host->scales) return NULL;
    if (dataset->earlier && !dataset->growth)
        return rf_storage_attribute(cx, dataset->earlier, name);
    if (dataset->is_output)
        RF_REFUSE(cx, "the .%s of %s is known only once its file is written; open that", name,
                  dataset->name);
    if (!entry->type) return NULL; /* whoever looks further says why it cannot be read */
    if (which == SCALES) return scale_names(cx, dataset);
    const rf_input_storage *storage = NULL;
    RF_ASK(cx, cx->g->at, storage, entry, dataset->name, &storage);
    if (which == CHUNKS && !storage->chunked) return none(cx);
    return which == CHUNKS || which == MAXSHAPE ? lengths(cx, entry, storage, which)
                                                : from_filters(cx, &storage->filters, which);
}

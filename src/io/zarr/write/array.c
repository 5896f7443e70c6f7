#include "io/zarr/write/array.h"

#include <blosc.h>
#include <inttypes.h>

rf_status rf_zarr_describe_element(rf_arena *arena, const rf_type *type, const int64_t *leaf_bytes,
                                   int leaf_count, rf_element *out, rf_error *err) {
    rf_type padded = {RF_TYPE_STRING, RF_U8, RF_MAX(*leaf_bytes, 1), .leaf_count = 1};
    rf_element_describe_plain(arena, rf_zarr_is_text(type) ? &padded : type, leaf_bytes, leaf_count,
                              out, err);
    out->type = type;
    return err->status;
}

static rf_filter choose_compressor(const rf_storage *storage, int64_t element_bytes) {
    enum { GZIP_LEVEL = 4, ZSTD_LEVEL = 3, BLOSC_LEVEL = 5 };
    rf_codec_kind codec = storage->compression;
    if (!codec && !storage->sets_compression) codec = storage->shuffle ? RF_BLOSC : RF_ZSTD;
    rf_filter filter = {.codec = codec == RF_LZ4 ? RF_LZ4_SIZED : codec};
    if (codec == RF_GZIP)
        filter = (rf_filter){storage->is_zlib ? RF_GZIP : RF_GZIP_FILE, .level = GZIP_LEVEL};
    if (codec == RF_ZSTD) filter = (rf_filter){RF_ZSTD, ZSTD_LEVEL, .has_checksum = true};
    if (codec == RF_BLOSC) {
        const rf_filter *like = &storage->blosc;
        const char *name;
        bool is_given = like->codec == RF_BLOSC && like->blosc_compressor != BLOSC_SNAPPY &&
                        blosc_compcode_to_compname(like->blosc_compressor, &name) >= 0;
        filter.level = BLOSC_LEVEL;
        filter.element_bytes = element_bytes <= BLOSC_MAX_TYPESIZE ? (uint32_t)element_bytes : 1;
        filter.blosc_compressor = is_given ? like->blosc_compressor : BLOSC_ZSTD;
        filter.blosc_shuffle = storage->sets_shuffle ? storage->shuffle
                               : is_given ? RF_MIN(RF_MAX(like->blosc_shuffle, 0), BLOSC_BITSHUFFLE)
                                          : BLOSC_SHUFFLE;
    }
    if (storage->has_level && (codec != RF_BLOSC || (storage->level >= 0 && storage->level <= 9)))
        filter.level = storage->level;
    return filter;
}

static void choose_filters(const rf_storage *storage, const rf_output_form *form,
                           rf_zarr_layout *layout) {
    rf_filters *filters = &layout->filters;
    int64_t bytes = layout->has_varying_strings ? 1 : form->element.bytes;
    rf_filter compressor = choose_compressor(storage, bytes);
    if (compressor.codec == RF_ZSTD && !storage->shuffle &&
        form->element.type->kind == RF_TYPE_NUMBER)
        compressor.element_bytes = (uint32_t)bytes;
    if (storage->shuffle && compressor.codec != RF_BLOSC && bytes > 1 && layout->ndim)
        filters->at[filters->count++] = (rf_filter){RF_SHUFFLE, .element_bytes = (uint32_t)bytes};
    if (compressor.codec && layout->ndim) filters->at[filters->count++] = compressor;
    if (storage->checksum) filters->at[filters->count++] = (rf_filter){.codec = RF_CRC32C};
}

/* A chunk may have been cut down since its shard was chosen. */
static rf_status choose_shards(const rf_storage *storage, const rf_output_form *form,
                               rf_zarr_layout *layout, rf_error *err) {
    double chunks = 1;
    layout->is_sharded = layout->ndim && (storage->shard[0] || storage->shard_count);
    layout->index_has_checksum = layout->is_sharded;
    for (int axis = 0; axis < layout->ndim; axis++) {
        int64_t wanted = storage->shard[0]       ? storage->shard[axis]
                         : !storage->shard_count ? 1
                         : axis                  ? form->dim[axis]
                                                 : rf_ceil_div(form->dim[0], storage->shard_count);
        int64_t count = (RF_MAX(wanted, 1) - 1) / form->chunk[axis] + 1;
        chunks *= (double)count;
        if (chunks > RF_ZARR_MOST_CHUNKS_IN_SHARD)
            return rf_fail(err, RF_ERR_JOB,
                           "a shard of %s would hold more than %d chunks, which is the limit; give "
                           "smaller shards or larger chunks",
                           form->name, RF_ZARR_MOST_CHUNKS_IN_SHARD);
        layout->shard[axis] = count * form->chunk[axis];
    }
    return RF_OK;
}

typedef struct {
    rf_arena *arena;
    rf_zarr_array *array;
    rf_output_form *form;
} allocation;

static void allocate(void *context) {
    static const int64_t not_a_time = RF_NAT;
    const allocation *a = context;
    rf_output_form *form = a->form;
    const rf_type *type = form->element.type;
    if (!form->fill && type->kind == RF_TYPE_TIME && !type->time.calendar)
        form->fill = (const char *)&not_a_time;
    if (!form->fill) form->fill = RF_NEW(a->arena, char, form->element.bytes);
    form->format_part = rf_arena_copy(a->arena, a->array, sizeof *a->array);
}

/* xarray takes Zarr 2's fill value for the mark of missing values, so none is made up there. */
static rf_status choose_layout(rf_arena *arena, const rf_output_traits *traits,
                               const rf_storage *storage, rf_output_form *form, rf_error *err) {
    bool is_latest = traits->version > 2;
    rf_zarr_array array = {{.ndim = form->is_scalar ? 0 : form->ndim,
                            .has_key_prefix = is_latest,
                            .separator = is_latest ? '/' : '.',
                            .has_varying_strings = rf_zarr_is_text(form->element.type)},
                           .has_fill = is_latest || form->fill,
                           .holds_bytes =
                               form->element.type->is_binary && !form->element.type->is_text};
    rf_zarr_layout *layout = &array.layout;
    for (int axis = 0; axis < layout->ndim; axis++) {
        layout->dim[axis] = form->dim[axis];
        layout->chunk[axis] = form->chunk[axis];
        layout->order[axis] = storage->is_fortran ? layout->ndim - 1 - axis : axis;
        layout->index_order[axis] = axis;
    }
    choose_filters(storage, form, layout);
    if (choose_shards(storage, form, layout, err) != RF_OK) return err->status;
    form->filters = layout->filters;
    form->leaves_gaps = array.has_fill;
    return rf_arena_guard(arena, allocate, &(allocation){arena, &array, form}, err);
}

rf_status rf_zarr_complete_form(rf_arena *arena, const rf_output_traits *traits,
                                const rf_storage *storage, rf_output_form *form, rf_error *err) {
    RF_TRY(storage->extends ? rf_zarr_extend_form(arena, storage->extends, form, err)
                            : choose_layout(arena, traits, storage, form, err));
    if (rf_zarr_bound(form) > INT32_MAX)
        rf_fail(err, RF_ERR_JOB,
                "a chunk of %s could take over 2 GiB; give smaller chunks=", form->name);
done:
    return err->status;
}

#include "io/multifile/digest.h"

#include "base/interrupt.h"
#include "io/inputs/metadata_cache.h"
#include "io/multifile/dataset_packing.h"

#include <libdeflate.h>
#include <math.h>

enum { PIECE_BYTES = 1 << 20 };

typedef struct {
    rf_inputs *inputs;
    rf_cached_metadata *found;
    const char *path, *name;
    rf_arena scratch;
    rf_multifile *dataset;
    uint32_t crc, adler; /* 64 bits between them, at the speed of memory */
    rf_error err;
} digesting;

static void add(digesting *d, const void *bytes, int64_t size) {
    d->crc = libdeflate_crc32(d->crc, bytes, (size_t)size);
    d->adler = libdeflate_adler32(d->adler, bytes, (size_t)size);
}

static void add_number(digesting *d, int64_t number) { add(d, &number, sizeof number); }

static void add_strings(digesting *d, const char *strings, int64_t count, int64_t width) {
    for (int64_t i = 0; i < count; i++, strings += width) {
        int64_t length = width;
        while (length > 0 && !strings[length - 1]) length--;
        add_number(d, length);
        add(d, strings, length);
    }
}

static void unify_nans(rf_dtype dtype, void *values, int64_t count) {
    float *singles = values;
    double *doubles = values;
    for (int64_t i = 0; dtype == RF_F32 && i < count; i++)
        if (isnan(singles[i])) singles[i] = NAN;
    for (int64_t i = 0; dtype == RF_F64 && i < count; i++)
        if (isnan(doubles[i])) doubles[i] = NAN;
}

static void check(digesting *d, const rf_error *err) {
    if (err->status != RF_OK) rf_reraise(&d->scratch, err, (rf_pos){0});
}

static void add_array(digesting *d, const rf_dataset_info *info, bool is_string) {
    rf_error err = {0};
    int64_t count = 1;
    for (int axis = 0; axis < info->ndim - is_string; axis++) count *= info->dim[axis];
    int64_t width = is_string ? info->dim[info->ndim - 1] : rf_dtype_size(info->dtype);
    int64_t at_once = RF_MAX(RF_MIN(PIECE_BYTES / width, count), 1);
    void *piece = rf_arena_alloc(&d->scratch, (size_t)at_once, (size_t)width);
    add_number(d, is_string ? -1 : (int64_t)info->dtype);
    for (int64_t done = 0; done < count; done += at_once) {
        int64_t taken = RF_MIN(at_once, count - done);
        rf_interrupt_raise(&d->scratch);
        info->handle->ops->read_bytes(info->handle, (rf_read_target){info->leaf, piece},
                                      done * width, taken * width, 0, &err);
        check(d, &err);
        unify_nans(info->dtype, piece, taken);
        if (is_string)
            add_strings(d, piece, taken, width);
        else
            add(d, piece, taken * width);
    }
}

static void add_leaf(digesting *d, int leaf, const rf_type *type) {
    rf_error err = {0};
    rf_measures measures = {0};
    if (rf_multifile_needs_measuring(d->dataset, leaf)) {
        measures = rf_multifile_no_measures(&d->scratch, d->dataset);
        rf_multifile_measure(d->dataset, leaf, 0, 1, &measures, &err);
    }
    check(d, &err);
    const rf_dataset_info *info = rf_multifile_leaf(&d->scratch, d->dataset, leaf, measures);
    if (type->kind == RF_TYPE_SEQUENCE) {
        const rf_sequences_info *sequences = rf_multifile_sequences(d->dataset, leaf);
        add_array(d, sequences->lengths, false);
        info = sequences->values;
    }
    if (info) add_array(d, info, type->kind == RF_TYPE_STRING);
}

static void add_dataset(void *context) {
    digesting *d = context;
    rf_entry entry = *rf_input_entry(rf_input_at(d->inputs, d->path), d->name);
    add_number(d, entry.kind);
    for (int axis = 0; axis < entry.ndim; axis++) add_number(d, entry.dim[axis]);
    if (!entry.type) return;
    if (entry.ndim == 0) entry.dim[entry.ndim++] = 1;
    rf_part_finder finder = {.inputs = d->inputs, .arena = &d->scratch};
    rf_packet packet = {.arena = &d->scratch};
    rf_put_multifile(&packet, d->name, &entry, rf_parts_of(&finder, d->path, d->name),
                     (rf_file_set_identity){0});
    d->dataset = rf_take_multifile(&d->scratch, NULL, &(const char *){packet.bytes});
    const rf_leaf_shape *leaves = rf_leaves_of(&d->scratch, &entry);
    for (int i = 0; i < entry.type->leaf_count; i++)
        if (!leaves[i].type->obstacle) add_leaf(d, i, leaves[i].type);
}

static void guard_scratch(void *context) {
    digesting *d = context;
    if (rf_arena_guard(&d->scratch, add_dataset, d, &d->err) != RF_OK) return;
    rf_cached_metadata_keep_digest(d->found, (uint64_t)d->crc << 32 | d->adler);
}

uint64_t rf_input_digest(rf_inputs *inputs, const char *path, const char *name) {
    rf_cached_metadata *found = rf_cached_metadata_of(rf_input_at(inputs, path), name);
    if (found->digested) return found->digest;
    size_t reported = inputs->report.size;
    digesting d = {.inputs = inputs, .found = found, .path = path, .name = name, .adler = 1};
    rf_arena_guard(&inputs->arena, guard_scratch, &d, &d.err);
    if (d.dataset) rf_multifile_release(d.dataset);
    rf_arena_free(&d.scratch);
    if (d.err.status == RF_OK) return found->digest;
    inputs->report.size = reported; /* it may end in half a fact */
    rf_reraise(&inputs->arena, &d.err, (rf_pos){0});
}

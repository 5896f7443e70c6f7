#include "io/multifile/metadata.h"

#include "base/leaves.h"
#include "io/arrow/format.h"
#include "io/formats/formats.h"
#include "io/fs/glob.h"
#include "io/hdf5/format.h"
#include "io/multifile/common_type.h"
#include "io/multifile/dataset_packing.h"
#include "io/multifile/digest.h"
#include "io/multifile/inquiry.h"

#include <stdlib.h>

#define ONE_FILE_HINT "to take it from one file, use src.files[0]"

struct rf_metadata {
    rf_inputs inputs;
    rf_arena scratch; /* for one query */
};

static void answer_paths(rf_inquiry *q) {
    rf_paths paths = {0}, lists = {0};
    for (int i = 0; i < q->query->path_count; i++) {
        int first = paths.count;
        rf_glob_expand(q->arena, rf_path_of(q, i), rf_list_folder, &paths, &lists);
        rf_stamps_note_pattern(&q->inputs->arena, &q->inputs->stamps, rf_path_of(q, i),
                               rf_list_folder, paths.at + first, paths.count - first);
    }
    if (paths.count == 0) RF_RAISE_IO(q->arena, "there are no files to open");
    for (int i = 0; i < lists.count; i++) rf_inputs_note_use(q->inputs, lists.at[i]);
    for (int i = 0; i < paths.count; i++) rf_input_at(q->inputs, paths.at[i]);
    rf_put_texts(&q->answer, &paths);
}

static void answer_entry(rf_inquiry *q) {
    /* A prefetch reports on all its files, whatever it makes of the first. */
    for (int file = 0; rf_is_prefetching(q) && file < q->query->path_count; file++)
        rf_entry_in(q, file);
    rf_entry entry = rf_metadata_entries(q);
    rf_put_blob(&q->answer, rf_entry_pack(q->arena, &entry));
    rf_put_number(&q->answer, entry.cannot_concatenate);
}

static void answer_names(rf_inquiry *q, bool attributes) {
    rf_paths all = {0};
    rf_map seen = {0};
    const rf_paths *previous = NULL;
    for (int file = rf_first_holder(q); file < q->query->path_count; file++) {
        if (!rf_is_in(q, file)) continue;
        const rf_paths *names = rf_input_names(rf_input_of(q, file), q->query->name, attributes);
        for (int i = 0; names != previous && i < names->count; i++) {
            void **slot = rf_map_slot(q->arena, &seen, names->at[i], strlen(names->at[i]));
            if (!*slot) RF_PUSH(q->arena, all, names->at[i]);
            *slot = q;
        }
        previous = names;
    }
    rf_put_texts(&q->answer, &all);
}

static bool has_attribute(const rf_inquiry *q, int file) {
    if (!rf_is_in(q, file)) return false;
    const rf_paths *names = rf_input_names(rf_input_of(q, file), q->query->name, true);
    for (int i = 0; i < names->count; i++)
        if (strcmp(names->at[i], q->query->attribute) == 0) return true;
    return false;
}

static rf_blob attribute_in(const rf_inquiry *q, int file) {
    return rf_input_attribute(rf_input_of(q, file), q->query->name, q->query->attribute);
}

static void answer_attribute(rf_inquiry *q) {
    const rf_query *asked = q->query;
    int first = 0;
    while (first < asked->path_count && !has_attribute(q, first)) first++;
    rf_blob value = attribute_in(q, first < asked->path_count ? first : rf_first_holder(q));
    for (int file = 0; file < asked->path_count; file++) {
        if (file == first) continue;
        bool present = has_attribute(q, file);
        if (!present && !asked->skip_missing)
            RF_RAISE_IO(q->arena, "attribute '%s' of %s is in %s but not in %s; " ONE_FILE_HINT,
                        asked->attribute, asked->name, rf_path_of(q, first), rf_path_of(q, file));
        if (present && !rf_blobs_equal(value, attribute_in(q, file)))
            RF_RAISE_IO(q->arena, "attribute '%s' of %s differs between %s and %s; " ONE_FILE_HINT,
                        asked->attribute, asked->name, rf_path_of(q, first), rf_path_of(q, file));
    }
    rf_put_bytes(&q->answer, value.bytes, value.size);
}

/* The shape covers the limit on rows, and any padding. */
static rf_file_set_identity identity_of(const rf_inquiry *q, const rf_entry *entry,
                                        const rf_paths *files) {
    rf_file_set_identity identity = {.exists = true};
    identity.hash = rf_hash128_of(identity.hash, q->query->name, strlen(q->query->name));
    identity.hash =
        rf_hash128_of(identity.hash, entry->dim, (size_t)entry->ndim * sizeof *entry->dim);
    for (int i = 0; i < files->count; i++)
        rf_stamps_identify(&q->inputs->stamps, files->at[i], &identity);
    return identity;
}

static void answer_rows(rf_inquiry *q) {
    rf_entry entry = rf_metadata_dataset(q);
    if (entry.ndim == 0)
        RF_RAISE_IO(q->arena, "%s in %s is a scalar, and has no rows", q->query->name, entry.file);
    rf_part_finder finder = {.inputs = q->inputs, .arena = q->arena};
    rf_multifile_parts all = {0};
    if (entry.is_static) rf_metadata_check_static(q);
    for (int file = 0; file < q->query->path_count; file++) {
        if (!rf_is_in(q, file)) continue;
        const rf_multifile_parts *parts = rf_parts_of(&finder, rf_path_of(q, file), q->query->name);
        for (int i = 0; i < parts->count; i++) RF_PUSH(q->arena, all, parts->at[i]);
        if (entry.is_static) break;
    }
    rf_put_multifile(&q->answer, q->query->name, &entry, &all,
                     identity_of(q, &entry, &finder.files));
}

static void answer_table(rf_inquiry *q) {
    rf_entry entry = rf_metadata_dataset(q);
    int count = q->query->path_count;
    rf_paths paths = {(const char **)q->query->paths, .count = count};
    rf_input **files = RF_NEW(q->arena, rf_input *, count);
    for (int i = 0; i < count; i++) files[i] = rf_input_of(q, i);
    /* The names of a file's folders may be columns. */
    rf_file_set_identity identity = identity_of(q, &entry, &paths);
    for (int i = 0; i < count; i++) {
        const char *partitions = strstr(paths.at[i], "/./");
        if (partitions)
            identity.hash = rf_hash128_of(identity.hash, partitions, strlen(partitions));
    }
    rf_put_table(&q->answer, &entry, files, count, identity);
}

typedef struct {
    rf_arena *arena;
    rf_reader *reader;
    const rf_leaf_shape *shape;
    int leaf;
    int64_t length; /* of a string in this file; 0 if that varies */
    rf_value value;
} single_reading;

static void read_single(void *context) {
    single_reading *r = context;
    const rf_type *type = r->shape->type;
    rf_array array = {.dtype = type->dtype, .ndim = r->shape->ndim};
    memcpy(array.dim, r->shape->dim, sizeof array.dim);
    int64_t count = rf_array_size(&array), width = rf_dtype_size(type->dtype);
    rf_error err = {0};
    if (type->kind == RF_TYPE_STRING) {
        int64_t *lengths = RF_NEW(r->arena, int64_t, count);
        rf_leaf_target measured = {r->leaf, lengths, .form = RF_AS_LENGTHS};
        if (r->length == 0) rf_reader_read(r->reader, 0, 1, 1, &measured, 1, &err);
        width = RF_MAX(r->length, 1);
        for (int64_t i = 0; i < count; i++) width = RF_MAX(width, lengths[i]);
    }
    char *elements = rf_arena_alloc(r->arena, (size_t)count, (size_t)width);
    rf_leaf_target target = {r->leaf, elements,
                             .string_bytes = type->kind == RF_TYPE_STRING ? width : 0};
    if (err.status != RF_OK || rf_reader_read(r->reader, 0, 1, 1, &target, 1, &err) != RF_OK)
        rf_reraise(r->arena, &err, (rf_pos){0});
    array.data = elements;
    r->value = (rf_value){.kind = RF_VALUE_ARRAY, .array = array};
    if (type->kind != RF_TYPE_STRING) return;
    rf_value *texts = RF_NEW(r->arena, rf_value, count);
    for (int64_t i = 0; i < count; i++)
        texts[i] = (rf_value){.kind = RF_VALUE_TEXT,
                              .text = rf_arena_copy(r->arena, elements + i * width, (size_t)width)};
    r->value = rf_values_nest(r->arena, texts, array.ndim, array.dim);
}

static rf_blob single_in(const rf_inquiry *q, rf_part_finder *finder, int file,
                         const rf_leaf_shape *shape) {
    const rf_multifile_part *part = rf_parts_of(finder, rf_path_of(q, file), q->query->name)->at;
    single_reading r = {.arena = q->arena,
                        .shape = shape,
                        .leaf = q->query->leaf,
                        .length = rf_leaf_type(part->type, q->query->leaf)->length};
    rf_error err = {0};
    if (rf_reader_open(rf_format_of_descriptor(*part->descriptor)->chunks, *part->descriptor,
                       &r.reader, &err) == RF_OK)
        rf_arena_guard(q->arena, read_single, &r, &err);
    rf_reader_close(r.reader);
    if (err.status != RF_OK) rf_reraise(q->arena, &err, (rf_pos){0});
    rf_packet packed = {.arena = q->arena};
    rf_put_value(&packed, &r.value);
    return rf_packet_blob(&packed);
}

static void answer_single(rf_inquiry *q) {
    const char *name = q->query->name;
    rf_entry entry = rf_metadata_dataset(q);
    if (entry.ndim > 0) RF_RAISE_IO(q->arena, "%s in %s is not a scalar", name, entry.file);
    const rf_leaf_shape *shape = &rf_leaves_of(q->arena, &entry)[q->query->leaf];
    rf_leaf_check(q->arena, shape, entry.file, name);
    rf_part_finder finder = {.inputs = q->inputs, .arena = q->arena};
    int first = rf_first_holder(q);
    rf_blob value = single_in(q, &finder, first, shape);
    for (int file = first + 1; file < q->query->path_count; file++)
        if (rf_is_in(q, file) && !rf_blobs_equal(value, single_in(q, &finder, file, shape)))
            RF_RAISE_IO(q->arena, "the value of %s differs between %s and %s; " ONE_FILE_HINT, name,
                        rf_path_of(q, first), rf_path_of(q, file));
    rf_put_bytes(&q->answer, value.bytes, value.size);
}

static uint64_t digest_in(const rf_inquiry *q, int file) {
    if (!rf_is_in(q, file)) return 0;
    if (!q->query->attribute)
        return rf_input_digest(q->inputs, rf_path_of(q, file), q->query->name) | 2;
    if (!has_attribute(q, file)) return 1;
    rf_blob value = attribute_in(q, file);
    return rf_hash(value.bytes, value.size) | 2;
}

static void answer_digests(rf_inquiry *q) {
    uint64_t *digests = RF_NEW(q->arena, uint64_t, q->query->path_count);
    for (int file = 0; file < q->query->path_count; file++) digests[file] = digest_in(q, file);
    rf_put_blob(&q->answer, (rf_blob){digests, (size_t)q->query->path_count * sizeof *digests});
}

static void answer_scales(rf_inquiry *q) {
    rf_input *input = rf_input_of(q, rf_first_holder(q));
    const rf_entry *entry = rf_input_entry(input, q->query->name);
    const rf_netcdf *file = rf_input_scales(input, q->query->name);
    rf_paths names = {0};
    for (int axis = 0; axis < entry->ndim; axis++) RF_PUSH(q->arena, names, "");
    for (int i = 0; file && i < file->datasets.count; i++) {
        const rf_netcdf_dataset *dataset = &file->datasets.at[i];
        if (dataset->identity != entry->identity) continue;
        for (int axis = 0; axis < RF_MIN(dataset->ndim, names.count); axis++)
            if (dataset->dimension[axis] >= 0)
                names.at[axis] = file->dimensions.at[dataset->dimension[axis]].name;
    }
    rf_put_texts(&q->answer, &names);
}

static void answer_storage(rf_inquiry *q) {
    size_t size = sizeof(rf_input_storage) + sizeof(uint64_t);
    rf_input_storage *storage = rf_arena_alloc(q->arena, 1, size);
    rf_input_read_storage(rf_input_of(q, 0), q->query->name, storage);
    rf_put_blob(&q->answer, (rf_blob){storage, size});
}

static void answer(void *context) {
    rf_inquiry *q = context;
    switch (q->query->kind) {
    case RF_ASK_PATHS: answer_paths(q); break;
    case RF_ASK_PRESENCE: rf_first_holder(q); break;
    case RF_ASK_ENTRY: answer_entry(q); break;
    case RF_ASK_MEMBERS: answer_names(q, false); break;
    case RF_ASK_ATTRIBUTE_NAMES: answer_names(q, true); break;
    case RF_ASK_ATTRIBUTE: answer_attribute(q); break;
    case RF_ASK_SINGLE: answer_single(q); break;
    case RF_ASK_ROWS: answer_rows(q); break;
    case RF_ASK_TABLE: answer_table(q); break;
    case RF_ASK_DIGESTS: answer_digests(q); break;
    case RF_ASK_SCALES: answer_scales(q); break;
    case RF_ASK_STORAGE: answer_storage(q); break;
    }
}

static void adopt(void *context) {
    rf_inquiry *q = context;
    rf_inputs_adopt(q->inputs, q->arena, q->report);
}

static void guard_scratch(void *context) {
    rf_inquiry *q = context;
    rf_arena_guard(q->arena, q->query ? answer : adopt, q, q->err);
}

static rf_inquiry inquire(rf_metadata *metadata, const rf_query *query, rf_blob report,
                          rf_error *err) {
    rf_arena_free(&metadata->scratch);
    metadata->scratch = (rf_arena){0};
    rf_inquiry q = {
        &metadata->inputs, &metadata->scratch, query, report, {.arena = &metadata->scratch}, err};
    rf_arena_guard(&metadata->inputs.arena, guard_scratch, &q, err);
    return q;
}

rf_status rf_metadata_answer(rf_metadata *metadata, const rf_query *query, rf_blob *answer,
                             rf_error *err) {
    rf_inquiry q = inquire(metadata, query, (rf_blob){0}, err);
    *answer = rf_packet_blob(&q.answer);
    return err->status;
}

rf_blob rf_metadata_prefetch(rf_metadata *metadata, const rf_query *query) {
    metadata->inputs.report.arena = &metadata->inputs.arena;
    metadata->inputs.report.size = 0;
    inquire(metadata, query, (rf_blob){0}, &(rf_error){0});
    return rf_packet_blob(&metadata->inputs.report);
}

rf_status rf_metadata_adopt(rf_metadata *metadata, rf_blob report, rf_error *err) {
    inquire(metadata, NULL, report, err);
    return err->status;
}

rf_answer rf_answer_unpack(rf_arena *arena, rf_map *types, rf_query_kind kind, const char *bytes) {
    rf_answer unpacked = {0};
    switch (kind) {
    case RF_ASK_PRESENCE: break;
    case RF_ASK_ROWS: unpacked.dataset = rf_take_multifile(arena, types, &bytes); break;
    case RF_ASK_TABLE: unpacked.table = rf_take_table(arena, &bytes); break;
    case RF_ASK_ATTRIBUTE:
    case RF_ASK_SINGLE: unpacked.value = rf_take_value(arena, &bytes); break;
    case RF_ASK_ENTRY:
        unpacked.entry = rf_entry_unpack(arena, types, rf_take_blob(&bytes));
        unpacked.entry.cannot_concatenate = rf_take_number(&bytes);
        break;
    case RF_ASK_DIGESTS: {
        rf_blob digests = rf_take_blob(&bytes);
        unpacked.digests = rf_arena_copy(arena, digests.bytes, digests.size);
        break;
    }
    case RF_ASK_STORAGE: {
        rf_blob storage = rf_take_blob(&bytes);
        unpacked.storage = rf_arena_copy(arena, storage.bytes, storage.size);
        break;
    }
    case RF_ASK_PATHS:
    case RF_ASK_MEMBERS:
    case RF_ASK_SCALES:
    case RF_ASK_ATTRIBUTE_NAMES: unpacked.texts = rf_take_texts(arena, &bytes);
    }
    return unpacked;
}

const char *rf_data_file_kind(const char *path) {
    struct stat status;
    rf_sample sample;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        rf_sample_take(path, &sample, &(rf_error){0}) != RF_OK)
        return NULL;
    const rf_input_format *format = rf_recognise(rf_input_formats, &sample);
    return format ? format->name : rf_hdf5_recognises(path) ? rf_hdf5_input_format.name : NULL;
}

bool rf_enums_agree(rf_arena *arena, const rf_type *a, const rf_type *b) {
    return rf_common_enum_exists(arena, a, b);
}

rf_status rf_metadata_open(rf_metadata **out, rf_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return rf_fail_memory(err);
    (*out)->inputs.formats = rf_input_formats;
    return RF_OK;
}

void rf_metadata_close(rf_metadata *metadata) {
    if (!metadata) return;
    rf_inputs_close(&metadata->inputs);
    rf_arena_free(&metadata->scratch);
    free(metadata);
}

void rf_metadata_release(rf_metadata *metadata) {
    if (metadata) rf_inputs_release(&metadata->inputs);
}

bool rf_metadata_uses(const rf_metadata *metadata, const char *path) {
    return metadata && rf_inputs_use(&metadata->inputs, path);
}

bool rf_metadata_known_storage(const rf_metadata *metadata, rf_origin dataset,
                               rf_input_storage *out) {
    const rf_input *input =
        rf_map_find(&metadata->inputs.by_path, dataset.file, strlen(dataset.file));
    const rf_cached_metadata *o =
        input ? rf_map_find(&input->objects, dataset.name, strlen(dataset.name)) : NULL;
    if (o && o->storage) rf_take_sparse(&(const char *){o->storage}, out, sizeof *out);
    return o && o->storage;
}

size_t rf_metadata_bytes(const rf_metadata *metadata) {
    return metadata ? metadata->inputs.arena.bytes : 0;
}

rf_stamps *rf_metadata_stamps(rf_metadata *metadata) { return &metadata->inputs.stamps; }

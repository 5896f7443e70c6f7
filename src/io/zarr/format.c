#include "io/zarr/format.h"

#include "io/fs/coherence.h"
#include "io/zarr/chunks.h"
#include "io/zarr/shard.h"
#include "io/zarr/store.h"

/* A guess, for the memory that strings take once they are decoded. */
enum { USUAL_STRING_BYTES = 64 };

static bool recognises(const rf_sample *sample) {
    return sample->is_folder && rf_zarr_is_node(sample->path);
}

/* Its folder changes when a member or a document comes or goes. */
static void note_files(rf_input *input, const char *name) {
    rf_inputs *inputs = input->inputs;
    const char *folder = rf_zarr_folder_of(input, name);
    if (!folder) return;
    rf_stamps_watch(&inputs->arena, &inputs->stamps, folder);
    rf_paths documents = rf_zarr_documents_in(&inputs->arena, folder);
    for (int i = 0; i < documents.count; i++) rf_inputs_note_use(inputs, documents.at[i]);
}

static void examine_with(rf_input *input, rf_cached_metadata *o, rf_arena *scratch) {
    const rf_zarr_object *object = rf_zarr_object_at(input, o->name);
    const rf_zarr_node *node = &object->node;
    rf_entry entry = {.format = RF_FORMAT_ZARR,
                      .kind = !object->folder  ? RF_ENTRY_MISSING
                              : node->is_array ? RF_ENTRY_DATASET
                              : node->obstacle ? RF_ENTRY_OTHER
                                               : RF_ENTRY_GROUP,
                      .identity = object->identity,
                      .obstacle = node->obstacle};
    if (node->is_array && !node->obstacle) {
        entry.type = node->element.type;
        entry.ndim = node->layout.ndim;
        memcpy(entry.dim, node->layout.dim, sizeof entry.dim);
    }
    rf_cached_metadata_keep_entry(o, scratch, entry, "", false);
}

static void examine(rf_input *input, rf_cached_metadata *o) {
    rf_with_scratch(input, o, examine_with);
}

static void list_names(rf_input *input, rf_cached_metadata *o, bool attributes) {
    rf_arena *arena = &input->inputs->arena;
    const rf_zarr_object *object = rf_zarr_object_at(input, o->name);
    rf_paths names = attributes ? (rf_paths){0} : rf_zarr_members(input, object);
    for (int i = 0; attributes && i < object->node.attributes.count; i++)
        RF_PUSH(arena, names, object->node.attributes.at[i].name);
    rf_cached_metadata_keep_names(o, arena, attributes, names);
}

static void read_attribute(rf_input *input, rf_cached_metadata *o, const char *name) {
    const rf_value *value = rf_zarr_attribute_of(&rf_zarr_object_at(input, o->name)->node, name);
    if (!value) rf_raise_missing_attribute(input, o->name, name);
    rf_packet packed = {.arena = &input->inputs->arena};
    rf_put_value(&packed, value);
    rf_cached_metadata_keep_attribute(o, name, rf_packet_blob(&packed));
}

/* Another rank may have examined it, and it may have changed since. */
static const rf_zarr_object *array_of(rf_input *input, const rf_cached_metadata *o) {
    const rf_zarr_object *array = rf_zarr_object_at(input, o->name);
    const rf_zarr_node *node = &array->node;
    if (!node->is_array || node->obstacle || node->layout.ndim != o->entry.ndim ||
        memcmp(node->layout.dim, o->entry.dim, sizeof o->entry.dim) != 0 ||
        node->element.type->dtype != o->entry.type->dtype ||
        node->element.type->leaf_count != o->entry.type->leaf_count)
        RF_RAISE_IO(&input->inputs->arena, "%s in %s was changed during the run", o->name,
                    input->path);
    return array;
}

static rf_descriptor descriptor_of(const rf_zarr_node *node) {
    const rf_zarr_layout *layout = &node->layout;
    rf_descriptor d = {.format = RF_FORMAT_ZARR,
                       .method = RF_BY_LOCATION,
                       .ndim = RF_MAX(layout->ndim, 1),
                       .dim = {1},
                       .chunk = {1},
                       .shape = {1},
                       .element_bytes = node->element.bytes,
                       .chunked = true,
                       .filters = layout->filters,
                       .format_decodes = rf_zarr_needs_decoding(layout),
                       .fallback_bytes = rf_zarr_indexes_held_bytes(layout),
                       .leaf_count = node->element.type->leaf_count};
    int64_t bytes = d.element_bytes;
    for (int i = layout->ndim - 1; i >= 0; i--) {
        int axis = layout->order[i];
        d.dim[axis] = d.shape[axis] = layout->dim[axis];
        d.chunk[axis] = layout->chunk[axis];
        d.stride[axis] = bytes;
        bytes *= layout->chunk[axis];
    }
    if (layout->has_varying_strings)
        d.attached_bytes = bytes / d.element_bytes * USUAL_STRING_BYTES;
    d.largest_stored = bytes;
    return d;
}

static void describe_with(rf_input *input, rf_cached_metadata *o, rf_arena *arena) {
    const rf_zarr_object *array = array_of(input, o);
    const rf_zarr_node *node = &array->node;
    const rf_zarr_layout *layout = &node->layout;
    size_t own_bytes = sizeof(rf_zarr_descriptor) + (size_t)node->inner_count * sizeof *layout;
    rf_zarr_descriptor *own = rf_arena_alloc(arena, own_bytes, 1);
    own->layout = *layout;
    own->changed_after = rf_zarr_changed_after(input, array->folder);
    own->is_coherent = rf_is_coherent(array->folder);
    for (int i = 0; i < node->inner_count; i++) own->inner[i] = node->inner[i];
    rf_descriptor descriptor = descriptor_of(node);
    rf_zarr_string fill_string = {.length = (uint32_t)node->fill.size};
    rf_descriptor_parts parts = {
        .descriptor = &descriptor,
        .leaves = node->element.leaves,
        .fill = layout->has_varying_strings ? (const char *)&fill_string : node->fill.bytes,
        .fill_texts = layout->has_varying_strings ? node->fill : (rf_blob){0},
        .format_part = {own, own_bytes},
        .file = input->path,
        .name = o->name,
        .home = array->folder};
    rf_paths uses = {0};
    for (int i = 0; i < array->documents.count; i++) RF_PUSH(arena, uses, array->documents.at[i]);
    RF_PUSH(arena, uses,
            rf_stamps_name_tree(arena, &input->inputs->stamps, array->folder,
                                rf_zarr_file_count(layout)));
    rf_cached_metadata_keep_descriptor(o, rf_descriptor_pack(arena, &parts), uses);
}

static void describe(rf_input *input, rf_cached_metadata *o) {
    rf_with_scratch(input, o, describe_with);
}

static void read_storage(rf_input *input, rf_cached_metadata *o, rf_input_storage *storage) {
    const rf_zarr_node *node = &array_of(input, o)->node;
    const rf_zarr_layout *layout = &node->layout;
    storage->chunked = layout->ndim > 0;
    storage->filters = layout->filters;
    for (int i = 0; i < node->inner_count; i++)
        if (node->inner[i].filters.count) storage->filters = node->inner[i].filters;
    storage->is_fortran = layout->ndim > 1;
    for (int axis = 0; axis < layout->ndim; axis++) {
        storage->chunk[axis] = layout->chunk[axis];
        storage->shard[axis] = layout->is_sharded ? layout->shard[axis] : 0;
        storage->is_fortran &= layout->order[axis] == layout->ndim - 1 - axis;
    }
    rf_type_kind kind = node->element.type->kind;
    if (!node->has_fill || (kind != RF_TYPE_NUMBER && kind != RF_TYPE_TIME)) return;
    storage->fill_bytes = node->element.bytes;
    memcpy(storage->fill, node->fill.bytes, node->fill.size);
    rf_encoding_finish(node->element.leaves->encoding, storage->fill, 1);
}

static void read_dimensions(rf_input *input, rf_cached_metadata *o) {
    if (rf_zarr_object_at(input, o->name)->node.names_dimensions)
        input->netcdf = input->scales = rf_zarr_survey(input);
}

const rf_input_format rf_zarr_input_format = {.name = "a Zarr store",
                                              .chunks = &rf_zarr_chunk_format,
                                              .recognises = recognises,
                                              .note_files = note_files,
                                              .examine = examine,
                                              .require = rf_require_by_names,
                                              .list_names = list_names,
                                              .read_attribute = read_attribute,
                                              .describe = describe,
                                              .read_storage = read_storage,
                                              .read_dimensions = read_dimensions,
                                              .read_scales = read_dimensions};

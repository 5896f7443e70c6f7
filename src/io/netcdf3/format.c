/* A file's header is read once, and kept. Its variables are the datasets of the root group. */
#include "io/netcdf3/format.h"

#include "base/interrupt.h"
#include "io/inputs/flat_array.h"
#include "io/netcdf3/header.h"

enum { USUAL_HEADER_BYTES = 16 << 10 };

/* The state of an rf_input. */
typedef struct {
    rf_netcdf3_header header;
    rf_flat_array file; /* what all its variables share */
    rf_map variables;   /* by name */
} file_state;

static bool recognises(const rf_sample *sample) { return rf_netcdf3_has_signature(sample->head); }

static void read_header(rf_input *input, rf_cached_metadata *object, rf_arena *scratch) {
    (void)object;
    rf_arena *arena = &input->inputs->arena;
    rf_interrupt_raise(arena);
    file_state *state = RF_NEW(arena, file_state, 1);
    state->file.format = RF_FORMAT_NETCDF3;
    for (int64_t length = USUAL_HEADER_BYTES;; length *= 8) {
        rf_blob start = rf_flat_file_start(scratch, input->path, length, &state->file);
        if (rf_netcdf3_parse(arena, input->path, start, state->file.file_bytes, &state->header))
            break;
    }
    for (int i = 0; i < state->header.variables.count; i++) {
        rf_netcdf3_variable *v = &state->header.variables.at[i];
        void **slot = rf_map_slot(arena, &state->variables, v->name, strlen(v->name));
        if (*slot)
            RF_RAISE_IO(arena, "cannot open %s: two variables are named %s", input->path, v->name);
        *slot = v;
    }
    input->state = state;
}

static const file_state *state_of(rf_input *input) {
    if (!input->state) rf_with_scratch(input, NULL, read_header);
    return input->state;
}

/* NULL for the root, and for what is missing. */
static const rf_netcdf3_variable *variable_at(rf_input *input, const char *name) {
    return rf_map_find(&state_of(input)->variables, name + 1, strlen(name + 1));
}

static const rf_netcdf3_attributes *attributes_at(rf_input *input, const char *name) {
    const rf_netcdf3_variable *v = variable_at(input, name);
    return v ? &v->attributes : &state_of(input)->header.attributes;
}

static const rf_value *attribute_at(rf_input *input, const char *owner, const char *name) {
    const rf_netcdf3_attributes *all = attributes_at(input, owner);
    for (int i = 0; i < all->count; i++)
        if (!strcmp(all->at[i].name, name)) return &all->at[i].value;
    return NULL;
}

static rf_flat_array array_of(rf_input *input, const rf_netcdf3_variable *v, rf_arena *scratch) {
    const file_state *state = state_of(input);
    rf_flat_array array = state->file;
    int64_t stride = rf_dtype_size(v->dtype);
    const char *number = rf_arena_printf(scratch, ">%c%d", *rf_dtype_name(v->dtype), (int)stride);
    array.element = rf_numpy_type_named(scratch, v->is_char ? "S1" : number);
    array.address = v->address;
    if (v->axes.count > RF_MAX_DIMS)
        array.obstacle = "has more than 8 axes, which is the limit";
    else
        array.ndim = v->axes.count;
    bool is_interleaved = v->has_records && state->header.record_bytes > v->bytes;
    for (int axis = array.ndim - 1; axis >= 0; stride *= array.dim[axis--]) {
        array.dim[axis] = state->header.dimensions.at[v->axes.at[axis]].length;
        if (is_interleaved) array.stride[axis] = axis ? stride : state->header.record_bytes;
    }
    return array;
}

static void examine_with(rf_input *input, rf_cached_metadata *object, rf_arena *scratch) {
    const rf_netcdf3_variable *v = variable_at(input, object->name);
    if (!v) {
        rf_entry entry = {.kind = object->name[1] ? RF_ENTRY_MISSING : RF_ENTRY_GROUP,
                          .format = RF_FORMAT_NETCDF3,
                          .identity = rf_object_identity(input, "/")};
        rf_cached_metadata_keep_entry(object, scratch, entry, "", false);
        return;
    }
    rf_flat_array array = array_of(input, v, scratch);
    rf_flat_array_examine(&array, object, scratch);
}

static void examine(rf_input *input, rf_cached_metadata *object) {
    rf_with_scratch(input, object, examine_with);
}

static void list_members(rf_input *input, rf_cached_metadata *object, rf_arena *scratch) {
    const rf_netcdf3_header *header = &state_of(input)->header;
    rf_paths names = {0};
    for (int i = 0; !object->name[1] && i < header->variables.count; i++)
        RF_PUSH(scratch, names, header->variables.at[i].name);
    rf_cached_metadata_keep_names(object, scratch, false, names);
}

static void list_attributes(rf_input *input, rf_cached_metadata *object, rf_arena *scratch) {
    const rf_netcdf3_attributes *all = attributes_at(input, object->name);
    rf_paths names = {0};
    for (int i = 0; i < all->count; i++) RF_PUSH(scratch, names, all->at[i].name);
    rf_cached_metadata_keep_names(object, scratch, true, names);
}

static void list_names(rf_input *input, rf_cached_metadata *object, bool attributes) {
    rf_with_scratch(input, object, attributes ? list_attributes : list_members);
}

static void read_attribute(rf_input *input, rf_cached_metadata *object, const char *name) {
    const rf_value *value = attribute_at(input, object->name, name);
    if (!value) rf_raise_missing_attribute(input, object->name, name);
    rf_packet packed = {.arena = &input->inputs->arena};
    rf_put_value(&packed, value);
    rf_cached_metadata_keep_attribute(object, name, rf_packet_blob(&packed));
}

static rf_netcdf_dataset dataset_of(rf_input *input, const rf_netcdf3_variable *v) {
    const rf_netcdf3_header *header = &state_of(input)->header;
    const char *name = rf_arena_printf(&input->inputs->arena, "/%s", v->name);
    rf_netcdf_dataset dataset = {.name = name,
                                 .identity = rf_object_identity(input, name),
                                 .is_variable = true,
                                 .counts_samples = attribute_at(input, name, "sample_dimension"),
                                 .ndim = v->axes.count,
                                 .unlimited = {v->has_records}};
    for (int axis = 0; axis < dataset.ndim; axis++) {
        dataset.dimension[axis] = v->axes.at[axis];
        dataset.stored[axis] = header->dimensions.at[v->axes.at[axis]].length;
    }
    return dataset;
}

static void read_dimensions(rf_input *input, rf_cached_metadata *object) {
    (void)object;
    rf_arena *arena = &input->inputs->arena;
    const rf_netcdf3_header *header = &state_of(input)->header;
    rf_netcdf *file = RF_NEW(arena, rf_netcdf, 1);
    for (int i = 0; i < header->dimensions.count; i++) {
        const rf_netcdf3_dimension *d = &header->dimensions.at[i];
        const char *name = rf_arena_printf(arena, "/%s", d->name);
        const rf_netcdf3_variable *v = variable_at(input, name);
        bool has_coordinate = v && v->axes.count && v->axes.at[0] == i;
        RF_PUSH(arena, file->dimensions,
                (rf_netcdf_dimension){name, d->unlimited, has_coordinate, d->length});
    }
    for (int i = 0; i < header->variables.count; i++) {
        const rf_netcdf3_variable *v = &header->variables.at[i];
        if (v->axes.count && v->axes.count <= RF_MAX_DIMS)
            RF_PUSH(arena, file->datasets, dataset_of(input, v));
    }
    input->netcdf = input->scales = file;
}

static void read_storage(rf_input *input, rf_cached_metadata *object, rf_input_storage *storage) {
    if (variable_at(input, object->name)->has_records) storage->most[0] = RF_UNLIMITED;
}

const rf_input_format rf_netcdf3_input_format = {.name = "a netCDF-3 file",
                                                 .chunks = &rf_flat_chunk_format,
                                                 .recognises = recognises,
                                                 .examine = examine,
                                                 .require = rf_require_by_names,
                                                 .list_names = list_names,
                                                 .read_attribute = read_attribute,
                                                 .describe = examine,
                                                 .read_dimensions = read_dimensions,
                                                 .read_scales = read_dimensions,
                                                 .read_storage = read_storage};

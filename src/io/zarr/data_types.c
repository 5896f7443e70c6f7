/* Zarr 2's dtypes are NumPy's. Those of Zarr 3 are put in the same terms. */
#include "io/zarr/parsing.h"

#include <inttypes.h>

rf_numpy_type rf_zarr_varying_strings(rf_arena *arena, bool is_text) {
    rf_type type = {.kind = RF_TYPE_STRING,
                    .dtype = RF_U8,
                    .leaf_count = 1,
                    .is_text = is_text,
                    .is_utf8 = is_text,
                    .is_binary = !is_text};
    rf_field_layout leaf = {.kind = RF_PART_VARIABLE_STRING,
                            .is_in_heap = true,
                            .bytes = sizeof(rf_zarr_string),
                            .values = 1};
    return (rf_numpy_type){.type = rf_arena_copy(arena, &type, sizeof type),
                           .leaves = rf_arena_copy(arena, &leaf, sizeof leaf),
                           .bytes = leaf.bytes};
}

/* A field is a list of its name, its type and perhaps a shape, or an object with the first two.
 * With no byte order, the types are Zarr 2's. */
static rf_numpy_type parse_record(rf_arena *arena, json_object *list, char byte_order) {
    int count = rf_zarr_count(arena, list, "fields");
    rf_numpy_field *fields = RF_NEW(arena, rf_numpy_field, count);
    for (int i = 0; i < count; i++) {
        json_object *field = json_object_array_get_idx(list, (size_t)i);
        bool is_list = json_object_is_type(field, json_type_array);
        json_object *name =
            is_list ? json_object_array_get_idx(field, 0) : rf_zarr_member(field, "name");
        json_object *type =
            is_list ? json_object_array_get_idx(field, 1) : rf_zarr_member(field, "data_type");
        json_object *shape = is_list ? json_object_array_get_idx(field, 2) : NULL;
        if (!json_object_is_type(name, json_type_string))
            rf_zarr_refuse_member(arena, list, "fields");
        fields[i].name = rf_arena_printf(arena, "%s", rf_zarr_text(name));
        fields[i].type = byte_order ? rf_zarr_parse_type3(arena, type, byte_order)
                                    : rf_zarr_parse_type2(arena, type);
        if (shape) fields[i].ndim = rf_zarr_lengths(arena, shape, "fields", 0, fields[i].dim);
    }
    return rf_numpy_record(arena, fields, count);
}

rf_numpy_type rf_zarr_parse_type2(rf_arena *arena, json_object *dtype) {
    if (json_object_is_type(dtype, json_type_array)) return parse_record(arena, dtype, 0);
    if (!*rf_zarr_text(dtype)) rf_zarr_refuse_member(arena, dtype, "dtype");
    return rf_numpy_type_named(arena, rf_zarr_text(dtype));
}

static const char *time_code(rf_arena *arena, json_object *data_type, char kind) {
    const char *unit = rf_zarr_text(rf_zarr_setting(data_type, "unit"));
    if (!strcmp(unit, "generic")) return rf_arena_printf(arena, "%c8", kind);
    int64_t count = rf_zarr_integer(arena, rf_zarr_setting(data_type, "scale_factor"),
                                    "scale_factor", 1, INT32_MAX);
    return rf_arena_printf(arena, "%c8[%" PRId64 "%s]", kind, count,
                           strcmp(unit, "μs") ? unit : "us");
}

static const char *string_code(rf_arena *arena, json_object *data_type, char kind, int unit) {
    json_object *length = rf_zarr_setting(data_type, "length_bytes");
    int64_t bytes = rf_zarr_integer(arena, length, "length_bytes", 0, INT32_MAX);
    if (bytes % unit) rf_zarr_refuse_member(arena, length, "length_bytes");
    return rf_arena_printf(arena, "%c%" PRId64, kind, bytes / unit);
}

/* NumPy's type string without the byte order, or NULL. */
static const char *numpy_code(rf_arena *arena, json_object *data_type) {
    const char *name = rf_zarr_name(data_type);
    for (rf_dtype dtype = RF_BOOL; dtype < RF_DTYPE_COUNT; dtype++)
        if (!strcmp(name, rf_dtype_name(dtype)))
            return rf_arena_printf(arena, "%c%d", *name, rf_dtype_size(dtype));
    if (!strcmp(name, "complex64")) return "c8";
    if (!strcmp(name, "complex128")) return "c16";
    if (!strcmp(name, "numpy.datetime64")) return time_code(arena, data_type, 'M');
    if (!strcmp(name, "numpy.timedelta64")) return time_code(arena, data_type, 'm');
    if (!strcmp(name, "null_terminated_bytes")) return string_code(arena, data_type, 'S', 1);
    if (!strcmp(name, "fixed_length_utf32")) return string_code(arena, data_type, 'U', 4);
    if (!strcmp(name, "raw_bytes")) return string_code(arena, data_type, 'V', 1);
    return NULL;
}

rf_numpy_type rf_zarr_parse_type3(rf_arena *arena, json_object *data_type, char byte_order) {
    const char *name = rf_zarr_name(data_type);
    if (!*name) rf_zarr_refuse_member(arena, data_type, "data_type");
    if (!strcmp(name, "structured") || !strcmp(name, "struct"))
        return parse_record(arena, rf_zarr_setting(data_type, "fields"), byte_order);
    const char *code = numpy_code(arena, data_type);
    if (!code) RF_ZARR_REFUSE(arena, "has the data type '%.60s', which is not supported", name);
    return rf_numpy_type_named(arena, rf_arena_printf(arena, "%c%s", byte_order, code));
}

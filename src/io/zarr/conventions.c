/* How xarray holds netCDF's model in Zarr: dimensions by their names, and the marker of missing
 * values as the fill value in Zarr 2, but as an attribute in Zarr 3. */
#include "io/inputs/written_times.h"
#include "io/zarr/fill.h"
#include "io/zarr/store.h"

#include <endian.h>

static rf_value as_value(rf_arena *arena, rf_scalar number) {
    const void *data = rf_arena_copy(arena, &number.bits, sizeof number.bits);
    return (rf_value){.kind = RF_VALUE_ARRAY, .array = {.dtype = number.dtype, .data = data}};
}

/* A float is the base64 of a float64. */
static void decode_marker(rf_arena *arena, rf_dtype dtype, rf_value *marker) {
    rf_blob bytes;
    rf_scalar number = {.dtype = dtype};
    if (rf_dtype_is_float(dtype) && marker->kind == RF_VALUE_TEXT &&
        rf_base64_decode(arena, marker->text, &bytes) && bytes.size == sizeof(double)) {
        memcpy(&number.bits, bytes.bytes, bytes.size);
        number.bits = le64toh(number.bits);
        *marker = as_value(arena, rf_zarr_float(dtype, number.f64));
    }
    if (marker->kind != RF_VALUE_ARRAY || marker->array.ndim) return;
    rf_scalar given = rf_scalar_at(marker->array.dtype, marker->array.data, 0);
    if (rf_dtype_is_float(dtype) && given.dtype == RF_F64)
        *marker = as_value(arena, rf_zarr_float(dtype, given.f64));
    if (rf_dtype_is_integer(dtype) && given.dtype == RF_I64 && rf_zarr_whole(given.i64, &number))
        *marker = as_value(arena, number);
}

static const char *text_attribute(void *node, const char *name) {
    const rf_value *value = rf_zarr_attribute_of(node, name);
    return !value ? NULL : value->kind == RF_VALUE_TEXT ? value->text : "";
}

void rf_zarr_apply_conventions(rf_arena *arena, rf_zarr_node *node) {
    if (!node->is_array || node->obstacle || node->element.type->kind != RF_TYPE_NUMBER) return;
    rf_encoding encoding = node->element.leaves->encoding;
    rf_value *marker = (rf_value *)rf_zarr_attribute_of(node, RF_ZARR_MARKER);
    if (marker) {
        decode_marker(arena, encoding.dtype, marker);
    } else if (node->version == 2 && node->names_dimensions && node->has_fill) {
        rf_scalar fill = rf_scalar_at(encoding.dtype, node->fill.bytes, 0);
        rf_encoding_finish(encoding, &fill.bits, 1);
        rf_zarr_attribute attribute = {RF_ZARR_MARKER, as_value(arena, fill)};
        RF_PUSH(arena, node->attributes, attribute);
    }
    node->element.type = rf_type_of_written_times(arena, node->element.type, text_attribute, node);
}

typedef struct {
    rf_arena *arena;
    rf_netcdf *file;
    rf_map indices; /* of the dimensions, by their names */
} survey;

static rf_netcdf_dimension *dimension_named(survey *s, const char *name) {
    void **known = rf_map_slot(s->arena, &s->indices, name, strlen(name));
    if (!*known) {
        *known = rf_arena_copy(s->arena, &s->file->dimensions.count, sizeof(int));
        RF_PUSH(s->arena, s->file->dimensions, (rf_netcdf_dimension){.name = name});
    }
    return &s->file->dimensions.at[*(const int *)*known];
}

static void add_array(survey *s, const char *name, const rf_zarr_object *array) {
    const rf_zarr_node *node = &array->node;
    if (!node->names_dimensions || !node->layout.ndim) return;
    rf_netcdf_dataset dataset = {.name = name,
                                 .identity = array->identity,
                                 .is_variable = true,
                                 .counts_samples = rf_zarr_attribute_of(node, "sample_dimension"),
                                 .ndim = node->layout.ndim};
    int group_length = (int)(strrchr(name, '/') - name);
    for (int axis = 0; axis < dataset.ndim; axis++) {
        dataset.stored[axis] = node->layout.dim[axis];
        dataset.dimension[axis] = -1;
        if (!node->dimension_names[axis]) continue;
        rf_netcdf_dimension *dimension =
            dimension_named(s, rf_arena_printf(s->arena, "%.*s/%s", group_length, name,
                                               node->dimension_names[axis]));
        dimension->length = RF_MAX(dimension->length, dataset.stored[axis]);
        dimension->has_coordinate |= axis == 0 && !strcmp(dimension->name, name);
        dataset.dimension[axis] = (int)(dimension - s->file->dimensions.at);
    }
    RF_PUSH(s->arena, s->file->datasets, dataset);
}

const rf_netcdf *rf_zarr_survey(rf_input *input) {
    rf_arena *arena = &input->inputs->arena;
    survey s = {.arena = arena, .file = RF_NEW(arena, rf_netcdf, 1)};
    rf_paths names = {0};
    rf_map seen = {0}; /* links may lead back to a group */
    RF_PUSH(arena, names, "/");
    for (int next = 0; next < names.count; next++) {
        const char *name = names.at[next];
        const rf_zarr_object *object = rf_zarr_object_at(input, name);
        void **visit = rf_map_slot(arena, &seen, &object->identity, sizeof object->identity);
        if (*visit) continue;
        *visit = input;
        if (object->node.is_array) add_array(&s, name, object);
        rf_paths members = rf_zarr_members(input, object);
        for (int i = 0; i < members.count; i++)
            RF_PUSH(arena, names, rf_arena_printf(arena, "%s/%s", next ? name : "", members.at[i]));
    }
    return s.file;
}

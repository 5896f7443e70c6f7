#include "io/attribute.h"

#include <limits.h>
#include <stdlib.h>

static void read_variable_strings(rf_arena *arena, hid_t attribute, hid_t type, rf_value *texts,
                                  int count) {
    char **strings = RF_NEW(arena, char *, count);
    if (H5Aread(attribute, type, strings) < 0) return;
    for (int i = 0; i < count; i++) {
        if (strings[i]) texts[i].text = rf_arena_copy(arena, strings[i], strlen(strings[i]));
        H5free_memory(strings[i]);
    }
}

static void read_fixed_strings(rf_arena *arena, hid_t attribute, hid_t type, rf_value *texts,
                               int count) {
    size_t width = H5Tget_size(type);
    bool padded_with_spaces = H5Tget_strpad(type) == H5T_STR_SPACEPAD;
    char *strings = rf_arena_alloc(arena, (size_t)count, width);
    if (H5Aread(attribute, type, strings) < 0) return;
    for (int i = 0; i < count; i++, strings += width) {
        size_t length = strnlen(strings, width);
        while (padded_with_spaces && length > 0 && strings[length - 1] == ' ') length--;
        texts[i].text = rf_arena_copy(arena, strings, length);
    }
}

/* Like the next, returns NULL or what makes the attribute unreadable. */
static const char *read_texts(rf_arena *arena, hid_t attribute, hid_t type, hid_t space,
                              rf_value *value) {
    int ndim = H5Sget_simple_extent_ndims(space);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    if (ndim > 1) return "holds strings on several axes, and only a flat list can be read";
    if (count < 0 || count > INT_MAX) return "has a damaged shape";
    /* netCDF stores "" in a null space, which has no axes and no elements. */
    int slots = RF_MAX((int)count, 1);
    rf_value *texts = RF_NEW(arena, rf_value, slots);
    for (int i = 0; i < slots; i++) texts[i] = (rf_value){.kind = RF_VALUE_TEXT, .text = ""};
    if (count > 0 && H5Tis_variable_str(type) > 0)
        read_variable_strings(arena, attribute, type, texts, (int)count);
    else if (count > 0)
        read_fixed_strings(arena, attribute, type, texts, (int)count);
    *value = ndim == 0 ? texts[0]
                       : (rf_value){.kind = RF_VALUE_LIST, .items = texts, .count = (int)count};
    return NULL;
}

static const char *read_numbers(rf_arena *arena, hid_t attribute, hid_t type, hid_t space,
                                rf_value *value) {
    rf_encoding encoding;
    const char *obstacle = rf_type_examine(type, space, &encoding, &value->array);
    if (obstacle) return obstacle;
    int64_t count = rf_array_size(&value->array);
    void *elements = rf_arena_alloc(arena, (size_t)count, (size_t)rf_dtype_size(encoding.dtype));
    if (count > 0) H5Aread(attribute, rf_type_for_reading(type, encoding), elements);
    rf_encoding_finish(encoding, elements, count);
    value->kind = RF_VALUE_ARRAY;
    value->array.data = elements;
    return NULL;
}

rf_value rf_attribute_read(rf_input *input, const char *object_name, const char *name) {
    hid_t object = rf_object_open(input, object_name);
    if (!name[0] || H5Aexists(object, name) == 0)
        rf_raise_missing_attribute(input, object, object_name, name);
    hid_t attribute = rf_hdf5_scoped(H5Aopen(object, name, H5P_DEFAULT));
    hid_t type = rf_hdf5_scoped(H5Aget_type(attribute));
    hid_t space = rf_hdf5_scoped(H5Aget_space(attribute));
    rf_value value = {0};
    const char *obstacle = H5Tget_class(type) == H5T_STRING
                               ? read_texts(&input->arena, attribute, type, space, &value)
                               : read_numbers(&input->arena, attribute, type, space, &value);
    if (rf_hdf5_failure())
        RF_INPUT_RAISE(input, "cannot read attribute '%s' of %s in %s: %s", name, object_name,
                       input->path, rf_hdf5_failure());
    if (obstacle)
        RF_INPUT_RAISE(input, "attribute '%s' of %s in %s %s", name, object_name, input->path,
                       obstacle);
    return value;
}

static void store(hid_t object, const char *name, hid_t type, const rf_array *array) {
    if (H5Aexists(object, name) > 0) H5Adelete(object, name);
    hid_t creation = rf_hdf5_scoped(H5Pcreate(H5P_ATTRIBUTE_CREATE));
    H5Pset_char_encoding(creation, H5T_CSET_UTF8);
    hid_t attribute = rf_hdf5_scoped(
        H5Acreate2(object, name, type, rf_space_of_shape(array), creation, H5P_DEFAULT));
    if (rf_array_size(array) > 0) H5Awrite(attribute, type, array->data);
}

rf_status rf_attribute_write(hid_t object, const char *name, const rf_value *value, rf_error *err) {
    if (value->kind == RF_VALUE_ARRAY) {
        store(object, name, rf_type_of_dtype(value->array.dtype), &value->array);
        return RF_OK;
    }
    hid_t string = rf_hdf5_scoped(H5Tcopy(H5T_C_S1));
    H5Tset_size(string, H5T_VARIABLE);
    H5Tset_cset(string, H5T_CSET_UTF8);
    if (value->kind == RF_VALUE_TEXT) {
        store(object, name, string, &(rf_array){.data = &value->text});
        return RF_OK;
    }
    const char **texts = calloc((size_t)value->count + 1, sizeof *texts);
    if (!texts) return rf_fail_memory(err);
    for (int i = 0; i < value->count; i++) texts[i] = value->items[i].text;
    store(object, name, string, &(rf_array){.ndim = 1, .dim = {value->count}, .data = texts});
    free(texts);
    return RF_OK;
}

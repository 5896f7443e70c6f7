#include "io/hdf5/attribute.h"

#include "io/hdf5/types.h"
#include "io/inputs/entry.h"
#include "io/output/json.h"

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

static void read_sequences(rf_arena *arena, hid_t attribute, hid_t element, rf_encoding encoding,
                           rf_value *arrays, int count) {
    hvl_t *sequences = RF_NEW(arena, hvl_t, count);
    hid_t type = rf_hdf5_scoped(H5Tvlen_create(rf_type_for_reading(element, encoding)));
    if (H5Aread(attribute, type, sequences) < 0) return;
    for (int i = 0; i < count; i++) {
        size_t length = sequences[i].len;
        void *elements =
            rf_arena_copy(arena, sequences[i].p, length * (size_t)rf_dtype_size(encoding.dtype));
        H5free_memory(sequences[i].p);
        rf_encoding_finish(encoding, elements, (int64_t)length);
        arrays[i] = (rf_value){.kind = RF_VALUE_ARRAY,
                               .array = {encoding.dtype, 1, {(int64_t)length}, elements}};
    }
}

/* Strings, or sequences of numbers, as nested lists. Like the next, returns NULL or what makes the
 * attribute unreadable. */
static const char *read_items(rf_arena *arena, hid_t attribute, hid_t type, hid_t space,
                              rf_value *value) {
    rf_encoding encoding;
    rf_array shape, element_shape;
    const char *obstacle = rf_type_examine(H5T_NATIVE_UINT8, space, &encoding, &shape);
    int64_t bound = 1;
    for (int axis = 0; !obstacle && axis < shape.ndim; axis++) bound *= RF_MAX(shape.dim[axis], 1);
    if (obstacle || bound > INT_MAX) return obstacle ? obstacle : "has a damaged shape";
    int count = (int)rf_array_size(&shape);
    rf_value *items = RF_NEW(arena, rf_value, count + 1);
    for (int i = 0; i <= count; i++) items[i] = (rf_value){.kind = RF_VALUE_TEXT, .text = ""};

    if (H5Tget_class(type) == H5T_VLEN) {
        hid_t element = rf_hdf5_scoped(H5Tget_super(type));
        obstacle = rf_type_examine(element, rf_hdf5_scoped(H5Screate(H5S_SCALAR)), &encoding,
                                   &element_shape);
        if (obstacle || element_shape.ndim > 0) return obstacle ? obstacle : "holds nested arrays";
        if (count > 0) read_sequences(arena, attribute, element, encoding, items, count);
    } else if (H5Sget_simple_extent_type(space) == H5S_NULL) {
        shape.ndim = 0; /* this is how netCDF stores "" */
    } else if (count > 0 && H5Tis_variable_str(type) > 0) {
        read_variable_strings(arena, attribute, type, items, count);
    } else if (count > 0) {
        read_fixed_strings(arena, attribute, type, items, count);
    }
    *value = rf_values_nest(arena, items, shape.ndim, shape.dim);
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

rf_value rf_attribute_read(const rf_lookup *in, const char *object, const char *name) {
    hid_t attribute = rf_lookup_open_attribute(in, object, name);
    hid_t type = rf_hdf5_scoped(H5Aget_type(attribute));
    hid_t space = rf_hdf5_scoped(H5Aget_space(attribute));
    H5T_class_t class = H5Tget_class(type);
    rf_value value = {0};
    const char *obstacle = (class == H5T_STRING || class == H5T_VLEN ? read_items : read_numbers)(
        in->arena, attribute, type, space, &value);
    if (rf_hdf5_failure())
        RF_RAISE_IO(in->arena, "cannot read attribute '%s' of %s in %s: %s", name, object, in->path,
                    rf_hdf5_failure());
    if (obstacle)
        rf_raise(in->arena, RF_BECAUSE(RF_ERR_IO, RF_CAUSE_UNSUPPORTED), (rf_pos){0},
                 "attribute '%s' of %s in %s %s", name, object, in->path, obstacle);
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

/* Returns the end of those that it has listed, or NULL unless they are texts in that shape. */
static const char **list_texts(const rf_value *value, const rf_array *shape, int axis,
                               const char **to) {
    if (axis == shape->ndim) {
        *to = value->text;
        return value->kind == RF_VALUE_TEXT ? to + 1 : NULL;
    }
    if (value->kind != RF_VALUE_LIST || value->is_dict || value->count != shape->dim[axis])
        return NULL;
    for (int i = 0; to && i < value->count; i++)
        to = list_texts(&value->items[i], shape, axis + 1, to);
    return to;
}

typedef struct {
    rf_arena arena;
    const rf_value *value;
    const char *text;
} spelling;

static void spell(void *context) {
    spelling *s = context;
    s->text = rf_json_value_text(&s->arena, s->value);
}

/* For what HDF5 has no type for, such as a dict in a Zarr store. */
static void store_json(hid_t object, const char *name, hid_t string, const rf_value *value,
                       rf_error *err) {
    spelling s = {.value = value};
    if (rf_arena_guard(&s.arena, spell, &s, err) == RF_OK)
        store(object, name, string, &(rf_array){.data = &s.text});
    rf_arena_free(&s.arena);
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
    rf_array shape = {0};
    for (const rf_value *v = value; v->kind == RF_VALUE_LIST && shape.ndim < RF_MAX_DIMS;
         v = v->items) {
        shape.dim[shape.ndim++] = v->count;
        if (!v->count) break;
    }
    const char **texts = calloc((size_t)rf_array_size(&shape) + 1, sizeof *texts);
    if (!texts) return rf_fail_memory(err);
    shape.data = texts;
    if (list_texts(value, &shape, 0, texts))
        store(object, name, string, &shape);
    else
        store_json(object, name, string, value, err);
    free(texts);
    return err->status;
}

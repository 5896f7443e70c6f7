/* Types and fill values, as Zarr's documents spell them. */
#include "base/float_bits.h"
#include "base/leaves.h"
#include "io/zarr/write/nodes.h"
#include "kernels/math/op.h"

#include <endian.h>
#include <math.h>

static const char *base64_of(rf_arena *arena, const void *data, int64_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *bytes = data;
    char *text = RF_NEW(arena, char, 4 * rf_ceil_div(size, 3) + 1), *end = text;
    for (int64_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (int i = 0; i < 3; i++) group = group << 8 | (at + i < size ? bytes[at + i] : 0);
        for (int i = 0; i < 4; i++)
            *end++ = (char)(at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
    return text;
}

json_object *rf_zarr_add_named(rf_arena *arena, json_object *parent, const char *key,
                               const char *name) {
    json_object *named = rf_json_add_object(arena, parent, key);
    rf_json_add_text(arena, named, "name", name);
    return rf_json_add_object(arena, named, "configuration");
}

static void add_leaf_type3(rf_arena *arena, json_object *parent, const char *key,
                           const rf_type *type, const rf_element_leaf *leaf) {
    if (type->kind == RF_TYPE_STRING) {
        const char *name = leaf->is_utf32 ? "fixed_length_utf32" : "null_terminated_bytes";
        rf_json_add_integer(arena, rf_zarr_add_named(arena, parent, key, name), "length_bytes",
                            leaf->room);
    } else if (type->kind == RF_TYPE_TIME && !type->time.calendar) {
        json_object *settings = rf_zarr_add_named(
            arena, parent, key, type->time.is_duration ? "numpy.timedelta64" : "numpy.datetime64");
        rf_json_add_text(arena, settings, "unit",
                         type->time.unit ? rf_unit_name(type->time.unit) : "generic");
        rf_json_add_integer(arena, settings, "scale_factor", type->time.count);
    } else {
        rf_json_add_text(arena, parent, key, rf_dtype_name(type->dtype));
    }
}

/* Of the part of the element that starts at `leaf`. */
static void add_type(rf_arena *arena, json_object *parent, const char *key,
                     const rf_element *element, const rf_type *type, int leaf, int version) {
    if (rf_type_is_complex(type)) {
        int bytes = 2 * rf_dtype_size(type->members->type->dtype);
        rf_json_add_text(arena, parent, key,
                         version == 2
                             ? rf_arena_printf(arena, "%cc%d",
                                               *rf_element_leaf_name(arena, element, leaf), bytes)
                             : rf_arena_printf(arena, "complex%d", 8 * bytes));
    } else if (type->kind == RF_TYPE_RECORD) {
        json_object *fields =
            version == 2
                ? rf_json_add_array(arena, parent, key)
                : rf_json_add_array(arena, rf_zarr_add_named(arena, parent, key, "structured"),
                                    "fields");
        for (const rf_member *m = type->members; m < type->members + type->member_count; m++) {
            json_object *field = rf_json_add_array(arena, fields, NULL);
            rf_json_add_text(arena, field, NULL, m->name);
            add_type(arena, field, NULL, element, m->type, leaf, version);
            leaf += m->type->leaf_count;
        }
    } else if (version == 2) {
        rf_json_add_text(arena, parent, key, rf_element_leaf_name(arena, element, leaf));
    } else {
        add_leaf_type3(arena, parent, key, type, &element->leaves[leaf]);
    }
}

void rf_zarr_add_data_type(rf_arena *arena, json_object *parent, const char *key,
                           const rf_output_form *form, int version) {
    const char *strings = rf_zarr_array_of(form)->holds_bytes ? "variable_length_bytes" : "string";
    if (rf_zarr_layout_of(form)->has_varying_strings)
        rf_json_add_text(arena, parent, key, version == 2 ? "|O" : strings);
    else
        add_type(arena, parent, key, &form->element, form->element.type, 0, version);
}

static double as_double(rf_scalar x) { return rf_scalar_cast(x, RF_F64).f64; }

static void add_number(rf_arena *arena, json_object *parent, const char *key, rf_dtype dtype,
                       const char *element) {
    rf_scalar x = rf_scalar_at(dtype, element, 0);
    double value = as_double(x);
    if (isfinite(value))
        rf_json_add_value(arena, parent, key,
                          &(rf_value){RF_VALUE_ARRAY, .array = {.dtype = dtype, .data = &x.bits}});
    else
        rf_json_add_text(arena, parent, key,
                         isnan(value) ? "NaN"
                         : value < 0  ? "-Infinity"
                                      : "Infinity");
}

void rf_zarr_add_fill(rf_arena *arena, json_object *parent, const char *key,
                      const rf_output_form *form, const char *element, int version) {
    const rf_type *type = form->element.type;
    if (!element) {
        rf_json_add_value(arena, parent, key, &(rf_value){0});
    } else if (rf_type_is_complex(type)) {
        json_object *parts = rf_json_add_array(arena, parent, key);
        for (int i = 0; i < 2; i++)
            add_number(arena, parts, NULL, type->members->type->dtype,
                       element + i * form->element.bytes / 2);
    } else if (type->kind == RF_TYPE_RECORD || type->kind == RF_TYPE_STRING) {
        int64_t size = form->element.bytes;
        while (type->kind == RF_TYPE_STRING && version > 2 && size && !element[size - 1]) size--;
        rf_json_add_text(arena, parent, key, base64_of(arena, element, size));
    } else {
        add_number(arena, parent, key, type->dtype, element);
    }
}

bool rf_zarr_marker_as_element(const rf_output_form *form, const rf_value *marker, rf_scalar *out) {
    const rf_type *type = form->element.type;
    if (type->kind != RF_TYPE_NUMBER || marker->kind != RF_VALUE_ARRAY ||
        rf_array_size(&marker->array) != 1)
        return false;
    rf_scalar given = rf_scalar_at(marker->array.dtype, marker->array.data, 0);
    *out = rf_scalar_cast(given, type->dtype);
    return rf_dtype_is_float(type->dtype) || as_double(*out) == as_double(given);
}

void rf_zarr_add_marker(rf_arena *arena, json_object *attributes, const rf_output_form *form,
                        const rf_value *marker) {
    rf_scalar number;
    bool is_number = rf_zarr_marker_as_element(form, marker, &number);
    if (is_number && rf_dtype_is_float(number.dtype)) {
        uint64_t bits = htole64(rf_bits_of_f64(as_double(number)));
        rf_json_add_text(arena, attributes, RF_ZARR_MARKER, base64_of(arena, &bits, sizeof bits));
    } else if (is_number) {
        add_number(arena, attributes, RF_ZARR_MARKER, number.dtype, (const char *)&number.bits);
    } else if (form->element.type->kind == RF_TYPE_STRING) { /* xarray would refuse the store */
        rf_json_add_value(arena, attributes, "missing_value", marker);
    } else {
        rf_json_add_value(arena, attributes, RF_ZARR_MARKER, marker);
    }
}

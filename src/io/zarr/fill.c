/* Fill values, in all the ways that JSON holds them. */
#include "io/zarr/fill.h"

#include "base/text.h"
#include "io/zarr/parsing.h"
#include "kernels/math/half.h"

#include <math.h>
#include <stdlib.h>

bool rf_base64_decode(rf_arena *arena, const char *text, rf_blob *bytes) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t length = strspn(text, digits), size = 0;
    if (text[length + strspn(text + length, "=")] || length % 4 == 1) return false;
    char *to = rf_arena_alloc(arena, length + 1, 1);
    uint32_t held = 0;
    for (size_t i = 0, bits = 0; i < length; i++) {
        held = held << 6 | (uint32_t)(strchr(digits, text[i]) - digits);
        if ((bits += 6) >= 8) to[size++] = (char)(held >> (bits -= 8));
    }
    *bytes = (rf_blob){to, size};
    return true;
}

rf_scalar rf_zarr_float(rf_dtype dtype, double value) {
    rf_scalar number = {.dtype = dtype};
    if (dtype == RF_F16) number.f16 = rf_cast_f64_f16(value);
    if (dtype == RF_F32) number.f32 = (float)value;
    if (dtype == RF_F64) number.f64 = value;
    return number;
}

bool rf_zarr_whole(__int128 value, rf_scalar *number) {
    int bits = number->dtype == RF_BOOL ? 1 : 8 * rf_dtype_size(number->dtype);
    __int128 span = (__int128)1 << bits, least = rf_dtype_is_signed(number->dtype) ? -span / 2 : 0;
    number->bits = (uint64_t)(value & (span - 1));
    return value >= least && value < least + span;
}

static bool parse_float(json_object *json, rf_scalar *number) {
    const char *text = rf_zarr_text(json);
    size_t digits = 2 * (size_t)rf_dtype_size(number->dtype);
    if (!strncmp(text, "0x", 2)) {
        number->bits = strtoull(text, NULL, 16);
        return strspn(text + 2, "0123456789abcdefABCDEF") == digits && !text[2 + digits];
    }
    bool is_nan = !strcmp(text, "NaN"), is_infinite = !strcmp(text + (*text == '-'), "Infinity");
    *number = rf_zarr_float(number->dtype, is_nan        ? (double)NAN
                                           : is_infinite ? (*text == '-' ? -HUGE_VAL : HUGE_VAL)
                                                         : json_object_get_double(json));
    return is_nan || is_infinite || rf_zarr_is_number(json);
}

/* Some writers give a whole number as a float, a bool or a string. */
static bool parse_integer(json_object *json, rf_scalar *number) {
    const char *text = rf_zarr_text(json), *digits = text + (*text == '-');
    double rough = json_object_get_double(json);
    bool is_float = json_object_is_type(json, json_type_double);
    if (is_float ? rough != floor(rough) || rough < -0x1p63 || rough >= 0x1p64
                 : !json_object_is_type(json, json_type_int) &&
                       !json_object_is_type(json, json_type_boolean) &&
                       (!*digits || digits[strspn(digits, "0123456789")] || fabs(rough) >= 0x1p63))
        return false;
    __int128 value = is_float    ? (__int128)rough
                     : rough < 0 ? (__int128)json_object_get_int64(json)
                                 : (__int128)json_object_get_uint64(json);
    return rf_zarr_whole(value, number);
}

static bool parse_number(json_object *json, const rf_field_layout *leaf, bool is_time,
                         char *element) {
    rf_scalar number = {.dtype = leaf->encoding.dtype};
    if (is_time && rf_zarr_text_is(json, "NaT"))
        number.i64 = RF_NAT;
    else if (!(rf_dtype_is_float(number.dtype) ? parse_float : parse_integer)(json, &number))
        return false;
    rf_encoding_finish(leaf->encoding, &number.bits, 1);
    memcpy(element + leaf->offset, &number.bits, (size_t)leaf->bytes);
    return true;
}

static bool parse_utf32(const char *text, const rf_field_layout *leaf, char *element) {
    for (int64_t at = 0; *text && at < leaf->bytes; at += (int64_t)sizeof(uint32_t)) {
        uint32_t code;
        int taken = rf_utf8_decode(text, &code);
        if (!taken) return false;
        text += taken;
        rf_encoding_finish(leaf->encoding, &code, 1);
        memcpy(element + leaf->offset + at, &code, sizeof code);
    }
    return true;
}

/* Older writers give 0 for an empty value of any type. */
static bool is_zero(json_object *json) {
    return rf_zarr_is_number(json) && json_object_get_double(json) == 0;
}

/* As base64, or as a list of numbers. */
static bool parse_bytes(rf_arena *arena, json_object *json, rf_blob *bytes) {
    if (json_object_is_type(json, json_type_string))
        return rf_base64_decode(arena, rf_zarr_text(json), bytes);
    size_t count = (size_t)rf_zarr_count(arena, json, "fill_value");
    uint8_t *listed = rf_arena_alloc(arena, count + 1, 1);
    for (size_t i = 0; i < count; i++)
        listed[i] = (uint8_t)rf_zarr_integer(arena, json_object_array_get_idx(json, i),
                                             "fill_value", 0, UINT8_MAX);
    *bytes = (rf_blob){listed, count};
    return true;
}

static bool parse_value(rf_arena *arena, json_object *json, const rf_type *type,
                        const rf_field_layout *leaves, char *element) {
    if (type->obstacle || type->ndim) return false;
    if (type->kind == RF_TYPE_RECORD) { /* a complex number is a list, and a struct an object */
        bool is_list = json_object_is_type(json, json_type_array);
        if (is_list && json_object_array_length(json) != (size_t)type->member_count) return false;
        for (int i = 0; i < type->member_count; leaves += type->members[i++].type->leaf_count) {
            json_object *part = is_list ? json_object_array_get_idx(json, (size_t)i)
                                        : rf_zarr_member(json, type->members[i].name);
            if (!part || !parse_value(arena, part, type->members[i].type, leaves, element))
                return false;
        }
        return true;
    }
    if (leaves->kind == RF_PART_NUMBER)
        return parse_number(json, leaves, type->kind == RF_TYPE_TIME, element);
    if (leaves->kind == RF_PART_UTF32_STRING)
        return json_object_is_type(json, json_type_string) &&
               parse_utf32(rf_zarr_text(json), leaves, element);
    rf_blob bytes;
    if (!parse_bytes(arena, json, &bytes)) return false;
    memcpy(element + leaves->offset, bytes.bytes, RF_MIN(bytes.size, (size_t)leaves->bytes));
    return true;
}

static bool parse_element(rf_arena *arena, json_object *json, rf_zarr_node *node) {
    const rf_numpy_type *element = &node->element;
    bool is_string = json_object_is_type(json, json_type_string);
    bool is_empty = !json || (is_zero(json) && element->type->kind != RF_TYPE_NUMBER);
    if (node->layout.has_varying_strings) {
        node->fill = (rf_blob){"", 0};
        if (is_empty) return true;
        if (!element->type->is_text) return parse_bytes(arena, json, &node->fill);
        size_t size = (size_t)json_object_get_string_len(json);
        node->fill = (rf_blob){rf_arena_copy(arena, rf_zarr_text(json), size), size};
        return is_string;
    }
    if (element->type->kind == RF_TYPE_RECORD && is_string)
        return parse_bytes(arena, json, &node->fill) && (int64_t)node->fill.size == element->bytes;
    char *bytes = rf_arena_alloc(arena, (size_t)element->bytes, 1);
    node->fill = (rf_blob){bytes, (size_t)element->bytes};
    if (!json && element->type->kind == RF_TYPE_TIME) {
        memcpy(bytes, &(int64_t){RF_NAT}, sizeof(int64_t));
        rf_encoding_finish(element->leaves->encoding, bytes, 1);
    }
    return is_empty || parse_value(arena, json, element->type, element->leaves, bytes);
}

void rf_zarr_parse_fill(rf_arena *arena, json_object *fill, rf_zarr_node *node) {
    node->has_fill = fill != NULL;
    if (!parse_element(arena, fill, node)) rf_zarr_refuse_member(arena, fill, "fill_value");
}

/* JSON as Python's json module writes it, and as values. */
#include "io/zarr/parsing.h"

#include "io/fs/serialize.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

enum { DEEPEST_JSON = 100 };

static bool overflows(const char *digits, size_t length, bool is_negative) {
    const char *most = is_negative ? "9223372036854775808" : "18446744073709551615";
    return length > strlen(most) || (length == strlen(most) && memcmp(digits, most, length) > 0);
}

/* json-c would give the nearest 64-bit integer for a larger one, so those are made floats. The
 * result ends with a NUL. */
static rf_blob with_huge_integers_as_floats(rf_arena *arena, rf_blob text) {
    rf_packet changed = {.arena = arena};
    const char *start = text.bytes, *end = start + text.size, *copied = start;
    for (const char *at = start; at < end;) {
        const char *first = at++;
        if (*first == '"') {
            while (at < end && *at != '"') at += *at == '\\' && at + 1 < end ? 2 : 1;
            at += at < end;
        } else if (isdigit((unsigned char)*first)) {
            bool is_integer = true;
            for (; at < end && *at && strchr("0123456789.eE+-", *at); at++)
                is_integer &= isdigit((unsigned char)*at) != 0;
            if (!is_integer ||
                !overflows(first, (size_t)(at - first), first > start && first[-1] == '-'))
                continue;
            rf_put_bytes(&changed, copied, (size_t)(at - copied));
            rf_put_bytes(&changed, ".0", 2);
            copied = at;
        }
    }
    if (end > copied) rf_put_bytes(&changed, copied, (size_t)(end - copied));
    rf_put_text(&changed, "");
    return rf_packet_blob(&changed);
}

json_object *rf_zarr_json_parse(rf_arena *arena, const char *file, rf_blob text) {
    static const char mark[] = "\xef\xbb\xbf";
    if (text.size >= strlen(mark) && !memcmp(text.bytes, mark, strlen(mark)))
        text = (rf_blob){(const char *)text.bytes + strlen(mark), text.size - strlen(mark)};
    text = with_huge_integers_as_floats(arena, text);
    if (text.size > INT_MAX) RF_ZARR_REFUSE(arena, "has a %s of more than 2 GiB", file);
    json_tokener *tokener = json_tokener_new_ex(DEEPEST_JSON);
    if (!tokener) rf_raise(arena, RF_ERR_MEMORY, (rf_pos){0}, "out of memory");
    json_object *json = json_tokener_parse_ex(tokener, text.bytes, (int)text.size);
    enum json_tokener_error fault = json_tokener_get_error(tokener);
    size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    if (json_object_is_type(json, json_type_object) && end + 1 >= text.size) return json;
    const char *cause = fault != json_tokener_success ? json_tokener_error_desc(fault)
                        : end + 1 < text.size         ? "there is more after its end"
                                                      : "it is no object";
    json_object_put(json);
    RF_ZARR_REFUSE(arena, "has a %s that is not valid JSON: %s", file, cause);
}

json_object *rf_zarr_member(json_object *object, const char *key) {
    return json_object_object_get(object, key);
}

const char *rf_zarr_text(json_object *json) {
    return json_object_is_type(json, json_type_string) ? json_object_get_string(json) : "";
}

bool rf_zarr_text_is(json_object *json, const char *text) {
    return strcmp(rf_zarr_text(json), text) == 0;
}

bool rf_zarr_is_number(json_object *json) {
    return json_object_is_type(json, json_type_int) || json_object_is_type(json, json_type_double);
}

const char *rf_zarr_name(json_object *extension) {
    json_object *name = rf_zarr_member(extension, "name");
    return rf_zarr_text(name ? name : extension);
}

json_object *rf_zarr_setting(json_object *extension, const char *key) {
    return rf_zarr_member(rf_zarr_member(extension, "configuration"), key);
}

void rf_zarr_refuse_member(rf_arena *arena, json_object *json, const char *what) {
    if (!json) RF_ZARR_REFUSE(arena, "has metadata with no '%s'", what);
    const char *text = json_object_to_json_string_ext(json, JSON_C_TO_STRING_NOSLASHESCAPE);
    RF_ZARR_REFUSE(arena, "has metadata with an invalid '%s': %.80s", what, text ? text : "");
}

static bool is_above_int64(json_object *integer) {
    return json_object_get_uint64(integer) > INT64_MAX;
}

static bool is_integer_in(json_object *json, int64_t least, int64_t most) {
    return json_object_is_type(json, json_type_int) && !is_above_int64(json) &&
           json_object_get_int64(json) >= least && json_object_get_int64(json) <= most;
}

int64_t rf_zarr_integer(rf_arena *arena, json_object *json, const char *what, int64_t least,
                        int64_t most) {
    if (!is_integer_in(json, least, most)) rf_zarr_refuse_member(arena, json, what);
    return json_object_get_int64(json);
}

int rf_zarr_count(rf_arena *arena, json_object *list, const char *what) {
    if (!json_object_is_type(list, json_type_array)) rf_zarr_refuse_member(arena, list, what);
    return (int)json_object_array_length(list);
}

int rf_zarr_lengths(rf_arena *arena, json_object *list, const char *what, int64_t least,
                    int64_t *lengths) {
    int count = rf_zarr_count(arena, list, what);
    if (count > RF_MAX_DIMS)
        RF_ZARR_REFUSE(arena, "has more than %d axes, which is the limit", RF_MAX_DIMS);
    for (int i = 0; i < count; i++) {
        json_object *length = json_object_array_get_idx(list, (size_t)i);
        if (!is_integer_in(length, least, INT64_MAX)) rf_zarr_refuse_member(arena, list, what);
        lengths[i] = json_object_get_int64(length);
    }
    return count;
}

/* What the numbers in some nested lists are like. */
typedef struct {
    bool bools, integers, floats, negatives, above_int64;
} number_kinds;

static bool fits_shape(json_object *json, const rf_array *shape, int axis, number_kinds *kinds) {
    if (axis == shape->ndim) {
        bool is_integer = json_object_is_type(json, json_type_int);
        bool is_bool = json_object_is_type(json, json_type_boolean);
        kinds->bools |= is_bool;
        kinds->integers |= is_integer;
        kinds->floats |= json_object_is_type(json, json_type_double);
        kinds->negatives |= is_integer && json_object_get_int64(json) < 0;
        kinds->above_int64 |= is_integer && is_above_int64(json);
        return is_bool || rf_zarr_is_number(json);
    }
    if (!json_object_is_type(json, json_type_array) ||
        (int64_t)json_object_array_length(json) != shape->dim[axis])
        return false;
    for (int64_t i = 0; i < shape->dim[axis]; i++)
        if (!fits_shape(json_object_array_get_idx(json, (size_t)i), shape, axis + 1, kinds))
            return false;
    return true;
}

/* Returns the place after them. */
static char *put_numbers(json_object *json, rf_dtype dtype, char *to) {
    if (json_object_is_type(json, json_type_array)) {
        for (size_t i = 0; i < json_object_array_length(json); i++)
            to = put_numbers(json_object_array_get_idx(json, i), dtype, to);
        return to;
    }
    rf_scalar number = {.dtype = dtype};
    if (dtype == RF_BOOL) number.b8 = json_object_get_boolean(json) != 0;
    if (dtype == RF_I64) number.i64 = json_object_get_int64(json);
    if (dtype == RF_U64) number.u64 = json_object_get_uint64(json);
    if (dtype == RF_F64) number.f64 = json_object_get_double(json);
    return mempcpy(to, &number.bits, (size_t)rf_dtype_size(dtype));
}

static bool as_array(rf_arena *arena, json_object *json, rf_array *array) {
    *array = (rf_array){0};
    for (json_object *first = json; json_object_is_type(first, json_type_array);
         first = json_object_array_get_idx(first, 0)) {
        if (array->ndim == RF_MAX_DIMS || json_object_array_length(first) == 0) return false;
        array->dim[array->ndim++] = (int64_t)json_object_array_length(first);
    }
    number_kinds kinds = {0};
    if (!fits_shape(json, array, 0, &kinds) || (kinds.bools && (kinds.integers || kinds.floats)) ||
        (kinds.above_int64 && kinds.negatives))
        return false;
    array->dtype = kinds.bools         ? RF_BOOL
                   : kinds.floats      ? RF_F64
                   : kinds.above_int64 ? RF_U64
                                       : RF_I64;
    char *elements =
        rf_arena_alloc(arena, (size_t)rf_array_size(array), (size_t)rf_dtype_size(array->dtype));
    put_numbers(json, array->dtype, elements);
    array->data = elements;
    return true;
}

static rf_value text_value(rf_arena *arena, const char *text) {
    return (rf_value){.kind = RF_VALUE_TEXT, .text = rf_arena_copy(arena, text, strlen(text))};
}

rf_value rf_zarr_json_value(rf_arena *arena, json_object *json) {
    if (!json) return (rf_value){.kind = RF_VALUE_NONE};
    if (json_object_is_type(json, json_type_string)) return text_value(arena, rf_zarr_text(json));
    rf_array array;
    if (as_array(arena, json, &array)) return (rf_value){.kind = RF_VALUE_ARRAY, .array = array};
    bool is_dict = json_object_is_type(json, json_type_object);
    int count = is_dict ? 2 * json_object_object_length(json) : (int)json_object_array_length(json);
    rf_value *items = RF_NEW(arena, rf_value, count), *next = items;
    if (is_dict) {
        json_object_iter member;
        json_object_object_foreachC(json, member) {
            *next++ = text_value(arena, member.key);
            *next++ = rf_zarr_json_value(arena, member.val);
        }
    }
    for (int i = 0; !is_dict && i < count; i++)
        items[i] = rf_zarr_json_value(arena, json_object_array_get_idx(json, (size_t)i));
    return (rf_value){.kind = RF_VALUE_LIST, .items = items, .count = count, .is_dict = is_dict};
}

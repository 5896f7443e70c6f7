#include "io/output/json.h"

#include "base/float_bits.h"
#include "base/format.h"
#include "base/text.h"

#include <math.h>

_Noreturn static void out_of_memory(rf_arena *arena) {
    rf_raise(arena, RF_ERR_MEMORY, (rf_pos){0}, "out of memory while writing JSON");
}

/* A NULL child is JSON's null. */
static void attach(rf_arena *arena, json_object *parent, const char *key, json_object *child) {
    if (key ? json_object_object_add(parent, key, child) : json_object_array_add(parent, child)) {
        json_object_put(child);
        out_of_memory(arena);
    }
}

static json_object *add(rf_arena *arena, json_object *parent, const char *key, json_object *made) {
    if (!made) out_of_memory(arena);
    attach(arena, parent, key, made);
    return made;
}

json_object *rf_json_add_object(rf_arena *arena, json_object *parent, const char *key) {
    return add(arena, parent, key, json_object_new_object());
}

json_object *rf_json_add_array(rf_arena *arena, json_object *parent, const char *key) {
    return add(arena, parent, key, json_object_new_array());
}

void rf_json_add_integer(rf_arena *arena, json_object *parent, const char *key, int64_t number) {
    add(arena, parent, key, json_object_new_int64(number));
}

void rf_json_add_float(rf_arena *arena, json_object *parent, const char *key, double number) {
    const char *text = isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity";
    if (isfinite(number)) text = rf_format_scalar(arena, (rf_scalar){RF_F64, .f64 = number});
    add(arena, parent, key, json_object_new_double_s(number, text));
}

static json_object *new_text(rf_arena *arena, const char *text) {
    static const char replacement[] = "\xEF\xBF\xBD";
    char *valid = rf_arena_alloc(arena, strlen(text) + 1, strlen(replacement)), *end = valid;
    while (*text) {
        size_t length = (size_t)rf_utf8_decode(text, &(uint32_t){0});
        end = length ? mempcpy(end, text, length) : stpcpy(end, replacement);
        text += length ? length : 1;
    }
    return json_object_new_string(valid);
}

void rf_json_add_text(rf_arena *arena, json_object *parent, const char *key, const char *text) {
    add(arena, parent, key, new_text(arena, text));
}

const char *rf_json_quote(rf_arena *arena, const char *text) {
    enum { LONGEST_ESCAPE = 6 };
    char *quoted = rf_arena_alloc(arena, strlen(text) + 1, LONGEST_ESCAPE);
    json_object *made = new_text(arena, text);
    const char *written =
        made ? json_object_to_json_string_ext(made, JSON_C_TO_STRING_NOSLASHESCAPE) : NULL;
    if (written) memcpy(quoted, written, strlen(written) + 1);
    json_object_put(made);
    if (!*quoted) out_of_memory(arena);
    return quoted;
}

static void add_scalar(rf_arena *arena, json_object *parent, const char *key, rf_scalar x) {
    switch (x.dtype) {
    case RF_BOOL: add(arena, parent, key, json_object_new_boolean(x.b8)); break;
    case RF_I8: rf_json_add_integer(arena, parent, key, x.i8); break;
    case RF_I16: rf_json_add_integer(arena, parent, key, x.i16); break;
    case RF_I32: rf_json_add_integer(arena, parent, key, x.i32); break;
    case RF_I64: rf_json_add_integer(arena, parent, key, x.i64); break;
    case RF_F16: rf_json_add_float(arena, parent, key, rf_cast_f16_f32(x.f16)); break;
    case RF_F32: rf_json_add_float(arena, parent, key, x.f32); break;
    case RF_F64: rf_json_add_float(arena, parent, key, x.f64); break;
    default: add(arena, parent, key, json_object_new_uint64(x.bits)); break;
    }
}

/* `index` counts the parts of the array that span `axis` and the later axes. */
static void add_part(rf_arena *arena, json_object *parent, const char *key, const rf_array *array,
                     int axis, int64_t index) {
    if (axis == array->ndim) {
        add_scalar(arena, parent, key, rf_scalar_at(array->dtype, array->data, index));
        return;
    }
    json_object *list = rf_json_add_array(arena, parent, key);
    for (int64_t i = 0; i < array->dim[axis]; i++)
        add_part(arena, list, NULL, array, axis + 1, index * array->dim[axis] + i);
}

void rf_json_add_value(rf_arena *arena, json_object *parent, const char *key,
                       const rf_value *value) {
    switch (value->kind) {
    case RF_VALUE_NONE: attach(arena, parent, key, NULL); break;
    case RF_VALUE_TEXT: rf_json_add_text(arena, parent, key, value->text); break;
    case RF_VALUE_ARRAY: add_part(arena, parent, key, &value->array, 0, 0); break;
    case RF_VALUE_LIST: {
        if (value->is_dict) {
            json_object *dict = rf_json_add_object(arena, parent, key);
            for (int i = 0; i < value->count; i += 2)
                rf_json_add_value(arena, dict, value->items[i].text, &value->items[i + 1]);
            break;
        }
        json_object *list = rf_json_add_array(arena, parent, key);
        for (int i = 0; i < value->count; i++)
            rf_json_add_value(arena, list, NULL, &value->items[i]);
    }
    }
}

typedef struct {
    rf_arena *arena;
    json_object *root;
    void (*fill)(rf_arena *, json_object *, const void *);
    const void *context;
    int style;
    const char *text;
} document;

static void build(void *context) {
    document *built = context;
    built->fill(built->arena, built->root, built->context);
    size_t size;
    const char *text = json_object_to_json_string_length(built->root, built->style, &size);
    if (!text) out_of_memory(built->arena);
    built->text = rf_arena_copy(built->arena, text, size);
}

const char *rf_json_text(rf_arena *arena, bool indented,
                         void (*fill)(rf_arena *, json_object *, const void *context),
                         const void *context) {
    int layout = indented ? JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED : 0;
    document built = {.arena = arena,
                      .root = json_object_new_object(),
                      .fill = fill,
                      .context = context,
                      .style = layout | JSON_C_TO_STRING_NOSLASHESCAPE};
    if (!built.root) out_of_memory(arena);
    rf_error err = {0};
    rf_arena_guard(arena, build, &built, &err);
    json_object_put(built.root);
    if (err.status != RF_OK) rf_reraise(arena, &err, (rf_pos){0});
    return built.text;
}

static void add_only_value(rf_arena *arena, json_object *root, const void *value) {
    rf_json_add_value(arena, root, "", value);
}

const char *rf_json_value_text(rf_arena *arena, const rf_value *value) {
    const char *text = rf_json_text(arena, false, add_only_value, value) + strlen("{\"\":");
    return rf_arena_copy(arena, text, strlen(text) - 1);
}

#include "lang/object/strings.h"

#include "lang/object/str.h"
#include "lang/object/types.h"

bool rf_is_texts(const rf_object *x) {
    if (!rf_is_sequence(x)) return x->kind == RF_OBJECT_TEXT;
    for (int i = 0; i < x->count; i++)
        if (x->items[i]->kind != RF_OBJECT_TEXT) return false;
    return x->count > 0;
}

const rf_composite *rf_as_strings(rf_context *cx, rf_object *x) {
    const rf_composite *composite = rf_as_composite(cx, x);
    return composite && composite->type->kind == RF_TYPE_STRING ? composite : NULL;
}

rf_node *rf_literal_bytes(rf_context *cx, rf_names texts, int ndim, int64_t length) {
    rf_spend(cx, texts.count * length);
    char *bytes = RF_NEW(cx->arena, char, texts.count *length);
    for (int i = 0; i < texts.count; i++)
        memcpy(bytes + i * length, texts.at[i], strlen(texts.at[i]));
    rf_array array = {.dtype = RF_U8, .ndim = ndim, .dim = {texts.count}, .data = bytes};
    array.dim[ndim - 1] = length;
    return rf_graph_literal(cx->g, &array);
}

rf_names rf_to_texts(rf_context *cx, rf_object *x, const char *what) {
    rf_names texts = {0};
    for (int i = 0; i < (rf_is_sequence(x) ? x->count : 1); i++)
        RF_PUSH(cx->arena, texts, rf_to_text(cx, rf_is_sequence(x) ? x->items[i] : x, what));
    return texts;
}

static rf_strings literal_dictionary(rf_context *cx, rf_names texts, int64_t size) {
    rf_spend(cx, size + texts.count * (int64_t)sizeof(int64_t));
    char *bytes = RF_NEW(cx->arena, char, size + 1), *end = bytes;
    int64_t *lengths = RF_NEW(cx->arena, int64_t, texts.count);
    for (int i = 0; i < texts.count; i++) {
        lengths[i] = (int64_t)strlen(texts.at[i]);
        end = stpcpy(end, texts.at[i]);
    }
    rf_node *sizes = rf_graph_literal(cx->g, &(rf_array){RF_I64, 1, {texts.count}, lengths});
    rf_node *values = rf_graph_literal(cx->g, &(rf_array){RF_U8, 1, {size}, bytes});
    return rf_strings_of_rows(cx, rf_ragged_from_lengths(cx, values, sizes), &sizes->shape);
}

const rf_composite *rf_to_strings(rf_context *cx, rf_object *x, const char *what) {
    const rf_composite *strings = rf_as_strings(cx, x);
    if (strings) return strings;
    if (!rf_is_texts(x))
        RF_REFUSE_AS(cx, TYPE, "%s must be strings, not %s", what, rf_describe(cx, x));
    rf_names texts = rf_to_texts(cx, x, what);
    int64_t longest = 1, size = 0;
    for (int i = 0; i < texts.count; i++) {
        int64_t length = (int64_t)strlen(texts.at[i]);
        longest = RF_MAX(longest, length);
        size += length;
    }
    const rf_type *type = rf_type_as_text(cx, rf_type_of_strings(cx, 0));
    if (rf_lengths_are_uneven(cx, texts.count, (double)size, longest))
        return rf_composite_of_strings(cx, type, literal_dictionary(cx, texts, size));
    return rf_composite_of_leaf(cx, type,
                                rf_literal_bytes(cx, texts, rf_is_sequence(x) ? 2 : 1, longest));
}

rf_object *rf_attribute_as_array(rf_context *cx, rf_object *x) {
    if (!rf_is_attribute_array(x)) return x;
    if (x->count) return rf_new_composite(cx, rf_to_strings(cx, x, "this attribute"));
    rf_shape shape = rf_graph_known_shape(cx->g, 2, (int64_t[]){0, 1});
    rf_node *bytes = rf_graph_full(cx->g, &shape, rf_int_as(cx, 0, RF_U8));
    return rf_new_composite(
        cx, rf_composite_of_leaf(cx, rf_type_as_text(cx, rf_type_of_strings(cx, 0)), bytes));
}

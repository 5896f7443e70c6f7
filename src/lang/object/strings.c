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

const rf_composite *rf_to_strings(rf_context *cx, rf_object *x, const char *what) {
    const rf_composite *strings = rf_as_strings(cx, x);
    if (strings) return strings;
    if (!rf_is_texts(x))
        RF_REFUSE_AS(cx, TYPE, "%s must be strings, not %s", what, rf_describe(cx, x));
    rf_names texts = rf_to_texts(cx, x, what);
    int64_t longest = 1;
    for (int i = 0; i < texts.count; i++) longest = RF_MAX(longest, (int64_t)strlen(texts.at[i]));
    rf_node *bytes = rf_literal_bytes(cx, texts, rf_is_sequence(x) ? 2 : 1, longest);
    return rf_composite_of_leaf(cx, rf_type_as_text(cx, rf_type_of_strings(cx, 0)), bytes);
}

/* The host computes one number at a time, so the bytes are fetched eight to a number. */
static const char *compute_string(rf_context *cx, rf_node *bytes) {
    int64_t length = bytes->shape.dim[0];
    rf_spend(cx, length);
    if (bytes->kind == RF_NODE_LITERAL)
        return rf_arena_copy(cx->arena, bytes->data, (size_t)length);
    char *text = RF_NEW(cx->arena, char, length + 9);
    for (int64_t start = 0; start < length && (!start || text[start - 1]); start += 8) {
        rf_node *word = rf_int_as(cx, 0, RF_U64);
        for (int k = 0; k < 8; k++) {
            rf_node *byte = rf_graph_lookup(cx->g, bytes, rf_int(cx, start + k));
            byte = rf_with(cx, RF_OP_SHIFT_LEFT, rf_cast(cx, byte, RF_U64), 8 * k);
            word = rf_binary(cx, RF_OP_OR, word, byte);
        }
        uint64_t bits = rf_compute_now(cx, word).u64;
        for (int k = 0; k < 8; k++) text[start + k] = (char)(bits >> 8 * k);
    }
    return text;
}

rf_object *rf_scalar_string_as_text(rf_context *cx, rf_object *x) {
    const rf_composite *strings = rf_as_strings(cx, x);
    if (!strings || strings->shape.ndim) return x;
    return rf_new_text(cx, compute_string(cx, rf_leaf_node(cx, strings, 0)));
}

rf_object *rf_attribute_as_array(rf_context *cx, rf_object *x) {
    if (!rf_is_attribute_array(x)) return x;
    if (x->count) return rf_new_composite(cx, rf_to_strings(cx, x, "this attribute"));
    rf_shape shape = rf_graph_known_shape(cx->g, 2, (int64_t[]){0, 1});
    rf_node *bytes = rf_graph_full(cx->g, &shape, rf_int_as(cx, 0, RF_U8));
    return rf_new_composite(
        cx, rf_composite_of_leaf(cx, rf_type_as_text(cx, rf_type_of_strings(cx, 0)), bytes));
}

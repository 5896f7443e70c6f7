#include "lang/numpy/text/conversion.h"

#include "lang/numpy/text/operands.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/str.h"
#include "lang/object/types.h"
#include "lang/strings/functions.h"

typedef struct {
    bool is_text;
    int64_t length; /* the most bytes or characters, or 0 for as many as it takes */
} string_dtype;

static bool try_string_dtype(rf_context *cx, rf_object *dtype, string_dtype *out) {
    const rf_type *type = rf_try_type(cx, dtype);
    if (type) {
        *out = (string_dtype){type->is_text, .length = type->length};
        return type->kind == RF_TYPE_STRING &&
               (type->is_text || type->length || dtype->kind == RF_OBJECT_TYPE);
    }
    const char *name =
        dtype->kind == RF_OBJECT_FUNCTION ? dtype->function->name : rf_plain_text(dtype);
    if (!name) return false;
    if (!strcmp(name, "bytes")) name = "S";
    name += *name == '|' || *name == '<';
    rf_wide length = 0;
    if (*name != 'S' && *name != 'U' && *name != 'T') return false;
    if (name[1] && (!rf_numeral_read_integer(cx->arena, name + 1, &length) || length < 0 ||
                    length > RF_MAX_ITEMS))
        return false;
    *out = (string_dtype){*name != 'S', (int64_t)length};
    return true;
}

/* What NumPy allows for any number of that dtype. */
static int64_t usual_length(rf_dtype dtype) {
    static const int64_t of_unsigned[] = {[1] = 3, [2] = 5, [4] = 10, [8] = 20};
    if (!rf_dtype_is_integer(dtype)) return dtype == RF_BOOL ? 5 : 32;
    return of_unsigned[rf_dtype_size(dtype)] + rf_dtype_is_signed(dtype);
}

static rf_object *numbers_as_strings(rf_context *cx, rf_node *x, string_dtype to) {
    rf_strings s = {.node = rf_print_numbers(cx, x)};
    if (to.length && to.length < rf_padded_width(s.node)) s.node = rf_cut_strings(cx, s, to.length);
    return rf_new_strings(
        cx, rf_type_of_result(cx, to.is_text, to.length ? to.length : usual_length(x->dtype)), s);
}

static rf_object *strings_as_strings(rf_context *cx, rf_strings s, string_dtype to) {
    if (!to.is_text)
        s = (rf_strings){.node =
                             to.length ? rf_cut_strings(cx, s, to.length) : rf_pad_strings(cx, s)};
    if (to.is_text && to.length) {
        if (s.dictionary || rf_padded_width(s.node) > 4 * to.length)
            s = (rf_strings){
                .node = rf_cut_strings(cx, s, 4 * to.length)}; /* no character takes more */
        s = rf_change_strings(
            cx, s,
            &(rf_text_call){RF_TEXT_CUT, RF_TEXT_IS_UTF8, .numbers = {rf_int(cx, to.length)}});
    }
    return rf_new_strings(
        cx, rf_type_of_result(cx, to.is_text, to.is_text ? 0 : rf_padded_width(s.node)), s);
}

rf_object *rf_convert_text(rf_context *cx, rf_object *x, rf_object *dtype) {
    string_dtype to;
    rf_dtype number;
    if (!rf_is_texts(x) && !rf_as_strings(cx, x)) {
        if (!try_string_dtype(cx, dtype, &to) || rf_as_composite(cx, x) ||
            (rf_is_sequence(x) && !x->count))
            return NULL;
        return numbers_as_strings(cx, rf_to_node(cx, x), to);
    }
    bool gives_numbers = rf_try_dtype(cx, dtype, &number);
    if (!gives_numbers && (rf_try_type(cx, dtype) || !try_string_dtype(cx, dtype, &to)))
        return NULL;
    rf_string_operand from = rf_to_string_operand(cx, x, "this");
    if (!gives_numbers) return strings_as_strings(cx, from.strings, to);
    return rf_new_ndarray(cx, rf_parse_numbers(cx, from.strings, rf_is_text(from.type), number));
}

#include "lang/numpy/text/operands.h"

#include "lang/object/types.h"

const rf_type *rf_type_of_result(rf_context *cx, bool is_text, int64_t length) {
    return is_text ? rf_type_as_text(cx, rf_type_of_strings(cx, 0))
                   : rf_type_of_strings(cx, length);
}

rf_object *rf_new_strings(rf_context *cx, const rf_type *type, rf_strings s) {
    if (type->length) s = (rf_strings){.node = rf_cut_strings(cx, s, type->length)};
    return rf_new_composite(cx, rf_composite_of_strings(cx, type, s));
}

rf_string_operand rf_to_string_operand(rf_context *cx, rf_object *x, const char *what) {
    const rf_composite *strings = rf_to_strings(cx, x, what);
    return (rf_string_operand){rf_coded_leaf(cx, strings, 0), strings->type, rf_is_texts(x)};
}

bool rf_combine_to_text(const rf_string_operand *a, const rf_string_operand *b) {
    if (a->is_literal != b->is_literal) return rf_is_text(a->is_literal ? b->type : a->type);
    return rf_is_text(a->type) || rf_is_text(b->type);
}

static bool can_be_fixed(const rf_string_operand *x) {
    return x->type->length || (x->is_literal && !x->strings.dictionary);
}

bool rf_combine_to_fixed(const rf_string_operand *a, const rf_string_operand *b) {
    return !rf_combine_to_text(a, b) && can_be_fixed(a) && can_be_fixed(b);
}

/* NumPy's module `strings`. */
#include "lang/strings/functions.h"

#include "lang/lower/promotion.h"
#include "lang/numpy/sorting/string_arrays.h"
#include "lang/numpy/text/operands.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"

/* A call's first argument, and the operation that its variant names. */
typedef struct {
    rf_string_operand a;
    rf_text_call call;
    bool is_text;
} string_call;

/* `others` more of its arguments are strings. */
static string_call read_call(rf_context *cx, const rf_call *call, int others) {
    string_call c = {rf_to_string_operand(cx, call->arg[0], "the first argument"),
                     .call.op = (rf_text_op)call->variant};
    c.is_text = rf_is_text(c.a.type);
    for (int i = 0; i < others; i++) {
        rf_string_operand other = rf_to_string_operand(
            cx, call->arg[1 + i], i ? "the third argument" : "the second argument");
        c.call.strings[i] = other.strings;
        if (!i) c.is_text = rf_combine_to_text(&c.a, &other);
    }
    c.call.flags = c.is_text ? RF_TEXT_IS_UTF8 : 0;
    return c;
}

static rf_node *read_integers(rf_context *cx, rf_object *x, int64_t otherwise, const char *what) {
    if (!x) return rf_int(cx, otherwise);
    rf_node *node = rf_to_node(cx, x);
    if (rf_dtype_is_float(node->dtype))
        RF_REFUSE_AS(cx, TYPE, "%s must be an integer, not %s", what, rf_describe(cx, x));
    return rf_cast_saturating(cx, node, RF_I64);
}

static rf_object *call_str_len(rf_context *cx, const rf_call *call) {
    string_call c = read_call(cx, call, 0);
    return rf_new_array(cx, rf_measure_strings(cx, c.a.strings, &c.call));
}

static rf_object *call_search(rf_context *cx, const rf_call *call) {
    enum { START = 2, END };
    string_call c = read_call(cx, call, 1);
    c.call.numbers[0] = read_integers(cx, call->arg[START], 0, "start");
    c.call.numbers[1] = read_integers(cx, call->arg[END], INT64_MAX, "end");
    return rf_new_array(cx, rf_measure_strings(cx, c.a.strings, &c.call));
}

static rf_object *call_has_affix(rf_context *cx, const rf_call *call) {
    const rf_composite *strings = rf_to_strings(cx, call->arg[0], "the first argument");
    rf_object *affix = rf_scalar_string_as_text(cx, call->arg[1]);
    if (affix->kind == RF_OBJECT_TEXT && !call->arg[2] && !call->arg[3] &&
        !rf_coded_leaf(cx, strings, 0).dictionary)
        return rf_has_affix(cx, strings, rf_to_text(cx, affix, "the second argument"),
                            call->variant == RF_TEXT_ENDS_WITH);
    return rf_new_array(cx, rf_cast(cx, call_search(cx, call)->node, RF_BOOL));
}

/* Fixed bytes give fixed bytes, as wide as the operation makes them. */
static rf_object *changed(rf_context *cx, const string_call *c, bool is_fixed) {
    rf_strings s = rf_change_strings(cx, c->a.strings, &c->call);
    if (is_fixed && s.dictionary) /* from its arguments */
        s = (rf_strings){.node = c->call.fits_longest ? rf_pad_strings(cx, s)
                                                      : rf_cut_strings(cx, s, c->a.type->length)};
    int64_t length = is_fixed ? rf_padded_width(s.node) : 0;
    rf_object *result = rf_new_strings(cx, rf_type_of_result(cx, c->is_text, length), s);
    return c->a.is_literal && c->is_text ? rf_scalar_string_as_text(cx, result) : result;
}

static rf_object *call_change_case(rf_context *cx, const rf_call *call) {
    string_call c = read_call(cx, call, 0);
    return changed(cx, &c, c.a.type->length);
}

static rf_object *call_strip(rf_context *cx, const rf_call *call) {
    string_call c = read_call(cx, call, call->arg[1] != NULL);
    if (!call->arg[1]) c.call.flags |= RF_TEXT_STRIPS_SPACES;
    return changed(cx, &c, c.a.type->length);
}

static rf_object *call_replace(rf_context *cx, const rf_call *call) {
    string_call c = read_call(cx, call, 2);
    c.call.numbers[0] = read_integers(cx, call->arg[3], -1, "count");
    c.call.fits_longest = c.a.type->length && !c.is_text;
    return changed(cx, &c, c.call.fits_longest);
}

static rf_object *call_add(rf_context *cx, const rf_call *call) {
    string_call c = read_call(cx, call, 1);
    rf_string_operand b = rf_to_string_operand(cx, call->arg[1], "the second argument");
    return changed(cx, &c, rf_combine_to_fixed(&c.a, &b));
}

const rf_function rf_text_functions[] = {
    {"str_len", "x", RF_IN_NUMPY_STRINGS, call_str_len, RF_TEXT_LENGTH},
    {"find", "a sub start? end?", RF_IN_NUMPY_STRINGS, call_search, RF_TEXT_FIND},
    {"rfind", "a sub start? end?", RF_IN_NUMPY_STRINGS, call_search, RF_TEXT_RFIND},
    {"count", "a sub start? end?", RF_IN_NUMPY_STRINGS, call_search, RF_TEXT_COUNT},
    {"startswith", "a prefix start? end?", RF_IN_NUMPY_STRINGS, call_has_affix,
     RF_TEXT_STARTS_WITH},
    {"endswith", "a suffix start? end?", RF_IN_NUMPY_STRINGS, call_has_affix, RF_TEXT_ENDS_WITH},
    {"lower", "a", RF_IN_NUMPY_STRINGS, call_change_case, RF_TEXT_LOWER},
    {"upper", "a", RF_IN_NUMPY_STRINGS, call_change_case, RF_TEXT_UPPER},
    {"strip", "a chars?", RF_IN_NUMPY_STRINGS, call_strip, RF_TEXT_STRIP},
    {"lstrip", "a chars?", RF_IN_NUMPY_STRINGS, call_strip, RF_TEXT_LSTRIP},
    {"rstrip", "a chars?", RF_IN_NUMPY_STRINGS, call_strip, RF_TEXT_RSTRIP},
    {"replace", "a old new count?", RF_IN_NUMPY_STRINGS, call_replace, RF_TEXT_REPLACE},
    {"add", "x1 x2", RF_IN_NUMPY_STRINGS, call_add, RF_TEXT_ADD},
    {0},
};

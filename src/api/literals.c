/* Python's own values. They need no trying, so making one is local and takes no turn. */
#include "api/values.h"

static riffle_value *literal(riffle_context *context, rf_expression_kind kind, const char *text,
                             int count, riffle_value *const *items) {
    rf_error err = {0};
    riffle_value *value = rf_value_compose(context, kind, text, NULL, count, items, &err);
    return rf_value_hand_over(value, context ? rf_api_report(&err) : rf_api_refuse_null("context"));
}

static riffle_value *number(riffle_context *context, rf_numeral numeral) {
    riffle_value *value = literal(context, RF_EXPRESSION_NUMBER, "", 0, NULL);
    if (value) value->expression->number = numeral;
    return value;
}

riffle_value *riffle_none(riffle_context *context) {
    return literal(context, RF_EXPRESSION_NONE, "", 0, NULL);
}

riffle_value *riffle_ellipsis(riffle_context *context) {
    return literal(context, RF_EXPRESSION_ELLIPSIS, "", 0, NULL);
}

riffle_value *riffle_bool(riffle_context *context, bool value) {
    return number(context, (rf_numeral){.type = RF_BOOL, .integer = value});
}

riffle_value *riffle_int(riffle_context *context, int64_t value) {
    return number(context, (rf_numeral){.type = RF_I64, .integer = value});
}

riffle_value *riffle_uint(riffle_context *context, uint64_t value) {
    return number(context, (rf_numeral){.type = RF_I64, .integer = value});
}

riffle_value *riffle_float(riffle_context *context, double value) {
    return number(context, (rf_numeral){.type = RF_F64, .real = value});
}

riffle_value *riffle_text(riffle_context *context, const char *utf8) {
    return literal(context, RF_EXPRESSION_TEXT, utf8, 0, NULL);
}

riffle_value *riffle_tuple(riffle_context *context, int count, riffle_value *const *items) {
    return literal(context, RF_EXPRESSION_TUPLE, "", count, items);
}

riffle_value *riffle_list(riffle_context *context, int count, riffle_value *const *items) {
    return literal(context, RF_EXPRESSION_LIST, "", count, items);
}

riffle_value *riffle_slice(riffle_context *context, riffle_value *start, riffle_value *stop,
                           riffle_value *step) {
    return literal(context, RF_EXPRESSION_SLICE, "", RIFFLE_ARGS(start, stop, step));
}

riffle_value *riffle_keyword(riffle_context *context, const char *name, riffle_value *value) {
    return literal(context, RF_EXPRESSION_KEYWORD, name, 1, &value);
}

/* src/lang/numpy/text/operands.h: what the functions of strings share. */
#ifndef RF_LANG_NUMPY_TEXT_OPERANDS_H
#define RF_LANG_NUMPY_TEXT_OPERANDS_H
#include "lang/object/strings.h"

/* Whether such strings are characters in UTF-8, as str has them, and not bytes. */
static inline bool rf_is_text(const rf_type *strings) {
    return strings->is_text || strings->is_utf8;
}

/* Of strings that a function has made: text, or bytes of that length, which is 0 if it varies. */
const rf_type *rf_type_of_result(rf_context *cx, bool is_text, int64_t length);
rf_object *rf_new_strings(rf_context *cx, const rf_type *type, rf_strings s);

typedef struct {
    rf_strings strings;
    const rf_type *type;
    bool is_literal; /* Python's own, which are text, but serve as bytes beside bytes */
} rf_string_operand;
rf_string_operand rf_to_string_operand(rf_context *cx, rf_object *x, const char *what);

/* What strings of both are: whether text, and whether bytes of a fixed length. */
bool rf_combine_to_text(const rf_string_operand *a, const rf_string_operand *b);
bool rf_combine_to_fixed(const rf_string_operand *a, const rf_string_operand *b);
#endif

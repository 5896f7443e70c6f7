/* src/lang/strings/functions.h: the operations of kernels/math/text_op.h on arrays of strings of
 * either form. The operands are broadcast together. */
#ifndef RF_LANG_STRINGS_FUNCTIONS_H
#define RF_LANG_STRINGS_FUNCTIONS_H
#include "lang/strings/dictionary.h"

/* What an operation takes beside the strings. Those that it does not take are zeros. */
typedef struct {
    rf_text_op op;
    int flags;
    rf_node *numbers[2]; /* of 8 bytes */
    rf_strings strings[2];
    bool fits_longest; /* padded results are to be no wider than their longest */
} rf_text_call;

/* The int64 that the operation gives, or how many bytes its string would have. */
rf_node *rf_measure_strings(rf_context *cx, rf_strings s, const rf_text_call *call);
/* For one that gives a string. If that may be much longer, a pass finds out how much. */
rf_strings rf_change_strings(rf_context *cx, rf_strings s, const rf_text_call *call);

/* How many bytes each has. */
rf_node *rf_string_sizes(rf_context *cx, rf_strings s);
/* XXH64 of each. The seed is uint64: a scalar, or of the strings' shape. */
rf_node *rf_hash_strings(rf_context *cx, rf_strings s, rf_node *seed);

/* As NumPy's astype. The run fails at a string that is no such number, and quotes it. */
rf_node *rf_parse_numbers(rf_context *cx, rf_strings s, bool is_utf8, rf_dtype dtype);
/* The other way round, as padded bytes. */
rf_node *rf_print_numbers(rf_context *cx, rf_node *x);
#endif

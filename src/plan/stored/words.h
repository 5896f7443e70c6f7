/* src/plan/stored/words.h: the words that stand for enums in a stored plan, and the fields that
 * each kind of node has there. They are a stored format: add to them, but never change one. Dtypes
 * and operations go by the names in base/dtype.h and kernels/math/op.h. Private to this folder. */
#ifndef RF_PLAN_STORED_WORDS_H
#define RF_PLAN_STORED_WORDS_H
#include "graph/node.h"

/* Gives the word for a value of one enum, or NULL for the first value past its end. */
typedef const char *rf_vocabulary(int value);
rf_vocabulary rf_kind_word, rf_dtype_word, rf_op_word, rf_combine_word, rf_line_op_word,
    rf_accumulator_word, rf_cell_rule_word, rf_statistic_word, rf_slot_word;

static const char rf_hex_digits[] = "0123456789abcdef";

/* A node's line has its fields in this order, after its operands. */
typedef enum {
    RF_FIELD_BITS = 1 << 0,
    RF_FIELD_DATA = 1 << 1,
    RF_FIELD_DATASET = 1 << 2,
    RF_FIELD_OP = 1 << 3,
    RF_FIELD_MESSAGE = 1 << 4,
    RF_FIELD_VIEW = 1 << 5,
    RF_FIELD_COMBINE = 1 << 6,
    RF_FIELD_EXCLUSIVE = 1 << 7,
    RF_FIELD_LINE_OP = 1 << 8,
    RF_FIELD_ACCUMULATOR = 1 << 9,
    RF_FIELD_STATISTIC = 1 << 10,
    RF_FIELD_AXIS = 1 << 11,
    RF_FIELD_AXES = 1 << 12,
    RF_FIELD_PERIOD = 1 << 13,
} rf_node_field;
unsigned rf_fields_of(rf_node_kind kind);
#endif

/* No switch has a default, so the compiler asks for the word of a new enumerator. */
#include "plan/stored/words.h"

#include "plan/stored/slots.h"

typedef struct {
    const char *word;
    unsigned fields;
} kind_form;

static kind_form form_of(rf_node_kind kind) {
    switch (kind) {
    case RF_NODE_CONST: return (kind_form){"const", RF_FIELD_BITS};
    case RF_NODE_LITERAL: return (kind_form){"literal", RF_FIELD_DATA};
    case RF_NODE_SOURCE: return (kind_form){"source", RF_FIELD_DATASET};
    case RF_NODE_IOTA: return (kind_form){"iota", RF_FIELD_AXIS};
    case RF_NODE_FULL: return (kind_form){"full", 0};
    case RF_NODE_MAP: return (kind_form){"map", RF_FIELD_OP};
    case RF_NODE_CHECK: return (kind_form){"check", RF_FIELD_MESSAGE | RF_FIELD_PERIOD};
    case RF_NODE_LOOKUP: return (kind_form){"lookup", 0};
    case RF_NODE_SEARCH: return (kind_form){"search", 0};
    case RF_NODE_VIEW: return (kind_form){"view", RF_FIELD_VIEW};
    case RF_NODE_RESHAPE: return (kind_form){"reshape", 0};
    case RF_NODE_CONCAT: return (kind_form){"concat", RF_FIELD_AXIS};
    case RF_NODE_SLICE: return (kind_form){"slice", 0};
    case RF_NODE_CONCAT_ROWS: return (kind_form){"concat_rows", 0};
    case RF_NODE_STRIDED: return (kind_form){"strided", 0};
    case RF_NODE_SORT: return (kind_form){"sort", 0};
    case RF_NODE_PLACE: return (kind_form){"place", 0};
    case RF_NODE_MERGE: return (kind_form){"merge", 0};
    case RF_NODE_GATHER: return (kind_form){"gather", 0};
    case RF_NODE_PICK: return (kind_form){"pick", 0};
    case RF_NODE_FIND: return (kind_form){"find", 0};
    case RF_NODE_FILTER: return (kind_form){"filter", 0};
    case RF_NODE_SCAN:
        return (kind_form){"scan", RF_FIELD_COMBINE | RF_FIELD_EXCLUSIVE | RF_FIELD_PERIOD};
    case RF_NODE_ROLLING: return (kind_form){"rolling", RF_FIELD_STATISTIC};
    case RF_NODE_ROW_SCAN: return (kind_form){"row_scan", RF_FIELD_COMBINE | RF_FIELD_AXIS};
    case RF_NODE_ROW_REDUCE: return (kind_form){"row_reduce", RF_FIELD_COMBINE | RF_FIELD_AXES};
    case RF_NODE_ROW_SELECT: return (kind_form){"row_select", RF_FIELD_LINE_OP};
    case RF_NODE_PRODUCT: return (kind_form){"product", RF_FIELD_AXIS};
    case RF_NODE_BUNDLE: return (kind_form){"bundle", 0};
    case RF_NODE_ACCUMULATOR:
        return (kind_form){"accumulator", RF_FIELD_ACCUMULATOR | RF_FIELD_AXES};
    case RF_NODE_AGGREGATE: return (kind_form){"aggregate", RF_FIELD_STATISTIC | RF_FIELD_AXES};
    case RF_NODE_FINISH: return (kind_form){"finish", RF_FIELD_STATISTIC};
    }
    return (kind_form){0};
}

const char *rf_kind_word(int value) { return form_of((rf_node_kind)value).word; }

unsigned rf_fields_of(rf_node_kind kind) { return form_of(kind).fields; }

const char *rf_dtype_word(int value) {
    return value < RF_DTYPE_COUNT ? rf_dtype_name((rf_dtype)value) : NULL;
}

const char *rf_op_word(int value) {
    return value < RF_OP_COUNT ? rf_op_describe((rf_op)value)->name : NULL;
}

const char *rf_combine_word(int value) {
    switch ((rf_combine)value) {
    case RF_COMBINE_ADD: return "add";
    case RF_COMBINE_MAX: return "max";
    case RF_COMBINE_HASH: return "hash";
    }
    return NULL;
}

const char *rf_line_op_word(int value) {
    if (value >= RF_LINE_TEXT && value <= RF_LINE_LAST_TEXT)
        return rf_text_op_describe((rf_text_op)(value - RF_LINE_TEXT)).name;
    switch ((rf_line_op)value) {
    case RF_LINE_SELECT: return "select";
    case RF_LINE_ORDER: return "order";
    case RF_LINE_TAKE: return "take";
    case RF_LINE_HASH: return "hash";
    case RF_LINE_HASH_UNPADDED: return "hash_unpadded";
    case RF_LINE_CORRELATE: return "correlate";
    case RF_LINE_TEXT:
    case RF_LINE_LAST_TEXT: break;
    }
    return NULL;
}

const char *rf_accumulator_word(int value) {
    switch ((rf_accumulator)value) {
    case RF_ACC_COUNT: return "count";
    case RF_ACC_MAX: return "max";
    case RF_ACC_SIGNED: return "signed";
    case RF_ACC_UNSIGNED: return "unsigned";
    case RF_ACC_UNSIGNED_SQUARE: return "unsigned_square";
    case RF_ACC_FLOAT32: return "float32";
    case RF_ACC_FLOAT32_SQUARED: return "float32_squared";
    case RF_ACC_FLOAT64: return "float64";
    case RF_ACC_FLOAT64_SQUARE: return "float64_square";
    }
    return NULL;
}

const char *rf_cell_rule_word(int value) {
    switch ((rf_cell_rule)value) {
    case RF_CELL_SINGLE: return "single";
    case RF_CELL_COLUMN: return "column";
    case RF_CELL_KEYED: return "keyed";
    case RF_CELL_PAIR: return "pair";
    case RF_CELL_TRIANGLE: return "triangle";
    }
    return NULL;
}

const char *rf_statistic_word(int value) {
    switch ((rf_statistic)value) {
    case RF_SUM: return "sum";
    case RF_MIN: return "min";
    case RF_MAX: return "max";
    case RF_MEAN: return "mean";
    case RF_VAR: return "var";
    case RF_STD: return "std";
    }
    return NULL;
}

const char *rf_slot_word(int value) {
    switch ((rf_slot_kind)value) {
    case RF_SLOT_SPACE: return "space";
    case RF_SLOT_FAULT: return "fault";
    case RF_SLOT_SCAN: return "scan";
    case RF_SLOT_FAMILY: return "family";
    case RF_SLOT_ACCUMULATOR: return "accumulator";
    case RF_SLOT_KINDS: break;
    }
    return NULL;
}

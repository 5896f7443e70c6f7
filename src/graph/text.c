#include "graph/text.h"

#include "graph/intern.h"

#include <assert.h>

static bool has_lines_of(const rf_node *x, const rf_node *node) {
    return x->shape.ndim == 3 && x->shape.rows == node->shape.rows &&
           x->shape.dim[1] == node->shape.dim[1] && x->shape.dim[2] > 0;
}

bool rf_text_node_is_sound(const rf_node *node) {
    rf_text_op op = rf_text_op_of(node);
    if (node->arg_count != 2) return false;
    const rf_node *strings = node->args[0], *arguments = node->args[1];
    rf_text_op_info info = rf_text_op_describe(op);
    if (!has_lines_of(node, node) || !has_lines_of(strings, node) ||
        !has_lines_of(arguments, node) || arguments->dtype != RF_U8 ||
        arguments->shape.dim[2] < 1 + 8 * info.numbers)
        return false;
    bool takes_number = op >= RF_TEXT_PRINT_SIGNED && op <= RF_TEXT_PRINT_FLOAT;
    if (takes_number ? strings->shape.dim[2] != 1 || strings->dtype == RF_U8
                     : strings->dtype != RF_U8)
        return false;
    if (info.result == 'p') return node->dtype == RF_U64 && node->shape.dim[2] == RF_PARSED_WORDS;
    return node->dtype == RF_I64 ? node->shape.dim[2] == 1
                                 : node->dtype == RF_U8 && info.result == 's';
}

rf_node *rf_graph_text(rf_graph *g, rf_text_op op, rf_node *strings, rf_node *arguments,
                       rf_dtype dtype, int64_t length) {
    rf_node draft = {.kind = RF_NODE_ROW_SELECT,
                     .line_op = (rf_line_op)(RF_LINE_TEXT + op),
                     .dtype = dtype,
                     .shape = strings->shape,
                     RF_OPERANDS(strings, arguments)};
    draft.shape.dim[2] = length;
    assert(rf_text_node_is_sound(&draft));
    return rf_graph_intern(g, draft);
}

#include "graph/spans.h"

#include "graph/index_map.h"

bool rf_graph_spans_of(rf_graph *g, rf_node *x, rf_spans *out) {
    *out = (rf_spans){x, .step = 1, .rows = 1};
    if (x->kind == RF_NODE_STRIDED && !rf_strided_spans(g, x, out)) return false;
    if (x->kind == RF_NODE_SLICE) {
        const rf_node *start = x->args[1], *step = x->args[2];
        if (start->kind != RF_NODE_CONST || step->kind != RF_NODE_CONST) return false;
        *out = (rf_spans){x->args[0], start->value.i64, step->value.i64, 1};
    }
    return out->source->kind == RF_NODE_SOURCE;
}

rf_node *rf_graph_read_spans(rf_graph *g, const rf_node *x, rf_spans spans, rf_node *index) {
    rf_node *first =
        rf_graph_scale(g, index, rf_graph_int(g, spans.step), rf_graph_int(g, spans.start));
    rf_shape shape = rf_shape_of(index->shape.rows, x->shape.ndim, x->shape.dim);
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_GATHER,
                                        .dtype = x->dtype,
                                        .shape = shape,
                                        .span_rows = (int)spans.rows,
                                        RF_OPERANDS(spans.source, first)});
}

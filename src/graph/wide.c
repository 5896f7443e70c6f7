#include "graph/frame.h"

rf_shape rf_narrow_shape(rf_graph *g, const rf_shape *shape) {
    rf_node *size = rf_term_times(g, shape->rows->length, rf_graph_int(g, rf_shape_width(shape)));
    return rf_shape_of(rf_graph_rows(g, size), 1, shape->dim);
}

#include "lang/inputs/sequences.h"

#include "base/source.h"
#include "lang/lower/range_analysis.h"

rf_sequences rf_read_sequences(rf_context *cx, const rf_file_object *dataset, int leaf) {
    rf_graph *g = cx->g;
    const rf_sequences_info *info;
    RF_ASK(cx, dataset->at, sequences, dataset->input, dataset->name, leaf, &info);
    rf_sequences s = {.offsets = rf_graph_source(g, info->offsets),
                      .lengths = rf_graph_source(g, info->lengths),
                      .values = info->values ? rf_graph_source(g, info->values) : NULL,
                      .longest = info->longest,
                      .total = info->total,
                      .has_zeros = info->has_zeros};
    rf_node *one = rf_int(cx, 1);
    s.starts = rf_graph_slice(g, s.offsets, s.lengths->shape.rows, rf_int(cx, 0), one);
    s.ends = rf_graph_slice(g, s.offsets, s.lengths->shape.rows, one, one);
    rf_value_range within = {0, info->values ? info->values->dim[0] : INT64_MAX, true};
    rf_declare_value_range(cx, s.offsets, within);
    rf_declare_value_range(cx, s.starts, within);
    rf_declare_value_range(cx, s.ends, within);
    rf_declare_value_range(cx, s.lengths, (rf_value_range){0, s.longest, false});
    return s;
}

/* Arrays that are kept for later computations, each in a store of its own. */
#include "runner/sink/kinds.h"
#include "runner/state/persisted.h"

static rf_persisted *persisted_of(const rf_pipeline *p, const rf_sink *sink) {
    return p->context->outputs->arrays[sink->target].wanted->sink.context;
}

static rf_status address(rf_sinks *sinks, const rf_sink *sink, rf_delivery *delivery,
                         rf_error *err) {
    const rf_pipeline *p = sinks->pipeline;
    rf_persisted *persisted = persisted_of(p, sink);
    persisted->rows.row_bytes = rf_node_row_bytes(sink->node);
    return rf_store_append(&persisted->store, &persisted->rows, p->spaces[sink->space].counts,
                           p->ranks->rank, p->ranks->count, &delivery->to, err);
}

static void begin(rf_sinks *sinks) {
    const rf_pipeline *p = sinks->pipeline;
    for (int i = 0; i < p->program->sinks.count; i++)
        if (p->program->sinks.at[i].kind == RF_TO_PERSISTED)
            rf_persisted_begin(persisted_of(p, &p->program->sinks.at[i]), p->context->machine);
}

static void end(rf_sinks *sinks) {
    const rf_pipeline *p = sinks->pipeline;
    for (int i = 0; i < p->program->sinks.count; i++)
        if (p->program->sinks.at[i].kind == RF_TO_PERSISTED)
            rf_persisted_end(persisted_of(p, &p->program->sinks.at[i]), p->context->machine);
}

const rf_sink_table rf_persisted_sink = {.address = address,
                                         .grid = rf_sinks_copy_grid,
                                         .move = rf_sinks_copy,
                                         .open = begin,
                                         .close = end};

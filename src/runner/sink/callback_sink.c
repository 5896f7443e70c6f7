/* Batches for the caller's callbacks. A callback sees the columns themselves, unless they are on a
 * device and it wants them on the host. Its arrays are consecutive sinks of the program. */
#include "runner/sink/kinds.h"

/* Both are by sink. */
typedef struct rf_callback_sinks {
    char **downloads;
    rf_array *arrays;
} rf_callback_sinks;

static const rf_output_array *wanted_by(const rf_sinks *sinks, const rf_sink *sink) {
    return sinks->pipeline->context->outputs->arrays[sink->target].wanted;
}

static bool downloads(const rf_sinks *sinks, const rf_sink *sink) {
    return sink->kind == RF_TO_CALLBACK && sinks->pipeline->medium == RF_IN_DEVICE &&
           !wanted_by(sinks, sink)->sink.on_device;
}

static void make(rf_sinks *sinks) {
    rf_pipeline *p = sinks->pipeline;
    rf_callback_sinks *callbacks = sinks->callbacks = RF_NEW(&p->arena, rf_callback_sinks, 1);
    callbacks->downloads = RF_NEW(&p->arena, char *, p->program->sinks.count);
    callbacks->arrays = RF_NEW(&p->arena, rf_array, p->program->sinks.count);
}

static rf_sink_needs carve(rf_sinks *sinks, rf_slab *host) {
    const rf_pipeline *p = sinks->pipeline;
    for (int i = 0; i < p->program->sinks.count; i++) {
        const rf_sink *sink = &p->program->sinks.at[i];
        if (!downloads(sinks, sink)) continue;
        int64_t rows =
            rf_bytes_times(p->bindings.capacity, p->program->spaces.at[sink->space].scale);
        sinks->callbacks->downloads[i] =
            rf_slab_carve(host, rf_bytes_times(rows, rf_node_row_bytes(sink->node)));
    }
    return (rf_sink_needs){0};
}

static rf_status address(rf_sinks *sinks, const rf_sink *sink, rf_delivery *delivery,
                         rf_error *err) {
    if (downloads(sinks, sink))
        delivery->to = rf_place_in_host(
            sinks->callbacks->downloads[sink - sinks->pipeline->program->sinks.at]);
    else
        delivery->bytes = 0;
    return err->status;
}

/* The ranks agree first, so that a callback is called on all of them or on none. It may then make
 * collective calls of its own. */
static void call(rf_sinks *sinks, const rf_slot *slot, int first, rf_error *err) {
    const rf_pipeline *p = sinks->pipeline;
    const rf_sink *leaves = &p->program->sinks.at[first];
    const rf_output_array *wanted = wanted_by(sinks, leaves);
    const rf_space_state *space = &p->spaces[leaves->space];
    bool is_downloaded = downloads(sinks, leaves);
    rf_array *arrays = sinks->callbacks->arrays + first;
    for (int i = 0; i < wanted->node->arg_count; i++) {
        const rf_node *node = leaves[i].node;
        arrays[i] = (rf_array){node->dtype, node->shape.ndim,
                               .data = is_downloaded ? sinks->callbacks->downloads[first + i]
                                                     : slot->columns[leaves[i].column]};
        memcpy(arrays[i].dim, node->shape.dim, sizeof arrays[i].dim);
        arrays[i].dim[0] = space->counts[p->ranks->rank];
    }
    if (is_downloaded) rf_sinks_await(sinks, slot, err);
    if (rf_agree(p->ranks, err) == RF_OK)
        wanted->sink.take(wanted->sink.context, space->first, arrays, wanted->node->arg_count, err);
}

static void follow(rf_sinks *sinks, const rf_slot *slot, rf_error *err) {
    const rf_program *program = sinks->pipeline->program;
    for (int i = 0; i < program->sinks.count; i++)
        if (program->sinks.at[i].kind == RF_TO_CALLBACK && program->sinks.at[i].leaf == 0)
            call(sinks, slot, i, err);
}

const rf_sink_table rf_callback_sink = {
    .address = address,
    .grid = rf_sinks_copy_grid,
    .move = rf_sinks_copy,
    .make = make,
    .carve = carve,
    .follow = follow,
};

/* Copies spans (graph/spans.h) that are listed in any order, each with a read of its own. */
#include "base/interrupt.h"
#include "runner/exchange/state.h"

enum {
    ITEMS_FOR_A_THREAD = 8,
    LEAST_UNREAD_BYTES = 256, /* narrower rows are picked faster by the back end */
};

typedef struct {
    const rf_pipeline *pipeline;
    const rf_picking *picking;
    const int64_t *rows;
    int64_t count, at_a_time, joint_bytes;
} span_list;

/* Into host memory. It changes the targets. */
static rf_status read_spans(const rf_picking *picking, const int64_t *rows, int64_t count,
                            rf_read_target *targets, rf_transfer *transfer, rf_error *err) {
    const rf_source_origin *origin = picking->leaves;
    rf_array_source *dataset = origin->dataset;
    if (dataset && dataset->ops->read_listed)
        return dataset->ops->read_listed(dataset, rows, count, picking->span_rows, targets,
                                         picking->leaf_count, err);
    for (int64_t i = 0; i < count && err->status == RF_OK; i++) {
        if (dataset) {
            dataset->ops->read(dataset, rows[i], 1, picking->span_rows, targets,
                               picking->leaf_count, err);
        } else {
            const rf_segment *segment = rf_stored_segment(origin->stored, rows[i]);
            rf_move(transfer, rf_place_in_host(targets->rows),
                    rf_place_after(segment->place, (rows[i] - segment->first) * origin->row_bytes),
                    origin->row_bytes, err);
        }
        for (int leaf = 0; leaf < picking->leaf_count; leaf++)
            targets[leaf].rows = (char *)targets[leaf].rows + origin[leaf].row_bytes;
    }
    return err->status;
}

/* For a GPU, an item's spans fit in a worker's staging. */
static rf_status copy_some(void *context, int64_t item, int worker, rf_error *err) {
    const span_list *list = context;
    const rf_picking *picking = list->picking;
    rf_transfer *transfer = &list->pipeline->transfers[worker];
    rf_read_target *targets = picking->targets + (int64_t)worker * picking->leaf_count;
    int64_t first = item * list->at_a_time, count = RF_MIN(list->at_a_time, list->count - first);
    bool is_staged = picking->to->medium == RF_IN_DEVICE;
    char *staged = transfer->staging;
    for (int leaf = 0; leaf < picking->leaf_count; leaf++) {
        const rf_source_origin *origin = &picking->leaves[leaf];
        rf_location to = rf_place_after(picking->to[leaf], first * origin->row_bytes);
        targets[leaf] = (rf_read_target){origin->leaf, is_staged ? staged : to.memory + to.offset};
        if (is_staged) staged += rf_round_up(count * origin->row_bytes, RF_STAGED_ALIGNMENT);
    }
    RF_TRY(rf_interrupt_check(err));
    rf_moment started = rf_stage_begin();
    RF_TRY(read_spans(picking, list->rows + first, count, targets, transfer, err));
    if (picking->leaves->dataset) rf_stage_end(RF_STAGE_READ, count * list->joint_bytes, started);
    staged = transfer->staging;
    for (int leaf = 0; is_staged && leaf < picking->leaf_count; leaf++) {
        int64_t size = picking->leaves[leaf].row_bytes;
        RF_TRY(rf_move(transfer, rf_place_after(picking->to[leaf], first * size),
                       rf_place_in_host(staged), count * size, err));
        staged += rf_round_up(count * size, RF_STAGED_ALIGNMENT);
    }
done:
    return err->status;
}

static void copy_by_kernel(const rf_exchange *exchange, const rf_picking *picking,
                           const int64_t *rows, int64_t count, rf_error *err) {
    const rf_pipeline *p = exchange->pipeline;
    rf_location from = picking->leaves->stored->segments->place;
    rf_row_move move = {count,
                        picking->leaves->row_bytes,
                        from.memory + from.offset,
                        picking->to->memory + picking->to->offset,
                        rows,
                        .index_bytes = 8};
    if (p->medium == RF_IN_DEVICE) {
        move.order = exchange->buffers[RF_MOVE_DEVICE_INDEX];
        rf_move(p->transfers, rf_pipeline_place(p, (void *)move.order), rf_place_in_host(rows),
                count * 8, err);
    }
    if (err->status == RF_OK) p->backend->move_rows(p->device, &move, err);
}

void rf_pick_spans(const rf_exchange *exchange, const rf_picking *picking, const int64_t *rows,
                   int64_t count, rf_error *err) {
    const rf_pipeline *p = exchange->pipeline;
    const rf_stored *stored = picking->leaves->stored;
    if (err->status != RF_OK || !count) return;
    if (stored && stored->segment_count == 1 && stored->segments->place.medium == p->medium) {
        copy_by_kernel(exchange, picking, rows, count, err);
        return;
    }
    span_list list = {
        p, picking, rows, count,
        .at_a_time = rf_ceil_div(count, (int64_t)ITEMS_FOR_A_THREAD * rf_pool_threads(p->pool))};
    for (int leaf = 0; leaf < picking->leaf_count; leaf++)
        list.joint_bytes += picking->leaves[leaf].row_bytes;
    int64_t room = p->transfers->staging_bytes - (int64_t)picking->leaf_count * RF_STAGED_ALIGNMENT;
    if (p->medium == RF_IN_DEVICE)
        list.at_a_time = RF_MIN(list.at_a_time, room / RF_MAX(list.joint_bytes, 1));
    rf_pool_run(p->pool, rf_ceil_div(count, list.at_a_time), copy_some, &list, err);
}

static bool step_reads(const rf_step *step, int column) {
    if (step->kind != RF_STEP_KERNEL)
        return step->in == column || step->resets == column || step->ranks == column;
    for (int i = 0; i < step->kernel.instructions.count; i++) {
        const rf_instruction *instruction = &step->kernel.instructions.at[i];
        if (instruction->code == RF_DO_LOAD && instruction->slot == column) return true;
    }
    return false;
}

/* The sink that is the column's only use, or NULL. A column of wide rows is no index. */
static const rf_sink *only_use(const rf_program *program, int column) {
    const rf_sink *found = NULL;
    for (int i = 0; i < program->steps.count; i++)
        if (step_reads(&program->steps.at[i], column)) return NULL;
    for (int i = 0; i < program->sinks.count; i++) {
        const rf_sink *sink = &program->sinks.at[i];
        if ((sink->role == RF_SINK_PLAIN ? sink->column : sink->unsorted) != column) continue;
        if (found) return NULL;
        found = sink;
    }
    return found;
}

rf_listed_spans *rf_spans_leave_to_sink(const rf_pipeline *p, const rf_gather *gather) {
    if (!gather->span_rows || gather->leaves.count > 1 || p->medium != RF_IN_HOST) return NULL;
    const rf_source *leaf = gather->leaves.at;
    const rf_dataset_info *dataset = leaf->origin->dataset;
    const rf_sink *sink = only_use(p->program, leaf->column);
    int64_t bytes = rf_node_row_bytes(leaf->part);
    if (!sink || sink->kind != RF_TO_CALLBACK || sink->space != gather->space ||
        dataset->handle->stored || bytes < LEAST_UNREAD_BYTES)
        return NULL;
    rf_listed_spans *unread = p->context->outputs->arrays[sink->target].wanted->sink.unread;
    if (!unread) return NULL;
    unread[sink->leaf] =
        (rf_listed_spans){dataset->handle, dataset->leaf, gather->span_rows, .span_bytes = bytes};
    return &unread[sink->leaf];
}

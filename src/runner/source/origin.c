#include "runner/source/origin.h"

bool rf_origin_is_in_store(const rf_results *results, const rf_node *node) {
    return node->kind != RF_NODE_SOURCE && node->kind != RF_NODE_LITERAL &&
           !results->nodes[node->id].whole.data;
}

/* With no `rank_rows`, every rank has all the rows. */
static rf_status borrow(rf_pipeline *p, rf_source_origin *origin, rf_location mine, int64_t rows,
                        const int64_t *rank_rows, rf_error *err) {
    int rank = p->ranks->rank, ranks = p->ranks->count;
    rf_segment *segments = RF_PASS_NEW(p, rf_segment, rank_rows ? ranks : 1, err);
    rf_stored *array = RF_PASS_NEW(p, rf_stored, 1, err);
    if (!array) return err->status;
    *array = (rf_stored){.row_bytes = origin->row_bytes, .segments = segments};
    if (rank_rows)
        rf_stored_borrow_parts(array, rank_rows, rank, ranks, mine);
    else
        rf_stored_borrow_all(array, rows, rank, mine);
    origin->stored = array;
    return RF_OK;
}

/* A GPU gets a host array sooner by way of the pinned staging, as it gets a file's rows. */
static bool is_borrowed(const rf_pipeline *p, const rf_rows_in_memory *rows) {
    return rows && (rows->on_device || rows->rank_rows || p->medium == RF_IN_HOST);
}

static rf_status check_device(const rf_pipeline *p, const rf_dataset_info *info, rf_error *err) {
    const rf_array_source *source = info->handle;
    if (!source->gpu_number && !(source->in_memory && source->in_memory->on_device)) return RF_OK;
    if (p->medium != RF_IN_DEVICE)
        return rf_fail(err, RF_ERR_JOB,
                       "%s is in GPU memory, but this computation runs on the CPU; run it on that "
                       "GPU, or copy the array to host memory",
                       info->name);
    int gpu = p->context->machine->devices->seat.ordinal;
    if (!source->gpu_number || source->gpu_number == 1 + gpu) return RF_OK;
    return rf_fail(err, RF_ERR_DEVICE,
                   "%s is on cuda:%d, but this computation runs on cuda:%d; its arrays must all be "
                   "on that GPU or on the host",
                   info->name, source->gpu_number - 1, gpu);
}

static rf_status find_input(rf_pipeline *p, const rf_dataset_info *info, rf_source_origin *out,
                            rf_error *err) {
    const rf_rows_in_memory *rows = info->handle->in_memory;
    if (check_device(p, info, err) != RF_OK || rf_pipeline_pin(p, info, err) != RF_OK)
        return err->status;
    if (info->handle->stored) {
        out->stored = info->handle->stored;
        out->is_on_device = rf_stored_is_on_device(out->stored);
        return err->status;
    }
    if (!is_borrowed(p, rows)) {
        out->dataset = info->handle;
        out->leaf = info->leaf;
        out->layout = info->handle->ops->layout(info->handle, rf_pool_threads(p->pool), 0);
        return err->status;
    }
    out->is_on_device = rows->on_device;
    rf_location mine = {.medium = rows->on_device ? RF_IN_DEVICE : RF_IN_HOST,
                        .memory = (char *)rows->data};
    return borrow(p, out, mine, info->dim[0], rows->rank_rows, err);
}

rf_status rf_origin_find(rf_pipeline *p, const rf_source *planned, rf_source_origin *out,
                         rf_error *err) {
    rf_results *results = p->context->results;
    const rf_node *node = planned->origin;
    *out = (rf_source_origin){.row_bytes = rf_node_row_bytes(node)};
    if (node->kind == RF_NODE_SOURCE) return find_input(p, node->dataset, out, err);
    if (rf_origin_is_in_store(results, node)) {
        const rf_stored *stored = &results->nodes[node->id].stored;
        *(planned->key_holder && stored->segment_count > 1 ? &out->runs : &out->stored) = stored;
        return err->status;
    }
    rf_array array;
    if (rf_results_array(results, node, &array, err) != RF_OK) return err->status;
    return borrow(p, out, rf_place_in_host(array.data), array.ndim ? array.dim[0] : 1, NULL, err);
}

rf_status rf_origin_try_cache(rf_pipeline *p, const rf_source *planned, rf_source_origin *origin,
                              rf_error *err) {
    const rf_input_cache *cache = p->context->input_cache;
    if (!cache || !origin->dataset || p->medium != RF_IN_DEVICE) return err->status;
    void *rows = rf_input_cache_find(cache, planned->origin->dataset);
    if (!rows) return err->status;
    *origin = (rf_source_origin){.row_bytes = origin->row_bytes, .is_on_device = true};
    return borrow(p, origin, rf_pipeline_place(p, rows), planned->origin->dataset->dim[0], NULL,
                  err);
}

int64_t rf_origin_rows(const rf_source *planned, const rf_source_origin *origin) {
    if (origin->dataset) return planned->origin->dataset->dim[0];
    return (origin->runs ? origin->runs : origin->stored)->rows;
}

rf_status rf_origin_fail_bounds(rf_error *err) {
    return rf_fail(err, RF_ERR_IO,
                   "the plan reads rows that do not exist. If it came from a checkpoint, that is "
                   "damaged; remove it to start afresh");
}

#include "runner/source/sparse_upload.h"

#include "kernels/cpu/cpu.h"
#include "runner/source/dataset.h"

#include <stdatomic.h>

enum {
    LARGEST_ONE_IN = 2, /* of the piece; packing more takes longer than sending it all */
    LEAST_SAVED_BYTES = 64 << 10,
    PLACE_BYTES = sizeof(int32_t),
};

typedef struct rf_upload_queue {
    _Atomic int64_t used_bytes, count;
    rf_sparse_upload *sent; /* whose bytes are now the device's */
} rf_upload_queue;

static int64_t places_bytes(int64_t kept) {
    return rf_round_up((kept + RF_SPARE_PLACES) * PLACE_BYTES, RF_LEAF_ALIGNMENT);
}

int64_t rf_sparse_upload_largest_bytes(const rf_pipeline *p, const rf_source_state *source,
                                       int64_t rows) {
    int64_t bytes = rf_bytes_times(rf_leaves_row_bytes(source), rows) / LARGEST_ONE_IN;
    bool is_sent = p->medium == RF_IN_DEVICE && source->planned->predicates && !source->follows &&
                   !source->strided;
    return is_sent && bytes >= LEAST_SAVED_BYTES ? bytes : 0;
}

int64_t rf_sources_upload_bytes(const rf_program *program, int64_t batch_rows) {
    int64_t row_bytes = 0;
    for (int i = 0; i < program->sources.count; i++)
        if (program->sources.at[i].predicates &&
            program->sources.at[i].part->kind != RF_NODE_STRIDED)
            row_bytes += rf_node_row_bytes(program->sources.at[i].origin);
    return rf_bytes_times(row_bytes, batch_rows) / LARGEST_ONE_IN;
}

rf_status rf_sparse_uploads_open(rf_sources *sources, rf_error *err) {
    rf_pipeline *p = sources->pipeline;
    int64_t pieces = 0;
    for (const rf_source_state *source = sources->at; source < sources->end; source++)
        if (rf_sparse_upload_largest_bytes(p, source, source->piece_rows))
            pieces += rf_ceil_div(p->bindings.capacity, source->piece_rows);
    for (int i = 0; pieces && i < p->slot_count; i++) {
        rf_sparse_upload *sent = RF_PASS_NEW(p, rf_sparse_upload, pieces, err);
        rf_upload_queue *queue = sources->slots[i].uploads =
            RF_PASS_NEW(p, rf_upload_queue, 1, err);
        if (queue) queue->sent = sent;
    }
    return err->status;
}

static int64_t bytes_of(const rf_sparse_upload *upload) {
    return places_bytes(upload->kept) + rf_leaves_staged_bytes(upload->source, upload->kept);
}

bool rf_sparse_upload_begin(rf_sparse_upload *upload) {
    int64_t largest = rf_sparse_upload_largest_bytes(upload->reading->slot->pipeline,
                                                     upload->source, upload->rows);
    if (!largest) return false;
    upload->kept = rf_cpu_count_true(upload->mask, (int)upload->rows);
    if (!upload->kept || bytes_of(upload) > largest) return false;
    rf_cpu_list_true((int32_t *)upload->bytes, upload->mask, (int)upload->rows);
    return true;
}

void rf_sparse_upload_add(rf_sparse_upload *upload, int64_t first, int64_t end,
                          const rf_read_target *leaves) {
    rf_moment started = rf_stage_begin();
    rf_row_move move = {.count = rf_cpu_count_true(upload->mask + first, (int)(end - first)),
                        .order = upload->bytes + upload->packed * PLACE_BYTES,
                        .index_bytes = PLACE_BYTES,
                        .base = first};
    char *packed = upload->bytes + places_bytes(upload->kept);
    for (const rf_source_state *leaf = upload->source; leaf; leaf = leaf->next_leaf) {
        move.row_bytes = leaf->row_bytes;
        move.from = leaves++->rows;
        move.to = packed + upload->packed * leaf->row_bytes;
        rf_cpu_gather_cached_rows(&move);
        packed += rf_leaf_staged_bytes(leaf, upload->kept);
    }
    upload->packed += move.count;
    rf_stage_end(RF_STAGE_UPLOAD, 0, started);
}

rf_status rf_sparse_upload_send(const rf_sparse_upload *upload, rf_transfer *transfer,
                                rf_error *err) {
    const rf_slot_reading *reading = upload->reading;
    int64_t bytes = bytes_of(upload);
    rf_sparse_upload *sent = &reading->uploads->sent[reading->uploads->count++];
    *sent = *upload;
    sent->bytes = reading->upload_bytes + atomic_fetch_add(&reading->uploads->used_bytes, bytes);
    return rf_move(transfer, rf_pipeline_place(reading->slot->pipeline, sent->bytes),
                   rf_place_in_host(upload->bytes), bytes, err);
}

static void unpack(const rf_sparse_upload *upload, rf_error *err) {
    const rf_pipeline *p = upload->reading->slot->pipeline;
    rf_row_move move = {.count = upload->kept,
                        .from = upload->bytes + places_bytes(upload->kept),
                        .order = upload->bytes,
                        .index_bytes = PLACE_BYTES,
                        .scatters = true};
    for (const rf_source_state *leaf = upload->source; leaf && err->status == RF_OK;
         leaf = leaf->next_leaf) {
        move.row_bytes = leaf->row_bytes;
        move.to = (char *)upload->reading->slot->columns[leaf->planned->column] +
                  upload->at * leaf->row_bytes;
        p->backend->move_rows(p->device, &move, err);
        move.from = (const char *)move.from + rf_leaf_staged_bytes(leaf, upload->kept);
    }
}

void rf_sparse_uploads_unpack(const rf_slot_reading *reading, rf_error *err) {
    rf_upload_queue *queue = reading->uploads;
    if (!queue) return;
    for (int64_t i = 0; i < queue->count; i++) unpack(&queue->sent[i], err);
    queue->used_bytes = queue->count = 0;
}

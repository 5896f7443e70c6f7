#include "runner/source/sparse_upload.h"

#include "kernels/cpu/cpu.h"

#include <stdatomic.h>

enum {
    LARGEST_ONE_IN = 2, /* of the piece; packing more takes longer than sending it all */
    LEAST_SAVED_BYTES = 64 << 10,
    PLACE_BYTES = sizeof(int32_t),
};

typedef struct rf_inbox {
    _Atomic int64_t used_bytes, count;
    rf_sparse_upload *parcels; /* whose bytes are now the device's */
} rf_inbox;

static int64_t places_bytes(int64_t kept) {
    return rf_round_up((kept + RF_SPARE_PLACES) * PLACE_BYTES, RF_LEAF_ALIGNMENT);
}

int64_t rf_sparse_upload_largest_bytes(const rf_pipeline *p, const rf_source_state *source,
                                       int64_t rows) {
    int64_t bytes = rf_bytes_times(rf_source_joint_row_bytes(p, source), rows) / LARGEST_ONE_IN;
    bool is_sent =
        p->medium == RF_IN_DEVICE && source->planned->predicates && !source->planned->follows;
    return is_sent && bytes >= LEAST_SAVED_BYTES ? bytes : 0;
}

int64_t rf_inbox_bytes(const rf_program *program, int64_t batch_rows) {
    int64_t row_bytes = 0;
    for (int i = 0; i < program->sources.count; i++)
        if (program->sources.at[i].predicates)
            row_bytes += rf_node_row_bytes(program->sources.at[i].origin);
    return rf_bytes_times(row_bytes, batch_rows) / LARGEST_ONE_IN;
}

static void make_inboxes(void *context) {
    rf_pipeline *p = context;
    int64_t pieces = 0;
    for (const rf_source_state *source = p->sources;
         source < p->sources + p->program->sources.count; source++)
        if (rf_sparse_upload_largest_bytes(p, source, source->piece_rows))
            pieces += rf_ceil_div(p->bindings.capacity, source->piece_rows);
    for (rf_slot *slot = p->slots; slot < p->slots + p->slot_count; slot++) {
        slot->inbox = RF_NEW(&p->arena, rf_inbox, 1);
        slot->inbox->parcels = RF_NEW(&p->arena, rf_sparse_upload, pieces);
    }
}

rf_status rf_sparse_uploads_open(rf_pipeline *p, rf_error *err) {
    return rf_arena_guard(&p->arena, make_inboxes, p, err);
}

static int64_t bytes_of(const rf_sparse_upload *parcel) {
    return places_bytes(parcel->kept) +
           rf_source_staged_bytes(parcel->slot->pipeline, parcel->source, parcel->kept);
}

bool rf_sparse_upload_begin(rf_sparse_upload *parcel) {
    int64_t largest =
        rf_sparse_upload_largest_bytes(parcel->slot->pipeline, parcel->source, parcel->rows);
    if (!largest) return false;
    parcel->kept = rf_cpu_count_true(parcel->mask, (int)parcel->rows);
    if (!parcel->kept || bytes_of(parcel) > largest) return false;
    rf_cpu_list_true((int32_t *)parcel->bytes, parcel->mask, (int)parcel->rows);
    return true;
}

void rf_sparse_upload_add(rf_sparse_upload *parcel, int64_t first, int64_t end,
                          const rf_read_target *leaves) {
    rf_moment started = rf_stage_begin();
    rf_row_move move = {.count = rf_cpu_count_true(parcel->mask + first, (int)(end - first)),
                        .order = parcel->bytes + parcel->packed * PLACE_BYTES,
                        .index_bytes = PLACE_BYTES,
                        .base = first};
    char *packed = parcel->bytes + places_bytes(parcel->kept);
    for (const rf_source_state *leaf = parcel->source; leaf;
         leaf = rf_source_next_leaf(parcel->slot->pipeline, leaf)) {
        move.row_bytes = leaf->row_bytes;
        move.from = leaves++->rows;
        move.to = packed + parcel->packed * leaf->row_bytes;
        rf_cpu_gather_cached_rows(&move);
        packed += rf_leaf_staged_bytes(leaf, parcel->kept);
    }
    parcel->packed += move.count;
    rf_stage_end(RF_STAGE_UPLOAD, 0, started);
}

rf_status rf_sparse_upload_send(const rf_sparse_upload *parcel, rf_transfer *transfer,
                                rf_error *err) {
    const rf_slot *slot = parcel->slot;
    int64_t bytes = bytes_of(parcel);
    rf_sparse_upload *sent = &slot->inbox->parcels[slot->inbox->count++];
    *sent = *parcel;
    sent->bytes = slot->inbox_bytes + atomic_fetch_add(&slot->inbox->used_bytes, bytes);
    return rf_move(transfer, rf_pipeline_place(slot->pipeline, sent->bytes),
                   rf_place_in_host(parcel->bytes), bytes, err);
}

static void unpack(const rf_sparse_upload *parcel, rf_error *err) {
    const rf_pipeline *p = parcel->slot->pipeline;
    rf_row_move move = {.count = parcel->kept,
                        .from = parcel->bytes + places_bytes(parcel->kept),
                        .order = parcel->bytes,
                        .index_bytes = PLACE_BYTES,
                        .scatters = true};
    for (const rf_source_state *leaf = parcel->source; leaf && err->status == RF_OK;
         leaf = rf_source_next_leaf(p, leaf)) {
        move.row_bytes = leaf->row_bytes;
        move.to =
            (char *)parcel->slot->columns[leaf->planned->column] + parcel->at * leaf->row_bytes;
        p->backend->move_rows(p->device, &move, err);
        move.from = (const char *)move.from + rf_leaf_staged_bytes(leaf, parcel->kept);
    }
}

void rf_sparse_uploads_unpack(const rf_slot *slot, rf_error *err) {
    rf_inbox *inbox = slot->inbox;
    for (int64_t i = 0; i < inbox->count; i++) unpack(&inbox->parcels[i], err);
    inbox->used_bytes = inbox->count = 0;
}

/* Each array is its number of rows, and then its bytes. They all go through rank 0. */
#include "runner/script/arrays.h"

#include "runner/comm/stop.h"
#include "runner/state/persisted.h"

enum { PIECE_BYTES = 256 << 10 };

static void move(const rf_script_plan *plan, rf_location to, rf_location from, int64_t bytes,
                 rf_error *err) {
    rf_transfer transfer = {.processor = &plan->machine->main->processor};
    if (err->status == RF_OK) rf_move(&transfer, to, from, bytes, err);
}

/* Collective. */
static void save_bytes(const rf_script_plan *plan, int owner, rf_location place, int64_t bytes,
                       rf_error *err) {
    const rf_ranks *ranks = plan->request->ranks;
    bool sends = ranks->rank == owner, receives = ranks->rank == 0;
    char piece[PIECE_BYTES];
    for (int64_t at = 0; at < bytes; at += PIECE_BYTES) {
        int64_t size = RF_MIN(bytes - at, PIECE_BYTES);
        if (sends) move(plan, rf_place_in_host(piece), rf_place_after(place, at), size, err);
        if (sends != receives)
            rf_ranks_swap(ranks, 0, piece, sends ? (size_t)size : 0, owner, piece,
                          receives ? (size_t)size : 0);
        rf_script_write(plan->request, piece, size, err);
    }
}

/* Collective, and agrees. It is an rf_segment_loader whose context is the plan. */
static rf_status restore_bytes(void *context, bool is_own, rf_location place, int64_t first_byte,
                               int64_t bytes, rf_error *err) {
    (void)first_byte;
    const rf_script_plan *plan = context;
    char piece[PIECE_BYTES];
    for (int64_t at = 0; rf_stop_agree(plan->request->ranks, err) == RF_OK && at < bytes;
         at += PIECE_BYTES) {
        int64_t size = RF_MIN(bytes - at, PIECE_BYTES);
        if (rf_script_read(plan->request, piece, size, err) == RF_OK && is_own)
            move(plan, rf_place_after(place, at), rf_place_in_host(piece), size, err);
    }
    return err->status;
}

static int share_count(const rf_reserved_array *array) {
    return array->wanted->sink.is_split ? array->ranks->count : 1;
}

static int64_t share_bytes(const rf_reserved_array *array, int rank) {
    return rf_array_rows_of(array, rank).count * array->row_bytes;
}

static rf_persisted *give_key(const rf_script_plan *plan, int index) {
    rf_persisted *persisted = plan->plain.effects->arrays.at[index].sink.context;
    persisted->key = rf_hash128_of(plan->key, &index, sizeof index);
    return persisted;
}

void rf_script_arrays_save(const rf_script_plan *plan, const rf_outputs *outputs, rf_error *err) {
    for (int i = 0; i < plan->plain.effects->arrays.count; i++) {
        const rf_reserved_array *array = &outputs->arrays[i];
        if (array->wanted->sink.kind == RF_TO_MEMORY) {
            rf_script_write(plan->request, &array->rows, sizeof array->rows, err);
            for (int rank = 0; rank < share_count(array); rank++)
                save_bytes(plan, rank, rf_array_place(array), share_bytes(array, rank), err);
            continue;
        }
        const rf_stored *rows = &give_key(plan, i)->rows;
        rf_script_write(plan->request, &rows->rows, sizeof rows->rows, err);
        for (int64_t k = 0; k < rows->segment_count; k++) {
            const rf_segment *segment = &rows->segments[k];
            save_bytes(plan, segment->owner, segment->place, segment->rows * rows->row_bytes, err);
        }
    }
}

/* Collective, and agrees. */
static void restore_in_memory(rf_script_plan *plan, const rf_output_array *wanted,
                              rf_results *results, rf_error *err) {
    rf_reserved_array array = {wanted, .ranks = plan->request->ranks};
    if (rf_array_begin(&array, plan->machine, err) == RF_OK) rf_array_reserve(&array, results, err);
    rf_agree(array.ranks, err);
    for (int rank = 0; rank < share_count(&array) && err->status == RF_OK; rank++)
        restore_bytes(plan, !wanted->sink.is_split || rank == array.ranks->rank,
                      rf_array_place(&array), 0, share_bytes(&array, rank), err);
}

rf_status rf_script_arrays_restore(rf_script_plan *plan, rf_results *results, rf_error *err) {
    const rf_ranks *ranks = plan->request->ranks;
    for (int i = 0; i < plan->plain.effects->arrays.count; i++) {
        const rf_output_array *wanted = &plan->plain.effects->arrays.at[i];
        int64_t rows;
        RF_TRY(rf_script_read(plan->request, &rows, sizeof rows, err));
        if (wanted->sink.kind == RF_TO_MEMORY) {
            results->lengths[wanted->shape.rows->id] = rows;
            restore_in_memory(plan, wanted, results, err);
            continue;
        }
        rf_persisted *persisted = give_key(plan, i);
        rf_persisted_begin(persisted, plan->machine);
        rf_persisted_refill(persisted, ranks, rows, rf_node_row_bytes(wanted->node), restore_bytes,
                            plan, err);
        rf_persisted_end(persisted, plan->machine);
    }
done:
    return rf_agree(ranks, err);
}

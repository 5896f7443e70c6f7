/* The second half of an exchange. A batch has a piece of every run; their owners read the pieces
 * and send them to the batch's rank, which puts the rows in order. The keys go first, and then each
 * array that was moved by them. */
#include "kernels/math/search.h"
#include "runner/exchange/splitters.h"
#include "runner/exchange/state.h"

/* Narrower rows are scattered faster by the back end, which fetches ahead. */
enum { WIDE_ROW_BYTES = 64 };

/* A column that is filled from runs. */
typedef struct {
    int column;
    const rf_stored *runs;
} merged_column;

/* The sources that take the same rows of arrays that were moved together. */
typedef struct rf_merge {
    rf_pipeline *pipeline;
    const rf_exchange *exchange;
    const rf_node *holder; /* of their keys */
    int64_t first_row;     /* of the merged arrays, for the pass's row 0 */
    RF_LIST(merged_column) columns;
    rf_splitters *splitters;
    int64_t *first_run; /* by rank, and one more: where its runs start in `arrived` */
    int64_t *arrived;   /* by owner and then run: the rows of each piece of this rank's batch */
    int64_t *next_run, *next_row; /* by rank */
    int64_t *own_pieces;          /* for each own run, and one more */
} merge;

static merge *find_merge(rf_exchange *exchange, const rf_node *holder, int64_t first_row) {
    rf_pipeline *p = exchange->pipeline;
    for (int i = 0; i < exchange->merges.count; i++)
        if (exchange->merges.at[i]->holder == holder &&
            exchange->merges.at[i]->first_row == first_row)
            return exchange->merges.at[i];
    const rf_stored *keys = rf_results_run_keys(p->context->results, holder);
    int ranks = p->ranks->count;
    merge *m = RF_NEW(&p->arena, merge, 1);
    *m = (merge){.pipeline = p,
                 .exchange = exchange,
                 .holder = holder,
                 .first_row = first_row,
                 .splitters = rf_splitters_new(p, keys, holder->kind == RF_NODE_PLACE),
                 .first_run = RF_NEW(&p->arena, int64_t, ranks + 1),
                 .arrived = RF_NEW(&p->arena, int64_t, keys->segment_count),
                 .next_run = RF_NEW(&p->arena, int64_t, ranks),
                 .next_row = RF_NEW(&p->arena, int64_t, ranks)};
    m->own_pieces = RF_NEW(&p->arena, int64_t, m->splitters->own_count + 1);
    for (int64_t run = 0; run < keys->segment_count; run++)
        m->first_run[keys->segments[run].owner + 1]++;
    for (int rank = 0; rank < ranks; rank++) m->first_run[rank + 1] += m->first_run[rank];
    RF_PUSH(&p->arena, exchange->merges, m);
    return m;
}

void rf_merges_open(rf_exchange *exchange) {
    rf_pipeline *p = exchange->pipeline;
    for (int i = 0; i < p->program->sources.count; i++) {
        const rf_source *planned = &p->program->sources.at[i];
        if (!planned->key_holder) continue;
        rf_source_origin origin;
        rf_scalar start = {.i64 = 0};
        rf_error err = {0};
        if (rf_origin_find(p, planned, &origin, &err) != RF_OK ||
            (planned->start &&
             rf_results_scalar(p->context->results, planned->start, &start, &err) != RF_OK))
            rf_reraise(&p->arena, &err, (rf_pos){0});
        if (!origin.runs || !origin.row_bytes) continue;
        merge *m = find_merge(exchange, planned->key_holder, start.i64);
        RF_PUSH(&p->arena, m->columns, (merged_column){planned->column, origin.runs});
    }
}

void rf_merges_need(const rf_exchange *exchange, int64_t *bytes, rf_pass_layout *layout) {
    const rf_pipeline *p = exchange->pipeline;
    int64_t rows = p->bindings.capacity;
    for (int i = 0; i < exchange->merges.count; i++) {
        const merge *m = exchange->merges.at[i];
        int64_t key_bytes = m->splitters->keys->row_bytes, widest = key_bytes;
        for (int s = 0; s < m->columns.count; s++)
            widest = RF_MAX(widest, m->columns.at[s].runs->row_bytes);
        rf_need(&layout->arrived, rows, widest);
        rf_need(&bytes[RF_MOVE_KEYS], rows, key_bytes);
        if (p->ranks->count > 1) rf_need(&layout->swapped, rows, widest);
        if (m->splitters->keys_are_rows) continue;
        rf_need(&bytes[RF_MOVE_SORTED_KEYS], rows, key_bytes);
        rf_need(&bytes[RF_MOVE_ORDER], rows, 4);
        rf_need(&bytes[RF_MOVE_SORTING], 1,
                p->backend->sort_bytes(p->device, rows, (int)key_bytes));
        if (p->ranks->count > 1) rf_need(&bytes[RF_MOVE_HOST_ARRIVAL], rows, 4);
    }
}

/* The first rows of this rank's pieces of `rank`'s batch. Those of the next rank's follow. */
static const int64_t *splitter_before(const merge *m, int rank) {
    return m->splitters->at + rank * m->splitters->own_count;
}

/* Collective. Tells each rank the size of every piece of its batch. */
static void count_pieces(const merge *m) {
    const rf_ranks *ranks = m->pipeline->ranks;
    int64_t own = m->splitters->own_count, *offsets = m->exchange->offsets;
    for (int shift = 0; shift < ranks->count; shift++) {
        int to = rf_rank_after(ranks, shift), from = rf_rank_after(ranks, -shift);
        int64_t *theirs = m->arrived + m->first_run[from], *mine = shift ? m->own_pieces : theirs;
        for (int64_t i = 0; i < own; i++)
            mine[i] = splitter_before(m, to + 1)[i] - splitter_before(m, to)[i];
        if (shift)
            rf_ranks_swap(ranks, to, mine, (size_t)own * 8, from, theirs,
                          (size_t)(m->first_run[from + 1] - m->first_run[from]) * 8);
    }
    for (int rank = 0; rank < ranks->count; rank++) {
        offsets[rank + 1] = offsets[rank];
        for (int64_t i = m->first_run[rank]; i < m->first_run[rank + 1]; i++)
            offsets[rank + 1] += m->arrived[i];
    }
}

/* This rank's pieces of one batch, laid end to end. `own_pieces` has where each starts. */
typedef struct {
    const merge *merge;
    const rf_stored *runs;
    const int64_t *first_rows;
    rf_location to;
    const rf_row_move *scatter; /* if set, each piece goes on to its places, on the host */
    int64_t rows, rows_at_a_time;
} packing;

/* Pieces in memory are scattered from where they lie, and others while they are still in cache. */
static void scatter_piece(const packing *k, rf_transfer *transfer, rf_location piece, int64_t row,
                          int64_t count, rf_error *err) {
    rf_row_move move = *k->scatter;
    if (piece.medium != RF_IN_HOST) {
        rf_location read = rf_place_after(k->to, row * move.row_bytes);
        if (rf_move(transfer, read, piece, count * move.row_bytes, err) != RF_OK) return;
        piece = read;
    }
    rf_moment started = rf_stage_begin();
    for (int64_t i = 0; i < count; i++)
        memcpy((char *)move.to + rf_moved_row(&move, row + i) * move.row_bytes,
               piece.memory + piece.offset + i * move.row_bytes, (size_t)move.row_bytes);
    rf_stage_end(RF_STAGE_COMPUTE, 0, started);
}

static rf_status pack_some(void *context, int64_t item, int worker, rf_error *err) {
    const packing *k = context;
    const rf_splitters *splitters = k->merge->splitters;
    const int64_t *starts = k->merge->own_pieces;
    int64_t row = item * k->rows_at_a_time, end = RF_MIN(row + k->rows_at_a_time, k->rows);
    int64_t size = k->runs->row_bytes;
    for (int64_t i = rf_search_i64(starts, splitters->own_count, row, 0) - 1;
         row < end && err->status == RF_OK; i++) {
        int64_t count = RF_MIN(starts[i + 1], end) - row;
        rf_location piece = rf_place_after(k->runs->segments[splitters->own[i]].place,
                                           (k->first_rows[i] + row - starts[i]) * size);
        rf_transfer *transfer = &splitters->pipeline->transfers[worker];
        if (k->scatter)
            scatter_piece(k, transfer, piece, row, count, err);
        else
            rf_move(transfer, rf_place_after(k->to, row * size), piece, count * size, err);
        row += count;
    }
    return err->status;
}

/* Returns the bytes. */
static int64_t pack(const merge *m, const rf_stored *runs, int rank, rf_location to,
                    const rf_row_move *scatter, rf_error *err) {
    const rf_pipeline *p = m->pipeline;
    packing k = {m, runs, splitter_before(m, rank), to, .scatter = scatter};
    for (int64_t i = 0; i < m->splitters->own_count; i++) {
        m->own_pieces[i] = k.rows;
        k.rows += splitter_before(m, rank + 1)[i] - k.first_rows[i];
    }
    m->own_pieces[m->splitters->own_count] = k.rows;
    /* Small pieces cost by their number, so even a few bytes of them are shared out. */
    int64_t share = k.rows / (4 * (int64_t)rf_pool_threads(p->pool));
    k.rows_at_a_time = RF_MAX(p->piece_bytes / runs->row_bytes, 1);
    if (m->splitters->own_count > 64) k.rows_at_a_time = RF_MIN(k.rows_at_a_time, share + 1);
    rf_pool_run(p->pool, rf_ceil_div(k.rows, k.rows_at_a_time), pack_some, &k, err);
    return k.rows * runs->row_bytes;
}

/* Collective. Brings all pieces of this rank's batch, by owner and then run. */
static void collect(const merge *m, const rf_stored *runs, void *buffer, rf_error *err) {
    const rf_pipeline *p = m->pipeline;
    const int64_t *offsets = m->exchange->offsets;
    for (int shift = 0; shift < p->ranks->count; shift++) {
        int to = rf_rank_after(p->ranks, shift), from = rf_rank_after(p->ranks, -shift);
        rf_location there =
            rf_place_after(rf_pipeline_place(p, buffer), offsets[from] * runs->row_bytes);
        int64_t sent = pack(m, runs, to, shift ? p->collectives.outgoing : there, NULL, err);
        if (shift)
            rf_collectives_swap(&p->collectives, to, sent, from, there,
                                (offsets[from + 1] - offsets[from]) * runs->row_bytes, err);
    }
}

/* Where each of the batch's rows has arrived, if they are taken run by run. */
static const void *list_arrivals(const merge *m, rf_error *err) {
    const rf_pipeline *p = m->pipeline;
    const rf_stored *keys = m->splitters->keys;
    uint32_t *arrival = (uint32_t *)m->exchange->buffers[RF_MOVE_HOST_ARRIVAL];
    memcpy(m->next_run, m->first_run, (size_t)p->ranks->count * sizeof *m->next_run);
    memcpy(m->next_row, m->exchange->offsets, (size_t)p->ranks->count * sizeof *m->next_row);
    for (int64_t run = 0; run < keys->segment_count; run++) {
        int owner = keys->segments[run].owner;
        int64_t first = m->next_row[owner], count = m->arrived[m->next_run[owner]++];
        for (int64_t i = 0; i < count; i++) *arrival++ = (uint32_t)(first + i);
        m->next_row[owner] += count;
    }
    return rf_exchange_upload_arrival(m->exchange, m->exchange->offsets[p->ranks->count], err);
}

/* Sorts the keys that have been collected, and returns the order for the rows that will follow. */
static const void *sort_keys(const merge *m, const void *collected, int64_t rows, rf_error *err) {
    const rf_pipeline *p = m->pipeline;
    char *const *buffers = m->exchange->buffers;
    int key_bytes = (int)m->splitters->keys->row_bytes;
    rf_sorting sorting = {rows,
                          key_bytes,
                          8 * key_bytes,
                          buffers[RF_MOVE_KEYS],
                          buffers[RF_MOVE_SORTED_KEYS],
                          (uint32_t *)buffers[RF_MOVE_ORDER],
                          buffers[RF_MOVE_SORTING]};
    const void *arrival = p->ranks->count > 1 ? list_arrivals(m, err) : NULL;
    if (arrival)
        rf_exchange_reorder(p, buffers[RF_MOVE_KEYS], collected, arrival, rows, key_bytes, err);
    if (err->status == RF_OK) p->backend->sort(p->device, &sorting, err);
    if (!arrival) return sorting.order;
    rf_exchange_reorder(p, buffers[RF_MOVE_KEYS], arrival, sorting.order, rows, 4, err);
    return buffers[RF_MOVE_KEYS];
}

/* Collective. Splits the runs at the edges of the round's batches. */
static bool split_runs(const merge *m, const rf_slot *slot, rf_error *err) {
    int ranks = m->pipeline->ranks->count;
    int64_t first = m->first_row + slot->starts[0];
    if (first != m->splitters->row) {
        if (!rf_splitters_find(m->splitters, &first, 1, err)) return false;
        rf_splitters_advance(m->splitters, 1, first);
    }
    for (int rank = 0; rank < ranks; rank++)
        m->next_row[rank] = first + slot->starts[rank + 1] - slot->starts[0];
    return rf_splitters_find(m->splitters, m->next_row, ranks, err);
}

static void finish_step(const rf_pipeline *p, rf_moment started, rf_error *err) {
    p->backend->wait(p->device, err);
    rf_stage_end(RF_STAGE_COMPUTE, 0, started);
}

static void merge_batch(const merge *m, const rf_slot *slot, rf_error *err) {
    const rf_pipeline *p = m->pipeline;
    char *const *buffers = m->exchange->buffers;
    const rf_stored *keys = m->splitters->keys;
    bool places = m->splitters->keys_are_rows;
    int64_t first = m->first_row, rows = rf_slot_rows(slot, p->ranks->rank);
    if (!split_runs(m, slot, err)) return;
    count_pieces(m);
    char *collected = places || p->ranks->count == 1 ? buffers[RF_MOVE_KEYS] : p->arrived;
    collect(m, keys, collected, err);
    /* Keys that their owner could not read must not be used as places. */
    if (!rf_ranks_least(p->ranks, err->status == RF_OK)) return;

    rf_moment started = rf_stage_begin();
    rf_row_move move = {.count = rows, .order = collected, .index_bytes = 4, .scatters = places};
    if (places) {
        move.index_bytes = (int)keys->row_bytes;
        move.base = first + slot->starts[p->ranks->rank];
    } else if (rows) {
        move.order = sort_keys(m, collected, rows, err);
    }
    finish_step(p, started, err);
    for (int i = 0; i < m->columns.count; i++) {
        const rf_stored *runs = m->columns.at[i].runs;
        move.to = slot->columns[m->columns.at[i].column];
        move.from = runs == keys ? collected : p->arrived;
        move.row_bytes = runs->row_bytes;
        if (places && p->ranks->count == 1 && p->medium == RF_IN_HOST &&
            move.row_bytes >= WIDE_ROW_BYTES) {
            pack(m, runs, 0, rf_place_in_host(move.from), &move, err);
            continue;
        }
        if (runs != keys) collect(m, runs, p->arrived, err);
        if (err->status != RF_OK || !rows) continue;
        started = rf_stage_begin();
        if (runs == keys && !places)
            rf_move(p->transfers, rf_pipeline_place(p, move.to),
                    rf_pipeline_place(p, buffers[RF_MOVE_SORTED_KEYS]), rows * move.row_bytes, err);
        else
            p->backend->move_rows(p->device, &move, err);
        finish_step(p, started, err);
    }
    rf_splitters_advance(m->splitters, p->ranks->count, first + slot->starts[p->ranks->count]);
}

void rf_exchange_merge(const rf_exchange *exchange, const rf_slot *slot, rf_error *err) {
    for (int i = 0; i < exchange->merges.count; i++) merge_batch(exchange->merges.at[i], slot, err);
}

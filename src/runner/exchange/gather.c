/* Fills columns with the rows that an index column lists, between two steps of a batch. A broadcast
 * table is read by the back end. For any other array the index comes to the host, and for a stored
 * array it goes on to the ranks that own the rows. Keys are found in a table at the same points. */
#include "kernels/math/key_index.h"
#include "kernels/math/search.h"
#include "runner/exchange/state.h"

typedef struct rf_gathering {
    const rf_exchange *exchange;
    const rf_gather *gather;
    rf_picking picking;
    rf_listed_spans *unread; /* or NULL */
    int64_t origin_rows, joint_row_bytes;
    int64_t *next, *asked_counts, *request_counts; /* by rank */
    /* To find keys: the pass's first gathering that does so in this table, which has the index. */
    struct rf_gathering *indexer;
    rf_index_header *index;
    bool is_indexed;
} gathering;

/* Spans may overlap, so even those of an array in memory are read through its source's table. */
static void widen_to_spans(rf_source_origin *origin, const rf_node *source, int span_rows) {
    origin->row_bytes *= span_rows;
    origin->dataset = source->dataset->handle;
    origin->stored = NULL;
}

static void open_gathering(rf_pipeline *p, gathering *g) {
    int count = g->picking.leaf_count = g->gather->leaves.count;
    int span_rows = g->picking.span_rows = g->gather->span_rows;
    rf_source_origin *leaves = RF_NEW(&p->arena, rf_source_origin, count);
    rf_error err = {0};
    for (int leaf = 0; leaf < count && err.status == RF_OK; leaf++) {
        rf_origin_find(p, &g->gather->leaves.at[leaf], &leaves[leaf], &err);
        if (rf_gather_suits_cache(g->gather) && err.status == RF_OK)
            rf_origin_try_cache(p, &g->gather->leaves.at[leaf], &leaves[leaf], &err);
        if (span_rows > 1)
            widen_to_spans(&leaves[leaf], g->gather->leaves.at[leaf].origin, span_rows);
        g->joint_row_bytes += leaves[leaf].row_bytes;
    }
    if (err.status != RF_OK ||
        rf_results_length(p->context->results, g->gather->leaves.at->origin->shape.rows,
                          &g->origin_rows, &err) != RF_OK)
        rf_reraise(&p->arena, &err, (rf_pos){0});
    g->picking.leaves = leaves;
    g->unread = rf_spans_leave_to_sink(p, g->gather);
    g->picking.targets =
        RF_NEW(&p->arena, rf_read_target, (int64_t)count * rf_pool_threads(p->pool));
    g->picking.to = RF_NEW(&p->arena, rf_location, count);
    g->next = RF_NEW(&p->arena, int64_t, p->ranks->count);
    g->asked_counts = RF_NEW(&p->arena, int64_t, p->ranks->count);
    g->request_counts = RF_NEW(&p->arena, int64_t, p->ranks->count);
}

void rf_gathers_open(rf_exchange *exchange) {
    rf_pipeline *p = exchange->pipeline;
    exchange->gatherings = RF_NEW(&p->arena, gathering, p->program->gathers.count);
    for (int i = 0; i < p->program->gathers.count; i++) {
        gathering *g = &exchange->gatherings[i];
        g->exchange = exchange;
        g->gather = &p->program->gathers.at[i];
        if (g->gather->table < 0) open_gathering(p, g);
        for (gathering *first = exchange->gatherings; rf_gather_finds(g->gather) && !g->indexer;
             first++)
            if (rf_gather_finds(first->gather) && first->gather->table == g->gather->table)
                g->indexer = first;
    }
}

static bool asks_owners(const rf_pipeline *p, const gathering *g) {
    return rf_origin_is_distributed(p, g->picking.leaves);
}

void rf_gathers_need(const rf_exchange *exchange, int64_t *bytes, rf_pass_layout *layout) {
    const rf_pipeline *p = exchange->pipeline;
    for (int i = 0; i < p->program->gathers.count; i++) {
        gathering *g = &exchange->gatherings[i];
        if (g->indexer == g)
            g->index =
                rf_slab_carve(&layout->working, rf_index_bytes(p->tables[g->gather->table].dim[0]));
        if (!g->picking.leaves) continue; /* the origin is a broadcast table */
        layout->cached += g->picking.leaves->layout.cache_bytes;
        if (!g->joint_row_bytes) continue;
        rf_picking *picking = &g->picking;
        int64_t rows = rf_space_capacity(p, g->gather->space);
        picking->sieve_rows =
            RF_MAX(RF_MIN(p->piece_bytes / g->joint_row_bytes, g->origin_rows), 1);
        picking->sieve_bytes =
            rf_round_up(picking->sieve_rows * g->joint_row_bytes, RF_COLUMN_ALIGNMENT) +
            (int64_t)picking->leaf_count * RF_COLUMN_ALIGNMENT;
        if (!picking->span_rows)
            rf_need(&bytes[RF_MOVE_SIEVES], rf_pool_threads(p->pool), picking->sieve_bytes);
        rf_need(&bytes[RF_MOVE_INDEX], rows, 8);
        rf_need(&layout->staging, RF_MAX(RF_MIN(p->piece_bytes / g->joint_row_bytes, rows), 1),
                g->joint_row_bytes);
        if (picking->span_rows)
            rf_need(&layout->staging, 1,
                    g->joint_row_bytes + (int64_t)picking->leaf_count * RF_STAGED_ALIGNMENT);
        if (picking->leaves->is_on_device || picking->span_rows)
            rf_need(&bytes[RF_MOVE_DEVICE_INDEX], rows, 8);
        if (!asks_owners(p, g)) continue;
        rf_need(&bytes[RF_MOVE_ASKED], rows, 8);
        rf_need(&bytes[RF_MOVE_REQUESTS], rows, 8);
        rf_need(&bytes[RF_MOVE_HOST_ARRIVAL], rows, 4);
        rf_need(&layout->swapped, rows, g->joint_row_bytes);
    }
}

void rf_exchange_stop(const rf_exchange *exchange) {
    for (int i = 0; i < exchange->pipeline->program->gathers.count; i++) {
        const rf_source_origin *origin = exchange->gatherings[i].picking.leaves;
        if (origin && origin->dataset) origin->dataset->ops->release(origin->dataset);
    }
}

/* The index on the host. A failed check is reported only after the batch, so what it lets through
 * is forced into range and order here. */
static const int64_t *fetch_index(const rf_slot *slot, const gathering *g, int64_t count,
                                  rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    int64_t *index = (int64_t *)g->exchange->buffers[RF_MOVE_INDEX];
    const int64_t *given = slot->columns[g->gather->index];
    if (p->medium == RF_IN_DEVICE) {
        rf_move(p->transfers, rf_place_in_host(index), rf_pipeline_place(p, (void *)given),
                count * 8, err);
        given = index;
    }
    if (g->gather->span_rows) {
        int64_t last = g->origin_rows - g->gather->span_rows;
        for (int64_t i = 0; i < count; i++) index[i] = RF_MAX(RF_MIN(given[i], last), 0);
        return index;
    }
    for (int64_t i = 0, least = 0; i < count; i++) {
        if (given[i] < g->origin_rows) least = RF_MAX(given[i], least);
        index[i] = least;
    }
    return index;
}

/* The end of the entries from `first` on that lie in one segment, and its owner. */
static int64_t owned_together(const rf_stored *array, const int64_t *index, int64_t count,
                              int64_t first, int *owner) {
    const rf_segment *segment = rf_stored_segment(array, index[first]);
    *owner = segment->owner;
    return rf_search_i64(index, count, segment->first + segment->rows - 1, first + 1);
}

/* Fills RF_MOVE_ASKED and its offsets, and notes where each row will arrive. */
static void sort_by_owner(const rf_pipeline *p, const gathering *g, const int64_t *index,
                          int64_t count) {
    const rf_stored *array = g->picking.leaves->stored;
    int64_t *offsets = g->exchange->offsets,
            *asked = (int64_t *)g->exchange->buffers[RF_MOVE_ASKED];
    uint32_t *arrival = (uint32_t *)g->exchange->buffers[RF_MOVE_HOST_ARRIVAL];
    int owner;
    memset(offsets, 0, ((size_t)p->ranks->count + 1) * sizeof *offsets);
    for (int64_t first = 0, end; first < count; first = end) {
        end = owned_together(array, index, count, first, &owner);
        offsets[owner + 1] += end - first;
    }
    for (int rank = 0; rank < p->ranks->count; rank++) {
        g->asked_counts[rank] = offsets[rank + 1];
        offsets[rank + 1] += offsets[rank];
        g->next[rank] = offsets[rank];
    }
    for (int64_t entry = 0; entry < count;) {
        for (int64_t end = owned_together(array, index, count, entry, &owner); entry < end;
             entry++) {
            arrival[entry] = (uint32_t)g->next[owner];
            asked[g->next[owner]++] = index[entry];
        }
    }
}

/* Collective. Ranks that want nothing of each other exchange no message. */
static void gather_from_owners(const rf_slot *slot, const gathering *g, const int64_t *index,
                               int64_t count, rf_error *err) {
    rf_pipeline *p = slot->pipeline;
    char *const *buffers = g->exchange->buffers;
    const int64_t *offsets = g->exchange->offsets;
    int64_t size = g->joint_row_bytes, *requests = (int64_t *)buffers[RF_MOVE_REQUESTS];
    sort_by_owner(p, g, index, count);
    rf_ranks_trade_counts(p->ranks, g->asked_counts, g->request_counts);
    for (int shift = 0; shift < p->ranks->count; shift++) {
        int asker = rf_rank_after(p->ranks, shift), owner = rf_rank_after(p->ranks, -shift);
        const int64_t *asked = (int64_t *)buffers[RF_MOVE_ASKED] + offsets[owner];
        int64_t asked_count = g->asked_counts[owner], requested = g->request_counts[asker];
        if (!asked_count && !requested) continue;
        rf_location there = rf_place_after(rf_pipeline_place(p, p->arrived), offsets[owner] * size);
        *g->picking.to = shift ? p->collectives.outgoing : there;
        if (!shift) {
            rf_pick_rows(g->exchange, &g->picking, asked, asked_count, err);
            continue;
        }
        rf_ranks_swap(p->ranks, owner, asked, (size_t)asked_count * 8, asker, requests,
                      (size_t)requested * 8);
        rf_pick_rows(g->exchange, &g->picking, requests, requested, err);
        rf_collectives_swap(&p->collectives, asker, requested * size, owner, there,
                            asked_count * size, err);
    }
    rf_exchange_reorder(p, slot->columns[g->gather->leaves.at->column], p->arrived,
                        rf_exchange_upload_arrival(g->exchange, count, err), count, size, err);
    p->backend->wait(p->device, err);
}

static void gather_from_table(const rf_slot *slot, const rf_gather *gather, int64_t count,
                              rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    const rf_span *table = &p->bindings.tables[gather->table];
    const rf_node *picked = gather->leaves.at->part;
    rf_row_move move = {count,
                        rf_node_row_bytes(picked),
                        table->data,
                        slot->columns[gather->leaves.at->column],
                        slot->columns[gather->index],
                        .index_bytes = 8};
    if (count && table->count >= RF_MAX(rf_shape_width(&picked->shape), 1))
        p->backend->move_rows(p->device, &move, err);
}

static void find_in_table(const rf_slot *slot, const gathering *g, int64_t count, rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    const rf_gather *gather = g->gather;
    rf_node *const *operands = gather->leaves.at->part->args;
    rf_key_search search = {.table = p->bindings.tables[gather->table].data,
                            .rows = p->tables[gather->table].dim[0],
                            .key_bytes = rf_node_row_bytes(gather->leaves.at->origin),
                            .index = g->indexer->index,
                            .keys = slot->columns[gather->index],
                            .count = count,
                            .found = slot->columns[gather->leaves.at->column],
                            .own_row =
                                operands[0] == operands[1] ? p->spaces[gather->space].first : -1};
    if (!count) return;
    if (!search.rows) {
        p->backend->zero(p->device, search.found, count * 8, err);
        return;
    }
    if (!g->indexer->is_indexed) p->backend->index_keys(p->device, &search, err);
    g->indexer->is_indexed = true;
    if (err->status == RF_OK) p->backend->find_keys(p->device, &search, err);
}

static void run_gather(const rf_slot *slot, const gathering *g, rf_error *err) {
    rf_pipeline *p = slot->pipeline;
    const rf_gather *gather = g->gather;
    int64_t count = err->status == RF_OK ? p->spaces[gather->space].counts[p->ranks->rank] : 0;
    if (g->indexer)
        find_in_table(slot, g, count, err);
    else if (gather->table >= 0)
        gather_from_table(slot, gather, count, err);
    if (!g->joint_row_bytes || !g->origin_rows) return;
    const int64_t *index = fetch_index(slot, g, count, err);
    if (g->unread) { /* the column has room for the list, and no other use */
        g->unread->rows =
            memcpy(slot->columns[gather->leaves.at->column], index, (size_t)count * 8);
        return;
    }
    if (asks_owners(p, g)) {
        gather_from_owners(slot, g, index, count, err);
        return;
    }
    for (int leaf = 0; leaf < gather->leaves.count; leaf++)
        g->picking.to[leaf] = rf_pipeline_place(p, slot->columns[gather->leaves.at[leaf].column]);
    (gather->span_rows ? rf_pick_spans : rf_pick_rows)(g->exchange, &g->picking, index, count, err);
}

void rf_exchange_gather(const rf_exchange *exchange, const rf_slot *slot, int before_step,
                        rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    for (int i = 0; i < p->program->gathers.count; i++)
        if (p->program->gathers.at[i].before_step == before_step)
            run_gather(slot, &exchange->gatherings[i], err);
}

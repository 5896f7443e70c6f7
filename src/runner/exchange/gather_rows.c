/* Copies listed rows out of a dataset or an array, on the pool's threads. Rows that lie near each
 * other are read together into a sieve and picked from there. One thread takes all of a chunk's. */
#include "kernels/math/search.h"
#include "runner/exchange/state.h"

enum { CHEAPER_THAN_A_READ_BYTES = 4 << 10, LEAST_ROWS_FOR_A_THREAD = 16 };

typedef struct {
    const rf_exchange *exchange;
    const rf_picking *picking;
    const int64_t *rows;
    int64_t count, at_a_time, joint_row_bytes;
} picker;

/* The entries [first, end) of the list, and the rows of the origin that they span. */
typedef struct {
    int64_t first, end, row, rows;
    bool is_dense;     /* each of those rows once */
    rf_location place; /* of `row`, unless the origin is a dataset */
} span;

/* The first entry from `entry` on that does not share its chunk with the one before it. */
static int64_t chunk_edge(const picker *k, int64_t entry) {
    if (entry <= 0 || entry >= k->count) return RF_MIN(entry, k->count);
    int64_t first, end;
    const rf_array_source *dataset = k->picking->leaves->dataset;
    if (!dataset || !dataset->ops->chunk_around(dataset, k->rows[entry - 1], &first, &end))
        return entry;
    return rf_search_i64(k->rows, k->count, end - 1, entry);
}

static span span_from(const picker *k, int64_t first, int64_t last_end) {
    const rf_source_origin *origin = k->picking->leaves;
    span s = {first, first + 1, k->rows[first], .is_dense = true};
    int64_t end_row = INT64_MAX, chunk_first, chunk_end;
    int64_t widest_gap = 1 + CHEAPER_THAN_A_READ_BYTES / k->joint_row_bytes;
    if (origin->dataset) {
        if (origin->dataset->ops->chunk_around(origin->dataset, s.row, &chunk_first, &chunk_end)) {
            end_row = chunk_end;
            if (origin->layout.route != RF_READ_DIRECT) widest_gap = INT64_MAX;
        }
    } else {
        const rf_segment *segment = rf_stored_segment(origin->stored, s.row);
        end_row = segment->first + segment->rows;
        s.place = rf_place_after(segment->place, (s.row - segment->first) * origin->row_bytes);
    }
    if (s.place.medium == RF_IN_HOST && s.place.memory)
        widest_gap = INT64_MAX;
    else
        end_row = RF_MIN(end_row, s.row + k->picking->sieve_rows);
    for (; s.end < last_end && k->rows[s.end] < end_row; s.end++) {
        int64_t gap = k->rows[s.end] - k->rows[s.end - 1];
        if (gap > widest_gap) break;
        s.is_dense &= gap == 1;
    }
    s.rows = k->rows[s.end - 1] + 1 - s.row;
    return s;
}

RF_INLINE void copy_each(char *to, const char *from, const int64_t *rows, int64_t first_row,
                         int64_t count, int64_t size) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * size, from + (rows[i] - first_row) * size, (size_t)size);
}

static void copy_rows(char *to, const char *from, const int64_t *rows, int64_t first_row,
                      int64_t count, int64_t size) {
    switch (size) { /* a constant size makes the copy one instruction */
    case 1: copy_each(to, from, rows, first_row, count, 1); break;
    case 4: copy_each(to, from, rows, first_row, count, 4); break;
    case 8: copy_each(to, from, rows, first_row, count, 8); break;
    default: copy_each(to, from, rows, first_row, count, size);
    }
}

/* Where the entries from `first` on go on the host: in place, or to the staging for an upload. */
typedef struct {
    rf_transfer *transfer;
    int64_t first, most;
    bool is_staged;
} outlet;

static char *outlet_place(const picker *k, const outlet *out, int leaf, int64_t entry) {
    const rf_picking *picking = k->picking;
    int64_t size = picking->leaves[leaf].row_bytes;
    if (!out->is_staged) return picking->to[leaf].memory + picking->to[leaf].offset + entry * size;
    char *staged = out->transfer->staging;
    for (int before = 0; before < leaf; before++)
        staged += out->most * picking->leaves[before].row_bytes;
    return staged + (entry - out->first) * size;
}

static rf_status flush(const picker *k, outlet *out, int64_t end, rf_error *err) {
    for (int leaf = 0; out->is_staged && leaf < k->picking->leaf_count; leaf++) {
        int64_t size = k->picking->leaves[leaf].row_bytes;
        rf_move(out->transfer, rf_place_after(k->picking->to[leaf], out->first * size),
                rf_place_in_host(outlet_place(k, out, leaf, out->first)), (end - out->first) * size,
                err);
    }
    out->first = end;
    return err->status;
}

/* Has the span's rows in host memory, at `targets`. */
static rf_status read_span(const picker *k, const span *s, rf_read_target *targets,
                           rf_transfer *transfer, rf_error *err) {
    const rf_source_origin *origin = k->picking->leaves;
    if (!origin->dataset)
        return rf_move(transfer, rf_place_in_host(targets->rows), s->place,
                       s->rows * origin->row_bytes, err);
    rf_moment started = rf_stage_begin();
    origin->dataset->ops->read(origin->dataset, s->row, 1, s->rows, targets, k->picking->leaf_count,
                               err);
    rf_stage_end(RF_STAGE_READ, s->rows * k->joint_row_bytes, started);
    return err->status;
}

static rf_status pick_span(const picker *k, const span *s, outlet *out, rf_error *err) {
    const rf_picking *picking = k->picking;
    int worker = out->transfer->worker;
    rf_read_target *targets = picking->targets + (int64_t)worker * picking->leaf_count;
    char *sieve = k->exchange->buffers[RF_MOVE_SIEVES] + worker * picking->sieve_bytes;
    bool in_place = s->is_dense && !out->is_staged;
    for (int leaf = 0; leaf < picking->leaf_count; leaf++) {
        const rf_source_origin *origin = &picking->leaves[leaf];
        targets[leaf] =
            (rf_read_target){origin->leaf, in_place ? outlet_place(k, out, leaf, s->first) : sieve};
        sieve += rf_round_up(picking->sieve_rows * origin->row_bytes, RF_COLUMN_ALIGNMENT);
    }
    if (in_place) return read_span(k, s, targets, out->transfer, err);
    if (s->place.medium == RF_IN_HOST && s->place.memory)
        targets->rows = s->place.memory + s->place.offset;
    else
        RF_TRY(read_span(k, s, targets, out->transfer, err));
    for (int64_t entry = s->first, count; entry < s->end; entry += count) {
        if (entry - out->first == out->most) RF_TRY(flush(k, out, entry, err));
        count = RF_MIN(s->end - entry, out->most - (entry - out->first));
        for (int leaf = 0; leaf < picking->leaf_count; leaf++)
            copy_rows(outlet_place(k, out, leaf, entry), targets[leaf].rows, k->rows + entry,
                      s->row, count, picking->leaves[leaf].row_bytes);
    }
done:
    return err->status;
}

static rf_status pick_some(void *context, int64_t item, int worker, rf_error *err) {
    const picker *k = context;
    int64_t first = chunk_edge(k, item * k->at_a_time);
    int64_t end = chunk_edge(k, (item + 1) * k->at_a_time);
    outlet out = {&k->exchange->pipeline->transfers[worker], first, INT64_MAX,
                  k->picking->to->medium == RF_IN_DEVICE};
    if (out.is_staged) out.most = out.transfer->staging_bytes / k->joint_row_bytes;
    for (span s = {.end = first}; s.end < end;) {
        s = span_from(k, s.end, end);
        if (pick_span(k, &s, &out, err) != RF_OK) return err->status;
    }
    return flush(k, &out, end, err);
}

/* A kernel takes all the rows that lie in one segment. */
static void pick_on_device(const rf_exchange *exchange, const rf_picking *picking,
                           const int64_t *rows, int64_t count, rf_error *err) {
    const rf_pipeline *p = exchange->pipeline;
    int64_t *index = (int64_t *)exchange->buffers[RF_MOVE_DEVICE_INDEX];
    int64_t row_bytes = picking->leaves->row_bytes;
    rf_move(p->transfers, rf_pipeline_place(p, index), rf_place_in_host(rows), count * 8, err);
    for (int64_t first = 0, end; first < count && err->status == RF_OK; first = end) {
        const rf_segment *segment = rf_stored_segment(picking->leaves->stored, rows[first]);
        end = rf_search_i64(rows, count, segment->first + segment->rows - 1, first + 1);
        rf_row_move move = {.count = end - first,
                            .row_bytes = row_bytes,
                            .from = segment->place.memory + segment->place.offset,
                            .to = picking->to->memory + picking->to->offset + first * row_bytes,
                            .order = index + first,
                            .index_bytes = 8,
                            .base = segment->first};
        p->backend->move_rows(p->device, &move, err);
    }
}

void rf_pick_rows(const rf_exchange *exchange, const rf_picking *picking, const int64_t *rows,
                  int64_t count, rf_error *err) {
    const rf_pipeline *p = exchange->pipeline;
    if (err->status != RF_OK || !count) return;
    if (picking->leaves->is_on_device && picking->to->medium == RF_IN_DEVICE) {
        pick_on_device(exchange, picking, rows, count, err);
        return;
    }
    picker k = {exchange, picking, rows, count,
                .at_a_time = RF_MAX(count / (4 * (int64_t)rf_pool_threads(p->pool)),
                                    LEAST_ROWS_FOR_A_THREAD)};
    for (int leaf = 0; leaf < picking->leaf_count; leaf++)
        k.joint_row_bytes += picking->leaves[leaf].row_bytes;
    if (k.joint_row_bytes)
        rf_pool_run(p->pool, rf_ceil_div(count, k.at_a_time), pick_some, &k, err);
}

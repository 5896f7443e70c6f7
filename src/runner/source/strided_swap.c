/* Batches of a strided read that are put together from all over: from the other ranks, and for a
 * device, on the host first. */
#include "runner/source/strided_walk.h"

enum { MOST_PARTS = 64, LEAST_PART_BYTES = 512 << 10 };

/* The elements of one rank's batch that one rank owns. Threads pack or unpack a part each. */
typedef struct {
    rf_pipeline *pipeline;
    rf_strided_walk walk;
    int64_t parts, starts[MOST_PARTS + 1];
} message;

static void measure(message *m, rf_error *err) {
    const rf_strided_state *read = m->walk.source->strided;
    int64_t elements = m->walk.rows.count * read->width;
    m->walk.part_elements =
        RF_MAX(rf_ceil_div(elements, MOST_PARTS), LEAST_PART_BYTES / read->size);
    m->parts = rf_ceil_div(elements, m->walk.part_elements);
    rf_strided_walk count = m->walk;
    count.action = RF_WALK_COUNT;
    count.packed_parts = m->starts + 1;
    rf_strided_walk_run(&count, err);
    for (int64_t part = 0; part < m->parts; part++) m->starts[part + 1] += m->starts[part];
}

static rf_status move_part(void *context, int64_t part, int worker, rf_error *err) {
    const message *m = context;
    rf_strided_walk walk = m->walk;
    walk.part = part;
    walk.packed += m->starts[part];
    walk.transfer = &m->pipeline->transfers[worker];
    if (m->starts[part + 1] > m->starts[part]) rf_strided_walk_run(&walk, err);
    return err->status;
}

static void move(message *m, rf_error *err) {
    if (m->parts > 1)
        rf_pool_run(m->pipeline->pool, m->parts, move_part, m, err);
    else if (m->parts)
        move_part(m, 0, 0, err);
}

void rf_strided_swap(const rf_sources *sources, const rf_slot *slot, const rf_source_state *source,
                     rf_error *err) {
    rf_pipeline *p = sources->pipeline;
    int me = p->ranks->rank, ranks = p->ranks->count;
    char *outgoing = sources->strided_swapping;
    char *incoming = outgoing + p->bindings.capacity * source->row_bytes;
    for (int shift = 1; shift < ranks; shift++) {
        int to = (me + shift) % ranks, from = (me + ranks - shift) % ranks;
        message out = {p, .walk = {source, RF_WALK_PACK, me, rf_source_range(slot, source, to),
                                   .packed = outgoing}};
        message in = {p, .walk = {source, RF_WALK_UNPACK, from, rf_source_range(slot, source, me),
                                  .result = rf_strided_result(slot, source), .packed = incoming}};
        measure(&out, err);
        measure(&in, err);
        int64_t sent = out.starts[out.parts], received = in.starts[in.parts];
        if (!sent && !received) continue;
        move(&out, err);
        rf_moment started = rf_stage_begin();
        rf_ranks_swap(p->ranks, to, outgoing, (size_t)sent, from, incoming, (size_t)received);
        rf_stage_end(RF_STAGE_COLLECTIVE, sent, started);
        move(&in, err);
    }
}

static bool is_made_on_host(const rf_pipeline *p, const rf_source_state *source) {
    const rf_strided_state *read = source->strided;
    return p->medium == RF_IN_DEVICE && read && !read->takes_kernel &&
           (read->batch_rows || read->is_distributed);
}

/* The parts of a concatenation may be in one batch, but the shorter they are, the less each needs.
 */
void rf_strided_carve(rf_sources *sources, rf_slab *host) {
    const rf_pipeline *p = sources->pipeline;
    int64_t swapped = 0;
    for (const rf_source_state *source = sources->at; source < sources->end; source++) {
        if (source->strided && rf_source_needs_swaps(sources, source))
            swapped = RF_MAX(swapped, p->bindings.capacity * source->row_bytes);
        int64_t bytes = RF_MIN(p->bindings.capacity, source->range.count) * source->row_bytes;
        for (int i = 0; is_made_on_host(p, source) && i < p->slot_count; i++)
            source->strided->on_host[i] = rf_slab_carve(host, bytes);
    }
    sources->strided_swapping = rf_slab_carve(host, 2 * swapped);
}

typedef struct {
    const rf_slot *slot;
    const rf_source_state *source;
    int64_t rows;
} upload;

static rf_status upload_piece(void *context, int64_t piece, int worker, rf_error *err) {
    const upload *u = context;
    const rf_source_state *source = u->source;
    int64_t first = piece * source->piece_rows, at = first * source->row_bytes;
    return rf_move_staged(&u->slot->pipeline->transfers[worker],
                          rf_place_after(rf_source_place(u->slot, source), at),
                          rf_place_in_host(rf_strided_result(u->slot, source) + at),
                          RF_MIN(source->piece_rows, u->rows - first) * source->row_bytes, err);
}

void rf_strided_upload(const rf_slot *slot, const rf_source_state *source, rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    if (!is_made_on_host(p, source) || !source->row_bytes) return;
    upload u = {slot, source, rf_source_range(slot, source, p->ranks->rank).count};
    rf_pool_run(p->pool, rf_ceil_div(u.rows, source->piece_rows), upload_piece, &u, err);
}

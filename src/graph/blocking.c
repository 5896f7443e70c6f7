#include "graph/blocking.h"

#include "base/source.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_RAW_CHUNKS = 2048,      /* in a block, since each thread reads its part from all of them */
    LEAST_SHARED_ELEMENTS = 512, /* by a piece and a chunk, to be worth finding that */
    PADDING_ONE_IN = 16,
};

/* Each part's chunks start at its own first row. So blocks may share some with the next along axis
 * 0, which should come while those are still cached. */
static bool has_own_chunks_in_parts(const rf_node *origin) {
    const rf_array_source *source = origin->dataset ? origin->dataset->handle : NULL;
    return source && origin->dataset->chunk[0] > 1 &&
           source->ops->layout(source, 1, 0).part_count > 1;
}

static double product(const int64_t *lengths, int count) {
    double all = 1;
    for (int i = 0; i < count; i++) all *= (double)lengths[i];
    return all;
}

/* Grows a block from one chunk along the innermost loops, so that it shares long runs with the
 * batches that want it. An axis that one block spans needs no phase. */
static void choose_block(rf_lattice *l, bool has_edges, double most, int64_t *block) {
    double used = 1;
    for (int a = 0; a < l->ndim; a++) {
        const rf_lattice_axis *axis = &l->axis[a];
        block[a] = 2 * axis->real <= 3 * axis->chunk ? axis->real : axis->chunk;
        used *= (double)axis->chunk;
    }
    if (has_edges) most *= fmin(used / (double)l->chunk_elements, 1); /* whole chunks are held */
    for (int j = l->loops - 1; j >= 0; j--) {
        int a = l->loop[j].axis;
        if (a < 0) continue;
        int64_t chunk = l->axis[a].chunk, wanted = rf_round_up(rf_lattice_reach(l, a, j), chunk);
        double room = most / product(block, l->ndim) * (double)block[a];
        int64_t allowed = (int64_t)fmin(room, (double)wanted) / chunk * chunk;
        block[a] = RF_MAX(block[a], allowed);
        if (allowed < wanted) break;
    }
    for (int a = 0; a < l->ndim; a++) {
        rf_lattice_axis *axis = &l->axis[a];
        if (block[a] < axis->real) continue;
        block[a] = axis->real = axis->length;
        axis->phase = 0;
    }
}

/* The step of the axis's second loop from the inside, or 1. A piece should not cut that. */
static int64_t tile_along(const rf_lattice *l, int axis) {
    for (int j = l->loops - 1; j >= 0; j--)
        if (l->loop[j].axis == axis && llabs(l->loop[j].step) > 1) return llabs(l->loop[j].step);
    return 1;
}

/* Evens out the blocks along an axis, so that the last has little padding, and makes each a whole
 * number of pieces. With `unit` above 1 their edges are those of chunks. */
static void even_out(int64_t length, int64_t unit, int64_t tile, int64_t *block, int64_t *piece) {
    if (*block >= length) unit = 1;
    *block = rf_round_up(rf_ceil_div(length, rf_ceil_div(length, *block)), unit);
    *piece = RF_MIN(*piece, *block);
    if (unit > 1) {
        while (*block % *piece) --*piece;
        return;
    }
    if (*piece < tile) tile = 1;
    int64_t pieces = rf_ceil_div(*block, *piece - *piece % tile);
    int64_t longest = *block + RF_MAX(*block / PADDING_ONE_IN, tile - 1);
    do *piece = rf_round_up(rf_ceil_div(*block, pieces++), tile);
    while (rf_round_up(*block, *piece) > longest);
    *block = rf_round_up(*block, *piece);
}

/* The outermost loop of which a batch of `most` visits has whole turns, and the visits in one. */
static int loop_to_cut(const rf_lattice *l, double most, int64_t *in_turn) {
    int j = l->loops - 1;
    for (*in_turn = 1; j > 0 && (double)*in_turn * (double)l->loop[j].count <= most; j--)
        *in_turn *= l->loop[j].count;
    return j;
}

/* The first read visits a chunk once for each piece, unless those are slices of the block. */
static void slice_small_chunks(const rf_lattice *l, rf_blocking *b) {
    double shared = 1;
    for (int a = 0; a < l->ndim; a++)
        shared *= (double)RF_MIN(b->piece[a] > 1 ? b->piece[a] : b->block[a], l->axis[a].chunk);
    for (int a = 0; a < l->ndim && shared < LEAST_SHARED_ELEMENTS; a++) {
        int64_t chunk = RF_MIN(l->axis[a].chunk, b->block[a]);
        if (b->piece[a] == 1 || b->piece[a] >= chunk) continue;
        shared *= (double)chunk / (double)b->piece[a];
        b->piece[a] = 1;
        b->sliced |= rf_axis(a);
    }
}

/* A piece lies within what a block and a batch have in common. */
rf_blocking rf_blocking_of(rf_lattice *l, const rf_node *origin, double most,
                           double most_in_piece) {
    bool has_edges = rf_node_is_chunked(origin);
    double raw = fmax(MOST_RAW_CHUNKS * (double)l->chunk_elements,
                      (double)RF_SMALL_BATCH / rf_dtype_size(origin->dtype));
    rf_blocking b = {.by_strips = has_own_chunks_in_parts(origin)};
    choose_block(l, has_edges, rf_node_has_raw_chunks(origin) ? fmin(most, raw) : most, b.block);
    rf_lattice within = *l; /* one batch */
    int j = loop_to_cut(l, most, &b.batch);
    rf_lattice_loop *cut = &within.loop[j];
    cut->count = RF_MIN(RF_MAX((int64_t)most / b.batch, 1), cut->count);
    for (int a = 0; a < l->ndim; a++)
        b.piece[a] = RF_MIN(rf_lattice_reach(&within, a, j), b.block[a]);
    while (product(b.piece, l->ndim) > most_in_piece) {
        int longest = 0;
        for (int a = 1; a < l->ndim; a++)
            if (b.piece[a] > b.piece[longest]) longest = a;
        b.piece[longest] = rf_ceil_div(b.piece[longest], 2);
    }
    for (int a = 0; a < l->ndim; a++) {
        const rf_lattice_axis *axis = &l->axis[a];
        even_out(axis->phase + axis->real, has_edges ? axis->chunk : 1, tile_along(l, a),
                 &b.block[a], &b.piece[a]);
    }
    int64_t in_piece = cut->axis < 0 ? 0 : b.piece[cut->axis] / llabs(cut->step);
    if (in_piece && cut->count > in_piece) cut->count -= cut->count % in_piece;
    b.batch *= cut->count;
    if (has_edges) slice_small_chunks(l, &b);
    return b;
}

int64_t rf_even_batch(const rf_lattice *l, double most) {
    int64_t in_turn;
    int j = loop_to_cut(l, most, &in_turn);
    int64_t turns = RF_MAX((int64_t)most / in_turn, 1);
    for (int64_t fewer = turns; j && 2 * fewer > turns; fewer--)
        if (l->loop[j].count % fewer == 0) return fewer * in_turn;
    return turns * in_turn;
}

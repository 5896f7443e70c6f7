#include "graph/blocks.h"

#include "base/source.h"
#include "graph/blocking.h"
#include "graph/index_map.h"
#include "graph/move.h"

#include <math.h>

enum {
    LEAST_ROOM = 16 << 10,
    LEAST_SHARE = 256 << 10,    /* of a room that has as much, however many reads share it */
    PIECE_BYTES = 128 << 10,    /* is rearranged within a core's cache */
    GOOD_RUN_BYTES = 256 << 10, /* in the store; larger blocks gain nothing */
    FIRST_RUN_BYTES = 64 << 10, /* at most, in an origin that has no chunks */
    LEAST_RUN_BYTES = 8 << 10,  /* that a direct read takes from a file, */
    CACHE_LINE = 64,            /* and from memory */
    MOST_REREADS = 4, /* going over a file so often costs what a trip through scratch does */
    /* Chunks that need no decoding are not cached. Each thread takes its part of a batch from all
     * that are in use, and so the more there are, the shorter its reads. */
    LARGEST_RAW_SLAB = 32 << 20,
    SLABS_IN_A_ROOM = 8,
    FEW_CHUNKS = 2,
    FEWEST_RUNS = 64, /* in a block */
};

/* The operands of a STRIDED node, while its loops are added. */
typedef struct {
    rf_node *at[RF_STRIDED_LOOPS + RF_STRIDED_LOOP_ARGS * RF_MOST_LOOPS];
    int count;
} operands;

static void add_loop(rf_graph *g, operands *args, rf_node *count, int64_t step, int64_t pick) {
    args->at[args->count++] = count;
    args->at[args->count++] = rf_graph_int(g, step);
    args->at[args->count++] = rf_graph_int(g, pick);
}

static rf_node *strided_node(rf_graph *g, operands args, const rf_shape *shape) {
    for (int i = 0; i < RF_STRIDED_LOOPS; i++) args.at[i] = rf_term_node(g, args.at[i]);
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_STRIDED,
                                        .dtype = args.at[RF_STRIDED_ORIGIN]->dtype,
                                        .shape = *shape,
                                        .args = args.at,
                                        .arg_count = args.count});
}

static operands operands_of(const rf_node *node, int count) {
    operands args = {.count = count};
    memcpy(args.at, node->args, (size_t)count * sizeof(rf_node *));
    return args;
}

static void give_table(rf_graph *g, operands *args, const int64_t *digits, int count,
                       int64_t batch) {
    args->at[RF_STRIDED_TABLE] = rf_graph_literal(g, &(rf_array){RF_I64, 2, {count, 2}, digits});
    args->at[RF_STRIDED_PICK] = rf_graph_int(g, batch);
}

static double in_elements(const rf_node *read, double bytes, double weight) {
    return bytes / rf_dtype_size(read->dtype) / weight;
}

static double room_in_elements(const rf_node *read, int64_t bytes, double weight) {
    double room = (double)RF_MAX(bytes, LEAST_ROOM);
    return fmax(in_elements(read, room, weight), in_elements(read, fmin(room, LEAST_SHARE), 1));
}

/* Infinite where the data decide. */
static double most_bytes(const rf_node *x) {
    int64_t rows = rf_rows_at_most(x->shape.rows);
    return rows == RF_UNKNOWN ? INFINITY : (double)rows * (double)rf_node_row_bytes(x);
}

static bool lies_in_memory(const rf_graph *g, const rf_node *origin) {
    if (origin->dataset) return origin->dataset->handle && origin->dataset->handle->in_memory;
    return most_bytes(origin) <= (double)rf_graph_room_for_chunks(g);
}

/* The read as it is, with batches that take whole runs from its origin, or as nearly as fits. NULL
 * if that does not serve and it is free to go through the store. */
static rf_node *read_directly(rf_graph *g, rf_node *read, double weight, bool must) {
    const rf_node *origin = read->args[RF_STRIDED_ORIGIN];
    bool in_memory = lies_in_memory(g, origin);
    int size = rf_dtype_size(read->dtype);
    rf_lattice l;
    if (!rf_lattice_of(g, read, (in_memory ? CACHE_LINE : LEAST_RUN_BYTES) / size, &l)) return read;
    rf_slab_use slab = rf_lattice_slab(&l, origin->dataset && origin->dataset->chunk[0]);
    if (rf_node_is_chunked(origin)) {
        /* Ranks share no cache, so on several a batch too must hold the chunks in use. */
        double room =
            room_in_elements(read, rf_graph_room_for_chunks(g) / (g->ranks > 1 ? 2 : 1), weight);
        if (rf_node_has_raw_chunks(origin))
            room = fmin(room, in_elements(read, LARGEST_RAW_SLAB, 1));
        bool fits = slab.chunks * (double)l.chunk_elements <= room;
        return must || fits || slab.chunks <= FEW_CHUNKS ? read : NULL;
    }
    double room = room_in_elements(read, rf_graph_room_for_block(g), weight);
    if (slab.visits <= fmin(room, in_elements(read, RF_SMALL_BATCH, 1))) return read;
    if (!must && !in_memory && fmin(slab.visits / room, (double)slab.turns) > MOST_REREADS)
        return NULL;
    if (read->args[RF_STRIDED_TABLE]->shape.ndim) return read;
    operands args = operands_of(read, read->arg_count);
    give_table(g, &args, (int64_t[]){1, 1}, 1, rf_even_batch(&l, fmin(slab.visits, room)));
    return strided_node(g, args, &read->shape);
}

/* The three digits of an index along an axis: its block, its piece in that, and its place there. */
enum { BLOCK, PIECE, PLACE, LEVELS };
typedef struct {
    int64_t base, step;
    int64_t kept;   /* of its values. The others are padding, and lead anywhere */
    int64_t stride; /* among the kept elements */
} digit;

typedef struct {
    const rf_lattice *lattice;
    int open_axis;             /* whose length the data decide, or -1 */
    int axes[RF_MOST_LOOPS];   /* that one, and then the others, as the blocks follow each other */
    int pieces[RF_MOST_LOOPS]; /* the axes, by their outermost loops, but the sliced last */
    digit digits[LEVELS][RF_MOST_LOOPS];
} block_layout;

static bool is_used(const block_layout *layout, int level, int axis) {
    return layout->digits[level][axis].base > 1 || (level == BLOCK && axis == layout->open_axis);
}

static int axis_at(const block_layout *layout, int level, int place) {
    return level == BLOCK ? layout->axes[place] : level == PIECE ? layout->pieces[place] : place;
}

/* False if it takes too many loops. */
static bool lay_out(const rf_lattice *l, const rf_blocking *b, block_layout *layout) {
    *layout = (block_layout){l, .open_axis = l->open_count ? l->loop[0].axis : -1};
    int placed = 0, loops = 0;
    if (layout->open_axis >= 0) layout->axes[placed++] = layout->open_axis;
    for (int i = 0; i < l->ndim; i++) {
        int a = (i + b->by_strips) % l->ndim;
        if (a != layout->open_axis) layout->axes[placed++] = a;
        int64_t block = b->block[a], piece = b->piece[a], phase = l->axis[a].phase;
        layout->digits[BLOCK][a] = (digit){rf_ceil_div(phase + l->axis[a].length, block), block,
                                           .kept = rf_ceil_div(phase + l->axis[a].real, block)};
        layout->digits[PIECE][a] = (digit){block / piece, piece, .kept = block / piece};
        layout->digits[PLACE][a] = (digit){piece, 1, .kept = piece};
    }
    rf_axes seen = b->sliced;
    for (int j = placed = 0; j < l->loops; j++) {
        int a = l->loop[j].axis;
        if (a < 0 || seen & rf_axis(a)) continue;
        seen |= rf_axis(a);
        layout->pieces[placed++] = a;
    }
    for (int a = 0; a < l->ndim; a++)
        if (b->sliced & rf_axis(a)) layout->pieces[placed++] = a;
    int64_t stride = 1;
    for (int level = PLACE; level >= BLOCK; level--) {
        for (int place = l->ndim - 1; place >= 0; place--) {
            int a = axis_at(layout, level, place);
            layout->digits[level][a].stride = stride;
            stride *= layout->digits[level][a].kept;
            loops += is_used(layout, level, a);
        }
    }
    return loops <= RF_MOST_LOOPS;
}

static rf_node *turns_of(rf_graph *g, const block_layout *layout, int level, int a) {
    const rf_lattice *l = layout->lattice;
    const digit *d = &layout->digits[level][a];
    if (level != BLOCK || a != layout->open_axis) return rf_graph_int(g, d->kept);
    int64_t step = l->loop[0].step, rest = l->axis[a].phase + rf_lattice_reach(l, a, 1) - step;
    rf_node *length =
        rf_graph_scale(g, l->open_count, rf_graph_int(g, step), rf_graph_int(g, rest));
    return rf_graph_ceil_div(g, length, d->step);
}

/* The first read. Each of its rows is a piece. */
static rf_node *take_blocks(rf_graph *g, const rf_node *read, const block_layout *layout) {
    const rf_lattice *l = layout->lattice;
    operands args = operands_of(read, RF_STRIDED_LOOPS);
    rf_node *rows = rf_graph_int(g, 1);
    int64_t width = 1, back = 0;
    for (int a = 0; a < l->ndim; a++) back += (l->first[a] + l->axis[a].phase) * l->axis[a].step;
    args.at[RF_STRIDED_START] = rf_term_add(g, args.at[RF_STRIDED_START], rf_term(g, -back));
    if (l->may_be_padded || rf_node_is_int(args.at[RF_STRIDED_EDGE], RF_STRIDED_PADDED))
        args.at[RF_STRIDED_EDGE] = rf_term(g, l->may_be_padded ? RF_STRIDED_PADDED : 0);
    for (int level = BLOCK; level < LEVELS; level++) {
        for (int place = 0; place < l->ndim; place++) {
            int a = axis_at(layout, level, place);
            if (!is_used(layout, level, a)) continue;
            const digit *d = &layout->digits[level][a];
            rf_node *count = turns_of(g, layout, level, a);
            add_loop(g, &args, count, d->step * l->axis[a].step, d->step * l->axis[a].pick);
            if (level == PLACE)
                width *= d->base;
            else
                rows = rf_term_times(g, rows, count);
        }
    }
    rf_shape shape = rf_shape_of(rf_graph_rows(g, rows), 2, (int64_t[]){0, width});
    return strided_node(g, args, &shape);
}

/* The second read. */
static rf_node *read_blocks(rf_graph *g, rf_node *blocks, const block_layout *layout, int64_t batch,
                            const rf_shape *shape) {
    const rf_lattice *l = layout->lattice;
    int64_t table[2 * RF_MOST_LOOPS], *row = table, stride[RF_MOST_LOOPS], padded = 1, start = 0;
    for (int place = 0; place < l->ndim; place++) {
        for (int level = BLOCK, a = layout->axes[place]; level < LEVELS; level++) {
            if (!is_used(layout, level, a)) continue;
            *row++ = layout->digits[level][a].base;
            *row++ = layout->digits[level][a].stride;
        }
    }
    for (int place = l->ndim - 1; place >= 0; place--) {
        int a = layout->axes[place];
        stride[a] = padded;
        start += (l->first[a] + l->axis[a].phase) * padded;
        padded *= layout->digits[BLOCK][a].base * layout->digits[BLOCK][a].step;
    }
    operands args = {.count = RF_STRIDED_LOOPS};
    args.at[RF_STRIDED_ORIGIN] = blocks;
    args.at[RF_STRIDED_START] = rf_graph_int(g, start);
    args.at[RF_STRIDED_HIGH] =
        rf_term_times(g, blocks->shape.rows->length, rf_graph_int(g, blocks->shape.dim[1]));
    give_table(g, &args, table, (int)(row - table) / 2, batch);
    for (int j = 0; j < l->loops; j++) {
        const rf_lattice_loop *one = &l->loop[j];
        add_loop(g, &args, !j && l->open_count ? l->open_count : rf_graph_int(g, one->count),
                 one->axis < 0 ? 0 : one->step * stride[one->axis], 0);
    }
    return strided_node(g, args, shape);
}

/* A block and a batch of b bytes, out of n, have b * b / n in common. NULL if it cannot be done. */
static rf_node *read_through_store(rf_graph *g, rf_node *read, double weight) {
    const rf_node *origin = read->args[RF_STRIDED_ORIGIN];
    double enough = sqrt(most_bytes(origin) * weight * GOOD_RUN_BYTES);
    double most = fmin(in_elements(read, fmax(enough, RF_SMALL_BATCH), weight),
                       room_in_elements(read, rf_graph_room_for_block(g), weight));
    double run = fmin(in_elements(read, FIRST_RUN_BYTES, 1), most / FEWEST_RUNS);
    double piece = fmax(in_elements(read, PIECE_BYTES, weight), FEWEST_RUNS);
    rf_lattice l;
    block_layout layout;
    if (!rf_lattice_of(g, read, RF_MAX((int64_t)run, 1), &l) || l.is_vague) return NULL;
    rf_blocking b = rf_blocking_of(&l, origin, most, piece);
    if (!lay_out(&l, &b, &layout)) return NULL;
    rf_node *blocks = read_directly(g, take_blocks(g, read, &layout), weight, true);
    return read_blocks(g, blocks, &layout, b.batch, &read->shape);
}

/* Whether a dataset's rows lie in several chunks, each of which has several rows. */
static bool has_slabs(const rf_node *x) {
    if (!rf_node_is_chunked(x) || rf_dataset_chunk(x->dataset)[0] == 1) return false;
    for (int axis = 1; axis < x->shape.ndim; axis++)
        if (rf_dataset_chunk(x->dataset)[axis] < x->shape.dim[axis]) return true;
    return false;
}

bool rf_node_may_need_blocks(const rf_node *node) {
    if (node->kind == RF_NODE_SOURCE) return has_slabs(node);
    if (node->kind == RF_NODE_SLICE || node->kind == RF_NODE_GATHER)
        return has_slabs(node->args[0]);
    return node->kind == RF_NODE_STRIDED &&
           (node->arg_count > RF_STRIDED_LOOPS + RF_STRIDED_LOOP_ARGS || has_slabs(node->args[0]));
}

/* A read of whole rows, as a STRIDED node. */
static rf_node *as_strided(rf_graph *g, rf_node *read) {
    rf_node *origin = read->kind == RF_NODE_SOURCE ? read : read->args[0];
    int64_t width = rf_shape_width(&origin->shape);
    rf_node *row = rf_graph_int(g, width), *count = read->shape.rows->length;
    operands args = {.count = RF_STRIDED_LOOPS};
    args.at[RF_STRIDED_ORIGIN] = origin;
    args.at[RF_STRIDED_HIGH] = rf_term_times(g, origin->shape.rows->length, row);
    bool picks = read->kind == RF_NODE_GATHER;
    add_loop(g, &args, count, picks ? 0 : width, picks);
    if (picks) args.at[RF_STRIDED_TABLE] = rf_term_times(g, read->args[1], row);
    if (read->kind == RF_NODE_SLICE) {
        args.at[RF_STRIDED_START] = rf_term_times(g, read->args[1], row);
        args.at[RF_STRIDED_LOOPS + 1] = rf_term_times(g, read->args[2], row);
    }
    add_loop(g, &args, row, 1, 0);
    return strided_node(g, args, &read->shape);
}

/* For what no lattice describes: the same read of a copy that has all the rows in order. */
static rf_node *read_from_copy(rf_graph *g, rf_node *read, double weight) {
    rf_node draft = *read;
    draft.args = rf_arena_copy(g->arena, read->args, (size_t)read->arg_count * sizeof(rf_node *));
    draft.args[0] = rf_graph_read_in_blocks(g, read->args[0], weight);
    return rf_graph_intern(g, draft);
}

/* Reads of whole rows cache several slabs for each open file. Strided ones keep to the budget. */
static bool suits_whole_rows(const rf_graph *g, const rf_lattice *l, const rf_node *read,
                             double weight) {
    const rf_node *origin = read->kind == RF_NODE_SOURCE ? read : read->args[0];
    return !rf_node_is_chunked(origin) || rf_node_has_raw_chunks(origin) ||
           rf_lattice_slab(l, true).chunks * (double)l->chunk_elements <=
               room_in_elements(read, rf_graph_room_for_chunks(g) / SLABS_IN_A_ROOM, weight);
}

rf_node *rf_graph_read_in_blocks(rf_graph *g, rf_node *read, double weight) {
    if (!g->broadcast_threshold || !rf_node_may_need_blocks(read) || !rf_node_row_bytes(read) ||
        !read->shape.dim[0])
        return read;
    if (read->kind == RF_NODE_GATHER && read->span_rows) return read; /* spans need their source */
    if (read->kind == RF_NODE_GATHER && !rf_graph_fits(g, read->args[1]))
        return read_from_copy(g, read, weight);
    rf_node *strided = read->kind == RF_NODE_STRIDED ? read : as_strided(g, read);
    rf_lattice l;
    if (rf_lattice_of(g, strided, 1, &l)) {
        rf_node *direct = read_directly(g, strided, weight, false);
        if (direct)
            return direct == strided && suits_whole_rows(g, &l, read, weight) ? read : direct;
        rf_node *indirect = read_through_store(g, strided, weight);
        if (indirect) return indirect;
    }
    bool has_copy = read->kind != RF_NODE_SOURCE && has_slabs(read->args[0]);
    return has_copy ? read_from_copy(g, read, weight) : read;
}

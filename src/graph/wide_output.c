/* The order in which the elements of a dataset are written, where its rows are wide or its chunks
 * are tall. */
#include "graph/blocks.h"
#include "graph/chunking.h"
#include "graph/index_map.h"
#include "graph/layout.h"
#include "graph/move.h"
#include "graph/wide.h"

enum {
    CHUNK_BYTES = 1 << 20,
    LEAST_WRITE_BYTES = 16 << 10, /* of one line of a tile */
    LEAST_CUT_ROW = 4096,         /* of strings or records */
    LEAST_BAND_BYTES = 64 << 10,
};

static int leaf_count(const rf_node *node) {
    return node->kind == RF_NODE_BUNDLE ? node->arg_count : 1;
}

static rf_node *leaf_of(rf_node *node, int leaf) {
    return node->kind == RF_NODE_BUNDLE ? node->args[leaf] : node;
}

/* libhdf5 converts those, a row at a time. */
static bool has_strings_of_any_length(const rf_type *type) {
    for (int i = 0; type && i < type->member_count; i++)
        if (has_strings_of_any_length(type->members[i].type)) return true;
    return type && type->kind == RF_TYPE_STRING && !type->length;
}

static bool is_as_stored_in_hdf5(const rf_type *type) {
    for (int i = 0; type && i < type->member_count; i++)
        if (is_as_stored_in_hdf5(type->members[i].type)) return true;
    return type && type->stored;
}

/* Whether the rows of a copy may have numbers in an unusual format, which libhdf5 converts too. */
static bool has_unusual_numbers(const rf_graph *g, const rf_output_dataset *output) {
    const rf_input_storage *like = output->storage.like;
    return like && !like->fill_bytes && is_as_stored_in_hdf5(output->type) &&
           g->effects.files.at[output->file].traits->format == RF_FORMAT_HDF5;
}

static bool has_wide_rows(const rf_output_dataset *output) {
    bool wide = false;
    for (int i = 0; i < leaf_count(output->node); i++)
        wide |= rf_node_is_wide(leaf_of(output->node, i));
    return wide && rf_shape_width(&output->shape) > LEAST_CUT_ROW &&
           !has_strings_of_any_length(output->type);
}

static int64_t element_bytes(const rf_output_dataset *output) {
    int64_t bytes = 0;
    for (int i = 0; i < leaf_count(output->node); i++)
        bytes += rf_node_row_bytes(leaf_of(output->node, i)) / rf_shape_width(&output->shape);
    return RF_MAX(bytes, 1);
}

static bool cuts_rows(const rf_shape *shape, const int64_t *chunk) {
    for (int axis = 1; chunk && chunk[0] > 1 && axis < shape->ndim; axis++)
        if (chunk[axis] < shape->dim[axis]) return true;
    return false;
}

/* Of the chunks that share their rows, if there are several and they have several rows. */
static double band_bytes(const rf_output_dataset *output, const int64_t *chunk) {
    const rf_shape *shape = &output->shape;
    if (!rf_shape_width(shape) || !cuts_rows(shape, chunk)) return 0;
    int64_t rows = shape->dim[0] == RF_UNKNOWN ? chunk[0] : RF_MIN(chunk[0], shape->dim[0]);
    return (double)rows * (double)rf_shape_width(shape) * (double)element_bytes(output);
}

/* A pass holds a band four times over for each dataset that it writes row by row, so those share
 * the room. Each has a little however much is taken. */
static double room_for_band(rf_graph *g) {
    double room = (double)rf_graph_room_for_block(g);
    for (int i = g->effects.datasets.count - 1; i >= 0 && room > LEAST_BAND_BYTES; i--) {
        const rf_output_dataset *earlier = &g->effects.datasets.at[i];
        if (!earlier->tile[0]) room -= band_bytes(earlier, earlier->storage.chunk);
    }
    return RF_MAX(room, LEAST_BAND_BYTES);
}

bool rf_graph_writes_by_chunks(const rf_graph *g, const rf_output_dataset *output) {
    bool is_parted = g->effects.files.at[output->file].shards > 1;
    return rf_graph_edition(g) >= 3 && !has_strings_of_any_length(output->type) &&
           !output->parts.count && !has_unusual_numbers(g, output) &&
           (!is_parted || output->node->shape.dim[0] != RF_UNKNOWN);
}

/* Whether it is better written chunk by chunk: its own band is large, or that of what it reads. */
static bool goes_by_chunks(rf_graph *g, const rf_output_dataset *output) {
    double band = band_bytes(output, output->storage.chunk);
    if (!band || !g->broadcast_threshold || !rf_graph_writes_by_chunks(g, output)) return false;
    return (band > LEAST_BAND_BYTES && band > room_for_band(g)) ||
           rf_has_tall_chunks(g, leaf_of(output->node, 0));
}

/* A tile is as tall as the chunks that are read, so that it takes all it can from each. Returns
 * false if C order does as well. */
static bool choose_tile(rf_graph *g, const rf_output_dataset *output, int64_t *tile) {
    const rf_shape *shape = &output->shape;
    const int64_t *read = rf_chunks_under(g, leaf_of(output->node, 0));
    bool chunked = output->storage.chunked, is_tall = false;
    rf_tiling tiling = rf_tiling_of(shape);
    int64_t bytes = element_bytes(output) * tiling.inner, lines = 1;
    memcpy(tile, shape->dim, sizeof shape->dim);
    for (int axis = 0; axis < tiling.axis; axis++) {
        bool is_parted = !axis && chunked && g->effects.files.at[output->file].shards > 1;
        tile[axis] = read && !is_parted ? read[axis] : 1;
        lines *= tile[axis];
        is_tall |= tile[axis] > 1;
    }
    int64_t whole = shape->dim[tiling.axis];
    if (!chunked) {
        if (is_tall)
            tile[tiling.axis] =
                rf_round_up(rf_ceil_div(LEAST_WRITE_BYTES, bytes), read[tiling.axis]);
        return is_tall;
    }
    int64_t length = RF_MAX(CHUNK_BYTES / lines / bytes, 1);
    tile[tiling.axis] = rf_ceil_div(whole, rf_ceil_div(whole, length)); /* with little padding */
    if (!is_tall && tiling.axis > 1) tile[tiling.axis - 1] = RF_MAX(length / whole, 1);
    return true;
}

/* Shards of one length, side by side. */
typedef struct {
    int64_t first_row, count;
    rf_node *rows;
} equal_shards;

/* Tile by tile, and each whole, even where it reaches past the shape. */
static rf_index_map map_of_tiles(rf_graph *g, const rf_output_dataset *output, equal_shards part) {
    const rf_shape *shape = &output->shape;
    const int64_t *tile = output->tile;
    rf_index_map map = {.index[0].start = rf_term(g, part.first_row)};
    if (part.count > 1)
        rf_index_map_add_loop(g, &map, rf_graph_int(g, part.count), 0, part.rows->value.i64);
    for (int place = 0; place < shape->ndim; place++) {
        int axis = (place + output->by_strips) % shape->ndim;
        rf_node *reach = rf_term_add(g, axis ? rf_graph_int(g, shape->dim[axis]) : part.rows,
                                     rf_term(g, tile[axis] - 1));
        rf_node *tiles = rf_graph_map(g, RF_OP_FLOOR_DIV, reach, rf_graph_int(g, tile[axis]), NULL);
        if (!axis || !rf_node_is_int(tiles, 1))
            rf_index_map_add_loop(g, &map, tiles, axis, tile[axis]);
    }
    int first = map.loops;
    for (int axis = 0; axis < shape->ndim; axis++)
        if (tile[axis] > 1) rf_index_map_add_loop(g, &map, rf_graph_int(g, tile[axis]), axis, 1);
    rf_index_map_cut_rows(g, &map, first, shape->ndim);
    return map;
}

/* A chunk is stored whole. Earlier editions put zeros here where it reaches past the shape, which
 * is now left to the writer. */
static rf_node *lay_leaf(rf_graph *g, const rf_output_dataset *output, rf_index_map map,
                         rf_node *leaf) {
    const rf_shape *shape = &output->shape;
    for (int axis = shape->ndim; axis < leaf->shape.ndim; axis++) {
        map.shape.dim[map.shape.ndim++] = leaf->shape.dim[axis];
        rf_index_map_add_loop(g, &map, rf_graph_int(g, leaf->shape.dim[axis]), axis, 1);
    }
    rf_node *laid = rf_index_map_push_down(g, &map, leaf);
    if (rf_graph_edition(g) >= 3) return laid;
    for (int axis = 0; output->storage.chunked && axis < shape->ndim; axis++) {
        if (shape->dim[axis] % output->tile[axis] == 0) continue;
        laid = rf_graph_map(g, RF_OP_WHERE,
                            rf_index_map_within(g, &map, axis, rf_graph_extent(g, shape, axis)),
                            laid, rf_graph_const(g, (rf_scalar){.dtype = leaf->dtype}));
    }
    return laid;
}

/* a's rows and then b's. Where they map their operands alike, only those are joined, so that
 * nothing has to be kept. */
static rf_node *join(rf_graph *g, rf_map *joined, rf_node *a, rf_node *b, const rf_rows *rows) {
    void **slot = rf_map_slot(g->arena, joined, (int[]){a->id, b->id}, 2 * sizeof(int));
    if (*slot) return *slot;
    rf_node draft = *a;
    draft.shape = rf_shape_of(rows, a->shape.ndim, a->shape.dim);
    bool are_alike = a->kind == RF_NODE_MAP && b->kind == RF_NODE_MAP && a->op == b->op &&
                     a->op_type == b->op_type;
    for (int i = 0; are_alike && i < a->arg_count; i++)
        are_alike = rf_node_streams(a, i) ? rf_node_streams(b, i) : a->args[i] == b->args[i];
    if (!are_alike) return *slot = rf_graph_concat_rows_as(g, (rf_node *[]){a, b}, 2, &draft.shape);
    draft.args = RF_NEW(g->arena, rf_node *, a->arg_count);
    for (int i = 0; i < a->arg_count; i++)
        draft.args[i] =
            rf_node_streams(a, i) ? join(g, joined, a->args[i], b->args[i], rows) : a->args[i];
    return *slot = rf_graph_intern(g, draft);
}

/* Each shard's chunks start at its own first row. The first shards may have one row more. */
static rf_node *lay_tiles(rf_graph *g, const rf_output_dataset *output, rf_node *leaf) {
    const rf_shape *shape = &output->shape;
    int shards = g->effects.files.at[output->file].shards;
    if (shards <= 1 || !output->storage.chunked || output->tile[0] == 1)
        return lay_leaf(g, output,
                        map_of_tiles(g, output, (equal_shards){0, 1, shape->rows->length}), leaf);
    int64_t rows = shape->dim[0] / shards, longer = shape->dim[0] % shards;
    equal_shards last = {longer * (rows + 1), shards - longer, rf_graph_int(g, rows)};
    rf_node *b = lay_leaf(g, output, map_of_tiles(g, output, last), leaf);
    if (!longer) return b;
    equal_shards first = {0, longer, rf_graph_int(g, rows + 1)};
    rf_node *a = lay_leaf(g, output, map_of_tiles(g, output, first), leaf);
    rf_node *length = rf_term_add(g, a->shape.rows->length, b->shape.rows->length);
    return join(g, &(rf_map){0}, a, b, rf_graph_rows(g, length));
}

/* A copy's chunk may be longer than an axis that can grow. */
static bool may_overhang(const rf_graph *g, const rf_output_dataset *output, int axis) {
    const rf_input_storage *like = output->storage.like;
    if (output->storage.keeps_chunks || (output->storage.grows && !axis)) return true;
    return rf_graph_edition(g) >= 3 && output->storage.chunk[0] && like &&
           like->ndim == output->shape.ndim && like->most[axis] == RF_UNLIMITED;
}

/* False if the rows must stay whole. */
static bool resolve_tile(rf_graph *g, rf_output_dataset *output) {
    const rf_shape *shape = &output->shape;
    int64_t tile[RF_MAX_DIMS], rows = rf_rows_at_most(shape->rows);
    if (output->storage.chunk[0])
        memcpy(tile, output->storage.chunk, sizeof tile);
    else if (!choose_tile(g, output, tile))
        return true;
    int shards = RF_MAX(g->effects.files.at[output->file].shards, 1);
    if (rows != RF_UNKNOWN && !may_overhang(g, output, 0))
        tile[0] = RF_MIN(tile[0], output->storage.chunked ? rf_ceil_div(rows, shards) : rows);
    if (output->storage.chunked && shards > 1 && tile[0] > 1 &&
        !rf_graph_writes_by_chunks(g, output))
        return false;
    for (int axis = 0; axis < shape->ndim; axis++) {
        if (axis && !may_overhang(g, output, axis))
            tile[axis] = RF_MIN(tile[axis], shape->dim[axis]);
        output->tile[axis] = RF_MAX(tile[axis], 1);
    }
    return true;
}

bool rf_graph_chunks_await_length(rf_graph *g, const rf_output_dataset *output) {
    rf_output_dataset shaped = *output;
    shaped.shape = output->node->shape;
    return shaped.shape.dim[0] == RF_UNKNOWN && !may_overhang(g, &shaped, 0) &&
           goes_by_chunks(g, &shaped);
}

rf_node *rf_graph_in_any_rows(rf_graph *g, rf_node *x) {
    rf_node *ungrouped = rf_graph_ungroup(g, x);
    if (ungrouped != x || !rf_node_is_wide(x)) return ungrouped;
    rf_index_map narrow = rf_index_map_narrow(g, &x->shape);
    return rf_index_map_push_down(g, &narrow, x);
}

void rf_graph_lay_output(rf_graph *g, rf_output_dataset *output) {
    rf_node *node = output->node;
    output->shape = node->shape;
    /* Contiguous bytes can go out as they are made, and need not be kept to change their shape. */
    if (!output->storage.chunked && !output->type) output->node = rf_graph_ungroup(g, node);
    if (output->node != node || rf_strips_lay_output(g, output)) return;
    if (!(has_wide_rows(output) || goes_by_chunks(g, output)) || !resolve_tile(g, output)) return;
    rf_node **leaves = RF_NEW(g->arena, rf_node *, leaf_count(node));
    for (int i = 0; i < leaf_count(node); i++)
        leaves[i] = output->tile[0] ? lay_tiles(g, output, leaf_of(node, i))
                                    : lay_leaf(g, output, rf_index_map_narrow(g, &node->shape),
                                               leaf_of(node, i));
    int ndim = leaves[0]->shape.ndim - (leaf_of(node, 0)->shape.ndim - node->shape.ndim);
    output->node = node->kind == RF_NODE_BUNDLE ? rf_graph_bundle(g, leaves, node->arg_count, ndim)
                                                : leaves[0];
}

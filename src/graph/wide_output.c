/* The order in which the elements of a dataset with wide rows are written. */
#include "graph/index_map.h"
#include "graph/layout.h"
#include "graph/move.h"
#include "graph/wide.h"

enum {
    CHUNK_BYTES = 1 << 20,
    LEAST_WRITE_BYTES = 16 << 10, /* of one line of a tile */
    LEAST_CUT_ROW = 4096,         /* of strings or records */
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

/* Tile by tile in C order, and each whole, even where it reaches past the shape. */
static rf_index_map map_of_tiles(rf_graph *g, const rf_shape *shape, const int64_t *tile) {
    rf_index_map map = {0};
    for (int axis = 0; axis < shape->ndim; axis++) {
        rf_node *reach =
            rf_term_add(g, rf_graph_extent(g, shape, axis), rf_term(g, tile[axis] - 1));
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

/* A chunk is stored whole, so where it reaches past the shape it must hold zeros. */
static rf_node *lay_leaf(rf_graph *g, const rf_output_dataset *output, rf_index_map map,
                         rf_node *leaf) {
    const rf_shape *shape = &output->shape;
    for (int axis = shape->ndim; axis < leaf->shape.ndim; axis++) {
        map.shape.dim[map.shape.ndim++] = leaf->shape.dim[axis];
        rf_index_map_add_loop(g, &map, rf_graph_int(g, leaf->shape.dim[axis]), axis, 1);
    }
    rf_node *laid = rf_index_map_push_down(g, &map, leaf);
    for (int axis = 0; output->storage.chunked && axis < shape->ndim; axis++) {
        if (shape->dim[axis] % output->tile[axis] == 0) continue;
        laid = rf_graph_map(g, RF_OP_WHERE,
                            rf_index_map_within(g, &map, axis, rf_graph_extent(g, shape, axis)),
                            laid, rf_graph_const(g, (rf_scalar){.dtype = leaf->dtype}));
    }
    return laid;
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
    if (rows != RF_UNKNOWN)
        tile[0] = RF_MIN(tile[0], output->storage.chunked ? rf_ceil_div(rows, shards) : rows);
    /* Each shard's chunks would start at its own first row. */
    if (output->storage.chunked && shards > 1 && tile[0] > 1) return false;
    for (int axis = 0; axis < shape->ndim; axis++)
        output->tile[axis] = RF_MAX(axis ? RF_MIN(tile[axis], shape->dim[axis]) : tile[0], 1);
    return true;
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
    if (output->node != node) return;
    if (!has_wide_rows(output) || !resolve_tile(g, output)) return;
    rf_index_map map = output->tile[0] ? map_of_tiles(g, &node->shape, output->tile)
                                       : rf_index_map_narrow(g, &node->shape);
    rf_node **leaves = RF_NEW(g->arena, rf_node *, leaf_count(node));
    for (int i = 0; i < leaf_count(node); i++)
        leaves[i] = lay_leaf(g, output, map, leaf_of(node, i));
    output->node = node->kind == RF_NODE_BUNDLE
                       ? rf_graph_bundle(g, leaves, node->arg_count, map.shape.ndim)
                       : leaves[0];
}

#include "plan/crops.h"

#include "base/interrupt.h"
#include "base/source.h"
#include "graph/blocks.h"
#include "graph/roots.h"

enum {
    MOST_CROPS = 1024,    /* of one read */
    READ_BYTES = 4 << 10, /* are copied in the time that one more read takes */
    SPARSE_IS_ONE_IN = 4,
};

/* How much of a node's rows is needed, from least to most. */
typedef enum { NOTHING, PARTS, ALL_OF_SOME_ROWS, ALL } need;

/* The reads of one dataset that decode the same chunks, as those of its fields do. */
typedef struct {
    need most;
    rf_map ranges;           /* of chunks, that some crop touches */
    double chunks, fraction; /* that those have in a slab; of a row, that the crops take */
    int crops;
} shared_read;

typedef struct {
    need most;
    shared_read *read;
    enum { UNDECIDED, ENTERED, LEFT } decision;
} use;

struct rf_crops {
    rf_graph *g;
    rf_arena *arena;
    const rf_memo *memo;
    rf_map uses, reads, followed;
    RF_LIST(const rf_node *) views;
    int reads_cropped; /* they share the room for chunks */
    rf_cropper cropper;
    rf_map entered; /* the copies of the nodes that are */
};

static void *find_or_add(rf_crops *c, rf_map *map, const void *key, size_t key_size, size_t size) {
    void **slot = rf_map_slot(c->arena, map, key, key_size);
    if (!*slot) *slot = rf_arena_alloc(c->arena, size, 1);
    return *slot;
}

static use *use_of(rf_crops *c, const rf_node *node) {
    return find_or_add(c, &c->uses, &node->id, sizeof node->id, sizeof(use));
}

static shared_read *shared_read_of(rf_crops *c, const rf_node *node) {
    const rf_node *origin = node->kind == RF_NODE_SOURCE ? node : node->args[0];
    bool has_bounds = node->kind == RF_NODE_SLICE;
    const void *key[] = {origin->dataset->handle, node->shape.rows,
                         node->kind == RF_NODE_STRIDED ? node
                         : node == origin              ? NULL
                                                       : node->args[1],
                         has_bounds ? node->args[2] : NULL};
    return find_or_add(c, &c->reads, key, sizeof key, sizeof(shared_read));
}

static bool takes_part(rf_crops *c, const rf_node *node) {
    if (node->kind != RF_NODE_VIEW || !node->from_data || !rf_shape_width(&node->shape))
        return false;
    const rf_shape *of = &node->args[0]->shape;
    rf_crop whole = rf_crop_whole(&node->shape), crop;
    rf_crop_of_operand(c->g, node, 0, &whole, &crop);
    return rf_crop_width(&crop, of) < rf_shape_width(of);
}

static void note_need(rf_crops *c, const rf_node *node, need most) {
    if (!node->from_data) return;
    use *u = use_of(c, node);
    if (most <= u->most || rf_memo_find(c->memo, node)) return;
    bool cuts = takes_part(c, node);
    if (cuts && u->most <= PARTS && most > PARTS) RF_PUSH(c->arena, c->views, node);
    u->most = most;
    if (node->shape.ndim > 1 && !u->read && rf_node_reads_boxes(node))
        u->read = shared_read_of(c, node);
    if (u->read) u->read->most = RF_MAX(u->read->most, most);
    if (node->shape.ndim) note_need(c, node->shape.rows->length, ALL);
    bool has_origin = rf_node_rereads(node) || node->kind == RF_NODE_GATHER;
    for (int i = 0; i < node->arg_count; i++) {
        if (has_origin && !i && node->args[i]->kind == RF_NODE_SOURCE) continue;
        need passed = !rf_crop_passes_to(node, i) ? ALL : cuts ? PARTS : most;
        if (node->kind == RF_NODE_FILTER && !i && passed == ALL) passed = ALL_OF_SOME_ROWS;
        note_need(c, node->args[i], passed);
    }
}

static void note_crop(rf_crops *c, const rf_node *node, shared_read *read, const rf_crop *crop) {
    c->reads_cropped += !read->crops++;
    read->fraction +=
        (double)rf_crop_width(crop, &node->shape) / (double)rf_shape_width(&node->shape);
    const int64_t *chunk = (node->dataset ? node : node->args[0])->dataset->chunk;
    if (!chunk[0] || node->kind == RF_NODE_STRIDED) return;
    int64_t range[2 * RF_MAX_DIMS] = {0};
    double chunks = 1;
    for (int axis = 1; axis < node->shape.ndim; axis++) {
        int64_t last = crop->start[axis] + (crop->count[axis] - 1) * crop->step[axis];
        int64_t *ends = &range[2 * (int64_t)axis];
        ends[0] = crop->start[axis] / chunk[axis];
        ends[1] = last / chunk[axis];
        chunks *= (double)RF_MIN(ends[1] - ends[0] + 1, crop->count[axis]);
    }
    void **seen = rf_map_slot(c->arena, &read->ranges, range, sizeof range);
    if (!*seen) read->chunks += chunks;
    *seen = read;
}

/* Follows a crop down to the reads, through the nodes of which no more than parts are needed. */
static void follow(rf_crops *c, const rf_node *node, const rf_crop *crop) {
    struct {
        const rf_node *node;
        rf_crop crop;
    } key = {node, *crop};
    void **seen = rf_map_slot(c->arena, &c->followed, &key, sizeof key);
    if (*seen) return;
    *seen = c;
    const use *u = use_of(c, node);
    if (u->read) note_crop(c, node, u->read, crop);
    for (int i = 0; i < node->arg_count; i++) {
        rf_crop inner;
        need most = node->args[i]->from_data ? use_of(c, node->args[i])->most : NOTHING;
        if (most != NOTHING && most != ALL && rf_crop_passes_to(node, i) &&
            rf_crop_of_operand(c->g, node, i, crop, &inner))
            follow(c, node->args[i], &inner);
    }
}

/* Where a mask wants whole rows too, some chunks may be read twice, so those must be few. */
static bool pays(const rf_node *node, const shared_read *read) {
    if (read->most == ALL || !read->crops || read->crops > MOST_CROPS) return false;
    if (node->kind == RF_NODE_STRIDED) return read->most == PARTS && read->fraction < 1;
    const rf_dataset_info *dataset = (node->dataset ? node : node->args[0])->dataset;
    rf_source_layout layout = dataset->handle->ops->layout(dataset->handle, 1, 0);
    double touched =
        dataset->chunk[0] ? read->chunks / (double)(layout.row_cuts + 1) : read->fraction;
    if (read->most != PARTS && touched * SPARSE_IS_ONE_IN > 1) return false;
    if (layout.row_cuts && touched < 1) return true;
    bool is_sparse = read->fraction * SPARSE_IS_ONE_IN <= 1;
    return is_sparse &&
           (layout.row_cuts || (int64_t)read->crops * READ_BYTES <= rf_node_row_bytes(node));
}

static bool is_entered(rf_crops *c, const rf_node *node) {
    if (!node->from_data || !c->views.count) return false;
    use *u = use_of(c, node);
    if (u->decision) return u->decision == ENTERED;
    bool enters = u->read && pays(node, u->read);
    for (int i = 0; u->most != NOTHING && u->most != ALL && !enters && i < node->arg_count; i++)
        enters = rf_crop_passes_to(node, i) && is_entered(c, node->args[i]);
    u->decision = enters ? ENTERED : LEFT;
    return enters;
}

static rf_node *note_root(void *crops, rf_node *root) {
    rf_interrupt_raise(((rf_crops *)crops)->arena);
    note_need(crops, root, ALL);
    return root;
}

static rf_shape note_shape(void *crops, const rf_shape *root) {
    note_need(crops, root->rows->length, ALL);
    return *root;
}

static bool enters_copy(void *crops, const rf_node *copy) {
    return rf_map_find(&((rf_crops *)crops)->entered, &copy, sizeof copy);
}

static rf_node *read_part(void *crops, rf_node *strided) {
    const rf_crops *c = crops;
    return rf_graph_read_in_blocks(c->g, strided, RF_MAX(c->reads_cropped, 1));
}

rf_crops *rf_crops_find(rf_arena *arena, rf_graph *g, const rf_memo *memo,
                        const rf_effects *effects) {
    rf_crops *c = RF_NEW(arena, rf_crops, 1);
    *c = (rf_crops){g, arena, memo, .cropper = {g, c, enters_copy, read_part}};
    rf_effects_map_roots(arena, effects, &(rf_root_mapping){c, note_root, note_shape});
    for (int i = 0; i < c->views.count; i++) {
        rf_crop whole = rf_crop_whole(&c->views.at[i]->shape);
        follow(c, c->views.at[i], &whole);
    }
    return c;
}

rf_node *rf_crops_rewrite(rf_crops *c, rf_copier *copier, const rf_node *plain) {
    if (!plain->from_data || !c->views.count) return NULL;
    bool starts =
        use_of(c, plain)->most > PARTS && takes_part(c, plain) && is_entered(c, plain->args[0]);
    if (!starts && !is_entered(c, plain)) return NULL;
    bool is_needed_whole = use_of(c, plain)->most != PARTS;
    rf_node *copy = rf_copy_read(copier, plain);
    *rf_map_slot(c->arena, &c->entered, &copy, sizeof copy) = c;
    if (!starts) return is_needed_whole && use_of(c, plain)->read ? NULL : copy;
    return rf_graph_crop_view(&c->cropper, copy);
}

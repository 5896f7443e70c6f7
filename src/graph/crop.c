#include "graph/crop.h"

#include "base/source.h"
#include "graph/index_map.h"
#include "graph/move.h"

#include <stdlib.h>

enum { LONG_ROW_BYTES = 4 << 10 };

rf_crop rf_crop_whole(const rf_shape *shape) {
    rf_crop crop = {0};
    for (int axis = 1; axis < shape->ndim; axis++) {
        crop.step[axis] = 1;
        crop.count[axis] = shape->dim[axis];
    }
    return crop;
}

int64_t rf_crop_width(const rf_crop *crop, const rf_shape *shape) {
    int64_t width = 1;
    for (int axis = 1; axis < shape->ndim; axis++) width *= crop->count[axis];
    return width;
}

/* The axis along which the tables go, or -1. */
static int listed_axis(const rf_crop *crop) {
    for (int axis = 0; axis < RF_MAX_DIMS; axis++)
        if (crop->table[axis]) return axis;
    return -1;
}

static rf_shape shape_of_part(const rf_node *x, const rf_crop *crop) {
    return rf_shape_of((crop->table[0] ? crop->table[0] : x)->shape.rows, x->shape.ndim,
                       crop->count);
}

static const rf_node *origin_of(const rf_node *node) {
    bool reads = node->kind == RF_NODE_SLICE || node->kind == RF_NODE_STRIDED ||
                 (node->kind == RF_NODE_GATHER && !node->span_rows);
    return reads ? node->args[0] : node;
}

static rf_source_layout layout_of(const rf_node *read) {
    const rf_array_source *source = origin_of(read)->dataset->handle;
    return source->ops->layout(source, 1, 0);
}

bool rf_node_reads_boxes(const rf_node *node) {
    const rf_dataset_info *dataset = origin_of(node)->dataset;
    return dataset && dataset->handle && dataset->handle->ops->read_box && layout_of(node).box_axes;
}

bool rf_crop_passes_to(const rf_node *node, int operand) {
    if (!node->shape.ndim) return false;
    switch (node->kind) {
    case RF_NODE_MAP:
    case RF_NODE_LOOKUP:
    case RF_NODE_SEARCH: return rf_node_streams(node, operand);
    case RF_NODE_VIEW:
    case RF_NODE_CONCAT: return true;
    case RF_NODE_CONCAT_ROWS: return operand % 2 == 0;
    case RF_NODE_SLICE:
    case RF_NODE_GATHER: return !operand && origin_of(node) != node && !origin_of(node)->dataset;
    case RF_NODE_FILTER:
    case RF_NODE_SORT:
    case RF_NODE_PLACE:
    case RF_NODE_MERGE: return !operand;
    default: return false;
    }
}

/* Also gives the view that makes the node's part from the operand's. */
static rf_crop crop_under_view(rf_graph *g, const rf_node *node, const rf_crop *crop,
                               rf_view *rest) {
    const rf_view *view = node->view;
    rf_crop out = {.table = {crop->table[0]}};
    for (int axis = 1; axis < node->args[0]->shape.ndim; axis++) {
        int64_t from = view->from[axis], step = view->step[axis];
        out.start[axis] = view->start[axis];
        out.step[axis] = out.count[axis] = 1;
        if (!step) continue;
        if (crop->table[from]) {
            bool is_first = listed_axis(&out) < 0;
            out.table[axis] = rf_graph_scale(g, crop->table[from], rf_graph_int(g, step),
                                             rf_graph_int(g, out.start[axis]));
            out.start[axis] = 0;
            if (!is_first) continue;
            from = listed_axis(crop);
        } else {
            int64_t last = step < 0 ? crop->count[from] - 1 : 0;
            out.start[axis] += (crop->start[from] + last * crop->step[from]) * step;
            if (crop->count[from] > 1) out.step[axis] = llabs(step) * crop->step[from];
            rest->start[axis] = last;
        }
        out.count[axis] = crop->count[from];
        rest->step[axis] = rest->start[axis] ? -1 : 1;
        rest->from[axis] = from;
    }
    return out;
}

static bool crop_of_part(const rf_node *concat, int operand, int64_t before, const rf_crop *crop,
                         rf_crop *out) {
    int axis = concat->axis;
    int64_t start = crop->start[axis] - before, step = crop->step[axis];
    int64_t first = rf_ceil_div(RF_MAX(-start, 0), step);
    int64_t end = rf_ceil_div(RF_MAX(concat->args[operand]->shape.dim[axis] - start, 0), step);
    *out = *crop;
    out->start[axis] = start + first * step;
    out->count[axis] = RF_MIN(end, crop->count[axis]) - first;
    return out->count[axis] > 0;
}

bool rf_crop_of_operand(rf_graph *g, const rf_node *node, int operand, const rf_crop *crop,
                        rf_crop *out) {
    *out = node->kind == RF_NODE_VIEW ? crop_under_view(g, node, crop, &(rf_view){0}) : *crop;
    if (node->kind != RF_NODE_CONCAT) return true;
    int64_t before = 0;
    for (int i = 0; i < operand; i++) before += node->args[i]->shape.dim[node->axis];
    return crop_of_part(node, operand, before, crop, out);
}

static bool is_costly_whole(const rf_node *origin) {
    rf_source_layout layout = layout_of(origin);
    if (layout.row_cuts || rf_node_row_bytes(origin) >= LONG_ROW_BYTES) return true;
    return layout.route != RF_READ_DIRECT && origin->shape.ndim > 1 &&
           origin->shape.dim[0] > layout.chunk_rows;
}

bool rf_crop_spares_reading(rf_graph *g, const rf_node *node) {
    if (!node->from_data) return false;
    void **slot = rf_map_slot(g->arena, &g->spares_reading, &node->id, sizeof node->id);
    if (*slot) return *slot == node;
    bool spares = rf_node_reads_boxes(node) && is_costly_whole(origin_of(node));
    for (int i = 0; i < node->arg_count && !spares; i++)
        spares = rf_crop_passes_to(node, i) && rf_crop_spares_reading(g, node->args[i]);
    *slot = spares ? (void *)node : g;
    return spares;
}

/* From a dataset, or else from what is kept. NULL if the tables cannot pick from that. */
static rf_node *read_part(rf_graph *g, rf_node *x, const rf_crop *crop) {
    rf_shape shape = shape_of_part(x, crop);
    rf_index_map map = rf_index_map_over(g, &shape);
    for (int axis = 0; axis < shape.ndim; axis++) {
        if (crop->table[axis]) {
            map.index[axis] = (rf_affine){0};
        } else if (axis) {
            map.index[axis].start = rf_term(g, crop->start[axis]);
            map.index[axis].step[axis] = rf_term(g, crop->step[axis]);
        }
    }
    if (x->kind == RF_NODE_GATHER && !crop->table[0] && rf_node_reads_boxes(x)) {
        map.picks = x->args[1];
        x = x->args[0];
    }
    return listed_axis(crop) < 0 ? rf_index_map_push_down(g, &map, x)
                                 : rf_strided_listed(g, &map, listed_axis(crop), crop->table, x);
}

static rf_node *view_part(rf_graph *g, rf_node *x, const rf_crop *crop) {
    rf_view view = {0};
    for (int axis = 1; axis < x->shape.ndim; axis++) {
        view.start[axis] = crop->start[axis];
        view.step[axis] = crop->step[axis];
        view.from[axis] = axis;
    }
    return rf_graph_view(g, x, x->shape.ndim, crop->count, &view);
}

static rf_node *index_of_part(rf_graph *g, const rf_node *x, const rf_crop *crop, int axis) {
    rf_shape shape = shape_of_part(x, crop);
    if (crop->table[axis])
        return rf_graph_lookup(g, crop->table[axis], rf_graph_iota(g, &shape, listed_axis(crop)));
    return rf_graph_scale(g, rf_graph_iota(g, &shape, axis),
                          rf_graph_int(g, RF_MAX(crop->step[axis], 1)),
                          rf_graph_int(g, crop->start[axis]));
}

rf_node *rf_graph_take_part(rf_graph *g, rf_node *x, const rf_crop *crop) {
    rf_shape shape = shape_of_part(x, crop);
    if (listed_axis(crop) < 0) return view_part(g, x, crop);
    if (x->kind == RF_NODE_FULL) return rf_graph_full(g, &shape, x->args[0]);
    if (x->kind == RF_NODE_IOTA) return index_of_part(g, x, crop, x->axis);
    if (crop->table[0] || !rf_graph_holds_rows(g, &x->shape) || !rf_graph_holds_rows(g, &shape))
        return read_part(g, x, crop);
    rf_node *place = rf_graph_int(g, 0);
    for (int axis = 1; axis < shape.ndim; axis++)
        place = rf_graph_scale(g, place, rf_graph_int(g, x->shape.dim[axis]),
                               index_of_part(g, x, crop, axis));
    return rf_graph_row_take(g, x, place);
}

static rf_node *from_dataset(rf_cropper *c, rf_node *x, const rf_crop *crop) {
    rf_graph *g = c->g;
    bool gathers = x->kind == RF_NODE_GATHER;
    if (gathers && crop->table[0]) return NULL;
    rf_node *part = gathers && !rf_graph_fits(g, x->args[1]) ? NULL : read_part(g, x, crop);
    if (!part && !gathers) return rf_graph_take_part(g, x, crop);
    if (!part) { /* it is read in all rows, and kept */
        part = from_dataset(c, x->args[0], crop);
        return part ? rf_graph_gather_ascending(g, part, x->args[1]) : NULL;
    }
    return c->read ? c->read(c->context, part) : part;
}

static rf_node *through_view(rf_cropper *c, rf_node *x, const rf_crop *crop) {
    rf_view rest = {0};
    rf_crop inner = crop_under_view(c->g, x, crop, &rest);
    rf_node *part = rf_graph_crop(c, x->args[0], &inner);
    return part ? rf_graph_view(c->g, part, x->shape.ndim, crop->count, &rest) : NULL;
}

static rf_node *through_concat(rf_cropper *c, rf_node *x, const rf_crop *crop) {
    if (crop->table[x->axis] || crop->table[0]) return rf_graph_take_part(c->g, x, crop);
    RF_LIST(rf_node *) parts = {0};
    int64_t before = 0;
    for (int i = 0; i < x->arg_count; before += x->args[i++]->shape.dim[x->axis]) {
        rf_crop inner;
        if (!crop_of_part(x, i, before, crop, &inner)) continue;
        rf_node *part = rf_graph_crop(c, x->args[i], &inner);
        if (!part) return NULL;
        RF_PUSH(c->g->arena, parts, part);
    }
    return rf_graph_concat(c->g, parts.at, parts.count, x->axis);
}

static rf_node *through_operands(rf_cropper *c, rf_node *x, const rf_crop *crop) {
    rf_graph *g = c->g;
    bool keeps_rows =
        x->kind == RF_NODE_MAP || x->kind == RF_NODE_LOOKUP || x->kind == RF_NODE_SEARCH;
    if (crop->table[0] && !keeps_rows) return NULL;
    rf_node draft = *x;
    draft.shape = shape_of_part(x, crop);
    draft.args = RF_NEW(g->arena, rf_node *, x->arg_count);
    RF_LIST(rf_node *) parts = {0};
    for (int i = 0; i < x->arg_count; i++) {
        draft.args[i] = x->args[i];
        if (!rf_crop_passes_to(x, i)) continue;
        if (!(draft.args[i] = rf_graph_crop(c, x->args[i], crop))) return NULL;
        RF_PUSH(g->arena, parts, draft.args[i]);
    }
    if (x->kind == RF_NODE_CONCAT_ROWS)
        return rf_graph_concat_rows_as(g, parts.at, parts.count, &draft.shape);
    rf_pos at = g->at;
    g->at = x->check_message.at;
    rf_node *part = rf_graph_intern(g, draft);
    g->at = at;
    return part;
}

static rf_node *crop_node(rf_cropper *c, rf_node *x, const rf_crop *crop) {
    bool enters = c->enters ? c->enters(c->context, x) : rf_crop_spares_reading(c->g, x);
    /* What is generated or repeated is not made whole for a table to pick from. */
    bool is_cheap =
        !c->enters && x->addressable && !rf_node_is_fetched(x) && listed_axis(crop) >= 0;
    if (enters && rf_node_reads_boxes(x)) return from_dataset(c, x, crop);
    bool passes = false;
    for (int i = 0; i < x->arg_count && !passes; i++) passes = rf_crop_passes_to(x, i);
    if (!passes || !(enters || is_cheap)) return rf_graph_take_part(c->g, x, crop);
    if (x->kind == RF_NODE_VIEW) return through_view(c, x, crop);
    return (x->kind == RF_NODE_CONCAT ? through_concat : through_operands)(c, x, crop);
}

rf_node *rf_graph_crop(rf_cropper *c, rf_node *x, const rf_crop *crop) {
    rf_graph *g = c->g;
    rf_crop whole = rf_crop_whole(&x->shape);
    if (!memcmp(crop, &whole, sizeof whole)) return x;
    const void *key[] = {x, rf_graph_share(g, crop, sizeof *crop)};
    void **slot = rf_map_slot(g->arena, &c->done, key, sizeof key);
    if (!*slot) *slot = crop_node(c, x, crop);
    return *slot;
}

rf_node *rf_graph_crop_view(rf_cropper *c, rf_node *view) {
    rf_crop whole = rf_crop_whole(&view->shape);
    return view->kind == RF_NODE_VIEW ? through_view(c, view, &whole) : view;
}

#include "lang/object/columns.h"

#include "graph/chunking.h"
#include "graph/crop.h"
#include "graph/move.h"
#include "lang/lower/computed_array.h"
#include "lang/lower/gather.h"
#include "lang/lower/shape.h"
#include "lang/object/slice.h"

enum {
    MOST_RUNS_AS_VIEWS = 16,
    SPARSE_IS_ONE_IN = 16, /* more points than that are taken sooner from all the elements */
    PAGE_ELEMENTS = 1024,
};

/* Applies the slices and integers on later axes, which keep their places. */
static void apply_ranges(rf_context *cx, rf_selection *s) {
    rf_view view = {0};
    rf_shape shape = s->x->shape;
    for (int axis = 1; axis < shape.ndim; axis++) {
        view.step[axis] = 1;
        view.from[axis] = axis;
    }
    for (rf_index_entry *e = s->at; e < s->at + s->count; e++) {
        if (e->kind == RF_BY_POSITION && e->axis) {
            view.start[e->axis] = rf_computed_position(cx, s->x, e->axis, e->node);
            shape.dim[e->axis] = 1;
            e->node = rf_int(cx, 0);
        } else if (e->kind == RF_BY_RANGE && e->axis) {
            rf_py_range range = rf_compute_slice(cx, e->slice, shape.dim[e->axis]);
            view.start[e->axis] = range.start;
            view.step[e->axis] = range.step;
            shape.dim[e->axis] = range.count;
            e->slice = NULL;
        }
    }
    s->x = rf_graph_view(cx->g, s->x, shape.ndim, shape.dim, &view);
}

/* Makes each mask an array of positions for each axis that it covers. False if they are too many.
 */
static bool unravel_masks(rf_context *cx, rf_selection *s) {
    for (rf_index_entry *e = s->at; e < s->at + s->count; e++) {
        if (e->kind != RF_BY_MASK) continue;
        int axes = e->node->shape.ndim, first = e->axis;
        if (s->count + axes - 1 > RF_MOST_ENTRIES) return false;
        rf_node *flat = rf_mask_positions(cx, s->x, *e);
        memmove(e + axes, e + 1, (size_t)(s->at + s->count - e - 1) * sizeof *e);
        s->count += axes - 1;
        s->arrays += axes - 1;
        for (int k = axes - 1; k >= 0; k--) {
            int64_t length = s->x->shape.dim[first + k];
            e[k] = (rf_index_entry){RF_BY_POSITIONS, first + k,
                                    .node = k ? rf_with(cx, RF_OP_MOD, flat, length) : flat};
            if (k) flat = rf_with(cx, RF_OP_FLOOR_DIV, flat, length);
        }
    }
    return true;
}

/* Such a list becomes a few views, which a rewrite may crop or not. */
static bool is_few_runs(rf_context *cx, const rf_selection *s, const rf_index_entry *e) {
    rf_node *list = e->node;
    if (s->arrays != 1 || !e->axis || e->kind != RF_BY_POSITIONS || s->at[0].kind != RF_BY_RANGE ||
        !rf_place_of_arrays(s) || list->kind != RF_NODE_LITERAL || list->shape.ndim != 1)
        return false;
    int64_t runs = 0, step = 0, last = 0;
    for (int64_t i = 0, length = 0; i < list->shape.dim[0] && runs <= MOST_RUNS_AS_VIEWS; i++) {
        rf_node *entry = rf_graph_lookup(cx->g, list, rf_int(cx, i));
        int64_t at = rf_computed_position(cx, s->x, e->axis, entry);
        if (length == 1) step = at - last;
        length = length && at - last == step ? length + 1 : 1;
        runs += length == 1;
        last = at;
    }
    return runs <= MOST_RUNS_AS_VIEWS;
}

/* Whether points are read sooner than taken from all of x. If that can be a table, they must also
 * leave most of its chunks, or of its pages, untouched. */
static bool are_sparse(rf_context *cx, const rf_node *x, const rf_crop *crop, int64_t count) {
    const int64_t *chunk = rf_chunking_under(cx->g, x)->chunk;
    double places = 1, chunks = 1;
    for (int axis = 0; axis < x->shape.ndim; axis++) {
        if (!crop->table[axis]) continue;
        places *= (double)x->shape.dim[axis];
        chunks *= (double)rf_ceil_div(x->shape.dim[axis], RF_MAX(chunk[axis], 1));
    }
    double most = places / SPARSE_IS_ONE_IN;
    if (rf_graph_fits(cx->g, x)) most = RF_MIN(most, chunk[0] ? chunks : places / PAGE_ELEMENTS);
    return (double)count <= most;
}

/* Puts the crop's tables in the order of x's chunks. Returns where each entry was before. */
static rf_node *sort_by_chunk(rf_context *cx, const rf_node *x, rf_crop *crop) {
    const int64_t *chunk = rf_chunking_under(cx->g, x)->chunk;
    rf_node *number = rf_int(cx, 0);
    for (int axis = 0; axis < x->shape.ndim; axis++) {
        if (!crop->table[axis]) continue;
        int64_t length = RF_MAX(chunk[axis], 1);
        number = rf_with(cx, RF_OP_MUL, number, rf_ceil_div(x->shape.dim[axis], length));
        number = rf_binary(cx, RF_OP_ADD, number,
                           rf_with(cx, RF_OP_FLOOR_DIV, crop->table[axis], length));
    }
    rf_node *keys = rf_cast(cx, number, RF_U64);
    for (int axis = 0; axis < x->shape.ndim; axis++)
        if (crop->table[axis]) crop->table[axis] = rf_graph_sort(cx->g, crop->table[axis], keys);
    return rf_graph_argsort(cx->g, keys);
}

/* Points are read chunk by chunk, and then put in their order. */
static rf_node *take_points(rf_context *cx, rf_node *x, rf_crop crop) {
    rf_node *places = sort_by_chunk(cx, x, &crop);
    rf_node *points = rf_graph_crop(&(rf_cropper){.g = cx->g}, x, &crop);
    return points ? rf_graph_place(cx->g, points, places) : NULL;
}

/* The step from each entry to the next, or 0 unless there is one. */
static int64_t step_of(const int64_t *list, int64_t count) {
    int64_t step = count > 1 ? list[1] - list[0] : 1;
    for (int64_t i = 2; i < count; i++)
        if (list[i] - list[i - 1] != step) return 0;
    return step;
}

static bool ascends(const int64_t *list, int64_t count) {
    for (int64_t i = 1; i < count; i++)
        if (list[i] < list[i - 1]) return false;
    return true;
}

/* So are columns, along that axis, where the chunks are too tall to hold a slab of them. A list
 * that is a range, as `lat > 0` gives, becomes a view, which strips can follow. */
static rf_node *take_columns(rf_context *cx, rf_node *x, rf_crop crop, int axis) {
    rf_graph *g = cx->g;
    int64_t count = crop.count[axis], tables = 0;
    for (int k = 0; k < x->shape.ndim; k++) tables += crop.table[k] != NULL;
    bool is_in_order = !cx->host->will_run || !rf_has_tall_chunks(g, x);
    if (!is_in_order && tables == 1) {
        const int64_t *list = rf_compute_array_now(cx, crop.table[axis])->data;
        if ((crop.step[axis] = step_of(list, count)) > 0) {
            crop.start[axis] = list[0];
            crop.table[axis] = NULL;
            return rf_graph_take_part(g, x, &crop);
        }
        crop.step[axis] = 1;
        is_in_order = ascends(list, count);
    }
    if (is_in_order) return rf_graph_crop(&(rf_cropper){.g = g}, x, &crop);
    rf_node *places = sort_by_chunk(cx, x, &crop);
    rf_node *columns = rf_graph_crop(&(rf_cropper){.g = g}, x, &crop);
    if (!columns) return NULL;
    rf_crop back = rf_crop_whole(&columns->shape);
    back.table[axis] = rf_graph_place(g, rf_graph_iota(g, &places->shape, 0), places);
    return rf_graph_take_part(g, columns, &back);
}

/* Takes the elements that the arrays list, along the first axis that has one. */
static bool apply_arrays(rf_context *cx, rf_selection *s) {
    rf_node *x = s->x, *tables[RF_MOST_ENTRIES] = {0};
    rf_index_entry *first = NULL;
    for (int i = s->count - 1; i >= 0; i--) {
        if (s->at[i].kind != RF_BY_POSITIONS) continue;
        first = &s->at[i];
        tables[i] = rf_checked_index(cx, x, first->axis, first->node);
    }
    if (!first) return false;
    rf_shape listed = rf_broadcast(cx, tables, s->count);
    if (!first->axis && (listed.dim[0] == RF_UNKNOWN || x->shape.dim[0] == RF_UNKNOWN))
        return false;
    int64_t count = rf_compute_now(cx, rf_size(cx, &listed)).i64;
    rf_shape flat = rf_graph_known_shape(cx->g, 1, &count);
    rf_crop crop = rf_crop_whole(&x->shape);
    for (int i = 0; i < s->count && count; i++) {
        if (!tables[i]) continue;
        int axis = s->at[i].axis;
        crop.table[axis] = rf_align(cx, rf_flatten(cx, tables[i]), flat.rows);
        if (axis) crop.count[axis] = &s->at[i] == first ? count : 1;
    }
    if (!count || !rf_graph_fits(cx->g, crop.table[first->axis])) return false;
    if (!first->axis && !are_sparse(cx, x, &crop, count)) return false;
    rf_node *part = first->axis ? take_columns(cx, x, crop, first->axis) : take_points(cx, x, crop);
    if (!part) return false;
    s->x = part;
    bool stays = listed.ndim == 1 && (!first->axis || rf_place_of_arrays(s));
    for (rf_index_entry *e = s->at; e < s->at + s->count; e++)
        if (e->kind == RF_BY_POSITIONS)
            *e = (rf_index_entry){RF_BY_POSITION, e->axis, .node = rf_int(cx, 0)};
    stays &= first->axis || first == s->at;
    *first = stays ? (rf_index_entry){.kind = RF_BY_RANGE, .axis = first->axis}
                   : (rf_index_entry){RF_BY_POSITIONS, first->axis,
                                      .node = rf_graph_flat_index(cx->g, &listed)};
    s->arrays = !stays;
    return true;
}

bool rf_selection_crops(rf_context *cx, const rf_selection *s) {
    bool is_view = !s->arrays && s->at[0].kind == RF_BY_RANGE;
    return rf_graph_edition(cx->g) >= 3 && !is_view && rf_shape_width(&s->x->shape) &&
           rf_crop_spares_reading(cx->g, s->x);
}

void rf_crop_selection(rf_context *cx, rf_selection *s) {
    apply_ranges(cx, s);
    const rf_index_entry *last = NULL;
    for (const rf_index_entry *e = s->at; e < s->at + s->count; e++)
        if (e->kind >= RF_BY_POSITIONS) last = e;
    if (!last || (!last->axis && (last->kind != RF_BY_MASK || last->node->shape.ndim == 1)) ||
        !rf_shape_width(&s->x->shape) || is_few_runs(cx, s, last))
        return;
    rf_selection listed = *s;
    if (unravel_masks(cx, &listed) && apply_arrays(cx, &listed)) *s = listed;
}

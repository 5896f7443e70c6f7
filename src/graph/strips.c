/* Chooses strips, and takes arrays into them. */
#include "graph/chunking.h"
#include "graph/move.h"

enum {
    LARGEST_SLAB = 32 << 20,      /* with more, all threads wait for its chunks together */
    SLABS_ON_RANKS = 4,           /* each rank decodes all of a slab that is more than a batch */
    LEAST_TILE_BYTES = 256 << 10, /* narrower chunks go several to a strip */
    SHORT_ROW = 1 << 17,          /* of a strip that is one row */
    BYTES_FOR_A_HELD_ELEMENT = 16,
    HEIGHT_OF_PICKED_ROWS = 64, /* whose number is not known */
    MOST_PADDING_ONE_IN = 4,
};

/* The bytes of its slab, or 0 if it cannot be walked in strips. */
static double slab_to_cut(rf_graph *g, const rf_node *x) {
    const rf_shape *shape = &x->shape;
    if (rf_graph_edition(g) < 3 || !g->broadcast_threshold || shape->ndim < 2 ||
        shape->dim[0] == 0 || (shape->dim[0] == 1 && rf_graph_holds_rows(g, shape)))
        return 0;
    const rf_chunking *c = rf_chunking_under(g, x);
    double slab = rf_slab_bytes(c, shape);
    return slab > c->bytes ? slab : 0;
}

bool rf_has_tall_chunks(rf_graph *g, const rf_node *x) {
    double slab = slab_to_cut(g, x);
    if (slab <= 0 || x->shape.dim[0] == 1) return false;
    const rf_chunking *c = rf_chunking_under(g, x);
    int64_t most = RF_MIN(g->broadcast_threshold, LARGEST_SLAB);
    return c->is_tiled ||
           (c->chunk[0] > 1 && slab > (double)(g->ranks > 1 ? most / SLABS_ON_RANKS : most));
}

bool rf_has_cut_rows(rf_graph *g, const rf_node *x) {
    return rf_has_tall_chunks(g, x) || (slab_to_cut(g, x) > 0 && !rf_graph_fits(g, x));
}

static int64_t tile_area(const rf_strips *s) {
    int64_t area = 1;
    for (int axis = 1; axis < s->shape.ndim; axis++) area *= s->tile[axis];
    return area;
}

/* How many elements a row should have, if a step takes it whole. */
static int64_t most_held(const rf_graph *g) {
    return RF_MAX(RF_MIN(SHORT_ROW, g->broadcast_threshold / BYTES_FOR_A_HELD_ELEMENT), 1);
}

/* How many elements a tile may have. */
static int64_t most_area(const rf_graph *g, const rf_shape *shape, rf_strip_needs needs) {
    int64_t most = RF_WIDEST_ROW;
    if (needs.series_bytes) most = RF_MIN(most, rf_room_for_state(g) / needs.series_bytes);
    if (needs.order == RF_STRIP_BY_STRIP) most = most_held(g) / shape->dim[0];
    return RF_MAX(most, 1);
}

/* Returns the bytes of the chunks that such a tile has in use. */
static double follow_chunks(rf_strips *s, const rf_chunking *c) {
    double bytes = c->bytes;
    for (int axis = 1; axis < s->shape.ndim; axis++) {
        int64_t length = s->shape.dim[axis], chunk = c->chunk[axis] ? c->chunk[axis] : length;
        s->tile[axis] = s->whole & rf_axis(axis) ? length : RF_MIN(chunk, length);
        bytes *= (double)rf_ceil_div(s->tile[axis], chunk);
    }
    return bytes;
}

static void widen(const rf_graph *g, rf_strips *s, double bytes, int64_t most) {
    double wanted = (double)RF_MIN(LEAST_TILE_BYTES, g->broadcast_threshold / 4);
    for (int axis = s->shape.ndim - 1; axis > 0; axis--) {
        int64_t across = rf_strips_along(s, axis);
        int64_t times = RF_MIN((int64_t)(wanted / bytes), RF_MIN(across, most / tile_area(s)));
        if (times < 2) continue;
        times = rf_ceil_div(across, rf_ceil_div(across, times)); /* with little padding */
        s->tile[axis] = RF_MIN(s->tile[axis] * times, s->shape.dim[axis]);
        bytes *= (double)times;
    }
}

/* From the last axis on, so that the strips that share chunks follow one another. */
static void narrow(rf_strips *s, int64_t most) {
    for (int axis = s->shape.ndim - 1; axis > 0 && tile_area(s) > most; axis--) {
        if (s->whole & rf_axis(axis)) continue;
        int64_t room = RF_MAX(most / (tile_area(s) / s->tile[axis]), 1), part = room;
        while (s->tile[axis] % part) part--;
        s->tile[axis] = 4 * part < room ? room : part;
    }
}

/* The chunks' own height keeps them whole in every strip, and is worth some padding. */
static int64_t height_for(const rf_chunking *c, int64_t rows) {
    int64_t chunk = c->chunk[0] > 1 ? c->chunk[0] : HEIGHT_OF_PICKED_ROWS;
    if (rows == RF_UNKNOWN) return RF_MIN(chunk, HEIGHT_OF_PICKED_ROWS);
    bool pads = !c->is_picked && rows > chunk &&
                rf_round_up(rows, chunk) - rows <= rows / MOST_PADDING_ONE_IN;
    return pads ? chunk : rf_ceil_div(rows, rf_ceil_div(rows, chunk));
}

static void pad_rows(rf_graph *g, rf_strips *s, int64_t height) {
    rf_node *rows = s->shape.rows->length;
    s->tile[0] = height;
    s->period = rf_graph_with(g, RF_OP_MUL, rf_graph_ceil_div(g, rows, height), height);
    if (s->trail)
        s->period = rf_graph_map(g, RF_OP_MAXIMUM, s->period,
                                 rf_graph_with(g, RF_OP_ADD, rows, s->trail), NULL);
    s->period = rf_graph_with(g, RF_OP_ADD, s->period, s->lead[0]);
}

static bool serves(const rf_strips *s, const rf_shape *shape, rf_strip_needs needs, int64_t most) {
    return s && rf_shape_equal(&s->shape, shape) && s->order == needs.order &&
           s->order != RF_SERIES_BY_SERIES && !(s->cut & needs.whole) && s->lead[0] >= needs.lead &&
           s->trail >= needs.trail && tile_area(s) <= most;
}

const rf_strips *rf_strips_for(rf_graph *g, const rf_node *x, rf_strip_needs needs) {
    const rf_shape *shape = &x->shape;
    bool holds_series = needs.order != RF_ROW_BY_ROW;
    if (!(needs.is_costly_in_rows ? rf_has_cut_rows : rf_has_tall_chunks)(g, x) ||
        shape->ndim == RF_MAX_DIMS || (holds_series && shape->dim[0] == RF_UNKNOWN))
        return NULL;
    const rf_chunking *c = rf_chunking_under(g, x);
    int64_t most = most_area(g, shape, needs);
    if (serves(c->strips, shape, needs, most)) return c->strips;

    rf_strips s = {*shape, needs.order, .whole = needs.whole, .lead = {needs.lead},
                   .trail = needs.trail};
    double bytes = follow_chunks(&s, c);
    if (bytes > RF_MAX(c->bytes, (double)g->broadcast_threshold) && !needs.is_costly_in_rows)
        return NULL;
    if (!holds_series && !c->is_tiled) widen(g, &s, bytes, most);
    if (needs.order != RF_SERIES_BY_SERIES) narrow(&s, most);
    for (int axis = 1; axis < shape->ndim; axis++) {
        if (s.tile[axis] == shape->dim[axis]) continue;
        s.cut |= rf_axis(axis);
        if (needs.drops_rows && !c->is_tiled) s.lead[axis] = c->phase[axis] % s.tile[axis];
    }
    pad_rows(g, &s, holds_series ? shape->dim[0] : height_for(c, shape->dim[0]));
    rf_shape laid = rf_strips_map(g, &s).shape;
    bool suits = holds_series ? rf_graph_holds_rows(g, &laid) : tile_area(&s) <= RF_WIDEST_ROW;
    return s.cut && suits ? rf_graph_share(g, &s, sizeof s) : NULL;
}

const rf_strips *rf_strips_holding(rf_graph *g, const rf_node *x, rf_axes axes) {
    rf_strip_needs needs = {RF_STRIP_BY_STRIP, .is_costly_in_rows = true};
    if (axes & rf_axis(0)) return rf_strips_for(g, x, needs);
    needs = (rf_strip_needs){RF_ROW_BY_ROW, axes, rf_ceil_div(rf_room_for_state(g), most_held(g)),
                             .is_costly_in_rows = !rf_graph_holds_rows(g, &x->shape)};
    return rf_strips_for(g, x, needs);
}

const rf_strips *rf_strips_as(rf_graph *g, const rf_strips *s, const rf_shape *shape) {
    rf_strips as = *s;
    as.shape = *shape;
    for (int axis = 1; axis < shape->ndim; axis++)
        if (!(s->cut & rf_axis(axis))) as.tile[axis] = shape->dim[axis];
    if (shape->rows != s->shape.rows) rf_strips_unpad(&as);
    return rf_graph_share(g, &as, sizeof as);
}

void rf_strips_unpad(rf_strips *s) {
    s->lead[0] = s->trail = 0;
    s->tile[0] = RF_MAX(s->shape.dim[0], 1);
    s->period = s->shape.rows->length;
}

static void add_tile_loops(rf_graph *g, const rf_strips *s, rf_index_map *map, rf_axes axes) {
    for (int axis = 1; axis < s->shape.ndim; axis++)
        if (axes & rf_axis(axis))
            rf_index_map_add_loop(g, map, rf_graph_int(g, s->tile[axis]), axis, 1);
}

rf_index_map rf_strips_map(rf_graph *g, const rf_strips *s) {
    rf_index_map map = {.strips = s};
    for (int axis = 0; axis < s->shape.ndim; axis++) {
        map.index[axis].start = rf_term(g, -s->lead[axis]);
        if (s->cut & rf_axis(axis))
            rf_index_map_add_loop(g, &map, rf_graph_int(g, rf_strips_along(s, axis)), axis,
                                  s->tile[axis]);
    }
    rf_axes in_row = s->order == RF_SERIES_BY_SERIES ? s->whole : ~0U;
    add_tile_loops(g, s, &map, ~in_row);
    int outer = map.loops + (s->order == RF_ROW_BY_ROW);
    rf_index_map_add_loop(g, &map, s->period, 0, 1);
    add_tile_loops(g, s, &map, in_row);
    rf_index_map_shape_rows(g, &map, outer);
    return map;
}

rf_index_map rf_strips_row_map(rf_graph *g, const rf_strips *s) {
    rf_index_map map = rf_strips_map(g, s);
    map.loops -= map.shape.ndim - 1;
    map.shape = rf_shape_of(map.shape.rows, 1, map.shape.dim);
    return map;
}

rf_node *rf_to_strips(rf_graph *g, const rf_strips *s, rf_node *x) {
    rf_index_map map = rf_strips_map(g, s);
    return rf_index_map_push_down(g, &map, x);
}

rf_node *rf_strips_row_numbers(rf_graph *g, const rf_strips *s) {
    rf_index_map map = rf_strips_row_map(g, s);
    return rf_index_map_value(g, &map, &map.index[0]);
}

rf_node *rf_strips_column(rf_graph *g, const rf_strips *s, rf_node *column) {
    if (rf_graph_fits(g, column)) return rf_graph_lookup(g, column, rf_strips_row_numbers(g, s));
    rf_index_map map = rf_strips_row_map(g, s);
    return rf_index_map_push_down(g, &map, column);
}

rf_node *rf_strips_within(rf_graph *g, const rf_strips *s, rf_axes axes) {
    rf_index_map map = rf_strips_map(g, s);
    rf_node *within = NULL;
    for (int axis = 0; axis < s->shape.ndim; axis++) {
        rf_node *length = rf_graph_extent(g, &s->shape, axis);
        bool is_padded =
            axis ? s->lead[axis] || s->shape.dim[axis] % s->tile[axis] : s->period != length;
        if (!(axes & rf_axis(axis)) || !is_padded) continue;
        rf_node *index = rf_graph_cast(g, rf_index_map_value(g, &map, &map.index[axis]), RF_U64);
        rf_node *is_in = rf_graph_map(g, RF_OP_LT, index, rf_graph_cast(g, length, RF_U64), NULL);
        within = within ? rf_graph_map(g, RF_OP_AND, within, is_in, NULL) : is_in;
    }
    return within;
}

bool rf_strips_name_rows(const rf_strips *s, rf_check_message *message) {
    if (s->order != RF_ROW_BY_ROW || s->period->kind != RF_NODE_CONST) return false;
    message->period = s->period->value.i64;
    message->lead = s->lead[0];
    return true;
}

rf_node *rf_strips_note_take(rf_graph *g, rf_node *taken, rf_node *x, rf_node *index,
                             bool ascends) {
    if (rf_graph_edition(g) < 3 || x->shape.ndim < 2 || !rf_graph_fits(g, index)) return taken;
    rf_derivation d = {.whole = x, .map = rf_index_map_over(g, &taken->shape), .ascends = ascends};
    d.map.picks = index;
    return rf_note_derivation(g, taken, &d);
}

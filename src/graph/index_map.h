/* src/graph/index_map.h: walks over an array's elements in some other order. Private to this
 * folder.
 *
 * An index map is a set of nested loops, with the index that they give on each axis of an array.
 * For a transposition it is `for j: for i: x[i, j]`. To apply it to an array is to push it down
 * through element-wise operations and views, until it reaches what is read or generated. So only
 * arrays whose elements depend on their neighbours go through the store. Counts, starts and steps
 * are int64 scalar nodes. */
#ifndef RF_GRAPH_INDEX_MAP_H
#define RF_GRAPH_INDEX_MAP_H
#include "graph/intern.h"
#include "graph/spans.h"

/* start + the sum of step[j] * (the index of loop j). NULL stands for 0. */
typedef struct {
    rf_node *start, *step[RF_MOST_LOOPS];
} rf_affine;

typedef struct {
    rf_shape shape; /* in which the elements come, as many as the loops visit or fewer */
    int loops;      /* outermost first */
    rf_node *count[RF_MOST_LOOPS];
    /* An index out of range gives a value of no meaning, and does no harm. */
    rf_affine index[RF_MAX_DIMS];
    rf_node *picks; /* NULL, or a table: the row is then picks[index[0]] */
    /* The rf_axes that it goes along before it is done with a later one, whose chunks are
     * therefore all in use at once. */
    int64_t interleaved;
    /* NULL, or the strips (strips.h) whose loops these are. It then goes through whatever would
     * otherwise be computed in whole rows and kept. */
    const struct rf_strips *strips;
} rf_index_map;

static inline rf_node *rf_graph_extent(rf_graph *g, const rf_shape *shape, int axis) {
    return axis ? rf_graph_int(g, shape->dim[axis]) : shape->rows->length;
}

/* Adds an innermost loop that moves `step` along the axis. */
void rf_index_map_add_loop(rf_graph *g, rf_index_map *map, rf_node *count, int axis, int64_t step);
/* The index map that visits all of an array of this shape, in C order, and gives it that shape. */
rf_index_map rf_index_map_over(rf_graph *g, const rf_shape *shape);
/* The value of `affine` at each element that the map visits. */
rf_node *rf_index_map_value(rf_graph *g, const rf_index_map *map, const rf_affine *affine);
/* The elements of x that the map visits, in the map's shape. */
rf_node *rf_index_map_push_down(rf_graph *g, const rf_index_map *map, rf_node *x);
/* The same for the parts concatenated along an axis, by computing each everywhere and choosing.
 * So they should be few. */
enum { RF_MOST_CHOSEN_PARTS = 8 };
rf_node *rf_index_map_choose(rf_graph *g, const rf_index_map *map, rf_node *const *parts, int count,
                             int axis);

/* strided.c. Reads the elements that the map visits from `origin`, which is a dataset or is kept.
 * The map indexes it as if it had the shape `as`. */
rf_node *rf_strided_fetch(rf_graph *g, const rf_index_map *map, const rf_shape *as,
                          rf_node *origin);
/* The same from any x, if loop j also goes through tables (or NULL) of what to add to the index on
 * each axis. NULL if x is wide and would have to be kept, or if one table cannot serve. */
rf_node *rf_strided_listed(rf_graph *g, const rf_index_map *map, int j, rf_node *const *tables,
                           rf_node *x);
/* As rf_strided_fetch, for `rows` rows of the origin from `first`, whose ends are repeated beyond
 * them. */
rf_node *rf_strided_clamped(rf_graph *g, const rf_index_map *map, rf_node *origin, rf_node *first,
                            rf_node *rows);
/* The map applied to a STRIDED node, as one such node, or NULL if loops cannot express it. */
rf_node *rf_strided_compose(rf_graph *g, const rf_index_map *map, const rf_node *node);
/* For a node that rf_graph_window made, or a slice of one: the origin's row for each place in the
 * windows that `index` picks. Otherwise NULL. */
rf_node *rf_strided_window_rows(rf_graph *g, const rf_node *node, rf_node *index);
/* Whether each row of a STRIDED node is some consecutive rows of its origin, and which. */
bool rf_strided_spans(rf_graph *g, const rf_node *node, rf_spans *out);
/* How far a step along each axis of a STRIDED node moves in its origin and in its table. False if
 * that is not the same everywhere. */
bool rf_strided_steps(rf_graph *g, const rf_node *node, rf_node **offsets, rf_node **picks);
/* Whether a STRIDED node's step or table is made so that it has whole rows of that width. */
bool rf_is_whole_rows(const rf_node *offsets, int64_t width);
/* Whether the node is a STRIDED of known size that has all its origin's elements, in order. */
bool rf_strided_only_regroups(const rf_node *node);
/* The array whose first elements the node has, in their order; or NULL. */
rf_node *rf_strided_regrouped(const rf_node *node);
/* Whether the index map visits all the elements of that shape in C order. */
bool rf_index_map_is_plain(rf_graph *g, const rf_index_map *map, const rf_shape *shape);

/* layout.c. The parts, which have the later axes of `shape` and fill it. */
rf_node *rf_graph_concat_rows_as(rf_graph *g, rf_node *const *parts, int count,
                                 const rf_shape *shape);
/* rf_graph_slice of a CONCAT_ROWS or STRIDED node, or NULL if that must be kept first. */
rf_node *rf_graph_slice_layout(rf_graph *g, rf_node *x, const rf_rows *rows, rf_node *start,
                               rf_node *step);

/* tiles.c. How the rows of a wide array are cut: `axis` into blocks of `length`, the last of which
 * may reach past its end. A block with the axes after it is a narrow row. */
typedef struct {
    int axis;
    int64_t length, blocks, inner; /* inner: the elements for one index of that axis */
} rf_tiling;
rf_tiling rf_tiling_of(const rf_shape *shape);
/* Gives the index map the shape whose rows are the loops from `outer` on. */
void rf_index_map_shape_rows(rf_graph *g, rf_index_map *map, int outer);
/* Gives the index map a shape of at most `ndim` axes, whose narrow rows come from loop `first` on.
 */
void rf_index_map_cut_rows(rf_graph *g, rf_index_map *map, int first, int ndim);
/* The index map that visits all of a wide array in C order, in narrow rows. */
rf_index_map rf_index_map_narrow(rf_graph *g, const rf_shape *shape);
/* Where the index on the axis is below `length`: bool. */
rf_node *rf_index_map_within(rf_graph *g, const rf_index_map *map, int axis, rf_node *length);
/* The chunks of some compressed dataset that x is made from and has the axes of, or NULL. */
const int64_t *rf_chunks_under(rf_graph *g, const rf_node *x);

static inline rf_node *rf_graph_with(rf_graph *g, rf_op op, rf_node *a, int64_t b) {
    return rf_graph_map(g, op, a, rf_graph_int(g, b), NULL);
}

/* For an int64 scalar that is not negative. */
static inline rf_node *rf_graph_ceil_div(rf_graph *g, rf_node *n, int64_t unit) {
    return rf_graph_with(g, RF_OP_FLOOR_DIV, rf_graph_with(g, RF_OP_ADD, n, unit - 1), unit);
}

/* Arithmetic in which NULL is 0. */
static inline bool rf_term_is_known(const rf_node *term) {
    return !term || term->kind == RF_NODE_CONST;
}
static inline int64_t rf_term_value(const rf_node *term) { return term ? term->value.i64 : 0; }
static inline rf_node *rf_term_add(rf_graph *g, rf_node *a, rf_node *b) {
    return !a ? b : !b ? a : rf_graph_map(g, RF_OP_ADD, a, b, NULL);
}
static inline rf_node *rf_term_times(rf_graph *g, rf_node *a, rf_node *b) {
    return a && b ? rf_graph_map(g, RF_OP_MUL, a, b, NULL) : NULL;
}
static inline rf_node *rf_term(rf_graph *g, int64_t value) {
    return value ? rf_graph_int(g, value) : NULL;
}
static inline rf_node *rf_term_node(rf_graph *g, rf_node *term) {
    return term ? term : rf_graph_int(g, 0);
}
/* Adds factor * term to *sum. */
void rf_affine_add(rf_graph *g, rf_affine *sum, const rf_affine *term, rf_node *factor);
#endif

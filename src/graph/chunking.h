/* src/graph/chunking.h: how the chunks of the datasets that an array is made from lie along that
 * array's own axes. Private to this folder. */
#ifndef RF_GRAPH_CHUNKING_H
#define RF_GRAPH_CHUNKING_H
#include "graph/index_map.h"
#include "graph/strips.h"

/* What is best read in C order has chunks of one whole row, and no bytes. */
typedef struct {
    int64_t chunk[RF_MAX_DIMS]; /* 0 along an axis that may be cut anywhere */
    int64_t phase[RF_MAX_DIMS]; /* where in its chunk the first element lies */
    double bytes;               /* that are decoded for one such chunk */
    const rf_node *dataset;     /* that has the largest of them, or NULL */
    bool is_picked;             /* its rows are taken by a table */
    bool is_checked;            /* a check on the way names rows */
    bool is_tiled;              /* a part of it has been computed in strips... */
    const rf_strips *strips;    /* ...perhaps in these, which then need not keep it */
} rf_chunking;

const rf_chunking *rf_chunking_under(rf_graph *g, const rf_node *x);
/* Of all the chunks that share their rows. */
double rf_slab_bytes(const rf_chunking *c, const rf_shape *shape);
/* Of a column of chunks along axis 0, as many as there may be. */
double rf_strip_bytes(const rf_chunking *c, const rf_shape *shape);
/* Whether that is so little that a strip's elements may be read in any order. */
bool rf_strip_is_small(const rf_graph *g, const rf_chunking *c, const rf_shape *shape);
/* For an array that is in strips or tiles already, and is not to be cut again. */
void rf_chunking_forget(rf_graph *g, const rf_node *x);

/* An array whose elements lie tile by tile among those of another. Index i on an axis is
 * i / tile * outer + i % tile * inner elements further on, or with no tile i * inner. */
typedef struct {
    rf_node *elements, *start;
    int64_t tile[RF_MAX_DIMS];
    rf_node *outer[RF_MAX_DIMS], *inner[RF_MAX_DIMS];
    int64_t height;          /* of a chunk that suits it */
    const rf_strips *strips; /* NULL unless `elements` is just what rf_to_strips gives */
} rf_tiled;

/* Another way to the elements of a node, which suits strips better than the node's operands do.
 * Either it is tiled, or it is what an index map with one loop for each of its axes takes from
 * another array. */
typedef struct {
    const rf_tiled *tiled;
    rf_node *whole;
    rf_index_map map;
    bool ascends; /* the map's picks do, more or less */
} rf_derivation;

/* NULL for most nodes. */
const rf_derivation *rf_derivation_of(rf_graph *g, const rf_node *x);
/* Returns x. */
rf_node *rf_note_derivation(rf_graph *g, rf_node *x, const rf_derivation *derivation);

/* strips.c. The index map that gives rf_to_strips. Its first loops go from strip to strip, one for
 * each axis that is cut. */
rf_index_map rf_strips_map(rf_graph *g, const rf_strips *s);
/* The same with only the loops that make its rows, and a shape of one axis. */
rf_index_map rf_strips_row_map(rf_graph *g, const rf_strips *s);
/* The bytes of cells or running totals that work may have for one strip. */
static inline int64_t rf_room_for_state(const rf_graph *g) { return 2 * g->broadcast_threshold; }
/* Leaves them no padding along axis 0. */
void rf_strips_unpad(rf_strips *s);
/* How many strips lie side by side along a later axis. */
static inline int64_t rf_strips_along(const rf_strips *s, int axis) {
    return rf_ceil_div(s->lead[axis] + s->shape.dim[axis], s->tile[axis]);
}
/* For strips that go row by row: a 1-D array on the array's rows, for each row of the strips. */
rf_node *rf_strips_column(rf_graph *g, const rf_strips *s, rf_node *column);
/* Likewise the number of the row in the array, which is out of range for padding. */
rf_node *rf_strips_row_numbers(rf_graph *g, const rf_strips *s);
/* Lets the messages of a node on those rows name the array's. False if they cannot. */
bool rf_strips_name_rows(const rf_strips *s, rf_check_message *message);

/* tiled.c. The elements of a tiled array that the map visits, or NULL if a loop of the map runs
 * from tile to tile. */
rf_node *rf_tiled_fetch(rf_graph *g, const rf_index_map *map, const rf_tiled *t);
/* rf_graph_slice of a node that is tiled, or else NULL. */
rf_node *rf_tiled_slice(rf_graph *g, const rf_node *x, const rf_rows *rows, rf_node *start,
                        rf_node *step);

/* strips_push_down.c. rf_index_map_push_down for the nodes that strips have a way of their own
 * through, and otherwise NULL. */
rf_node *rf_strips_push_down(rf_graph *g, const rf_index_map *map, rf_node *x);

/* strips_output.c. As rf_graph_lay_output, for an array of numbers whose chunks are left to be
 * chosen, or suit its strips. False, with no change, for any other. */
bool rf_strips_lay_output(rf_graph *g, rf_output_dataset *output);

/* strips_reduce.c. Each gives NULL unless it restates the work in strips. The first is for any
 * statistic but RF_MIN, and for RF_MAX takes keys. */
rf_node *rf_strips_reduce(rf_graph *g, const rf_reduction *r);
rf_node *rf_strips_row_reduce(rf_graph *g, rf_statistic what, rf_node *x, rf_axes axes);
/* The sum that a node is the result of, if that was restated. */
const rf_reduction *rf_strips_restated_sum(rf_graph *g, const rf_node *result);
#endif

/* src/graph/strips.h: walks arrays whose chunks are tall in strips.
 *
 * A strip is a column of chunks along axis 0. Where the chunks that share their rows are too many
 * to hold, work is restated on an array that has one strip after another, and whose later axes are
 * those of a strip's cross-section, its tile. Strips are padded to one shape.
 *
 * A result is given back as a node of the job's own shape, which reads those strips from the store.
 * Further work in strips sees through that node, so a chain of it shares one pass and keeps
 * nothing. The constructors of graph.h and windows.h do all this themselves, and their contracts
 * hold. */
#ifndef RF_GRAPH_STRIPS_H
#define RF_GRAPH_STRIPS_H
#include "graph/graph.h"

/* The shapes that an array of (T, Y, X) has in S strips with tiles of (y, x). */
typedef enum {
    RF_ROW_BY_ROW,       /* (S * T, y, x) */
    RF_STRIP_BY_STRIP,   /* (S, T, y, x) */
    RF_SERIES_BY_SERIES, /* (S * y * x, T), and after T any axes that are asked for whole */
} rf_strip_order;

typedef struct rf_strips {
    rf_shape shape; /* the array's own */
    rf_strip_order order;
    rf_axes cut;   /* later axes along which there are several strips */
    rf_axes whole; /* as asked for */
    /* On axis 0 it is the height of a chunk for a result. Padding rounds the rows up to that. */
    int64_t tile[RF_MAX_DIMS];
    int64_t lead[RF_MAX_DIMS]; /* the padding before each axis */
    int64_t trail;             /* the least padding after the last row */
    rf_node *period;           /* the rows of a strip, with all its padding */
} rf_strips;

typedef struct {
    rf_strip_order order;
    rf_axes whole;        /* later axes that must not be cut */
    int64_t series_bytes; /* the state that the work has for each element of a tile */
    int64_t lead, trail;  /* the least rows of padding, for RF_ROW_BY_ROW */
    /* It would take a sort or several passes, so any chunks that cut rows are reason enough. */
    bool is_costly_in_rows;
    bool drops_rows; /* the result is no output's tiles, so strips may start off the edge */
} rf_strip_needs;

/* Whether x is large, and its chunks cut its rows apart; and whether they are also so tall that it
 * is always better walked in strips. Both depend on the broadcast threshold. */
bool rf_has_cut_rows(rf_graph *g, const rf_node *x);
bool rf_has_tall_chunks(rf_graph *g, const rf_node *x);
/* NULL unless it is, and such strips suit. Rows that hold all of axis 0 pass rf_graph_holds_rows,
 * and have no padding along that axis. */
const rf_strips *rf_strips_for(rf_graph *g, const rf_node *x, rf_strip_needs needs);
/* Those whose rows are short, and hold whole lines along later axes, which stay where they are; or
 * along axis 0 alone, which becomes axis 1. */
const rf_strips *rf_strips_holding(rf_graph *g, const rf_node *x, rf_axes axes);
/* The same strips for an array that differs along axes which are not cut. On other rows, they have
 * no padding along axis 0. */
const rf_strips *rf_strips_as(rf_graph *g, const rf_strips *s, const rf_shape *shape);

/* Any array of the strips' shape, in those. The padding has values of no meaning. */
rf_node *rf_to_strips(rf_graph *g, const rf_strips *s, rf_node *x);
/* Which of its elements are no padding along those axes, or NULL if none is. */
rf_node *rf_strips_within(rf_graph *g, const rf_strips *s, rf_axes axes);
/* The array of `shape` whose elements `result` has in the order of the strips. It lacks the axes
 * that are `gone`, and may have new ones after the others. An axis that was not cut may have any
 * length, and one that was may have become 1. */
rf_node *rf_from_strips(rf_graph *g, const rf_strips *s, rf_node *result, const rf_shape *shape,
                        rf_axes gone);

/* Notes that x is read in those strips, whose rows are series. Reductions of its dataset along time
 * then share that pass. Those that are built already get a substitute with the same values, which
 * is for a rewrite. Other nodes have NULL. */
void rf_strips_note_series(rf_graph *g, const rf_strips *s, const rf_node *x);
const rf_node *rf_strips_substitute(const rf_graph *g, const rf_node *node);

/* Returns `taken`, and notes that it is x[index], for a 1-D index that is in range. */
rf_node *rf_strips_note_take(rf_graph *g, rf_node *taken, rf_node *x, rf_node *index, bool ascends);
#endif

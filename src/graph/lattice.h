/* src/graph/lattice.h: what a STRIDED node reads, as an array in its own right. Private to this
 * folder.
 *
 * The lattice is a strided view of the origin, with axes such that each of the node's loops goes
 * along one of them. It has every element that the node visits, and few others. Its axes are those
 * of a chunked origin where the loops allow that, and otherwise they follow from the loops. */
#ifndef RF_GRAPH_LATTICE_H
#define RF_GRAPH_LATTICE_H
#include "graph/intern.h"

typedef struct {
    int64_t step, pick; /* of one index, as in a STRIDED node; the step is not negative */
    int64_t length;
    int64_t real;  /* of those; the rest are padding, or for the first axis zeros */
    int64_t chunk; /* the indices that share a chunk; `length` if all do */
    int64_t phase; /* how many of those come before index 0 */
} rf_lattice_axis;

typedef struct {
    int64_t count, step; /* along the axis */
    int axis;            /* -1 if it only repeats */
} rf_lattice_loop;

typedef struct {
    int ndim, loops;
    rf_lattice_axis axis[RF_MOST_LOOPS]; /* from the longest step down */
    rf_lattice_loop loop[RF_MOST_LOOPS]; /* outermost first */
    int64_t first[RF_MOST_LOOPS];        /* on each axis, the index that is visited first */
    /* NULL, or the count of loop 0, which the data decide. The numbers above then assume the most.
     */
    rf_node *open_count;
    bool is_vague; /* they decide more of how it takes rows, so that it is only an estimate */
    int64_t chunk_elements;
    /* It starts within the later axes of a chunked origin, and needs nothing beyond their ends. */
    bool may_be_padded;
} rf_lattice;

/* An origin that needs no decoding is taken to have chunks of `run` elements that lie together.
 * False if the data decide more than that count and a chunked origin's rows, or if nothing is
 * visited. */
bool rf_lattice_of(rf_graph *g, const rf_node *strided, int64_t run, rf_lattice *out);

/* How many indices of the axis the loops from `first` on reach. */
int64_t rf_lattice_reach(const rf_lattice *lattice, int axis, int first);

/* The chunks that are in use at once, and the visits that it takes to be done with them. */
typedef struct {
    double chunks, visits;
    int64_t turns; /* of the outermost loop that comes back to them */
} rf_slab_use;
/* With `exactly`, a chunk that two turns of a loop only meet in is in use during both. */
rf_slab_use rf_lattice_slab(const rf_lattice *lattice, bool exactly);
#endif

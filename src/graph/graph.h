/* src/graph/graph.h: builds a job's graph.
 *
 * The constructors fold constants, share equal expressions and skip what changes nothing. They do
 * no promotion or broadcasting, and assert their preconditions: mistakes in a job are the caller's
 * to report. They run inside a guard of the graph's arena, and raise at `at` past its limits. */
#ifndef RF_GRAPH_GRAPH_H
#define RF_GRAPH_GRAPH_H
#include "base/map.h"
#include "graph/effects.h"
#include "graph/node.h"

enum { RF_MAX_NODES = 100000 };

/* The editions of the plain lowering. A run that resumes a checkpoint keeps the one that it began
 * with. The first is release 0.1's, which stored datasets only as the job said, and got a few
 * results wrong. Up to the second, all strings were padded, no matrix product was tiled, and arrays
 * were walked along axis 0 whatever their chunks. */
enum { RF_FIRST_EDITION = 1, RF_LATEST_EDITION = 3 };

/* Start as {.arena = arena}. */
typedef struct {
    rf_arena *arena;
    rf_pos at; /* the caller keeps this on the expression being evaluated; errors point here */
    RF_LIST(rf_node *) nodes;
    rf_effects effects;
    /* The bytes that one table, or one reduction's cells, may take on each rank; 0 for no limit.
     * What is larger goes through the store. It changes no result. */
    int64_t broadcast_threshold;
    int ranks;        /* that would each hold a table */
    bool runs_on_cpu; /* false if that is not known; it changes no result */
    int edition;      /* 0 stands for the latest: ask rf_graph_edition */
    /* The datasets, fields and groups that the job has met. Its limits grow with them, and that on
     * memory as far as the budget. */
    int input_count;
    int64_t memory_budget;
    int many_datasets; /* if not 0, it replaces RF_MANY_DATASETS (plan/sharing.h) */
    int row_set_count;
    int64_t requests; /* how often a node was asked for, whether it was new or shared */
                      /* What has been built already, so that asking again gives the same node. */
    rf_map shared_nodes, shared_bytes, row_sets, reductions, promises, sliced, moved, pushed_down;
    rf_map origins;                               /* see rf_graph_note_origin */
    rf_map chunkings, derivations, restated_sums; /* see chunking.h */
    rf_map series_uses, substitutes;              /* see rf_strips_note_series */
    rf_map spares_reading;                        /* see rf_crop_spares_reading */
} rf_graph;

static inline int rf_graph_edition(const rf_graph *g) {
    return g->edition ? g->edition : RF_LATEST_EDITION;
}

/* Limits. */

void rf_graph_count_input(rf_graph *g);
static inline bool rf_graph_has_many_inputs(const rf_graph *g) { return g->input_count > 64; }
/* The limit that is `usual` for a job with few inputs, and `each` for each of many. */
static inline int64_t rf_graph_limit(const rf_graph *g, int64_t usual, int64_t each) {
    return RF_MAX(usual, each * g->input_count);
}
/* What the job's inputs add to the memory that rf_arena_guard_planning allows. */
size_t rf_graph_more_memory(const rf_graph *g);

/* Row sets and shapes. */

/* The row set of that length (an int64 scalar, not negative). Given the length of a filtered
 * array, it is that array's row set, so generators adopt it. */
const rf_rows *rf_graph_rows(rf_graph *g, rf_node *length);
/* dim[0] is ignored, and `rows` too if ndim is 0. */
rf_shape rf_shape_of(const rf_rows *rows, int ndim, const int64_t *dim);
rf_shape rf_graph_known_shape(rf_graph *g, int ndim, const int64_t *dim);
bool rf_shape_equal(const rf_shape *a, const rf_shape *b);

/* Leaves. */

rf_node *rf_graph_const(rf_graph *g, rf_scalar value);
rf_node *rf_graph_int(rf_graph *g, int64_t value);
rf_node *rf_graph_literal(rf_graph *g, const rf_array *array);      /* copied; ndim 0 is a const */
rf_node *rf_graph_source(rf_graph *g, const rf_dataset_info *info); /* borrowed; ndim above 0 */
rf_node *rf_graph_iota(rf_graph *g, const rf_shape *shape, int axis); /* int64 */
rf_node *rf_graph_flat_index(rf_graph *g, const rf_shape *shape);     /* int64, in C order */
rf_node *rf_graph_full(rf_graph *g, const rf_shape *shape, rf_node *scalar);

/* Element by element. Operands are scalars or of one shape; unused ones are NULL. */

/* T is the operands' dtype. Where op.h lacks float16, this computes in float32 and rounds. */
rf_node *rf_graph_map(rf_graph *g, rf_op op, rf_node *a, rf_node *b, rf_node *c);
/* For the operations whose T is only in the result, such as random draws. */
rf_node *rf_graph_map_to(rf_graph *g, rf_op op, rf_dtype type, rf_node *a, rf_node *b, rf_node *c);
rf_node *rf_graph_cast(rf_graph *g, rf_node *x, rf_dtype dtype);
/* `value`, except that the run fails (RF_ERR_DATA) where `ok` is false. In `message`, {0} and {1}
 * stand for the details, which may be NULL; detail1 is a scalar. For an array, " at row N" is
 * added. An `ok` that is constantly false raises at once, as RF_ERR_JOB. */
rf_node *rf_graph_check(rf_graph *g, rf_node *value, rf_node *ok, const char *message,
                        rf_node *detail0, rf_node *detail1);

/* Broadcast tables, or tables for short: arrays that are replicated on every rank, so they must fit
 * in memory. */

/* table.flat[index], of the index's shape. The index is int64; out of range it gives 0. */
rf_node *rf_graph_lookup(rf_graph *g, rf_node *table, rf_node *index);
/* How many entries of a sorted 1-D table are <= x (int64; 0 for a NaN). The table and the array x
 * are both float32, float64, int64 or uint64. `guess` (int64, any value) is tried first. */
rf_node *rf_graph_search(rf_graph *g, rf_node *table, rf_node *x, rf_node *guess);

/* Within rows. The result has `ndim` axes of lengths `dim`, of which dim[0] is ignored. */

rf_node *rf_graph_view(rf_graph *g, rf_node *x, int ndim, const int64_t *dim, const rf_view *view);
/* A 1-D array, repeated along the later axes of `shape`. */
static inline rf_node *rf_graph_spread(rf_graph *g, rf_node *column, const rf_shape *shape) {
    return rf_graph_view(g, column, shape->ndim, shape->dim, &(rf_view){0});
}
/* The result's row width equals x's, or divides it: then each row becomes several. */
rf_node *rf_graph_reshape(rf_graph *g, rf_node *x, int ndim, const int64_t *dim);
rf_node *rf_graph_concat(rf_graph *g, rf_node *const *parts, int count, int axis);
/* Over later axes. RF_SUM takes float64, or int64 or uint64, which wrap. RF_MIN and RF_MAX take any
 * dtype, and a reduction by them needs axes that are not empty. A scan is inclusive, along one. */
rf_node *rf_graph_row_reduce(rf_graph *g, rf_statistic what, rf_node *x, rf_axes axes);
rf_node *rf_graph_row_scan(rf_graph *g, rf_statistic what, rf_node *x, rf_axes axes);
/* The elements that would be at the places `ranks` (int64) if each line of x were sorted, with -0
 * below +0 and NaN last. Both have three axes, and differ only in the last, along which the lines
 * run. Their rows are not empty. */
rf_node *rf_graph_row_select(rf_graph *g, rf_node *x, rf_node *ranks);
/* Whether an array of that shape suits rf_graph_row_select, rf_graph_row_order and
 * rf_graph_row_take: its rows are not empty, wide, or too long for the broadcast threshold. */
bool rf_graph_holds_rows(const rf_graph *g, const rf_shape *shape);
/* The stable argsort of uint32 or uint64 keys along a last axis of up to RF_LONGEST_ORDERED_LINE.
 */
rf_node *rf_graph_row_order(rf_graph *g, rf_node *keys);
/* The elements of each row at `places` (int64, on x's rows), which count in C order within it. Out
 * of range, they give any value. */
rf_node *rf_graph_row_take(rf_graph *g, rf_node *x, rf_node *places);
/* XXH64 of the bytes of each line, perhaps without the zeros at their end. x has three axes, and
 * its lines run along the last. The uint64 seeds and the result have one element for each. */
rf_node *rf_graph_row_hash(rf_graph *g, rf_node *x, rf_node *seeds, bool drops_padding);

/* Along axis 0. */

/* Row i of the result, on `rows`, is x[start + i * step]. Both are int64 scalars, step is
 * not 0, and those rows exist. With start 0 and step 1 it moves x to an equally long row set:
 * that is free for arrays that are only read or generated, and goes through the store otherwise. */
rf_node *rf_graph_slice(rf_graph *g, rf_node *x, const rf_rows *rows, rf_node *start,
                        rf_node *step);
/* x, computed once and kept, however often it is used. */
rf_node *rf_graph_stored(rf_graph *g, rf_node *x);
/* The same, even if x is only fetched. */
rf_node *rf_graph_kept(rf_graph *g, rf_node *x);
/* `mask` is a 1-D bool array on x's row set. */
rf_node *rf_graph_filter(rf_graph *g, rf_node *x, rf_node *mask);
/* RF_SUM: exact, each element rounded once to `dtype`. A float x needs a float dtype; otherwise
 * dtype is an integer type that holds all of x's, and a sum outside it fails the run.
 * RF_MIN and RF_MAX: dtype is x's, and the scan is inclusive. */
rf_node *rf_graph_scan(rf_graph *g, rf_statistic what, rf_node *x, rf_dtype dtype, bool exclusive);
/* The same, starting afresh at each true element of `resets`: 1-D bool on x's row set, or NULL. */
rf_node *rf_graph_segmented_scan(rf_graph *g, rf_statistic what, rf_node *x, rf_node *resets,
                                 rf_dtype dtype, bool exclusive);
/* XXH64 of each segment of x's rows, which are not empty, as a 1-D uint64 array. A segment ends
 * where `is_last` is true, and elsewhere the result has any value. The uint64 seed is a constant,
 * or is 1-D like that mask and counts at each segment's first row. */
rf_node *rf_graph_hash_scan(rf_graph *g, rf_node *x, rf_node *is_last, rf_node *seed);

/* A reduction across rows: exact, and rounded once to `dtype`. Each element of the result is a
 * cell. In C order, the cells run over the groups, if there is a key, and then the kept axes. */
typedef struct {
    rf_statistic what;
    rf_node *x; /* an array of any dtype */
    /* RF_MIN, RF_MAX: x's. RF_SUM: a float type; or, unless x is float, an integer type, and then
     * a sum outside it fails the run. The rest: a float type. */
    rf_dtype dtype;
    rf_axes kept; /* later axes of x that are not reduced */
    /* NULL, or the group (int64) of each row, or of each element. Other groups' are skipped. */
    rf_node *key;
    bool keys_ascend; /* a promise, which spares a sort when the cells are too many for memory */
    /* NULL, or for keys that ascend only from one row of the result to the next: 1-D, the first
     * group of the result's row that each row adds to. */
    rf_node *floors;
    /* NULL, or x's terms in the order that is cheapest to read. A survey (many_cells.c) then reads
     * those, and is made only if it repays a pass that also computes the keys. No later sum
     * goes on from such a one's exact value. */
    rf_node *unordered;
    rf_shape shape; /* of the result; it gives the number of groups */
    rf_node *where; /* NULL, or which elements count: bool, of x's shape */
    /* RF_SUM: NULL, or one more term: a scalar or an array of `shape`, of `dtype`. If it is a sum
     * of the same rows, this one goes on from its exact value, in the same pass and accumulator. */
    rf_node *initial;
    rf_node *ddof; /* RF_VAR, RF_STD: an int64 scalar */
} rf_reduction;
/* A cell with no terms gives 0 for a sum, NaN for a moment, and for an extreme the value that any
 * other would beat. */
rf_node *rf_graph_reduce(rf_graph *g, const rf_reduction *reduction);
/* How many terms each cell has: int64, of `shape`, or a scalar if they must all have as many. */
rf_node *rf_graph_terms(rf_graph *g, const rf_reduction *reduction);
/* What a FINISH node, or the result of a sum in strips, was made from, where an extreme is the
 * RF_MAX of keys. NULL for other nodes. */
const rf_reduction *rf_graph_reduction_of(rf_graph *g, const rf_node *finish);
/* How many elements of a bool array are true: for a 1-D mask, the length of x[mask]. */
rf_node *rf_graph_count(rf_graph *g, rf_node *mask);
/* Declares that number for a 1-D mask that has not been counted, which then needs no pass. */
void rf_graph_promise_count(rf_graph *g, rf_node *mask, rf_node *count);

/* The leaves (base/type.h) of a dataset to write, all on one row set. It has their first `ndim`
 * axes. */
rf_node *rf_graph_bundle(rf_graph *g, rf_node *const *leaves, int count, int ndim);

/* The array as it is stored or printed: with every computed NaN canonical. */
rf_node *rf_graph_canonical(rf_graph *g, rf_node *x);

/* For a graph that is read back from a checkpoint. */

/* Raises if a row has more elements than any node's may. */
void rf_graph_check_width(rf_graph *g, const rf_shape *shape);
/* Whether it has met its limit on nodes, or on operations. */
bool rf_graph_is_full(const rf_graph *g);
/* Adds a node just as it is drafted, with its derived fields filled in. Nothing is checked, folded
 * or shared. */
rf_node *rf_graph_append(rf_graph *g, const rf_node *draft);
#endif

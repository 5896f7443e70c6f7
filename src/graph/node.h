/* src/graph/node.h: the typed graph that a job evaluates to. Equal expressions are one node, and
 * a node's operands have lower ids than it has. */
#ifndef RF_GRAPH_NODE_H
#define RF_GRAPH_NODE_H
#include "base/error.h"
#include "base/value.h"
#include "kernels/math/accumulator.h"
#include "kernels/math/op.h"
#include "kernels/math/text_op.h"

typedef struct rf_node rf_node;

/* A row set: what axis 0 ranges over. Arrays on one row set stream side by side. */
typedef struct rf_rows {
    int id, depth;                /* depth counts the parents */
    rf_node *length;              /* an int64 scalar */
    const struct rf_rows *parent; /* NULL for a root */
    rf_node *mask;                /* the rows of the parent that this mask keeps, or... */
    int64_t factor;               /* ...each row of the parent cut into this many */
} rf_rows;

enum { RF_UNKNOWN = -1 };
/* A scalar has ndim 0 and no rows. dim[0] is RF_UNKNOWN when the data decide the length; later
 * axes are always known. Entries from dim[ndim] on are zero. */
typedef struct {
    const rf_rows *rows;
    int ndim;
    int64_t dim[RF_MAX_DIMS];
} rf_shape;

/* A set of axes: bit k stands for axis k. */
typedef unsigned rf_axes;
static inline rf_axes rf_axis(int axis) { return 1U << axis; }
static inline rf_axes rf_later_axes(const rf_shape *shape) {
    return (rf_axis(shape->ndim) - 1) & ~1U;
}

/* Elements in one row; 1 for a scalar. */
static inline int64_t rf_shape_width(const rf_shape *shape) {
    int64_t width = 1;
    for (int axis = 1; axis < shape->ndim; axis++) width *= shape->dim[axis];
    return width;
}

/* The product of the lengths of those later axes. */
static inline int64_t rf_shape_extent(const rf_shape *shape, rf_axes axes) {
    int64_t extent = 1;
    for (int axis = 1; axis < shape->ndim; axis++)
        if (axes & rf_axis(axis)) extent *= shape->dim[axis];
    return extent;
}

/* For each later axis k of an operand: its index is start[k] + step[k] * (the result's index on
 * axis from[k]). A fixed index has step 0 and from 0. The result is broadcast along the axes that
 * no `from` names. Entry 0 is unused. */
typedef struct {
    int64_t start[RF_MAX_DIMS], step[RF_MAX_DIMS], from[RF_MAX_DIMS];
} rf_view;

/* How a failed check reads. In `message`, {0} and {1} stand for its details. */
typedef struct {
    rf_pos at;
    const char *message;
    int64_t pieces; /* if not 0, this many of the node's rows are one row in the job */
    /* If not 0, the job's rows start again after this many of the node's, from -lead. */
    int64_t period, lead;
} rf_check_message;

/* The job's number for one of the node's rows. */
static inline int64_t rf_check_row(const rf_check_message *m, int64_t row) {
    return m->period ? row % m->period - m->lead : row / RF_MAX(m->pieces, 1);
}

/* Operands are in brackets. A "later" axis is any but axis 0. Checkpoints of format 1 depend on
 * these numbers, so new kinds go at the end. */
typedef enum {
    RF_NODE_CONST,       /* a scalar */
    RF_NODE_LITERAL,     /* an array whose elements the graph holds */
    RF_NODE_SOURCE,      /* an input dataset */
    RF_NODE_IOTA,        /* the index along `axis` */
    RF_NODE_FULL,        /* [scalar] */
    RF_NODE_MAP,         /* [operands...], each a scalar or of this shape */
    RF_NODE_CHECK,       /* [value, ok, detail 0, detail 1] */
    RF_NODE_LOOKUP,      /* [table, flat index] */
    RF_NODE_SEARCH,      /* [table, x, guess] */
    RF_NODE_VIEW,        /* [x] */
    RF_NODE_RESHAPE,     /* [x]: the same elements in order, on x's row set or a finer one */
    RF_NODE_CONCAT,      /* [parts...] along a later `axis` */
    RF_NODE_SLICE,       /* [x, start, step]: rows read from a dataset or from the store */
    RF_NODE_CONCAT_ROWS, /* [part, its end, ...]: SLICE and STRIDED nodes, one after another */
    RF_NODE_STRIDED,     /* see below: elements read from a dataset or from the store */
    RF_NODE_SORT,   /* [x, keys]: x in runs that are each in the keys' order; only MERGE reads it */
    RF_NODE_PLACE,  /* the same, where each key is the row's number in the result */
    RF_NODE_MERGE,  /* [runs, start]: rows of all the runs together, in order */
    RF_NODE_GATHER, /* [x, index that never decreases]: rows from a dataset or from the store */
    RF_NODE_PICK,   /* [table, index in range]: whole rows, as long as this node's */
    RF_NODE_FILTER, /* [x, mask] */
    RF_NODE_SCAN,   /* along axis 0: [x], [x, resets], or to hash [x, is_last, seed] */
    RF_NODE_ROW_SCAN,    /* [x] along a later `axis` */
    RF_NODE_ROW_REDUCE,  /* [x] over later `axes`, or over each part of them (fold.h) */
    RF_NODE_ROW_SELECT,  /* see rf_line_op: along the last of three axes */
    RF_NODE_BUNDLE,      /* [leaves...]: arrays that are written as one dataset; nothing reads it */
    RF_NODE_ACCUMULATOR, /* see below: terms added into cells; only AGGREGATE and ACCUMULATOR read
                            it */
    RF_NODE_AGGREGATE,   /* see below: the accumulators that one statistic takes, filled in one pass
                          */
    RF_NODE_FINISH,      /* [AGGREGATE]: that statistic */
    RF_NODE_FIND,        /* [table, keys]: the first row that equals each key; see find.h */
    RF_NODE_PRODUCT,     /* [a, b], summed along b's `axis`: see products.h */
    RF_NODE_ROLLING,     /* see below: a statistic of a window that moves along axis 0 */
} rf_node_kind;

/* A STRIDED node's elements, in C order, are those that nested loops visit: the origin's elements
 * START + TABLE[PICK + the sum of index * pick] + the sum of index * step. Outside [LOW, HIGH) the
 * first or last EDGE of those repeat, or if that is 0, zeros do. TABLE is a scalar if there is
 * none. From LOOPS on, each loop has a count, a step and a pick, outermost first.
 *
 * For a TABLE of two axes, see blocks.h. An EDGE of RF_STRIDED_PADDED is as 0, and says that each
 * loop goes along one axis of the origin, and that the elements beyond the ends of its later axes
 * have no meaning, so that they need not be read. */
enum { RF_STRIDED_PADDED = -1 };
enum {
    RF_STRIDED_ORIGIN,
    RF_STRIDED_TABLE,
    RF_STRIDED_START,
    RF_STRIDED_PICK,
    RF_STRIDED_LOW,
    RF_STRIDED_HIGH,
    RF_STRIDED_EDGE,
    RF_STRIDED_LOOPS,
    RF_STRIDED_LOOP_ARGS = 3,
    RF_MOST_LOOPS = 2 * RF_MAX_DIMS,
};

/* The operands of ACCUMULATOR and AGGREGATE nodes. Those that are not needed are the int64
 * constant 0. */
enum {
    RF_ACCUMULATOR_TERMS,
    RF_ACCUMULATOR_CELL,    /* of each term, if it is keyed */
    RF_ACCUMULATOR_EARLIER, /* another accumulator, whose terms go into the same cells */
    /* From a survey: float64 bounds on the magnitudes of all those terms. The smallest is above 0.
     */
    RF_ACCUMULATOR_SMALLEST,
    RF_ACCUMULATOR_LARGEST_FINITE,
    RF_ACCUMULATOR_LARGEST,
    RF_ACCUMULATOR_OPERANDS
};
enum {
    RF_AGGREGATE_SUMS,
    RF_AGGREGATE_SQUARES,
    RF_AGGREGATE_COUNTS, /* unless every cell has the same number of terms */
    RF_AGGREGATE_GROUPS, /* the group of each row or term, if those ascend */
    RF_AGGREGATE_CELLS,  /* their number */
    RF_AGGREGATE_EXTRA,  /* a spread's ddof, or a sum's initial value: a scalar or a table */
    RF_AGGREGATE_OPERANDS
};

/* The operands of a ROLLING node: the terms that enter and leave its window at each row; for
 * integers, the change in their number (1-D int8); and two int64 constants. See rolling_state.h. */
enum {
    RF_ROLLING_ENTERING,
    RF_ROLLING_LEAVING,
    RF_ROLLING_CHANGES,
    RF_ROLLING_LEAST,
    RF_ROLLING_DDOF,
    RF_ROLLING_OPERANDS
};

typedef enum {
    RF_LINE_SELECT,        /* [keys, ranks]: the keys of those ranks */
    RF_LINE_ORDER,         /* [keys]: the places that sort them, with equal keys in their order */
    RF_LINE_TAKE,          /* [values, places] */
    RF_LINE_HASH,          /* [values, seeds]: XXH64 of each line's bytes */
    RF_LINE_HASH_UNPADDED, /* the same, without the zero bytes at its end */
    RF_LINE_TEXT,          /* [strings, arguments]: this plus an rf_text_op; see text.h */
    RF_LINE_LAST_TEXT = RF_LINE_TEXT + RF_TEXT_OP_COUNT - 1,
    RF_LINE_CORRELATE, /* [values, bounds, weights]: see kernels/math/correlate.h */
} rf_line_op;
enum { RF_LONGEST_ORDERED_LINE = 1 << 15 };
/* A GPU orders a line in the square of its length, so beyond this a sort of all is as quick. */
enum { RF_QUICKLY_ORDERED_LINE = 4096 };

/* Which cell a term goes into: the only one, that of its place on the kept `axes`, or any. The
 * last two are for the products of two columns: see products.h. */
typedef enum {
    RF_CELL_SINGLE,
    RF_CELL_COLUMN,
    RF_CELL_KEYED,
    RF_CELL_PAIR,
    RF_CELL_TRIANGLE,
} rf_cell_rule;

struct rf_node {
    int id;
    rf_node_kind kind;
    rf_dtype dtype;
    rf_shape shape;
    int arg_count;
    int depth; /* the longest chain of nodes that ends in it */
    rf_node **args;
    bool from_data;   /* depends on the rows of some dataset */
    bool raw_nan;     /* may hold a computed NaN that is not yet canonical */
    bool addressable; /* any of its rows can be computed without the others */
    /* A pass computes it by streaming its row set, or an ancestor, of a depth in this range. */
    int shallowest_root, deepest_root;

    union {
        int axis;
        rf_axes axes;
        rf_line_op line_op;
        int span_rows; /* GATHER: if not 0, the index is in any order; see spans.h */
    };
    rf_op op;                       /* MAP */
    rf_dtype op_type;               /* MAP: the operation's T */
    rf_combine combine;             /* SCAN, ROW_SCAN, ROW_REDUCE */
    bool exclusive;                 /* SCAN */
    rf_accumulator kind_of;         /* ACCUMULATOR */
    rf_cell_rule cell_rule;         /* ACCUMULATOR */
    rf_statistic statistic;         /* AGGREGATE, FINISH, ROLLING */
    const rf_node *result;          /* AGGREGATE: its FINISH, whose shape `data` and `value` tell */
    rf_check_message check_message; /* CHECK; the place alone for SCAN, FINISH, LOOKUP and SEARCH */
    rf_scalar value;                /* CONST */
    const void *data;               /* LITERAL */
    const rf_view *view;            /* VIEW */
    const rf_dataset_info *dataset; /* SOURCE */
};

/* Whether it takes its rows from datasets or from the store, in some other arrangement. */
static inline bool rf_node_rereads(const rf_node *node) {
    return node->kind == RF_NODE_SLICE || node->kind == RF_NODE_CONCAT_ROWS ||
           node->kind == RF_NODE_STRIDED;
}

/* Whether each row depends on a state that all the rows before it have left. */
static inline bool rf_node_scans(const rf_node *node) {
    return node->kind == RF_NODE_SCAN || node->kind == RF_NODE_ROLLING;
}

/* Whether the runner fills its column between two steps, from its first operand. */
static inline bool rf_node_gathers(const rf_node *node) {
    return node->kind == RF_NODE_GATHER || node->kind == RF_NODE_PICK || node->kind == RF_NODE_FIND;
}

static inline bool rf_node_is_runs(const rf_node *node) {
    return node->kind == RF_NODE_SORT || node->kind == RF_NODE_PLACE;
}

static inline bool rf_node_is_wide(const rf_node *node) {
    return rf_shape_width(&node->shape) > RF_WIDEST_ROW;
}

/* Whether a pass streams this operand beside the node. The others are known before it starts. */
static inline bool rf_node_streams(const rf_node *node, int arg) {
    if (rf_node_rereads(node) || node->kind == RF_NODE_FINISH) return false;
    if ((node->kind == RF_NODE_MERGE || rf_node_gathers(node)) && arg == 0) return false;
    if ((node->kind == RF_NODE_LOOKUP || node->kind == RF_NODE_SEARCH) && arg == 0) return false;
    if (node->kind == RF_NODE_AGGREGATE && arg == RF_AGGREGATE_EXTRA) return false;
    if (node->kind == RF_NODE_PRODUCT && arg == 1)
        return node->shape.ndim > 2 && node->args[1]->shape.ndim == node->shape.ndim;
    return node->args[arg]->shape.ndim > 0;
}

/* Whether the accumulator only counts the true rows of a 1-D mask. */
static inline bool rf_accumulator_counts_mask(const rf_node *accumulator) {
    return accumulator->kind_of == RF_ACC_COUNT && accumulator->cell_rule == RF_CELL_SINGLE &&
           accumulator->shape.ndim == 1 && !accumulator->args[RF_ACCUMULATOR_EARLIER]->shape.ndim;
}

/* The accumulator of a plain count of true elements, or else NULL. */
static inline const rf_node *rf_node_counting_accumulator(const rf_node *node) {
    if (node->kind != RF_NODE_FINISH || node->statistic != RF_SUM) return NULL;
    const rf_node *accumulator = node->args[0]->args[RF_AGGREGATE_SUMS];
    return accumulator->kind_of == RF_ACC_COUNT ? accumulator : NULL;
}

/* Whether its rows are fetched and not computed. */
static inline bool rf_node_is_fetched(const rf_node *node) {
    return node->kind == RF_NODE_SOURCE || rf_node_rereads(node) || node->kind == RF_NODE_MERGE ||
           node->kind == RF_NODE_LITERAL || node->kind == RF_NODE_FINISH;
}

static inline int64_t rf_node_row_bytes(const rf_node *node) {
    return rf_shape_width(&node->shape) * rf_dtype_size(node->dtype);
}
#endif

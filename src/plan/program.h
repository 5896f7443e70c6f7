/* src/plan/program.h: what a pass does with each batch, in terms that every back end runs.
 *
 * A batch is some rows of the pass's root row set, held in columns: dense buffers in the back end's
 * memory. Steps run in order and turn columns into other columns and into accumulator state. */
#ifndef RF_PLAN_PROGRAM_H
#define RF_PLAN_PROGRAM_H
#include "base/arena.h"
#include "base/array_sink.h"
#include "graph/fold.h"

/* No step or column has more elements than this in one batch, so kernels index with 32 bits. */
#define RF_MOST_BATCH_ELEMENTS ((int64_t)1 << 30)

/* A row set within the pass. Space 0 is the root, and parents come first. */
typedef struct {
    const rf_rows *rows;
    int parent;
    int64_t scale; /* the most rows that one root row gives */
} rf_space;

typedef struct {
    rf_dtype dtype;
    int64_t elements;  /* the most that one root row gives */
    bool crosses_edge; /* read into or written from, while other batches compute */
} rf_column;

/* base + stride[0] * (the row in the batch) + the sum of stride[k] * (the index on axis k). */
typedef struct {
    int64_t base, stride[RF_MAX_DIMS];
} rf_access;

typedef enum {
    RF_DO_LOAD,   /* column `slot` at `access` */
    RF_DO_SCALAR, /* scalar `slot` */
    RF_DO_INDEX,  /* `access` itself; with `slot` set, plus the number of the batch's first row */
    RF_DO_OP,
    RF_DO_ENTRY,  /* table `slot` at `access`, which is the same for every row */
    RF_DO_LOOKUP, /* table `slot` at args[0] */
    RF_DO_SEARCH, /* table `slot`: args[0] is sought, and args[1] is the guess */
    RF_DO_CHECK,  /* args[0]; where args[1] is false, notes args[2] in fault `slot` */
} rf_opcode;

/* One value for each element. Operands are earlier instructions. */
typedef struct {
    rf_opcode code;
    rf_dtype dtype;
    rf_op op;
    rf_dtype op_type;
    int arg_count, args[3], slot;
    rf_access access;
} rf_instruction;

typedef enum {
    RF_EMIT_STORE,      /* to column `slot` at `access` */
    RF_EMIT_ACCUMULATE, /* to accumulator `slot`, in cell `key`, or else cell `access` */
    RF_EMIT_COMPACT,    /* the elements where the kernel's mask is true, to column `slot` */
    RF_EMIT_ROW_REDUCE, /* combined by the kernel's fold, to column `slot` */
} rf_emit_kind;

typedef struct {
    rf_emit_kind kind;
    int value, key, slot; /* key is -1 without one */
    rf_access access;
    rf_combine combine;
} rf_emit;

enum { RF_MOST_EMITS = 12, RF_MOST_PREDICATES = 32 };

/* Fused element-wise work over (rows of the space) x dim[1] x ... Stores and accumulations may
 * share a kernel; compactions and row reductions each keep to their own kind. */
typedef struct {
    int ndim;
    int64_t dim[RF_MAX_DIMS];
    RF_LIST(rf_instruction) instructions;
    RF_LIST(rf_emit) emits;
    rf_fold fold; /* of its row reductions */
    int mask;     /* a compaction's bool instruction, or -1; what it needs comes before it */
    int defines;  /* the space whose rows this compaction counts, or -1 */
} rf_kernel;

typedef enum {
    RF_STEP_KERNEL,
    RF_STEP_SCAN,
    RF_STEP_ROW_SCAN,
    RF_STEP_ROW_SELECT,
    RF_STEP_PRODUCT
} rf_step_kind;

typedef struct {
    rf_step_kind kind;
    int space;
    int64_t width; /* elements in each row */
    rf_kernel kernel;
    /* Scans: the node, its columns, and the fault for a sum that overflows (or -1). */
    const rf_node *scan;
    int in, resets, out, fault; /* `resets` is -1 without them */
    int ranks;                  /* a selection's other column, or a hash's seeds (or -1) */
    /* A product has its node in `scan`, and its factors in `in` and in `ranks` or a table. */
    int slot; /* that table, or the accumulator that it adds to */
} rf_step;

/* Row i of the column is row start + i * step of `origin`: a dataset or a value known by then.
 * Without start and step they are 0 and 1. */
typedef struct {
    int column;
    const rf_node *origin, *start, *step;
    const rf_node *part; /* what it fetches; a STRIDED node says for itself which elements come */
    /* With an end, it is one part of a CONCAT_ROWS node, and i counts from row `first` (or 0) of
     * the pass. */
    const rf_node *first, *end;
    /* The leaves of one dataset are read together: the first lists the rest, which follow. */
    int next_leaf; /* a source, or -1 */
    bool follows;
    /* If any bit is set, only rows where one of those predicates is true need to be read. Nothing
     * that comes of the others is used. */
    uint64_t predicates;
    const rf_node *key_holder; /* if the origin is in runs, the node that is kept with their keys */
} rf_source;

/* Between two steps, row i of each leaf's column becomes row index[i] of its origin. */
typedef struct {
    int index, space, before_step; /* `index` is a column */
    int table;                     /* the origin's slot; or -1, and the index never decreases */
    int span_rows; /* if not 0, it is in any order, and each entry takes this many rows */
    RF_LIST(rf_source) leaves; /* several only if they are of one dataset */
} rf_gather;

/* Whether `index` holds keys instead, and the one leaf gets the row of each in the table. */
static inline bool rf_gather_finds(const rf_gather *gather) {
    return gather->leaves.at->part->kind == RF_NODE_FIND;
}

/* Runs are sorted on their way out: first the keys, and by them the sinks that follow. */
typedef enum { RF_SINK_PLAIN, RF_SINK_KEYS, RF_SINK_SORTED } rf_sink_role;

typedef struct {
    int column, space;
    const rf_node *node;
    rf_sink_kind kind;
    int target;      /* among the effects' datasets for a file, or their arrays for the caller */
    bool replicated; /* every rank needs all of what is kept, in memory */
    int leaf;        /* of a bundle, whose sinks are consecutive; `node` is then that leaf */
    rf_sink_role role;
    int unsorted;              /* the column that is sorted into `column` */
    const rf_node *key_holder; /* of keys: the runs that they are kept with */
} rf_sink;

typedef struct {
    const rf_node *node;
    int counted_space; /* if not -1, its value is that space's length, and no kernel adds to it */
    int owner;         /* the accumulator whose cells it adds to: itself, or a later one */
    int family;
} rf_accumulator_slot;

/* Reductions with the same cells. A window on those holds a multiple of `unit`. */
typedef struct {
    const rf_node *cells;
    int64_t unit;
    /* If their groups ascend, those are in this column (else it is -1), and the steps that add to
     * them do nothing more, so that they can be run again. */
    int group_column, space;
    int64_t keys_in_row, group_cells;
} rf_family;

/* An AGGREGATE node, with its accumulators and its table of initial values (or -1). */
typedef struct {
    const rf_node *node;
    int family, space, sums, squares, counts, initials;
    bool replicated; /* every rank needs all of the result, in memory */
} rf_finish;

/* A CHECK or SCAN node, as one step runs it. */
typedef struct {
    const rf_node *node;
    int step;
} rf_fault_site;

typedef struct {
    RF_LIST(rf_space) spaces;
    RF_LIST(rf_column) columns;
    RF_LIST(const rf_node *) scalars;
    RF_LIST(const rf_node *) tables;
    RF_LIST(rf_accumulator_slot) accumulators;
    RF_LIST(rf_family) families;
    RF_LIST(rf_finish) finishes;
    RF_LIST(rf_fault_site) faults;
    RF_LIST(rf_source) sources;
    RF_LIST(rf_step) steps;
    /* Masks that are pushed down to the reads: bool columns (or -1) on the root. The first
     * `predicate_steps` steps fill them from sources that have no predicates, and may run batches
     * ahead of the rest. */
    RF_LIST(int) predicates;
    int predicate_steps;
    RF_LIST(rf_gather) gathers; /* each after those that it needs */
    RF_LIST(rf_sink) sinks;
    int64_t widest;      /* the most elements that any step or column has for one root row */
    int64_t fewest_rows; /* that a batch should have for its steps to be fast, or 0 */
} rf_program;

static inline bool rf_program_makes_runs(const rf_program *program) {
    for (int i = 0; i < program->sinks.count; i++)
        if (program->sinks.at[i].role == RF_SINK_KEYS) return true;
    return false;
}

static inline bool rf_program_exchanges(const rf_program *program) {
    for (int i = 0; i < program->sources.count; i++)
        if (program->sources.at[i].key_holder) return true;
    return rf_program_makes_runs(program);
}

static inline bool rf_kernel_reduces_rows(const rf_kernel *kernel) {
    return kernel->emits.count && kernel->emits.at[0].kind == RF_EMIT_ROW_REDUCE;
}

/* Whether the access is the element's own position in the kernel's order. */
static inline bool rf_access_is_dense(const rf_kernel *kernel, const rf_access *access) {
    int64_t stride = 1;
    for (int axis = kernel->ndim - 1; axis > 0; axis--) {
        if (kernel->dim[axis] > 1 && access->stride[axis] != stride) return false;
        stride *= kernel->dim[axis];
    }
    return access->base == 0 && access->stride[0] == stride;
}

static inline bool rf_program_writes(const rf_program *program) {
    for (int i = 0; i < program->sinks.count; i++)
        if (program->sinks.at[i].kind == RF_TO_FILE) return true;
    return false;
}
#endif

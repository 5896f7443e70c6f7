/* riffle.h: the C interface of libriffle. docs/c-api.md is its guide.
 *
 * A context computes. A value is a lazy expression in the job language: making one reads no rows,
 * unless its shape depends on them. riffle_compute and streams then run the passes.
 *
 * Failure. A call that fails returns NULL or a status, and riffle_error() says why. A call that is
 * given NULL for a value fails too, and keeps the earlier error, so check only the end of a chain.
 *
 * Threads. Any thread may call. The calls on one context take turns.
 *
 * Ranks. With a communicator, all ranks compute the same things in the same order, and all get the
 * same status. Ranks that differ get an error. Making a value and looking at it are local, unless
 * its shape depends on rows.
 *
 * The library never prints or exits. It leaves the program's signals, environment, locale, CPU
 * affinity and HDF5 settings as they are. */
#ifndef RIFFLE_H
#define RIFFLE_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Versions. */

/* It rises when something is added here. The library's soname changes only if something goes. */
#define RIFFLE_API_VERSION 1
int riffle_api_version(void);     /* of the library that is loaded */
const char *riffle_version(void); /* the release, as "0.1.0" */

/* Errors. */

typedef enum {
    RIFFLE_OK = 0,
    RIFFLE_ERROR_USAGE = 1, /* a call, an option or a job is wrong */
    RIFFLE_ERROR_DATA = 2,  /* a check failed on the rows, or an input is damaged */
    RIFFLE_ERROR_IO = 3,
    RIFFLE_ERROR_MEMORY = 4,
    RIFFLE_ERROR_DEVICE = 5,
    RIFFLE_CANCELLED = 6,
} riffle_status;

/* What was wrong, where that is more than the status says. Most are named after the exception that
 * NumPy or h5py would raise. */
typedef enum {
    RIFFLE_CAUSE_NONE = 0,
    RIFFLE_CAUSE_INDEX = 1,
    RIFFLE_CAUSE_KEY = 2,
    RIFFLE_CAUSE_TYPE = 3,
    RIFFLE_CAUSE_ATTRIBUTE = 4,
    RIFFLE_CAUSE_AXIS = 5,
    RIFFLE_CAUSE_OVERFLOW = 6,
    RIFFLE_CAUSE_ZERO_DIVISION = 7,
    RIFFLE_CAUSE_ASSERTION = 8,
    RIFFLE_CAUSE_UNSUPPORTED = 9, /* NumPy or h5py would do it, but Riffle does not */
    RIFFLE_CAUSE_NO_FILE = 10,
    RIFFLE_CAUSE_FILE_EXISTS = 11,
    RIFFLE_CAUSE_PERMISSION = 12,
    RIFFLE_CAUSE_FILE = 13,   /* any other fault of a file, such as damage */
    RIFFLE_CAUSE_RANKS = 14,  /* they did not all ask for the same */
    RIFFLE_CAUSE_FOLDER = 15, /* where a file was expected */
} riffle_cause;

/* Of the last call that failed on this thread. The text lasts until the next one fails. */
const char *riffle_error(void);
riffle_status riffle_error_status(void);
riffle_cause riffle_error_cause(void);

/* The values that this thread makes from now on come from that line, and the message of a failure
 * that one of them causes ends with "(from file:line)". The name is borrowed. NULL ends this. */
void riffle_set_origin(const char *file, int line);

/* Contexts. */

typedef struct riffle_context riffle_context;

/* Threads and the GPU start when they are first needed, and stay until the context is freed. */
riffle_context *riffle_context_new(void);
/* Frees its values and streams too. Accepts NULL. With a communicator, call it before
 * MPI_Finalize. */
void riffle_context_free(riffle_context *context);

/* An option of `riffle run`, without its dashes: ("device", "cpu"), ("memory", "4G"),
 * ("overwrite", "true"). NULL restores the default. It holds from the next computation on. */
riffle_status riffle_set_option(riffle_context *context, const char *name, const char *value);

/* Makes the context one rank of a communicator, given as MPI_Comm_c2f(comm). It works on a
 * duplicate. Call this before the context's first value or job. Without it, a context is alone. */
riffle_status riffle_set_communicator(riffle_context *context, int fortran_handle);
/* Local, and never waits. Says that this rank will compute no more, so that a rank that still tries
 * gets an error. Freeing the context does that too, and waits for all ranks. If this one
 * `has_failed`, it then waits only 10 s, after which the context is unusable and is not freed. */
void riffle_leave(riffle_context *context, bool has_failed);
int riffle_rank(const riffle_context *context);
int riffle_rank_count(const riffle_context *context);

typedef struct {
    int pass, pass_count; /* passes count from 1 */
    int64_t rows_done, rows, bytes_per_row;
    int64_t first_row; /* above 0 in a pass that was resumed */
    double seconds;    /* since then */
} riffle_progress;

/* Both are called on the thread that waits for the computation, and may call only riffle_cancel on
 * its context. Progress comes at the start of each pass and after each round. A notice is a warning
 * or a remark for the user. Either may be NULL. */
void riffle_set_observer(riffle_context *context,
                         void (*progress)(void *user, const riffle_progress *progress),
                         void (*notice)(void *user, const char *text), void *user);

/* The computation under way, or else the next, fails with RIFFLE_CANCELLED on all ranks and leaves
 * no output. The context stays usable. One rank is enough to call it, and a signal handler may. */
void riffle_cancel(riffle_context *context);
/* A thread that waits in a call, for the engine or for its turn, calls `poll` about 20 times a
 * second. True cancels that call. For a program that cannot cancel from a signal handler. NULL ends
 * this. Set it before other threads use the context. */
void riffle_set_poll(riffle_context *context, bool (*poll)(void *user), void *user);

/* Arrays in memory. */

typedef enum {
    RIFFLE_BOOL = 0, /* a byte that holds 0 or 1 */
    RIFFLE_INT8 = 1,
    RIFFLE_INT16 = 2,
    RIFFLE_INT32 = 3,
    RIFFLE_INT64 = 4,
    RIFFLE_UINT8 = 5,
    RIFFLE_UINT16 = 6,
    RIFFLE_UINT32 = 7,
    RIFFLE_UINT64 = 8,
    RIFFLE_FLOAT16 = 9,
    RIFFLE_FLOAT32 = 10,
    RIFFLE_FLOAT64 = 11,
} riffle_dtype;

typedef enum { RIFFLE_HOST = 0, RIFFLE_DEVICE = 1 } riffle_memory;

enum { RIFFLE_MAX_DIMS = 8 };

/* Dense, in C order and native byte order. */
typedef struct {
    void *data;
    riffle_dtype dtype;
    int ndim;
    int64_t shape[RIFFLE_MAX_DIMS];
    riffle_memory memory;
} riffle_array;

/* Memory of the host, or of the GPU that has that ordinal. It belongs to no context, and any thread
 * or callback may make these calls. */

enum { RIFFLE_NO_GPU = -1 };

void *riffle_allocate(int gpu, int64_t bytes); /* aligned to 256 bytes; NULL on failure */
/* Kernels that use the memory may still be running. On the host it is free(). Accepts NULL. */
void riffle_free(int gpu, void *memory);
/* Up to a sixteenth of a GPU's memory is cached once it is freed. This gives that back. */
void riffle_empty_cache(void);
/* In any direction. It returns when it is done, and does not wait for the program's kernels. */
riffle_status riffle_copy(int gpu, void *to, const void *from, int64_t bytes);
/* Waits for those, in all streams. */
riffle_status riffle_synchronize(int gpu);
int riffle_gpu_of(const void *memory);
int riffle_gpu_count(void);
int riffle_current_gpu(void); /* of the calling thread's CUDA context */

/* Values. Each is what an expression of a job would give: a number, a string, an array, a file and
 * so on. It keeps alive what it was made from, so those may be released at once. */

typedef struct riffle_value riffle_value;

/* These three never wait for a computation, so a callback or a finalizer may call them, even on the
 * values that are being computed. */
void riffle_release(riffle_value *value); /* accepts NULL */
/* The second releases all the values that were made since the first, on any thread. */
uint64_t riffle_mark(riffle_context *context);
void riffle_release_since(riffle_context *context, uint64_t mark);

/* A count and an array of values, for the functions that take them: RIFFLE_ARGS(x, y). C only. */
#define RIFFLE_ARGS(...)                                                                           \
    (int)(sizeof((riffle_value *[]){__VA_ARGS__}) / sizeof(riffle_value *)),                       \
        ((riffle_value *[]){__VA_ARGS__})

/* Python's own values. As in NumPy 2, these numbers take the dtype of an array that they meet. */
riffle_value *riffle_none(riffle_context *context);
riffle_value *riffle_ellipsis(riffle_context *context);
riffle_value *riffle_bool(riffle_context *context, bool value);
riffle_value *riffle_int(riffle_context *context, int64_t value);
riffle_value *riffle_uint(riffle_context *context, uint64_t value);
riffle_value *riffle_float(riffle_context *context, double value);
riffle_value *riffle_text(riffle_context *context, const char *utf8);
riffle_value *riffle_tuple(riffle_context *context, int count, riffle_value *const *items);
riffle_value *riffle_list(riffle_context *context, int count, riffle_value *const *items);
/* start:stop:step, with riffle_none for a part that is left out. */
riffle_value *riffle_slice(riffle_context *context, riffle_value *start, riffle_value *stop,
                           riffle_value *step);

/* A constant of the language: "pi", "float32". */
riffle_value *riffle_constant(riffle_context *context, const char *name);
/* Any function of the language: "sqrt", "np.linalg.norm", "default_rng". */
riffle_value *riffle_call(riffle_context *context, const char *name, int count,
                          riffle_value *const *arguments);
riffle_value *riffle_call_method(riffle_context *context, riffle_value *owner, const char *name,
                                 int count, riffle_value *const *arguments);
/* name=value, as an argument of those two. It follows the positional ones. */
riffle_value *riffle_keyword(riffle_context *context, const char *name, riffle_value *value);
riffle_value *riffle_attribute(riffle_context *context, riffle_value *owner, const char *name);
/* owner[index], of an array, a file, a tuple or anything else. */
riffle_value *riffle_index(riffle_context *context, riffle_value *owner, riffle_value *index);
/* Python's operators, by their symbols: "+", "//", "@", "<=", "&"; and "-", "+", "~". The
 * in-place ones, such as "+=", change an array as riffle_assign does and then give None. */
riffle_value *riffle_binary(riffle_context *context, riffle_value *left, const char *symbol,
                            riffle_value *right);
riffle_value *riffle_unary(riffle_context *context, const char *symbol, riffle_value *operand);

/* Files. riffle_call(context, "open", ...) and "create" take more arguments. */

/* A path, a glob or "@list.txt". Each computation reads the files as they are then. */
riffle_value *riffle_open(riffle_context *context, const char *path);
/* An output. Nothing is written until it is the target of riffle_compute. */
riffle_value *riffle_create(riffle_context *context, const char *path);
/* create(path, mode="a"): an output that keeps what a file at its path holds. */
riffle_value *riffle_add_to(riffle_context *context, const char *path);
/* group[name].append(rows), for an output or one of its groups. */
riffle_status riffle_append(riffle_context *context, riffle_value *group, const char *name,
                            riffle_value *rows);
/* Fails as computing the output would, if its path is taken or cannot be written. With the option
 * "checkpoint", only the computation can tell whether a file that exists is in the way. */
riffle_status riffle_check_output(riffle_context *context, riffle_value *output);
/* owner[index] = value, where the owner is an array, an output, one of its groups, or their
 * "attrs". As in NumPy, the array and all values that are views of it show the change from then on.
 * What was made from them before, tuples included, does not. Wrapped memory is never written to. */
riffle_status riffle_assign(riffle_context *context, riffle_value *owner, riffle_value *index,
                            riffle_value *value);

/* The program's own arrays, which have at least one axis. Each computation reads them as they are
 * then, and never writes to them. `release`, if it is not NULL, is called with `user` when nothing
 * needs them any more, even if the call fails. */

/* An array that every rank holds whole. For device memory, a computation runs on that GPU, and
 * waits for the program's kernels in all streams. */
riffle_value *riffle_wrap(riffle_context *context, const riffle_array *array,
                          void (*release)(void *user), void *user);
/* An array of which each rank holds its own rows, perhaps none. They follow in the ranks' order. */
riffle_value *riffle_wrap_own_rows(riffle_context *context, const riffle_array *rows,
                                   void (*release)(void *user), void *user);
/* An array of that dtype and shape, of which `read` copies any consecutive rows to host memory, on
 * any rank. It is called on Riffle's threads, one call at a time, and returns 0 unless it fails. */
riffle_value *riffle_wrap_reader(riffle_context *context, const riffle_array *layout,
                                 int (*read)(void *user, int64_t first_row, int64_t rows, void *to),
                                 void (*release)(void *user), void *user);

/* All that those three can do, and more. Start with all zeros, and set `array`. */
typedef struct {
    riffle_array array;
    /* With strides, `data` is the first element. On the host they may be any numbers of bytes. */
    bool has_strides;
    int64_t strides[RIFFLE_MAX_DIMS];
    bool is_swapped;   /* its byte order is not the host's */
    bool own_rows;     /* which must be dense, and in native byte order */
    bool is_constant;  /* the elements never change, so results may be remembered */
    bool is_read_only; /* the value refuses assignment */
    /* In place of `data`. It is asked only for whole chunks, if they have more than one row. */
    int (*read)(void *user, int64_t first_row, int64_t rows, void *to);
    int64_t chunk_rows;
    bool reads_on_caller; /* the thread that waits in Riffle calls it, with whatever locks it has */
    /* That thread calls these at the start and end of each pass that reads the rows. The first
     * returns 0 unless they are gone, and only then is the second called. */
    int (*pin)(void *user);
    void (*unpin)(void *user);
    void (*release)(void *user);
    void *user;
} riffle_source;

riffle_value *riffle_wrap_source(riffle_context *context, const riffle_source *source);

/* A value is meant for a GPU if it is made from an array on it. The first of these gives a copy
 * that is meant for another device, and the second is false if nothing has decided. Both serve
 * programs whose arrays have a device, and change no computation. */
riffle_value *riffle_place(riffle_context *context, riffle_value *value, int gpu);
bool riffle_place_of(riffle_value *value, int *gpu);

/* Looking at a value. */

typedef enum {
    RIFFLE_KIND_NONE = 0,
    RIFFLE_KIND_OTHER = 1,
    RIFFLE_KIND_NUMBER = 2, /* Python's bool, int or float, if it is known without computing */
    RIFFLE_KIND_ARRAY = 3,  /* any other number too */
    RIFFLE_KIND_TEXT = 4,
    RIFFLE_KIND_TUPLE = 5,
    RIFFLE_KIND_LIST = 6,
    RIFFLE_KIND_DICT = 7,
    RIFFLE_KIND_DTYPE = 8,
    RIFFLE_KIND_GROUP = 9,    /* a file is its root group */
    RIFFLE_KIND_DATASET = 10, /* which serves as an array */
    RIFFLE_KIND_ATTRIBUTES = 11,
    RIFFLE_KIND_GENERATOR = 12,
    RIFFLE_KIND_RAGGED = 13, /* compute its attributes "values" and "offsets" */
} riffle_kind;

/* As it was when the value was made. This call is local, and never waits. */
riffle_status riffle_kind_of(riffle_context *context, riffle_value *value, riffle_kind *kind);
/* It rises with each assignment to the array, or to another view of its memory. Likewise local. */
uint64_t riffle_write_count(const riffle_value *value);
/* The dtype and shape of numbers. shape[0] is -1 if only a pass could tell it. */
riffle_status riffle_layout_of(riffle_context *context, riffle_value *value, riffle_array *layout);

typedef enum {
    RIFFLE_NUMBERS = 0,
    RIFFLE_STRINGS = 1,
    RIFFLE_RECORDS = 2,
    RIFFLE_TIMES = 3,
    RIFFLE_UNREADABLE = 4, /* such as HDF5's references */
    RIFFLE_DATETIMES = 6,  /* NumPy's datetime64, where RIFFLE_TIMES are those of decode_time() */
    RIFFLE_TIMEDELTAS = 7,
    RIFFLE_LISTS = 8, /* a field that is a ragged array; its own one field is the values */
} riffle_elements;

/* An array of any elements, or one field of its records. What is not numbers is made of arrays of
 * numbers, its leaves, which go to and from memory like any others. See docs/c-api.md. */
typedef struct riffle_type {
    riffle_elements elements;
    const char *name; /* of a field */
    int ndim;         /* a field has only its own axes */
    int64_t shape[RIFFLE_MAX_DIMS];
    riffle_dtype dtype; /* of its leaf, unless it holds records */
    int64_t length;     /* the bytes of each string, or 0 if that varies */
    bool is_text;       /* the strings stand for text in UTF-8, and not for bytes */
    union {
        const char *calendar; /* of times, by its name in the CF conventions */
        const char *unit;     /* of datetimes and timedeltas, as "ns"; each counts `length` of it */
    };
    int field_count;
    const struct riffle_type *fields;
} riffle_type;

/* Of an array, or of a value's attribute "dtype", which has no axes unless it is a field's.
 * shape[0] is -1 if only a pass could tell it. This reads no rows, and sees changes to the inputs.
 * Give the result to free(). */
riffle_type *riffle_type_of(riffle_context *context, riffle_value *value);

/* Numbers that are known without computing, as an attribute's are. Give out->data to free(). It is
 * NULL for any other value. */
riffle_status riffle_known_array(riffle_context *context, riffle_value *value, riffle_array *out);
/* These compute a scalar if they must. Free the text with free(). */
riffle_status riffle_to_int(riffle_context *context, riffle_value *value, int64_t *out);
riffle_status riffle_to_float(riffle_context *context, riffle_value *value, double *out);
riffle_status riffle_to_text(riffle_context *context, riffle_value *value, char **out);

/* Values in other contexts and other processes. These calls are local and never wait, so they work
 * on a context that is busy, or that a fork has left behind. Outputs cannot go elsewhere. */

/* A value of this context that means what the other context's does. They share wrapped arrays.
 * If the value has views, or is one of several, none of them can be assigned to afterwards. */
riffle_value *riffle_adopt(riffle_context *context, riffle_value *value);

typedef struct {
    char *text; /* the calls that made a value, as JSON */
    /* The wrapped and persisted arrays that they use, which the text only counts. */
    int source_count;
    struct {
        riffle_value *value;
        void *user; /* as it was given, or NULL for a persisted one or a table's */
    } * sources;
} riffle_recipe;

riffle_status riffle_recipe_of(riffle_context *context, riffle_value *value, riffle_recipe *recipe);
void riffle_recipe_free(riffle_recipe *recipe); /* and releases its values */
/* With values that stand for the sources. The calls are not tried until the result is used. */
riffle_value *riffle_from_recipe(riffle_context *context, const char *text, int count,
                                 riffle_value *const *sources);

/* Computing. */

/* What to compute, and where to put it. Start with all zeros, and set `value`. An output needs
 * nothing more. Numbers go to the first of `write`, `array.data` and `allocate` that is set. With
 * none, they go to new memory, which the caller frees with riffle_free. If too little is free, the
 * call fails as soon as the length is known. The callbacks run on one of Riffle's threads, and may
 * call only riffle_cancel and the functions that release. */
typedef struct {
    riffle_value *value;
    /* Set `memory`. With `data`, also set `dtype`, which must be the value's, and `capacity` in
     * bytes; that memory may not overlap an input. After the call it describes the result. */
    riffle_array array;
    int64_t capacity;
    /* Gives memory for an array of that layout, or NULL to fail. It stays the caller's. */
    void *(*allocate)(void *user, const riffle_array *layout);
    /* Takes each batch that this rank computes, in order. Returns 0 unless it fails. */
    int (*write)(void *user, int64_t first_row, const riffle_array *rows);
    void *user;
    /* Each rank gets a consecutive share of the rows, from `first_row` on, and not all of them. */
    bool own_rows;
    /* For device memory, 1 + the ordinal of the GPU to take if no option or input decides; or 0. */
    int gpu_number;
    int64_t first_row;
} riffle_target;

/* Computes all the targets in shared passes. Outputs appear only if everything succeeds. */
riffle_status riffle_compute(riffle_context *context, int count, riffle_target *targets);
/* The plan by which they would be computed into host memory or files, as `riffle explain` prints
 * it. The text is empty but on rank 0. Give it to free(). */
char *riffle_explain_values(riffle_context *context, int count, riffle_value *const *values);

/* Computes arrays that have at least one axis, in shared passes, and sets `out` to values that hold
 * the results. Those stay in the store, within the budgets, until nothing needs them any more. */
riffle_status riffle_persist(riffle_context *context, int count, riffle_value *const *values,
                             riffle_value **out);

/* Streams give arrays of equal length batch by batch, within the memory budget. The option
 * "batch-rows" sets how many rows of the inputs go into one. While the caller has a batch, Riffle
 * reads ahead, and the context may be used for other things. */

typedef struct riffle_stream riffle_stream;

typedef struct {
    int64_t first_row, rows;
    const riffle_array *arrays; /* one for each value; NULL after the last batch */
} riffle_batch;

riffle_stream *riffle_stream_open(riffle_context *context, riffle_memory memory, int count,
                                  riffle_value *const *values);
/* The batch lasts until the next call. Ranks get consecutive batches, of which any may be empty. */
riffle_status riffle_stream_next(riffle_stream *stream, riffle_batch *batch);
void riffle_stream_close(riffle_stream *stream); /* at any point; accepts NULL */

/* Loaders make the batches of one epoch of training, ahead of their use. A loader is local: it
 * makes no call that other ranks must make. docs/batches.md says how it reads. */

typedef struct riffle_loader riffle_loader;

typedef struct {
    int64_t size;  /* the rows of a global batch */
    int64_t start; /* the first batch to make */
    bool shuffles; /* into the order of default_rng([seed, epoch]).permutation(rows) */
    uint64_t seed, epoch;
    int rank, world; /* its consecutive part of each batch; the first parts may be a row longer */
    bool drop_last;  /* if that is short */
    riffle_memory memory;
} riffle_batching;

typedef struct {
    int64_t rows, batches; /* of the whole epoch, whatever the start */
    int gpu;               /* that has the batches, or RIFFLE_NO_GPU */
} riffle_epoch;

/* The values are equally long arrays, of any contexts that outlive the loader. Those stay free. */
riffle_loader *riffle_loader_new(const riffle_batching *batching, int count,
                                 riffle_value *const *values);
/* Call this once, on a thread of its own, with a context that is alone. It counts the rows, waits
 * until a batch is wanted, and returns when all are made. Progress ends with the first batch. */
riffle_status riffle_loader_run(riffle_loader *loader, riffle_context *context);
riffle_status riffle_loader_describe(riffle_loader *loader, riffle_epoch *epoch);
/* Has it begin, as asking for a batch does. */
void riffle_loader_start(riffle_loader *loader);
/* From one thread at a time. `arrays` lasts until the next call, but each one's data are the
 * caller's, and complete. `first_row` counts in the epoch's order. If the run has failed, so does
 * this, after the batches that were made. */
riffle_status riffle_loader_next(riffle_loader *loader, riffle_batch *batch);
/* From any thread, even after the loader is freed. On a GPU it is riffle_free. Accepts NULL. */
void riffle_free_batch(int gpu, void *data);
/* Waits at most so long. True if riffle_loader_describe, or with `for_batch` riffle_loader_next,
 * would now return at once. */
bool riffle_loader_wait(riffle_loader *loader, bool for_batch, double seconds);
void riffle_loader_cancel(riffle_loader *loader); /* its run, now or when that begins */
void riffle_loader_free(riffle_loader *loader);   /* not during its run; accepts NULL */

/* Job files. */

typedef struct riffle_outcome riffle_outcome;

/* Runs a job. Each parameter is "name=value", and the list ends with NULL or is NULL. Rank 0 reads
 * the file for all. `name` stands for the text in messages. */
riffle_outcome *riffle_run_file(riffle_context *context, const char *path,
                                const char *const *parameters);
riffle_outcome *riffle_run_text(riffle_context *context, const char *name, const char *text,
                                const char *const *parameters);
/* What the job printed, as a JSON object, and the report of the run. Both last with the outcome. */
const char *riffle_outcome_json(riffle_outcome *outcome);
const char *riffle_outcome_report(riffle_outcome *outcome);
/* A number or an array that the job printed under that name. The data last with the outcome. */
riffle_status riffle_outcome_array(riffle_outcome *outcome, const char *name, riffle_array *out);
/* All that it printed, as the items of a dict. They last with the outcome. */
typedef struct riffle_result {
    const char *name;
    riffle_kind kind; /* NONE, TEXT, ARRAY or LIST */
    const char *text;
    riffle_array array;
    int count;
    const struct riffle_result *items;
} riffle_result;
const riffle_result *riffle_outcome_results(riffle_outcome *outcome);
void riffle_outcome_free(riffle_outcome *outcome); /* accepts NULL */

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif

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
 * Ranks. With a communicator, all ranks make the same calls in the same order, and all get the same
 * status.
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

/* Of the last call that failed on this thread. The text lasts until the next one fails. */
const char *riffle_error(void);
riffle_status riffle_error_status(void);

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
int riffle_rank(const riffle_context *context);
int riffle_rank_count(const riffle_context *context);

typedef struct {
    int pass, pass_count; /* passes count from 1 */
    int64_t rows_done, rows, bytes_per_row;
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
void riffle_outcome_free(riffle_outcome *outcome); /* accepts NULL */

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif

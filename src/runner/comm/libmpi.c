#include "runner/comm/libmpi.h"

#include "runner/comm/libmpi_search.h"

#include <ctype.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

rf_mpi_library rf_libmpi;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_bound;
static rf_mpi_handle (*open_mpi_f2c)(int);

typedef struct {
    void *library;
    const char *missing; /* the first symbol that it lacks */
} binding;

/* A program that links Open MPI has its own copies of the predefined objects, and a profiler has
 * its own functions. So this looks where a linked call would, before it looks in the library. */
static void *find(binding *b, const char *name) {
    void *own = dlsym(b->library, name), *first = dlsym(RTLD_DEFAULT, name);
    if (!own && !b->missing) b->missing = name;
    return first ? first : own;
}

static void bind_open_mpi(binding *b, rf_mpi_library *mpi) {
#define OBJECT(name) (rf_mpi_handle) find(b, "ompi_" name)
    *mpi = (rf_mpi_library){.COMM_WORLD = OBJECT("mpi_comm_world"),
                            .COMM_SELF = OBJECT("mpi_comm_self"),
                            .COMM_NULL = OBJECT("mpi_comm_null"),
                            .INFO_NULL = OBJECT("mpi_info_null"),
                            .REQUEST_NULL = OBJECT("request_null"),
                            .ERRORS_RETURN = OBJECT("mpi_errors_return"),
                            .BYTE = OBJECT("mpi_byte"),
                            .INT = OBJECT("mpi_int"),
                            .INT64_T = OBJECT("mpi_int64_t"),
                            .UINT64_T = OBJECT("mpi_uint64_t"),
                            .MIN = OBJECT("mpi_op_min"),
                            .MAX = OBJECT("mpi_op_max"),
                            .SUM = OBJECT("mpi_op_sum"),
                            .BOR = OBJECT("mpi_op_bor"),
                            .IN_PLACE = (void *)1, // NOLINT(performance-no-int-to-ptr)
                            .ANY_SOURCE = -1,
                            .PROC_NULL = -2,
                            .COMM_TYPE_SHARED = 0,
                            .source_word = 0,
                            .is_open_mpi = true};
    open_mpi_f2c = (rf_mpi_handle(*)(int))find(b, "MPI_Comm_f2c");
}

static void bind_mpich(rf_mpi_library *mpi) {
    *mpi = (rf_mpi_library){.COMM_WORLD = 0x44000000,
                            .COMM_SELF = 0x44000001,
                            .COMM_NULL = 0x04000000,
                            .INFO_NULL = 0x1c000000,
                            .REQUEST_NULL = 0x2c000000,
                            .ERRORS_RETURN = 0x54000001,
                            .BYTE = 0x4c00010d,
                            .INT = 0x4c000405,
                            .INT64_T = 0x4c00083a,
                            .UINT64_T = 0x4c00083e,
                            .MIN = 0x58000002,
                            .MAX = 0x58000001,
                            .SUM = 0x58000003,
                            .BOR = 0x58000008,
                            .IN_PLACE = (void *)-1, // NOLINT(performance-no-int-to-ptr)
                            .ANY_SOURCE = -2,
                            .PROC_NULL = -1,
                            .COMM_TYPE_SHARED = 1,
                            .source_word = 2};
}

/* With the lock. Each interface is known by a symbol that its mpi.h refers to. */
static rf_status bind_library(void *library, rf_error *err) {
    binding b = {.library = library};
    rf_mpi_library *mpi = &rf_libmpi;
    Dl_info file;
    if (!dladdr(dlsym(library, RF_LIBMPI_MARK), &file)) file.dli_fname = "the MPI library";
    if (dlsym(library, "ompi_mpi_comm_world"))
        bind_open_mpi(&b, mpi);
    else if (dlsym(library, "MPIR_Dup_fn"))
        bind_mpich(mpi);
    else
        return rf_fail(err, RF_ERR_JOB,
                       "%s has neither Open MPI's binary interface nor MPICH's, so Riffle cannot "
                       "use it",
                       file.dli_fname);
#define BIND(name, ...) mpi->name = (int (*)(__VA_ARGS__))find(&b, "MPI_" #name);
    RF_MPI_FUNCTIONS(BIND, rf_mpi_handle)
    if (b.missing)
        return rf_fail(err, RF_ERR_JOB, "%s is too old: it lacks %s", file.dli_fname, b.missing);
    snprintf(mpi->path, sizeof mpi->path, "%s", file.dli_fname);
    is_bound = true;
    return RF_OK;
}

static bool bind_once(bool may_load, rf_error *err) {
    pthread_mutex_lock(&lock);
    void *library = is_bound ? NULL : rf_libmpi_find_loaded();
    if (!is_bound && !library && may_load) library = rf_libmpi_search(err);
    if (library) bind_library(library, err);
    bool has_library = is_bound;
    pthread_mutex_unlock(&lock);
    return has_library;
}

rf_status rf_libmpi_load(rf_error *err) {
    bind_once(true, err);
    return err->status;
}

bool rf_libmpi_is_running(void) {
    int has_started = 0, has_ended = 0;
    if (!bind_once(false, &(rf_error){0})) return false;
    rf_libmpi.Initialized(&has_started);
    rf_libmpi.Finalized(&has_ended);
    return has_started && !has_ended;
}

/* The top two bits of an MPICH handle say how it is stored, with 0 for none. The next four are its
 * kind. */
rf_mpi_handle rf_libmpi_communicator(int fortran_handle) {
    unsigned top = (unsigned)fortran_handle >> 26;
    rf_mpi_handle comm = rf_libmpi.is_open_mpi         ? open_mpi_f2c(fortran_handle)
                         : top >> 4 && (top & 15) == 1 ? fortran_handle
                                                       : 0;
    return comm == rf_libmpi.COMM_NULL ? 0 : comm;
}

void rf_libmpi_version(char *text, size_t size) {
    char version[RF_MPI_LONGEST_TEXT] = "";
    rf_libmpi.Get_library_version(version, &(int){0});
    size_t length = 0;
    for (const char *c = version; !strchr(",\n", *c) && length + 1 < size; c++)
        if (!isblank((unsigned char)*c))
            text[length++] = *c;
        else if (length && text[length - 1] != ' ')
            text[length++] = ' ';
    text[length] = '\0';
}

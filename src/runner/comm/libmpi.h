/* src/runner/comm/libmpi.h: the MPI library, which is loaded when ranks first need it.
 * One build serves Open MPI's binary interface (versions 3 to 5) and MPICH's, which Intel MPI, Cray
 * MPICH and MVAPICH share. The two differ in their handles and constants, so those are fields here.
 * Local, from any thread. A process has one such library, and it stays loaded. */
#ifndef RF_RUNNER_COMM_LIBMPI_H
#define RF_RUNNER_COMM_LIBMPI_H
#include "base/error.h"

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

/* A pointer in Open MPI and an int in MPICH. Either is passed in a whole word, and an int is stored
 * in the word's first half. So set a handle to 0 before MPI fills it in. */
typedef intptr_t rf_mpi_handle;
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an int is the low half of a word");

typedef struct {
    _Alignas(8) int words[8];
} rf_mpi_status;

enum { RF_MPI_THREAD_MULTIPLE = 3, RF_MPI_LONGEST_TEXT = 8192 };

/* Called as MPI_Finalize begins, for an attribute of MPI_COMM_SELF. */
typedef int rf_mpi_delete_function(rf_mpi_handle comm, int key, void *value, void *extra);

/* Each returns 0 unless it fails. H stands for the type of a handle. */
#define RF_MPI_FUNCTIONS(F, H)                                                                     \
    F(Abort, H, int)                                                                               \
    F(Allgather, const void *, int, H, void *, int, H, H)                                          \
    F(Allreduce, const void *, void *, int, H, H, H)                                               \
    F(Alltoall, const void *, int, H, void *, int, H, H)                                           \
    F(Barrier, H)                                                                                  \
    F(Bcast, void *, int, H, int, H)                                                               \
    F(Comm_create_keyval, void *, rf_mpi_delete_function *, int *, void *)                         \
    F(Comm_delete_attr, H, int)                                                                    \
    F(Comm_dup, H, H *)                                                                            \
    F(Comm_free, H *)                                                                              \
    F(Comm_free_keyval, int *)                                                                     \
    F(Comm_rank, H, int *)                                                                         \
    F(Comm_set_attr, H, int, void *)                                                               \
    F(Comm_set_errhandler, H, H)                                                                   \
    F(Comm_size, H, int *)                                                                         \
    F(Comm_split_type, H, int, int, H, H *)                                                        \
    F(Comm_test_inter, H, int *)                                                                   \
    F(Error_string, int, char *, int *)                                                            \
    F(Finalize, void)                                                                              \
    F(Finalized, int *)                                                                            \
    F(Get_library_version, char *, int *)                                                          \
    F(Iallreduce, const void *, void *, int, H, H, H, H *)                                         \
    F(Ibarrier, H, H *)                                                                            \
    F(Init_thread, int *, char ***, int, int *)                                                    \
    F(Initialized, int *)                                                                          \
    F(Iprobe, int, int, H, int *, rf_mpi_status *)                                                 \
    F(Isend, const void *, int, H, int, int, H, H *)                                               \
    F(Query_thread, int *)                                                                         \
    F(Recv, void *, int, H, int, int, H, rf_mpi_status *)                                          \
    F(Sendrecv, const void *, int, H, int, int, void *, int, H, int, int, H, rf_mpi_status *)      \
    F(Test, H *, int *, rf_mpi_status *)                                                           \
    F(Type_commit, H *)                                                                            \
    F(Type_contiguous, int, H, H *)                                                                \
    F(Type_create_resized, H, intptr_t, intptr_t, H *)                                             \
    F(Type_free, H *)                                                                              \
    F(Wait, H *, rf_mpi_status *)
#define RF_MPI_POINTER(name, ...) int (*(name))(__VA_ARGS__);

/* The names are MPI's own, without "MPI_". */
typedef struct {
    RF_MPI_FUNCTIONS(RF_MPI_POINTER, rf_mpi_handle)
    rf_mpi_handle COMM_WORLD, COMM_SELF, COMM_NULL, INFO_NULL, REQUEST_NULL, ERRORS_RETURN;
    rf_mpi_handle BYTE, INT, INT64_T, UINT64_T, MIN, MAX, SUM, BOR;
    void *IN_PLACE;
    int ANY_SOURCE, PROC_NULL, COMM_TYPE_SHARED;
    int source_word; /* where a status has MPI_SOURCE */
    bool is_open_mpi;
    char path[PATH_MAX];
} rf_mpi_library;

/* It may be used once one of the next two has succeeded. */
extern rf_mpi_library rf_libmpi;

/* Takes the library that the process has already, or else loads the one of libmpi_search.h. */
rf_status rf_libmpi_load(rf_error *err);
/* Whether the process has a library, which is between MPI_Init and MPI_Finalize. This loads none.
 */
bool rf_libmpi_is_running(void);

/* The communicator of which that is the MPI_Comm_c2f, or 0 if it cannot be one's. */
rf_mpi_handle rf_libmpi_communicator(int fortran_handle);
/* Its name and version, such as "Open MPI v4.1.4". */
void rf_libmpi_version(char *text, size_t size);
#endif

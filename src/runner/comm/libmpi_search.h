/* src/runner/comm/libmpi_search.h: which file is the MPI library. docs/install.md gives the order.
 * Local. Both return a handle of dlopen, or NULL. */
#ifndef RF_RUNNER_COMM_LIBMPI_SEARCH_H
#define RF_RUNNER_COMM_LIBMPI_SEARCH_H
#include "base/error.h"

/* Every MPI library defines this, and a profiler that wraps one does not. */
#define RF_LIBMPI_MARK "PMPI_Get_library_version"

/* The one that the process has loaded, by linking it or as mpi4py does. */
void *rf_libmpi_find_loaded(void);
/* Loads the one that RIFFLE_MPI_LIBRARY names, or else one that suits the launcher. */
void *rf_libmpi_search(rf_error *err);
#endif

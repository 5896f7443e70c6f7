/* src/kernels/cuda/library.h: NVIDIA's libraries, loaded when first needed, so that one program
 * runs with or without them and starts quickly on a CPU. */
#ifndef RF_KERNELS_CUDA_LIBRARY_H
#define RF_KERNELS_CUDA_LIBRARY_H
#include "base/error.h"

typedef struct {
    const char *name;
    void *pointer; /* to the function pointer to fill in */
} rf_symbol;

/* For an X-macro list of functions: the members of a struct named `api`, and their symbols. Names
 * are expanded first, as CUDA's header renames functions to their current versions. */
#define RF_LIBRARY_POINTER(function) __typeof__(function) *(function);
#define RF_LIBRARY_QUOTE(function) #function
#define RF_LIBRARY_SYMBOL(function) {RF_LIBRARY_QUOTE(function), (void *)&api.function},

/* Where a library is looked for, in order. A process gets one copy of each, so one that PyTorch or
 * CuPy has loaded comes first, and then the one that they would load. */
typedef enum { RF_IN_PROCESS, RF_IN_PACKAGES, RF_IN_SYSTEM, RF_LIBRARY_PLACES } rf_library_place;

/* The folders that may have NVIDIA's Python packages, with colons between them. They are copied.
 * Only the first call counts. */
rf_status rf_library_set_package_path(const char *folders, rf_error *err);
/* NULL if it is not there. Among the packages it is in `subfolder`. The library stays loaded. */
void *rf_library_open(rf_library_place place, const char *subfolder, const char *file);
/* `symbols` ends with a zero entry. */
rf_status rf_library_bind(void *library, const char *file, const rf_symbol *symbols, rf_error *err);
/* Opens it in the first place that has it, and binds it. `subfolder` may be NULL. */
rf_status rf_library_load(const char *subfolder, const char *file, const rf_symbol *symbols,
                          rf_error *err);
/* The file of the loaded library that has `function`. */
const char *rf_library_path(void (*function)(void));
/* Loads `file` from the folder of the loaded library that has `function`, or else from the usual
 * places. */
rf_status rf_library_load_beside(void (*function)(void), const char *file, rf_error *err);
#endif

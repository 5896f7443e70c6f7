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

/* `symbols` ends with a zero entry. The library stays loaded. */
rf_status rf_library_load(const char *file, const rf_symbol *symbols, rf_error *err);
/* Loads `file` from the folder of the loaded library that has `function`, or else from the usual
 * places. */
rf_status rf_library_load_beside(void (*function)(void), const char *file, rf_error *err);
#endif

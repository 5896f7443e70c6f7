/* src/runner/output/arrays.h: the arrays that go to the caller, and each rank's share of them.
 * Local. */
#ifndef RF_RUNNER_OUTPUT_ARRAYS_H
#define RF_RUNNER_OUTPUT_ARRAYS_H
#include "runner/machine/machine.h"
#include "runner/state/results.h"

/* Start with the first two set. The rest is known once an array in memory is reserved. */
typedef struct {
    const rf_output_array *wanted;
    const rf_ranks *ranks;
    rf_machine *machine;
    bool is_reserved;
    int64_t rows, row_bytes; /* of the whole array */
    char *data;              /* this rank's share */
} rf_reserved_array;

/* Refuses a sink that the run cannot serve, and reserves an array whose length is a constant. */
rf_status rf_array_begin(rf_reserved_array *array, rf_machine *machine, rf_error *err);
/* Asks the caller for the array's memory, unless it has given it. The length must be computed. */
rf_status rf_array_reserve(rf_reserved_array *array, rf_results *results, rf_error *err);
/* Likewise, if it goes to memory and a pass has counted its rows. */
rf_status rf_array_reserve_if_counted(rf_reserved_array *array, rf_results *results, rf_error *err);
/* The rows of a reserved array that a rank receives. */
rf_row_range rf_array_rows_of(const rf_reserved_array *array, int rank);
/* Where this rank's share of it begins. */
static inline rf_location rf_array_place(const rf_reserved_array *array) {
    return (rf_location){array->wanted->sink.on_device ? RF_IN_DEVICE : RF_IN_HOST,
                         .memory = array->data};
}
#endif

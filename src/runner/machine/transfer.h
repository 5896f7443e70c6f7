/* src/runner/machine/transfer.h: moves bytes between host memory, device memory and files, and
 * keeps the time. Each worker has a transfer of its own. Local. */
#ifndef RF_RUNNER_MACHINE_TRANSFER_H
#define RF_RUNNER_MACHINE_TRANSFER_H
#include "base/stages.h"
#include "io/fs/scratch.h"
#include "kernels/backend.h"

typedef enum { RF_IN_HOST, RF_IN_DEVICE, RF_IN_SCRATCH } rf_medium;

/* Byte `offset` of some memory, or of scratch. */
typedef struct {
    rf_medium medium;
    char *memory;
    rf_scratch *file;
    int64_t offset;
} rf_location;

static inline rf_location rf_place_in_host(const void *memory) {
    return (rf_location){.medium = RF_IN_HOST, .memory = (char *)memory};
}
static inline rf_location rf_place_after(rf_location place, int64_t bytes) {
    place.offset += bytes;
    return place;
}

typedef struct {
    const rf_processor *processor;
    int worker;
    char *staging; /* between a device and a file; NULL on the CPU */
    int64_t staging_bytes;
} rf_transfer;

/* At most one side is a file. */
rf_status rf_move(rf_transfer *transfer, rf_location to, rf_location from, int64_t bytes,
                  rf_error *err);
/* The same for a worker that has nothing in its staging. The driver would copy pageable memory
 * through buffers of its own, at which all the threads queue up. */
rf_status rf_move_staged(rf_transfer *transfer, rf_location to, rf_location from, int64_t bytes,
                         rf_error *err);
/* In host memory. */
void rf_reverse_rows(char *rows, int64_t row_bytes, int64_t count);
/* Packs `count` rows that lie `step` rows apart, perhaps backwards. */
rf_status rf_move_rows(rf_transfer *transfer, rf_location to, rf_location from, int64_t row_bytes,
                       int64_t step, int64_t count, rf_error *err);
#endif

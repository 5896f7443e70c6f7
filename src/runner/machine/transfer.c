#include "runner/machine/transfer.h"

#include <stdlib.h>

enum { SIEVE_BYTES = 64 << 10, LEAST_STAGED_BYTES = 64 << 10 };

static rf_status through_staging(rf_transfer *transfer, rf_location to, rf_location from,
                                 int64_t bytes, rf_error *err) {
    rf_location staging = rf_place_in_host(transfer->staging);
    for (int64_t moved = 0; moved < bytes; moved += transfer->staging_bytes) {
        int64_t part = RF_MIN(bytes - moved, transfer->staging_bytes);
        RF_TRY(rf_move(transfer, staging, rf_place_after(from, moved), part, err));
        RF_TRY(rf_move(transfer, rf_place_after(to, moved), staging, part, err));
    }
done:
    return err->status;
}

rf_status rf_move(rf_transfer *transfer, rf_location to, rf_location from, int64_t bytes,
                  rf_error *err) {
    if (!bytes) return err->status;
    bool to_device = to.medium == RF_IN_DEVICE, from_device = from.medium == RF_IN_DEVICE;
    if ((to.file && from_device) || (from.file && to_device))
        return through_staging(transfer, to, from, bytes, err);

    rf_moment started = rf_stage_begin();
    if (to.file) {
        rf_scratch_write(to.file, to.offset, from.memory + from.offset, bytes, err);
        rf_stage_end(RF_STAGE_SCRATCH_WRITE, bytes, started);
    } else if (from.file) {
        rf_scratch_read(from.file, from.offset, to.memory + to.offset, bytes, err);
        rf_stage_end(RF_STAGE_SCRATCH_READ, bytes, started);
    } else if (to_device || from_device) {
        transfer->processor->backend->transfer(transfer->processor->device, transfer->worker,
                                               to.memory + to.offset, from.memory + from.offset,
                                               bytes, err);
        if (to_device != from_device)
            rf_stage_end(to_device ? RF_STAGE_UPLOAD : RF_STAGE_DOWNLOAD, bytes, started);
    } else {
        memcpy(to.memory + to.offset, from.memory + from.offset, (size_t)bytes);
    }
    return err->status;
}

rf_status rf_move_staged(rf_transfer *transfer, rf_location to, rf_location from, int64_t bytes,
                         rf_error *err) {
    bool crosses = (to.medium == RF_IN_DEVICE) != (from.medium == RF_IN_DEVICE);
    /* Only uploads have a short cut for a few bytes. */
    int64_t least = from.medium == RF_IN_DEVICE ? 1 : LEAST_STAGED_BYTES;
    bool stages = crosses && RF_MIN(bytes, transfer->staging_bytes) >= least;
    return (stages ? through_staging : rf_move)(transfer, to, from, bytes, err);
}

RF_INLINE void swap_bytes(char *a, char *b, size_t size) {
    char held[sizeof(uint64_t)];
    memcpy(held, a, size);
    memcpy(a, b, size);
    memcpy(b, held, size);
}

/* A unit of known size moves in one instruction. */
RF_INLINE void reverse_in_units(char *rows, int64_t row_bytes, int64_t count, size_t unit) {
    for (char *low = rows, *high = rows + (count - 1) * row_bytes; low < high;
         low += row_bytes, high -= row_bytes)
        for (size_t i = 0; i < (size_t)row_bytes; i += unit) swap_bytes(low + i, high + i, unit);
}

void rf_reverse_rows(char *rows, int64_t row_bytes, int64_t count) {
    if (count < 2) return;
    if (row_bytes % 8 == 0)
        reverse_in_units(rows, row_bytes, count, 8);
    else if (row_bytes % 4 == 0)
        reverse_in_units(rows, row_bytes, count, 4);
    else
        reverse_in_units(rows, row_bytes, count, 1);
}

rf_status rf_move_rows(rf_transfer *transfer, rf_location to, rf_location from, int64_t row_bytes,
                       int64_t step, int64_t count, rf_error *err) {
    if (step == 1 || count == 1 || !row_bytes)
        return rf_move(transfer, to, from, count * row_bytes, err);
    /* Rows that lie close together come a span at a time, and are picked out here. */
    char sieve[SIEVE_BYTES];
    int64_t apart = llabs(step) * row_bytes, together = RF_MAX(SIEVE_BYTES / apart, 1);
    for (int64_t row = 0; row < count; row += together) {
        int64_t rows = RF_MIN(together, count - row);
        rf_location source =
            rf_place_after(from, (step > 0 ? row : row + rows - 1) * step * row_bytes);
        if (rows > 1) {
            RF_TRY(rf_move(transfer, rf_place_in_host(sieve), source,
                           (rows - 1) * apart + row_bytes, err));
            for (int64_t i = 1; i < rows && apart > row_bytes; i++)
                memcpy(sieve + i * row_bytes, sieve + i * apart, (size_t)row_bytes);
            if (step < 0) rf_reverse_rows(sieve, row_bytes, rows);
            source = rf_place_in_host(sieve);
        }
        RF_TRY(
            rf_move(transfer, rf_place_after(to, row * row_bytes), source, rows * row_bytes, err));
    }
done:
    return err->status;
}

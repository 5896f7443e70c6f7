/* Messages between the ranks. */
#include "runner/comm/ranks.h"

#include "base/stages.h"
#include "runner/comm/connection.h"

#include <limits.h>
#include <string.h>

#define WAIT(call) RF_MPI_WAIT(ranks, call)

/* MPI counts are ints, so larger messages go in slices. */
enum { SLICE_BYTES = 1 << 30 };

/* A rank on its own leaves `agreed` unset: under rf_ranks_alone, others may not have failed. */
rf_status rf_agree(const rf_ranks *ranks, rf_error *err) {
    bool failed = err->status != RF_OK;
    if (!ranks->mpi || (failed && err->agreed)) return err->status;
    enum { FIRST_FAILED, ALL_FAILED, VOTES };
    int votes[VOTES] = {failed ? ranks->rank : INT_MAX, failed};
    if (failed) rf_watchdog_note_failure(ranks->mpi->watchdog, err->text);
    rf_moment began = rf_stage_begin();
    WAIT(rf_libmpi.Allreduce(rf_libmpi.IN_PLACE, votes, VOTES, rf_libmpi.INT, rf_libmpi.MIN,
                             ranks->mpi->world));
    rf_stage_end(RF_STAGE_COLLECTIVE, 0, began);
    if (failed) rf_watchdog_note_failure(ranks->mpi->watchdog, "");
    if (votes[FIRST_FAILED] == INT_MAX) return RF_OK;
    rf_ranks_broadcast(ranks, votes[FIRST_FAILED], err, sizeof *err);
    err->agreed = true;
    bool alike = err->status == RF_ERR_JOB || (err->status == RF_ERR_DATA && votes[ALL_FAILED]);
    ranks->mpi->culprit = alike ? -1 : votes[FIRST_FAILED];
    return err->status;
}

static int slice_at(size_t done, size_t size) {
    return done < size ? (int)RF_MIN(size - done, (size_t)SLICE_BYTES) : 0;
}

void rf_ranks_broadcast(const rf_ranks *ranks, int root, void *bytes, size_t size) {
    if (!ranks->mpi) return;
    for (size_t done = 0; done < size; done += SLICE_BYTES)
        WAIT(rf_libmpi.Bcast((char *)bytes + done, slice_at(done, size), rf_libmpi.BYTE, root,
                             ranks->mpi->world));
}

static void gather_in_place(const rf_ranks *ranks, rf_mpi_handle among, char *all, size_t size) {
    for (size_t done = 0; done < size; done += SLICE_BYTES) {
        rf_mpi_handle slice = 0, spaced_slice = 0;
        rf_libmpi.Type_contiguous(slice_at(done, size), rf_libmpi.BYTE, &slice);
        rf_libmpi.Type_create_resized(slice, 0, (intptr_t)size, &spaced_slice);
        rf_libmpi.Type_commit(&spaced_slice);
        WAIT(rf_libmpi.Allgather(rf_libmpi.IN_PLACE, 0, rf_libmpi.BYTE, all + done, 1, spaced_slice,
                                 among));
        rf_libmpi.Type_free(&spaced_slice);
        rf_libmpi.Type_free(&slice);
    }
}

void rf_ranks_gather(const rf_ranks *ranks, const void *mine, void *all, size_t size) {
    if (size == 0) return;
    memmove((char *)all + (size_t)ranks->rank * size, mine, size);
    if (ranks->mpi) gather_in_place(ranks, ranks->mpi->world, all, size);
}

void rf_ranks_gather_node(const rf_ranks *ranks, const void *mine, void *all, size_t size) {
    if (size == 0) return;
    memmove((char *)all + (size_t)ranks->node_rank * size, mine, size);
    if (ranks->mpi) gather_in_place(ranks, ranks->mpi->node, all, size);
}

static void flip_top_bits(uint64_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) words[i] ^= UINT64_C(1) << 63;
}

/* Open MPI 4.1 compares MPI_UNSIGNED_LONG as signed, so no unsigned maximum is relied on: with the
 * top bit flipped, signed order is the same order. */
void rf_ranks_reduce(const rf_ranks *ranks, rf_combine combine, uint64_t *words, size_t count) {
    if (!ranks->mpi) return;
    bool maximum = combine == RF_COMBINE_MAX;
    size_t size = count * sizeof *words;
    if (maximum) flip_top_bits(words, count);
    for (size_t done = 0; done < size; done += SLICE_BYTES)
        WAIT(rf_libmpi.Allreduce(rf_libmpi.IN_PLACE, (char *)words + done,
                                 slice_at(done, size) / (int)sizeof *words,
                                 maximum ? rf_libmpi.INT64_T : rf_libmpi.UINT64_T,
                                 maximum ? rf_libmpi.MAX : rf_libmpi.SUM, ranks->mpi->world));
    if (maximum) flip_top_bits(words, count);
}

void rf_ranks_overlay(const rf_ranks *ranks, void *bytes, int size) {
    if (ranks->mpi)
        WAIT(rf_libmpi.Allreduce(rf_libmpi.IN_PLACE, bytes, size, rf_libmpi.BYTE, rf_libmpi.BOR,
                                 ranks->mpi->world));
}

void rf_ranks_trade_counts(const rf_ranks *ranks, const int64_t *to_each, int64_t *from_each) {
    if (ranks->mpi)
        WAIT(rf_libmpi.Alltoall(to_each, 1, rf_libmpi.INT64_T, from_each, 1, rf_libmpi.INT64_T,
                                ranks->mpi->world));
    else
        *from_each = *to_each;
}

int64_t rf_ranks_least(const rf_ranks *ranks, int64_t count) {
    uint64_t complement = ~(uint64_t)count;
    rf_ranks_reduce(ranks, RF_COMBINE_MAX, &complement, 1);
    return (int64_t)~complement;
}

void rf_ranks_swap(const rf_ranks *ranks, int to, const void *sent, size_t sent_size, int from,
                   void *received, size_t received_size) {
    if (!ranks->mpi) {
        if (received_size > 0) memcpy(received, sent, received_size);
        return;
    }
    for (size_t done = 0; done < RF_MAX(sent_size, received_size); done += SLICE_BYTES) {
        int out = slice_at(done, sent_size), in = slice_at(done, received_size);
        WAIT(rf_libmpi.Sendrecv(out ? (const char *)sent + done : NULL, out, rf_libmpi.BYTE,
                                out ? to : rf_libmpi.PROC_NULL, 0,
                                in ? (char *)received + done : NULL, in, rf_libmpi.BYTE,
                                in ? from : rf_libmpi.PROC_NULL, 0, ranks->mpi->world,
                                &(rf_mpi_status){0}));
    }
}

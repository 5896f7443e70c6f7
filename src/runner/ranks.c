#include "runner/ranks.h"

#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* MPI counts are ints, so larger messages go in slices. */
enum { SLICE_BYTES = 1 << 30 };

struct rf_mpi {
    MPI_Comm world, node;
};

const rf_ranks rf_ranks_alone = {.count = 1, .node_count = 1};

/* Starting MPI takes 0.3 s, which a launch of one rank need not pay either. */
static bool may_have_peers(void) {
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    if (!size) size = getenv("PMI_SIZE");
    if (size) return strcmp(size, "1") != 0;
    return getenv("PMIX_RANK") || getenv("PMI_RANK") || getenv("PMI_PORT");
}

void rf_ranks_start(rf_ranks *ranks) {
    static struct rf_mpi mpi; /* MPI starts once in a process */
    *ranks = rf_ranks_alone;
    if (!may_have_peers()) return;
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    mpi.world = MPI_COMM_WORLD;
    MPI_Comm_rank(mpi.world, &ranks->rank);
    MPI_Comm_size(mpi.world, &ranks->count);
    MPI_Comm_split_type(mpi.world, MPI_COMM_TYPE_SHARED, ranks->rank, MPI_INFO_NULL, &mpi.node);
    MPI_Comm_rank(mpi.node, &ranks->node_rank);
    MPI_Comm_size(mpi.node, &ranks->node_count);
    ranks->mpi = &mpi;
}

void rf_ranks_stop(rf_ranks *ranks) {
    if (!ranks->mpi) return;
    /* A launcher kills the rest when one rank exits with a failure, so let all have their say. */
    MPI_Barrier(ranks->mpi->world);
    MPI_Comm_free(&ranks->mpi->node);
    MPI_Finalize();
    ranks->mpi = NULL;
}

/* A rank on its own leaves `agreed` unset: under rf_ranks_alone, others may not have failed. */
rf_status rf_agree(const rf_ranks *ranks, rf_error *err) {
    if (!ranks->mpi || (err->status != RF_OK && err->agreed)) return err->status;
    int first = err->status == RF_OK ? INT_MAX : ranks->rank;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, ranks->mpi->world);
    if (first == INT_MAX) return RF_OK;
    rf_ranks_broadcast(ranks, first, err, sizeof *err);
    err->agreed = true;
    return err->status;
}

void rf_ranks_abort(const rf_ranks *ranks, const rf_error *err) {
    fprintf(stderr, "riffle: error: rank %d: %s\n", ranks->rank, err->text);
    if (ranks->mpi) MPI_Abort(ranks->mpi->world, 1);
    abort();
}

static int slice_at(size_t done, size_t size) {
    return done < size ? (int)RF_MIN(size - done, (size_t)SLICE_BYTES) : 0;
}

void rf_ranks_broadcast(const rf_ranks *ranks, int root, void *bytes, size_t size) {
    if (!ranks->mpi) return;
    for (size_t done = 0; done < size; done += SLICE_BYTES)
        MPI_Bcast((char *)bytes + done, slice_at(done, size), MPI_BYTE, root, ranks->mpi->world);
}

static void gather_in_place(MPI_Comm among, char *all, size_t size) {
    for (size_t done = 0; done < size; done += SLICE_BYTES) {
        MPI_Datatype slice, spaced_slice;
        MPI_Type_contiguous(slice_at(done, size), MPI_BYTE, &slice);
        MPI_Type_create_resized(slice, 0, (MPI_Aint)size, &spaced_slice);
        MPI_Type_commit(&spaced_slice);
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, all + done, 1, spaced_slice, among);
        MPI_Type_free(&spaced_slice);
        MPI_Type_free(&slice);
    }
}

void rf_ranks_gather(const rf_ranks *ranks, const void *mine, void *all, size_t size) {
    if (size == 0) return;
    memmove((char *)all + (size_t)ranks->rank * size, mine, size);
    if (ranks->mpi) gather_in_place(ranks->mpi->world, all, size);
}

void rf_ranks_gather_node(const rf_ranks *ranks, const void *mine, void *all, size_t size) {
    if (size == 0) return;
    memmove((char *)all + (size_t)ranks->node_rank * size, mine, size);
    if (ranks->mpi) gather_in_place(ranks->mpi->node, all, size);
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
        MPI_Allreduce(MPI_IN_PLACE, (char *)words + done, slice_at(done, size) / (int)sizeof *words,
                      maximum ? MPI_INT64_T : MPI_UINT64_T, maximum ? MPI_MAX : MPI_SUM,
                      ranks->mpi->world);
    if (maximum) flip_top_bits(words, count);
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
        MPI_Sendrecv(out ? (const char *)sent + done : NULL, out, MPI_BYTE,
                     out ? to : MPI_PROC_NULL, 0, in ? (char *)received + done : NULL, in, MPI_BYTE,
                     in ? from : MPI_PROC_NULL, 0, ranks->mpi->world, MPI_STATUS_IGNORE);
    }
}

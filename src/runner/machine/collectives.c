#include "runner/machine/collectives.h"

static rf_location place_of(rf_medium medium, const uint64_t *words) {
    return (rf_location){.medium = medium, .memory = (char *)words};
}

/* Staging a few words is part of the collective's time, and no upload of data. */
static void stage(const rf_collectives *c, const void *to, const void *from, int64_t words,
                  rf_error *err) {
    const rf_processor *processor = c->transfer->processor;
    processor->backend->transfer(processor->device, 0, (void *)to, from, words * 8, err);
}

/* NCCL gathers around a ring, in a step for each rank, but reduces through a tree. So a few words
 * come sooner as a sum, to which each rank gives its own among zeros. */
static void gather_by_nccl(const rf_collectives *c, const uint64_t *mine, uint64_t *all,
                           int64_t words, rf_error *err) {
    enum { MOST_SUMMED_WORDS = 64 };
    if (words > MOST_SUMMED_WORDS || c->ranks->count == 2) {
        rf_nccl_gather(c->nccl, mine, all, words);
        return;
    }
    const rf_processor *gpu = c->transfer->processor;
    int64_t before = c->ranks->rank * words, after = c->ranks->count * words - before - words;
    gpu->backend->zero(gpu->device, all, before * 8, err);
    gpu->backend->zero(gpu->device, all + before + words, after * 8, err);
    if (mine != all + before) stage(c, all + before, mine, words, err);
    rf_nccl_reduce(c->nccl, RF_COMBINE_ADD, all, c->ranks->count * words);
}

void rf_collectives_gather(const rf_collectives *c, rf_medium medium, const uint64_t *mine,
                           uint64_t *all, int64_t words, rf_error *err) {
    if (c->ranks->count == 1) {
        if (all != mine)
            rf_move(c->transfer, place_of(medium, all), place_of(medium, mine), words * 8, err);
        return;
    }
    rf_moment started = rf_stage_begin();
    bool staged = (medium == RF_IN_DEVICE) != (c->nccl != NULL);
    uint64_t *gathered = !staged ? all : c->nccl ? c->device_words : c->host_words;
    if (staged) {
        stage(c, gathered + c->ranks->rank * words, mine, words, err);
        mine = gathered + c->ranks->rank * words;
    }
    if (c->nccl)
        gather_by_nccl(c, mine, gathered, words, err);
    else
        rf_ranks_gather(c->ranks, mine, gathered, (size_t)words * 8);
    if (staged) stage(c, all, gathered, words * c->ranks->count, err);
    rf_stage_end(RF_STAGE_COLLECTIVE, words * 8, started);
}

void rf_collectives_reduce(const rf_collectives *c, rf_combine combine, rf_medium medium,
                           uint64_t *words, int64_t count, rf_error *err) {
    enum { STAGED_WORDS = 32 << 10 };
    if (!count || c->ranks->count == 1) return;
    rf_moment started = rf_stage_begin();
    if (medium == RF_IN_HOST) {
        rf_ranks_reduce(c->ranks, combine, words, (size_t)count);
    } else if (c->nccl) {
        rf_nccl_reduce(c->nccl, combine, words, count);
    } else {
        uint64_t staged[STAGED_WORDS];
        for (int64_t at = 0; at < count; at += STAGED_WORDS) {
            int64_t part = RF_MIN(count - at, STAGED_WORDS);
            stage(c, staged, words + at, part, err);
            rf_ranks_reduce(c->ranks, combine, staged, (size_t)part);
            stage(c, words + at, staged, part, err);
        }
    }
    rf_stage_end(RF_STAGE_COLLECTIVE, count * 8, started);
}

static char *address_of(rf_location place, int64_t bytes) {
    return bytes ? place.memory + place.offset : NULL;
}

/* MPI is given only host memory, so a device's bytes go in messages that are staged here. */
static void swap_by_mpi(const rf_collectives *c, int to, rf_location outgoing, int64_t sent,
                        int from, rf_location into, int64_t received, rf_error *err) {
    enum { STAGED_BYTES = 256 << 10 };
    char staged_out[STAGED_BYTES], staged_in[STAGED_BYTES];
    bool downloads = outgoing.medium == RF_IN_DEVICE, uploads = into.medium == RF_IN_DEVICE;
    int64_t longest = RF_MAX(sent, received), most = downloads || uploads ? STAGED_BYTES : longest;
    for (int64_t at = 0; at < longest; at += most) {
        int64_t out = RF_MAX(RF_MIN(sent - at, most), 0);
        int64_t in = RF_MAX(RF_MIN(received - at, most), 0);
        rf_location source = rf_place_after(outgoing, at), target = rf_place_after(into, at);
        if (downloads) rf_move(c->transfer, rf_place_in_host(staged_out), source, out, err);
        rf_moment started = rf_stage_begin();
        rf_ranks_swap(c->ranks, to, downloads ? staged_out : address_of(source, out), (size_t)out,
                      from, uploads ? staged_in : address_of(target, in), (size_t)in);
        rf_stage_end(RF_STAGE_COLLECTIVE, out, started);
        if (uploads) rf_move(c->transfer, target, rf_place_in_host(staged_in), in, err);
    }
}

void rf_collectives_swap_from(const rf_collectives *c, int to, rf_location outgoing, int64_t sent,
                              int from, rf_location into, int64_t received, rf_error *err) {
    if (!sent && !received) return;
    if (!c->nccl || into.medium != RF_IN_DEVICE) {
        swap_by_mpi(c, to, outgoing, sent, from, into, received, err);
        return;
    }
    rf_moment started = rf_stage_begin();
    rf_nccl_swap(c->nccl, to, address_of(outgoing, sent), sent, from, address_of(into, received),
                 received);
    rf_stage_end(RF_STAGE_COLLECTIVE, sent, started);
}

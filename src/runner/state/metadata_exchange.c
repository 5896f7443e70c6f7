#include "runner/state/metadata_exchange.h"

#include "runner/comm/stop.h"

#include <stdlib.h>

/* Most answers fit in the message that announces them. */
enum { SHORT_ANSWER_BYTES = 1000 };

static void raise_if_failed(rf_catalog *catalog, const rf_error *err) {
    if (err->status != RF_OK) rf_reraise(&catalog->arena, err, (rf_pos){0});
}

void rf_catalog_meet(rf_catalog *catalog) {
    rf_error err = {0};
    rf_stop_agree(catalog->ranks, &err);
    raise_if_failed(catalog, &err);
}

static rf_blob prefetch_share(const rf_catalog *catalog, rf_query query) {
    int64_t files = query.path_count, rank = catalog->ranks->rank, ranks = catalog->ranks->count;
    query.paths += files * rank / ranks;
    query.path_count = (int)(files * (rank + 1) / ranks - files * rank / ranks);
    return query.path_count ? rf_metadata_prefetch(catalog->prefetched, &query) : (rf_blob){0};
}

/* Rank 0 takes them one at a time, so that it holds no more than the largest. */
static rf_status gather_reports(rf_catalog *catalog, rf_blob mine, rf_error *err) {
    const rf_ranks *ranks = catalog->ranks;
    size_t *sizes = catalog->report_sizes, largest = 0;
    rf_ranks_gather(ranks, &mine.size, sizes, sizeof *sizes);
    for (int rank = 0; rank < ranks->count; rank++) largest = RF_MAX(largest, sizes[rank]);
    if (!largest) return RF_OK;
    char *received = ranks->rank ? NULL : malloc(largest);
    if (!ranks->rank && !received) rf_fail_memory(err);
    if (received) rf_metadata_adopt(catalog->metadata, mine, err);
    RF_TRY(rf_agree(ranks, err));
    if (!received) rf_ranks_swap(ranks, 0, mine.bytes, mine.size, 0, NULL, 0);
    for (int rank = 1; received && rank < ranks->count; rank++) {
        rf_ranks_swap(ranks, 0, NULL, 0, rank, received, sizes[rank]);
        if (err->status == RF_OK)
            rf_metadata_adopt(catalog->metadata, (rf_blob){received, sizes[rank]}, err);
    }
    rf_agree(ranks, err);
done:
    free(received);
    return err->status;
}

static void open_metadata(const rf_catalog *catalog, rf_metadata **out, rf_error *err) {
    if (rf_metadata_open(out, err) != RF_OK) return;
    rf_stamps *stamps = rf_metadata_stamps(*out);
    stamps->tree_files = catalog->tree_files;
    stamps->unchanged_since = catalog->unchanged_since;
}

const char *rf_metadata_request(rf_catalog *catalog, const rf_query *query) {
    const rf_ranks *ranks = catalog->ranks;
    bool is_shared = ranks->count > 1 && query->path_count > 1 && query->kind != RF_ASK_PATHS;
    struct {
        bool failed;
        size_t size;
        char bytes[SHORT_ANSWER_BYTES];
    } head;
    memset(&head, 0, sizeof head);
    rf_error err = {0};
    if (ranks->rank == 0 && !catalog->metadata) open_metadata(catalog, &catalog->metadata, &err);
    if (catalog->metadata)
        rf_metadata_stamps(catalog->metadata)->is_patient = catalog->awaits_identities;
    if (is_shared && !catalog->prefetched) {
        catalog->report_sizes = RF_NEW(&catalog->arena, size_t, ranks->count);
        open_metadata(catalog, &catalog->prefetched, &err);
    }
    raise_if_failed(catalog, &err);
    rf_catalog_meet(catalog);
    if (is_shared) gather_reports(catalog, prefetch_share(catalog, *query), &err);
    raise_if_failed(catalog, &err);

    rf_blob answer = {0};
    head.failed = ranks->rank == 0 && rf_metadata_answer(catalog->metadata, query, &answer, &err);
    head.size = answer.size;
    if (answer.size) memcpy(head.bytes, answer.bytes, RF_MIN(head.size, sizeof head.bytes));
    rf_ranks_broadcast(ranks, 0, &head, sizeof head);
    if (head.failed) rf_agree(ranks, &err);
    raise_if_failed(catalog, &err);
    if (head.size <= sizeof head.bytes)
        return rf_arena_copy(&catalog->arena, head.bytes, head.size);

    char *copy = rf_arena_alloc(&catalog->arena, head.size, 1);
    if (answer.size) memcpy(copy, answer.bytes, head.size);
    rf_catalog_meet(catalog);
    rf_ranks_broadcast(ranks, 0, copy, head.size);
    return copy;
}

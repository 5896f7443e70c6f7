#include "runner/output/shared_writes.h"

rf_status rf_shared_writes_start(const rf_ranks *ranks, bool is_coherent, rf_shared_files files,
                                 const char *scratch, rf_partial_pages **pages, rf_error *err) {
    if (rf_agree(ranks, err) != RF_OK || ranks->count == 1 || rf_ranks_least(ranks, is_coherent))
        return err->status;
    rf_partial_pages_open(files, scratch, pages, err);
    return rf_agree(ranks, err);
}

/* One message at a time goes to all ranks, since it may concern the files of many owners. */
rf_status rf_shared_writes_flush(const rf_ranks *ranks, rf_partial_pages *pages, rf_error *err) {
    if (!pages) return err->status;
    rf_page_message message = {0};
    while (rf_agree(ranks, err) == RF_OK) {
        int sender = (int)rf_ranks_least(ranks, rf_partial_pages_are_held(pages) ? ranks->rank
                                                                                 : ranks->count);
        if (sender == ranks->count) break;
        if (sender == ranks->rank) rf_partial_pages_take(pages, &message, err);
        rf_ranks_broadcast(ranks, sender, &message.size, sizeof message.size);
        rf_ranks_broadcast(ranks, sender, message.records, (size_t)message.size);
        rf_partial_pages_apply(pages, &message, err);
    }
    return err->status;
}

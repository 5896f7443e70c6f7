#include "runner/state/tables.h"

#include "runner/state/metadata_exchange.h"

rf_table *rf_catalog_open_table(rf_catalog *catalog, const rf_table_parts *parts) {
    rf_catalog_meet(catalog);
    rf_table_budget budget = {(int)rf_ranks_least(catalog->ranks, RF_MAX(catalog->threads, 1)),
                              rf_ranks_least(catalog->ranks, catalog->memory),
                              *catalog->scratch ? catalog->scratch : NULL};
    rf_table *table = rf_table_new(&catalog->arena, parts, budget);
    RF_PUSH(&catalog->arena, catalog->tables, table);
    return table;
}

static void combine(rf_catalog *catalog, rf_table_words words, rf_error *err) {
    if (rf_agree(catalog->ranks, err) != RF_OK) rf_reraise(&catalog->arena, err, (rf_pos){0});
    rf_ranks_reduce(catalog->ranks, RF_COMBINE_MAX, words.at, words.maxima);
    if (words.count > words.maxima)
        rf_ranks_reduce(catalog->ranks, RF_COMBINE_ADD, words.at + words.maxima,
                        words.count - words.maxima);
}

void rf_catalog_prepare_column(rf_catalog *catalog, rf_table *table, int leaf) {
    if (!rf_table_needs_steps(table, leaf)) return;
    int rank = catalog->ranks->rank, ranks = catalog->ranks->count;
    rf_error err = {0};
    rf_catalog_meet(catalog);
    rf_table_words summary = rf_table_summarise(table, leaf, rank, ranks, &err);
    combine(catalog, summary, &err);
    rf_table_words measures = rf_table_measure(table, leaf, summary, rank, ranks, &err);
    combine(catalog, measures, &err);
    rf_table_make_ready(table, leaf, measures);
}

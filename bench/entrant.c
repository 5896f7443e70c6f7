#include "entrant.h"

#include "fixtures.h"

#include <stdio.h>
#include <stdlib.h>

entrant *enter(const char *job, rf_dtype dtype, int64_t n, void *input, void *output) {
    entrant *e = malloc(sizeof *e);
    char *text = NULL;
    if (!e || asprintf(&text, "x = open('i')['x']\n%s\n", job) < 0) abort();
    require(rf_resident_plan(e, text, dtype, n, &err));
    require(rf_resident_load(e, &gpu, input, output, &err));
    free(text);
    return e;
}

void withdraw(entrant *e) {
    rf_resident_close(e);
    free(e);
}

double time_entrant(entrant *e, int64_t n) {
    require(rf_resident_reset(e, &err));
    start_timer();
    require(rf_resident_launch(e, n, &err));
    return stop_timer();
}

int64_t entrant_rows(const entrant *e) { return e->pass.rows[e->pass.program->sinks.at[0].space]; }

double entrant_sum(const entrant *e) {
    uint64_t words[RF_MOST_SCAN_WORDS];
    rf_finishing f = {.dtype = RF_F64,
                      .sums_kind = e->pass.program->accumulators.at[0].node->kind_of,
                      .sums = e->pass.bindings.accumulators[0]};
    copy(words, f.sums.words, 8 * rf_cells_copy_words(&f.sums));
    f.sums.words = words;
    return rf_f64_of_bits(rf_finish_total(&f, 0));
}

void entrant_counts(const entrant *e, uint64_t *counts) {
    const rf_cells *cells = &e->pass.bindings.accumulators[0];
    copy(counts, cells->words, 8 * cells->count);
}

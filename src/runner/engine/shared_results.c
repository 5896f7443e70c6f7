#include "runner/engine/shared_results.h"

#include <stdlib.h>

enum { TOGETHER_BYTES = 1 << 20 };
enum { BITS_OR_ROWS, FINISHED_CELLS, WORDS };

typedef struct {
    const rf_node *node;
    rf_node_result *entry;
    bool is_mine;
} finding;

static int list_findings(const rf_ranks *ranks, const rf_results *results, const rf_draft *pass,
                         const int *takers, finding *findings) {
    int count = 0;
    for (int part = 0; part < pass->parts.count; part++)
        for (int i = 0; takers[part] >= 0 && i < pass->parts.at[part].goals.count; i++) {
            const rf_goal *goal = &pass->parts.at[part].goals.at[i];
            if (goal->kind != RF_TO_STORE) continue;
            const rf_node *node = rf_goal_keeps(goal) ? goal->node : goal->node->result;
            findings[count++] =
                (finding){node, &results->nodes[node->id], takers[part] == ranks->rank};
        }
    return count;
}

/* Collective. Scalars, and room for the arrays. */
static void share_sizes(const rf_ranks *ranks, rf_results *results, const finding *findings,
                        int count, uint64_t (*words)[WORDS], rf_error *err) {
    for (int i = 0; i < count; i++) {
        const rf_node_result *entry = findings[i].entry;
        if (!findings[i].is_mine) continue;
        words[i][BITS_OR_ROWS] =
            findings[i].node->shape.ndim ? (uint64_t)entry->rows : entry->scalar.bits;
        words[i][FINISHED_CELLS] = (uint64_t)entry->finished_cells;
    }
    rf_ranks_overlay(ranks, words, count * (int)sizeof *words);
    for (int i = 0; i < count && err->status == RF_OK; i++) {
        const rf_node *node = findings[i].node;
        rf_node_result *entry = findings[i].entry;
        if (findings[i].is_mine) continue;
        entry->finished_cells = (int64_t)words[i][FINISHED_CELLS];
        if ((entry->has_scalar = !node->shape.ndim))
            entry->scalar = (rf_scalar){node->dtype, .bits = words[i][BITS_OR_ROWS]};
        else
            rf_results_allocate(results, node, (int64_t)words[i][BITS_OR_ROWS], err);
    }
}

/* A place in all the arrays, taken one after another. */
typedef struct {
    const finding *at, *end;
    int64_t byte;
} cursor;

/* Fills the buffer with this rank's arrays among zeros, or takes the others' from it. Returns the
 * bytes that it has moved past. */
static int64_t copy_arrays(cursor *c, char *buffer, bool fills) {
    int64_t used = 0;
    while (c->at < c->end && used < TOGETHER_BYTES) {
        const rf_node_result *entry = c->at->entry;
        int64_t all = c->at->node->shape.ndim ? entry->rows * rf_node_row_bytes(c->at->node) : 0;
        size_t size = (size_t)RF_MIN(all - c->byte, TOGETHER_BYTES - used);
        if (size && fills && c->at->is_mine)
            memcpy(buffer + used, entry->whole.data + c->byte, size);
        if (size && fills && !c->at->is_mine) memset(buffer + used, 0, size);
        if (size && !fills && !c->at->is_mine)
            memcpy(entry->whole.data + c->byte, buffer + used, size);
        used += (int64_t)size;
        if ((c->byte += (int64_t)size) == all) *c = (cursor){c->at + 1, c->end, 0};
    }
    return used;
}

rf_status rf_results_share(const rf_ranks *ranks, rf_results *results, const rf_draft *pass,
                           const int *takers, rf_error *err) {
    if (ranks->count == 1) return err->status;
    finding *findings = calloc((size_t)pass->goals.count, sizeof *findings);
    uint64_t(*words)[WORDS] = calloc((size_t)pass->goals.count, sizeof *words);
    char *buffer = malloc(TOGETHER_BYTES);
    if (!findings || !words || !buffer) rf_fail_memory(err);
    if (rf_agree(ranks, err) != RF_OK || !findings || !words || !buffer) goto done;
    int count = list_findings(ranks, results, pass, takers, findings);
    if (count) share_sizes(ranks, results, findings, count, words, err);
    RF_TRY(rf_agree(ranks, err));
    for (cursor next = {findings, findings + count, 0}; next.at < next.end;) {
        int64_t bytes = copy_arrays(&(cursor){next.at, next.end, next.byte}, buffer, true);
        if (bytes) rf_ranks_overlay(ranks, buffer, (int)bytes);
        copy_arrays(&next, buffer, false);
    }
done:
    free(findings);
    free(words);
    free(buffer);
    return err->status;
}

/* Writes a dataset strip by strip, each as a column of its chunks. */
#include "graph/chunking.h"
#include "graph/wide.h"

static bool may_choose_chunks(const rf_graph *g, const rf_output_dataset *output) {
    const rf_output_file *file = &g->effects.files.at[output->file];
    const rf_storage *storage = &output->storage;
    bool has_shards = file->shards > 1 || storage->shard[0] || storage->shard_count;
    return file->traits->options & RF_TAKES_CHUNKS && !has_shards &&
           (storage->chunked || !storage->sets_chunks) && rf_graph_writes_by_chunks(g, output);
}

/* NULL if the job has asked for chunks that cut across them. */
static const rf_strips *strips_of(rf_graph *g, const rf_node *x, const int64_t *chunk) {
    const rf_strips *made = rf_chunking_under(g, x)->strips;
    rf_strip_needs needs = {.order = RF_ROW_BY_ROW};
    if (made && made->order == RF_STRIP_BY_STRIP && (!chunk[0] || x->shape.dim[0] % chunk[0] == 0))
        needs.order = made->order;
    if (chunk[0] > x->shape.dim[0]) return NULL;
    if (chunk[0] && !(made && made->tile[0] == chunk[0]))
        needs.trail = rf_round_up(x->shape.dim[0], chunk[0]) - x->shape.dim[0];
    const rf_strips *s = rf_strips_for(g, x, needs);
    size_t later = (size_t)(x->shape.ndim - 1) * sizeof *chunk;
    return s && chunk[0] && memcmp(chunk + 1, s->tile + 1, later) != 0 ? NULL : s;
}

/* Leaves each strip only the rows of its chunks. */
static rf_node *trimmed(rf_graph *g, const rf_strips *s, rf_node *laid, int64_t height) {
    rf_node *rows =
        rf_graph_with(g, RF_OP_MUL, rf_graph_ceil_div(g, s->shape.rows->length, height), height);
    if (rows == s->period) return laid;
    rf_node *row = rf_graph_cast(g, rf_strips_row_numbers(g, s), RF_U64);
    rf_node *is_written = rf_graph_map(g, RF_OP_LT, row, rf_graph_cast(g, rows, RF_U64), NULL);
    for (int axis = 1; axis < s->shape.ndim; axis++)
        rows = rf_graph_with(g, RF_OP_MUL, rows, rf_strips_along(s, axis));
    rf_graph_promise_count(g, is_written, rows);
    return rf_graph_filter(g, laid, is_written);
}

bool rf_strips_lay_output(rf_graph *g, rf_output_dataset *output) {
    rf_node *x = output->node;
    if (!rf_has_tall_chunks(g, x) || !may_choose_chunks(g, output)) return false;
    /* A copy keeps its chunks, unless it is computed or picked in strips that do not suit them. */
    const rf_chunking *c = rf_chunking_under(g, x);
    bool inherits = output->storage.like && !output->storage.sets_chunks;
    if (output->storage.like && !c->is_tiled && !c->is_picked) return false;
    const rf_strips *s = strips_of(g, x, output->storage.chunk);
    if (!s && inherits && (s = strips_of(g, x, (int64_t[RF_MAX_DIMS]){0})))
        memcpy(output->storage.chunk, s->tile, sizeof s->tile);
    if (!s) return false;
    memcpy(output->tile, output->storage.chunk[0] ? output->storage.chunk : s->tile,
           sizeof output->tile);
    output->storage.chunked = output->by_strips = true;
    rf_node *laid = rf_to_strips(g, s, x);
    output->node = s->order == RF_ROW_BY_ROW
                       ? trimmed(g, s, laid, output->tile[0])
                       : rf_graph_reshape(g, laid, x->shape.ndim, laid->shape.dim + 1);
    return true;
}

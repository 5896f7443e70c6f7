/* Finds the datasets that a pass needs only where some mask is true, as `pos` in f(pos)[mask].
 * Such a mask is pushed down to the reads as a predicate: it is computed ahead, and chunks in which
 * it keeps no row are not read. */
#include "base/source.h"
#include "plan/lowering.h"

/* A set of predicates has a bit for each, and this one for "in every row". */
#define EVERY_ROW ((uint64_t)1 << RF_MOST_PREDICATES)

typedef struct {
    rf_lowering *l;
    RF_LIST(const rf_node *) masks;
    RF_LIST(const rf_node *) fetched;
} analysis;

/* A scan would need the other ranks and the rounds before, and a gather the runner. */
static bool needs_others(rf_lowering *l, const rf_node *node) {
    if (!rf_planner_visit(l->planner, node) || rf_lowering_fetches(l, node)) return false;
    for (int i = 0; i < node->arg_count; i++)
        if (rf_node_streams(node, i) && needs_others(l, node->args[i])) return true;
    return rf_node_scans(node) || rf_node_gathers(node);
}

static uint64_t predicate_of(analysis *a, const rf_node *mask) {
    rf_lowered *lowered = rf_lowered_node(a->l, mask);
    if (lowered->as_predicate) return lowered->as_predicate;
    a->l->planner->walks++;
    lowered->as_predicate = a->masks.count == RF_MOST_PREDICATES || needs_others(a->l, mask)
                                ? EVERY_ROW
                                : (uint64_t)1 << RF_PUSH(a->l->arena, a->masks, mask);
    return lowered->as_predicate;
}

/* Such rows are not fetched at all, so a mask that is computed ahead would only be more work. */
static bool is_read_in_place(const rf_graph *g, const rf_node *node) {
    const rf_dataset_info *input = rf_source_of(node).origin->dataset;
    if (!input || !input->handle) return false;
    const rf_rows_in_memory *rows = input->handle->in_memory;
    return input->handle->stored || (rows && (rows->on_device || g->runs_on_cpu));
}

static void need(analysis *a, const rf_node *node, uint64_t predicates) {
    rf_lowered *lowered = rf_lowered_node(a->l, node);
    if (lowered->needed_by & EVERY_ROW || !(predicates & ~lowered->needed_by)) return;
    bool first = !lowered->needed_by;
    lowered->needed_by |= predicates;
    if (rf_lowering_fetches(a->l, node)) {
        if (first) RF_PUSH(a->l->arena, a->fetched, node);
        if (is_read_in_place(a->l->planner->graph, node)) lowered->needed_by = EVERY_ROW;
        return;
    }
    if (node->kind == RF_NODE_CHECK || rf_node_scans(node) || node->kind == RF_NODE_GATHER)
        predicates = EVERY_ROW;
    bool filters_root = node->kind == RF_NODE_FILTER && node->args[0]->shape.rows == a->l->root;
    for (int i = 0; i < node->arg_count; i++)
        if (rf_node_streams(node, i))
            need(a, node->args[i],
                 filters_root && i == 0 ? predicate_of(a, node->args[1]) : predicates);
}

rf_source rf_source_of(const rf_node *node) {
    if (node->kind == RF_NODE_STRIDED) return (rf_source){.origin = node->args[0], .part = node};
    if (node->kind == RF_NODE_MERGE)
        return (rf_source){.origin = node->args[0], .start = node->args[1], .part = node};
    if (node->kind != RF_NODE_SLICE) return (rf_source){.origin = node, .part = node};
    return (rf_source){
        .origin = node->args[0], .start = node->args[1], .step = node->args[2], .part = node};
}

rf_shared_read *rf_shared_read_of(rf_lowering *l, const rf_source *source) {
    if (source->origin->kind != RF_NODE_SOURCE) return NULL;
    const rf_rows *strided =
        source->part->kind == RF_NODE_STRIDED ? source->part->shape.rows : NULL;
    const void *key[] = {source->origin->dataset->handle,
                         source->start,
                         source->step,
                         source->first,
                         source->end,
                         strided};
    void **slot = rf_map_slot(l->arena, &l->shared_reads, key, sizeof key);
    if (!*slot)
        *slot =
            rf_arena_copy(l->arena, &(rf_shared_read){.last_source = -1}, sizeof(rf_shared_read));
    return *slot;
}

static rf_shared_read *shared_read(rf_lowering *l, const rf_node *node) {
    rf_source source = rf_source_of(node);
    return rf_shared_read_of(l, &source);
}

/* The predicates that would let some read be skipped. */
static uint64_t defer_reads(analysis *a) {
    uint64_t useful = 0;
    for (int i = 0; i < a->fetched.count; i++) {
        rf_shared_read *read = shared_read(a->l, a->fetched.at[i]);
        if (read) read->predicates |= rf_lowered_node(a->l, a->fetched.at[i])->needed_by;
    }
    for (int i = 0; i < a->fetched.count; i++) {
        rf_shared_read *read = shared_read(a->l, a->fetched.at[i]);
        if (read && !(read->predicates & EVERY_ROW)) useful |= read->predicates;
    }
    for (int i = 0; i < a->fetched.count; i++) {
        rf_shared_read *read = shared_read(a->l, a->fetched.at[i]);
        if (read && read->predicates & EVERY_ROW) read->predicates = 0;
    }
    return useful;
}

/* From here on, the node is simply there, in the column that it has so far. */
static void carry_over(rf_lowering *l, rf_map *fresh, const rf_node *node) {
    rf_lowered made = {.prepared = true,
                       .loaded = true,
                       .cost = 1,
                       .column = rf_lowered_node(l, node)->column,
                       .scalar = -1,
                       .table = -1};
    if (made.column >= 0)
        *rf_map_slot(l->arena, fresh, &node->id, sizeof node->id) =
            rf_arena_copy(l->arena, &made, sizeof made);
}

void rf_lowering_push_down_predicates(rf_lowering *l) {
    analysis a = {.l = l};
    const rf_draft *draft = l->draft;
    for (int i = 0; i < draft->goals.count; i++) need(&a, draft->goals.at[i].node, EVERY_ROW);
    uint64_t useful = defer_reads(&a);
    if (!useful) return;

    l->skips_checks = true;
    for (int i = 0; i < a.masks.count; i++) {
        int column = useful >> i & 1 ? rf_lowering_column(l, a.masks.at[i]) : -1;
        RF_PUSH(l->arena, l->program->predicates, column);
        if (column >= 0) l->program->columns.at[column].crosses_edge = true;
    }
    rf_lowering_fuse(l);
    l->skips_checks = false;
    l->program->predicate_steps = l->program->steps.count;

    /* Other batches overwrite the predicate steps' own columns before the rest of this one runs. A
     * mask with checks in it is computed again, so that they are made in their turn. */
    rf_map fresh = {0};
    for (int i = 0; i < a.fetched.count; i++) carry_over(l, &fresh, a.fetched.at[i]);
    for (int i = 0; i < a.masks.count; i++)
        if (useful >> i & 1 && a.masks.at[i]->addressable) carry_over(l, &fresh, a.masks.at[i]);
    l->nodes = fresh;
    l->requests.count = 0;
}

/* Lowers a pass's reductions: their accumulators, and the families whose windows move together. */
#include "graph/products.h"
#include "plan/lowering.h"

static int64_t least_common_multiple(int64_t a, int64_t b) {
    int64_t divisor = a;
    for (int64_t rest = b; rest;) {
        int64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return a / divisor * b;
}

static int family_of(rf_lowering *l, const rf_node *node) {
    const rf_node *groups = node->args[RF_AGGREGATE_GROUPS];
    rf_family wanted = {.cells = node->args[RF_AGGREGATE_CELLS], .unit = 1, .group_column = -1};
    if (groups->shape.ndim && rf_shape_width(&node->shape)) {
        wanted.group_column = rf_lowering_column(l, groups);
        wanted.space = rf_lowering_space(l, groups->shape.rows);
        wanted.keys_in_row = rf_shape_width(&groups->shape);
        wanted.unit = wanted.group_cells = rf_shape_extent(&node->shape, node->axes);
    }
    int index = 0;
    for (; index < l->program->families.count; index++) {
        const rf_family *family = &l->program->families.at[index];
        if (family->cells == wanted.cells && family->group_column == wanted.group_column &&
            family->space == wanted.space && family->group_cells == wanted.group_cells)
            break;
    }
    if (index == l->program->families.count) RF_PUSH(l->arena, l->program->families, wanted);
    int64_t *unit = &l->program->families.at[index].unit;
    *unit = least_common_multiple(*unit, RF_MAX(rf_shape_width(&node->result->shape), 1));
    return index;
}

/* The row set whose length the accumulator counts, if this pass compacts into it anyway. */
static const rf_rows *counted_rows(rf_lowering *l, const rf_node *accumulator) {
    return rf_accumulator_counts_mask(accumulator)
               ? rf_lowered_node(l, accumulator->args[RF_ACCUMULATOR_TERMS])->selects
               : NULL;
}

/* A chain's links each get a slot, in order, and share the cells of the last. */
static int accumulator_slot(rf_lowering *l, const rf_node *last, int family) {
    if (!last->shape.ndim) return -1;
    void **made =
        rf_map_slot(l->arena, &l->accumulators, (int[]){last->id, family}, 2 * sizeof(int));
    if (*made) return *(int *)*made;
    RF_LIST(const rf_node *) links = {0};
    for (const rf_node *link = last; link->shape.ndim; link = link->args[RF_ACCUMULATOR_EARLIER])
        RF_PUSH(l->arena, links, link);
    int owner = l->program->accumulators.count + links.count - 1;
    *made = rf_arena_copy(l->arena, &owner, sizeof owner);

    const rf_rows *counted = links.count == 1 ? counted_rows(l, last) : NULL;
    bool reruns = l->program->families.at[family].group_column >= 0;
    int64_t terms_in_row = 0;
    while (links.count) {
        const rf_node *link = links.at[--links.count];
        rf_accumulator_slot entry = {link, counted ? rf_lowering_space(l, counted) : -1, owner,
                                     family};
        int slot = RF_PUSH(l->arena, l->program->accumulators, entry);
        terms_in_row += rf_shape_width(&link->shape);
        if (rf_accumulator_multiplies(link))
            rf_lowering_product_sums(l, slot);
        else if (!counted)
            rf_lowering_request_accumulator(l, slot, reruns, terms_in_row);
    }
    return owner;
}

void rf_lowering_add_reduction(rf_lowering *l, const rf_node *node) {
    rf_finish made = {.node = node,
                      .family = family_of(l, node),
                      .space = rf_lowering_space(l, node->shape.rows),
                      .initials = -1,
                      .replicated = l->planner->facts[node->result->id].replicated};
    made.sums = accumulator_slot(l, node->args[RF_AGGREGATE_SUMS], made.family);
    made.squares = accumulator_slot(l, node->args[RF_AGGREGATE_SQUARES], made.family);
    made.counts = accumulator_slot(l, node->args[RF_AGGREGATE_COUNTS], made.family);
    if (node->args[RF_AGGREGATE_EXTRA]->shape.ndim)
        made.initials = rf_lowering_table(l, node->args[RF_AGGREGATE_EXTRA]);
    RF_PUSH(l->arena, l->program->finishes, made);
}

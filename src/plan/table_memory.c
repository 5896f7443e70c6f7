#include "plan/table_memory.h"

#include "graph/move.h"
#include "kernels/math/key_index.h"
#include "plan/planner.h"

static int64_t most_rows(const rf_node *node) {
    return node->shape.ndim ? RF_MAX(rf_rows_at_most(node->shape.rows), 0) : 0;
}

static double most_bytes(const rf_node *node) {
    return (double)most_rows(node) * (double)rf_node_row_bytes(node);
}

/* Those of the pass's tables that expire with it. */
static double expiring_bytes(const rf_plan *plan, const rf_pass *pass) {
    rf_planner *p = plan->planner;
    double bytes = 0;
    p->walks++;
    for (int i = 0; i < pass->program.tables.count; i++)
        rf_planner_visit(p, pass->program.tables.at[i]);
    for (int i = 0; i < pass->expiring.count; i++)
        if (!rf_planner_visit(p, pass->expiring.at[i])) bytes += most_bytes(pass->expiring.at[i]);
    return bytes;
}

/* From the last pass to the first: a table is held from where it expires back to where it is made.
 */
int64_t rf_plan_table_bytes(const rf_plan *plan) {
    double held = 0, most = 0;
    for (int pass = plan->passes.count - 1; pass >= 0; pass--) {
        const rf_pass *p = &plan->passes.at[pass];
        double indexes = 0;
        held += expiring_bytes(plan, p);
        for (int i = 0; i < p->program.gathers.count; i++) {
            const rf_gather *gather = &p->program.gathers.at[i];
            if (rf_gather_finds(gather))
                indexes += (double)rf_index_bytes(most_rows(gather->leaves.at->origin));
        }
        most = RF_MAX(most, held + indexes);
        for (int i = 0; i < p->draft.goals.count; i++) {
            const rf_node *node = p->draft.goals.at[i].node;
            if (p->draft.goals.at[i].replicated)
                held -= most_bytes(node->kind == RF_NODE_AGGREGATE ? node->result : node);
        }
        held = RF_MAX(held, 0);
    }
    return (int64_t)RF_MIN(most, 0x1p62);
}

/* src/plan/stored/check.h: whether what was read is a plan that the graph's constructors and the
 * planner could have made, so that lowering, the runner and the kernels may trust it as they trust
 * those. Private to this folder. */
#ifndef RF_PLAN_STORED_CHECK_H
#define RF_PLAN_STORED_CHECK_H
#include "plan/planner.h"

/* Each takes one whose operands have passed, and whose fields are in the range of their types. */
bool rf_rows_are_sound(const rf_rows *rows);
bool rf_node_is_sound(const rf_node *node);

/* Whether `root` can stand in the effects for `plain`, a root of the plain graph. */
bool rf_shape_can_replace(const rf_shape *root, const rf_shape *plain);
bool rf_node_can_replace(const rf_node *root, const rf_node *plain);

/* Raises unless the planner's drafts bring about the effects, and each finds made what it needs.
 * Gives the nodes the facts that follow from the drafts, as scheduling them would have. */
void rf_check_passes(rf_planner *p);
#endif

/* src/plan/table_memory.h: the memory that a plan's broadcast tables take on each rank. */
#ifndef RF_PLAN_TABLE_MEMORY_H
#define RF_PLAN_TABLE_MEMORY_H
#include "plan/plan.h"

/* The most that they and their indexes take at one time. It leaves out those whose length has no
 * bound. */
int64_t rf_plan_table_bytes(const rf_plan *plan);
#endif

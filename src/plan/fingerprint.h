/* src/plan/fingerprint.h: the number by which a checkpoint of format 1 knows a plan. It covers the
 * graph, the values of its enums and the passes, and must stay as it is. Later formats store the
 * plan itself (stored/stored.h). Pure. */
#ifndef RF_PLAN_FINGERPRINT_H
#define RF_PLAN_FINGERPRINT_H
#include "plan/plan.h"

uint64_t rf_plan_fingerprint(const rf_plan *plan);

/* Adds integers to a fingerprint, which starts as 0. */
void rf_fingerprint_add(uint64_t *print, const int64_t *numbers, int count);
#define RF_FINGERPRINT(print, ...)                                                                 \
    rf_fingerprint_add(print, (const int64_t[]){__VA_ARGS__},                                      \
                       (int)(sizeof(const int64_t[]){__VA_ARGS__} / sizeof(int64_t)))
#endif

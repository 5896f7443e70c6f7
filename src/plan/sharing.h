/* src/plan/sharing.h: how a job with many datasets is planned. Private to this folder.
 *
 * Small goals, on rows of any lengths, go in shared passes. Each part of one is done whole by one
 * thread, on the host. Datasets of one length take turns, so that a batch has many rows of a few
 * of them. Only rewritten plans are made so. */
#ifndef RF_PLAN_SHARING_H
#define RF_PLAN_SHARING_H
#include "plan/planner.h"

enum { RF_MANY_DATASETS = 64 };

typedef struct rf_sharing rf_sharing;

/* Once the goals are found. NULL if the job has few datasets. It lives in the brief arena, as the
 * drafts do. */
rf_sharing *rf_sharing_start(rf_planner *p);
bool rf_sharing_suits(const rf_planner *p, const rf_goal *goal);
/* Such a goal has become ready. */
void rf_sharing_offer(rf_sharing *s, const rf_goal *goal);
/* A shared pass of some that were offered, or one with no goals. It keeps about `room` bytes at
 * most. The latest go first, so that what was kept for them can go soon. */
rf_draft rf_sharing_draft(rf_sharing *s, int64_t room);
/* Adds drafts that have the goals of this one between them, and few datasets each. */
void rf_sharing_take_turns(rf_sharing *s, const rf_draft *draft, rf_drafts *to);
#endif

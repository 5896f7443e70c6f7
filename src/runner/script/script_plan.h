/* src/runner/script/script_plan.h: one plan of a script, and what the script's log has of it.
 *
 * A plan's key is a hash of what it computes and from which inputs, so it is found again wherever
 * it comes in the script, and never after a change that bears on it. Calls are collective and
 * agree, unless they say otherwise. */
#ifndef RF_RUNNER_SCRIPT_SCRIPT_PLAN_H
#define RF_RUNNER_SCRIPT_SCRIPT_PLAN_H
#include "plan/memo.h"
#include "plan/stored/stored.h"
#include "runner/output/outputs.h"
#include "runner/script/script.h"

/* A file of an output: the whole, a shard, or the view over shards. */
typedef struct {
    const char *path;
    bool may_replace; /* an earlier run made what is there */
} rf_script_file;

/* Start with the first three fields, and a machine that is open. */
typedef struct {
    const rf_request *request;
    rf_machine *machine;
    const rf_graph *graph;
    rf_arena arena;
    rf_plain_graph plain;
    /* Its inputs would show a change, and its results can be kept. Otherwise it always runs. */
    bool is_repeatable;
    /* The outline leaves out the contents of operands in memory, which may take long to hash. */
    rf_hash128 outline, key;
    bool has_key;
    RF_LIST(const rf_dataset_info *) operands;
    int64_t operand_bytes;
    RF_LIST(rf_script_file) files; /* in the order of the outputs' parts */
    double began;
} rf_script_plan;

/* For effects in the plain graph. Close it even on failure. */
rf_status rf_script_plan_open(rf_script_plan *plan, const rf_catalog *catalog,
                              const rf_effects *effects, rf_error *err);
void rf_script_plan_close(rf_script_plan *plan); /* local */
/* The hash of an array's elements (contents.h), which is found once if they never change. */
rf_status rf_script_hash_operand(const rf_request *request, const rf_machine *machine,
                                 const rf_dataset_info *array, rf_hash128 *out, rf_error *err);
/* Sets `key`, unless it is set. */
rf_status rf_script_plan_make_key(rf_script_plan *plan, rf_error *err);
/* Local. Names the folder for its progress. Plans of the same outputs share one, so that an edited
 * plan takes the place of the old one. */
rf_hash128 rf_script_plan_place(const rf_script_plan *plan);

/* If it has finished and its outputs are as it left them, this opens `results` on the plain graph
 * with the printed values, fills the caller's and the persisted arrays, and adds to the memo what
 * the plan found. */
rf_status rf_script_plan_recall(rf_script_plan *plan, rf_results *results, rf_store *store,
                                rf_memo *memo, bool *is_finished, rf_error *err);
/* Keeps those for later runs. It comes once the plan has run with these effects, and before its
 * finished outputs get their names. */
rf_status rf_script_plan_record(rf_script_plan *plan, const rf_effects *effects,
                                rf_results *results, const rf_outputs *outputs, rf_memo *memo,
                                rf_error *err);
/* Local. A store that is added to can be known as the script's only afterwards, once it is closed.
 */
void rf_script_files_log_stores(const rf_script_plan *plan, const rf_effects *effects);
/* Local, for an rf_replacing whose context is the plan. It needs the recall to have been tried. */
bool rf_script_plan_may_replace(const void *plan, const char *path);
#endif

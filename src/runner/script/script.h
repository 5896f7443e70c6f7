/* src/runner/script/script.h: the checkpoint of a program that makes many computations, such as a
 * Python script. Its folder has a log of the plans that have finished (script_plan.h), and a
 * checkpoint for each one that was interrupted. See docs/checkpoints.md.
 * Rank 0 alone touches the log. Calls are collective and agree, unless they say otherwise. */
#ifndef RF_RUNNER_SCRIPT_SCRIPT_H
#define RF_RUNNER_SCRIPT_SCRIPT_H
#include "io/checkpoint/folder.h"
#include "io/checkpoint/result_log.h"
#include "plan/value_cache.h"
#include "runner/request.h"

#include <limits.h>

/* One run of the program. Start as {0}. */
typedef struct rf_script {
    char path[PATH_MAX]; /* of the folder: absolute, or empty while it is closed */
    bool has_skipped;
    double unsynced_seconds; /* of work that the log holds, but perhaps not yet the disk */
    rf_value_table contents; /* the hashes of operands that never change, by their identities */
    /* See changes.h: how often each change has come. */
    rf_arena arena;
    rf_map change_counts;
    /* On rank 0: */
    rf_checkpoint_folder folder;
    rf_result_log *log;
    rf_value_table outputs; /* for each file that this run has made or found made, its plan's key */
} rf_script;

/* Takes the folder that the request names, unless its script holds one. Another run is then refused
 * it until the script is closed. It agrees before any other collective. */
rf_status rf_script_open(const rf_request *request, rf_error *err);
void rf_script_close(rf_script *script); /* local; it may be opened again */

/* The key of a fact about `subject`, such as the "settings" of a recipe. */
static inline rf_hash128 rf_script_key(const char *fact, rf_hash128 subject) {
    return rf_hash128_of(subject, fact, strlen(fact));
}

/* As result_log.h's calls, but all ranks get the answers, and rank 0's bytes are written. */
rf_status rf_script_find(const rf_request *request, rf_hash128 key, bool *is_found, rf_error *err);
rf_status rf_script_read(const rf_request *request, void *bytes, int64_t size, rf_error *err);
/* These two are local. */
void rf_script_write(const rf_request *request, const void *bytes, int64_t size, rf_error *err);
void rf_script_end_entry(const rf_request *request, rf_hash128 key, rf_error *err);

/* Local. Tells the user, the first time. */
void rf_script_say_skipping(const rf_request *request);

/* A graph depends a little on the budget and the number of ranks, and keys depend on the graph. So
 * before evaluation, the first gives the graph the settings that the request's recipe had at first.
 * The second, which is local, keeps them for that. A request with no recipe keeps none. */
rf_status rf_script_shape(const rf_request *request, rf_graph *graph, rf_error *err);
void rf_script_keep_settings(const rf_request *request, const rf_graph *graph, rf_error *err);
#endif

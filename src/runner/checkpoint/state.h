/* src/runner/checkpoint/state.h: the state behind an rf_checkpoint. Private to this folder.
 * Calls are local unless they say otherwise. They do nothing once `err` holds a failure, except
 * that they keep their collectives. */
#ifndef RF_RUNNER_CHECKPOINT_STATE_H
#define RF_RUNNER_CHECKPOINT_STATE_H
#include "io/checkpoint/folder.h"
#include "io/checkpoint/journal.h"
#include "plan/stored/stored.h"
#include "runner/checkpoint/checkpoint.h"
#include "runner/checkpoint/pass.h"

/* What a thread moves at a time between a journal and a device or file, on its stack. */
enum { RF_JOURNAL_PIECE_BYTES = 256 << 10 };

/* Records on their way into a manifest. */
typedef struct {
    FILE *stream;
    char *bytes;
    size_t size;
} rf_draft_text;

struct rf_checkpoint {
    const rf_request *request;
    const rf_ranks *ranks;
    const char *path, *manifest_path;
    rf_arena arena;
    rf_script_plan *script_plan; /* or NULL for a job */
    bool has_folder;
    rf_checkpoint_folder folder;      /* on rank 0 */
    bool adopted;                     /* the folder is this job's, and may be cleaned up */
    rf_records announced, added_from; /* its additions, made or not; its inputs, if any was made */
    rf_manifest found;                /* at the start; empty if there was none */
    rf_draft_text history;            /* the records that every later manifest has too */
    rf_journal *journals;             /* in the same order on all ranks */
    void *journals_by_name;           /* a tree of search.h */
    pthread_mutex_t appending;        /* to a journal of chunks */
    int64_t journals_made;
    rf_partial_pages *pages; /* NULL if any rank may write any bytes of them */
    rf_pieces *gathered;     /* by rank */

    const rf_graph *graph;
    rf_plain_graph plain; /* of the present plan, and in its arena */
    const rf_plan *plan;
    const rf_slot_keys *saved_slots; /* by pass, if that plan was read from `found` */
    int plan_number, input_count;    /* of the present plan, from 0; and inputs met by then */
    int next_known; /* the first of the `known` records in `found` that is yet to be recalled */
    rf_pass_context context;    /* `results` is NULL unless that plan is being run */
    int pass;                   /* under way, or next */
    bool resumes_pass;          /* it is yet to get its state from `found` */
    int *places[RF_SLOT_KINDS]; /* if so, where `found` has the state of each of its slots */
    bool has_news;              /* a pass has ended since the last save, and none has begun */

    rf_journal **flat_journals, **chunk_journals; /* by dataset (or NULL), and by part */
    int64_t number;                               /* of the last checkpoint */
    double interval, saved_at, asked_at;
    int64_t stop_after; /* this many more rounds or passes, if above 0 */
};

/* Collective, and agrees. `pass` is under way, between two rounds, or NULL between passes. */
rf_status rf_checkpoint_save(rf_checkpoint *c, const rf_running_pass *pass, rf_error *err);
/* Local. The edition of the lowering that the run began with. */
int rf_checkpoint_edition(const rf_checkpoint *c);
/* For records that no run of this job would have written. */
rf_status rf_checkpoint_misfit(const rf_checkpoint *c, rf_error *err);
/* For a checkpoint that a later release wrote, in a way that this one does not know. */
rf_status rf_checkpoint_outdated(const rf_checkpoint *c, rf_error *err);

/* folder.c. These are collective, and agree. The first takes the folder and what it has saved, if
 * there may be any. The second comes before anything is written there. */
rf_status rf_checkpoint_find_folder(rf_checkpoint *c, rf_error *err);
rf_status rf_checkpoint_need_folder(rf_checkpoint *c, rf_error *err);

/* additions.c. The first is local, and lists the additions that are about to be made. The second is
 * collective, and agrees. It keeps those in `found` that were made, and if there are any, forgets
 * the saved work. */
void rf_additions_announce(const rf_checkpoint *c, FILE *out);
rf_status rf_additions_look_up(rf_checkpoint *c, rf_error *err);
/* Local. An addition that was made stands for this run's only if the inputs are the same. */
rf_status rf_additions_check_input(const rf_checkpoint *c, const rf_stamp *input, rf_error *err);

/* identity.c. The first fails if `found` is of another job or other parameters. */
rf_status rf_identity_check(const rf_checkpoint *c, rf_error *err);
void rf_identity_record(const rf_checkpoint *c);
/* For rank 0. Checks and records the inputs met since the last plan, and then the plan. */
rf_status rf_identity_add_plan(rf_checkpoint *c, const rf_catalog *catalog, rf_error *err);

/* plans.c. The first writes the present plan into a manifest. The second puts what `found` has of
 * the pass under way into the order of its program's slots, and fills in `places`. */
void rf_plans_save(const rf_checkpoint *c, FILE *out, rf_error *err);
rf_status rf_plans_match_slots(rf_checkpoint *c, rf_error *err);

/* journals.c. The first makes a journal for each file that `found` lists. */
rf_status rf_journals_inherit(rf_checkpoint *c, rf_error *err);
/* Collective, and agrees. Comes before any is written. */
rf_status rf_journals_share(rf_checkpoint *c, const char *scratch, rf_error *err);
rf_journal *rf_journals_find(const rf_checkpoint *c, const char *role, int64_t a, int64_t b);
/* Finds or adds one, which the next manifest is to list. NULL after a failure. */
rf_journal *rf_journals_get(rf_checkpoint *c, const char *role, int64_t a, int64_t b,
                            rf_error *err);
/* Collective, and agrees. Syncs and lists those that are needed, and forgets the rest. */
rf_status rf_journals_commit(rf_checkpoint *c, FILE *out, rf_error *err);
void rf_journals_release(const rf_checkpoint *c, rf_error *err);
void rf_journals_close(rf_checkpoint *c);
/* Between any place and a journal, on the pool's threads. */
rf_status rf_journals_store(const rf_checkpoint *c, rf_journal *journal, int64_t offset,
                            rf_location from, int64_t bytes, rf_error *err);
rf_status rf_journals_load(const rf_checkpoint *c, rf_journal *journal, int64_t offset,
                           rf_location to, int64_t bytes, rf_error *err);
/* Loads a journal that must have that size, and checks it. With no memory in `to`, only checks. */
rf_status rf_journals_load_all(const rf_checkpoint *c, rf_journal *journal, rf_location to,
                               int64_t bytes, rf_error *err);
/* Collective, and agrees. Checks a journal that the ranks have read between them. */
rf_status rf_journals_confirm(const rf_checkpoint *c, rf_journal *journal, rf_error *err);

/* results.c. The second is collective, and agrees. */
void rf_results_save(rf_checkpoint *c, const rf_pipeline *p, FILE *out, rf_error *err);
rf_status rf_results_restore(rf_checkpoint *c, rf_error *err);

/* arrays.c. The last two are collective, and agree. The last restores what the second cannot: the
 * persisted arrays of the pass under way, once its sinks are open. */
void rf_arrays_save(rf_checkpoint *c, const rf_pipeline *p, rf_error *err);
rf_status rf_arrays_restore(rf_checkpoint *c, rf_error *err);
rf_status rf_arrays_resume_pass(rf_checkpoint *c, const rf_pipeline *p, rf_error *err);

/* cells.c. The memory that lets the saved windows be as large again. */
int64_t rf_cells_room(rf_checkpoint *c, rf_error *err);

/* pass.c. Collective. */
void rf_pass_save(rf_checkpoint *c, const rf_running_pass *pass, FILE *out, rf_error *err);

/* outputs.c. The first comes before any pass of the plan that writes them. */
rf_status rf_outputs_open_journals(rf_checkpoint *c, rf_error *err);
/* Collective. Gives the flat datasets of a pass their journals. */
rf_status rf_outputs_begin_pass(rf_checkpoint *c, const rf_pipeline *p, rf_error *err);
void rf_outputs_save(const rf_checkpoint *c, FILE *out);
/* Fails unless the datasets laid out so far are stored as they were. */
rf_status rf_outputs_check_forms(const rf_checkpoint *c, rf_error *err);
#endif

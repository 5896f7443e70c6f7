/* A checkpoint's life: when it is saved, and which pass it is taken up at. */
#include "base/clock.h"
#include "base/interrupt.h"
#include "io/fs/coherence.h"
#include "runner/checkpoint/state.h"
#include "runner/comm/stop.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_INTERVAL_SECONDS = 300 };

static rf_status begin_draft(rf_draft_text *draft, rf_error *err) {
    draft->stream = open_memstream(&draft->bytes, &draft->size);
    return draft->stream ? err->status : rf_fail_memory(err);
}

static rf_status flush_draft(rf_draft_text *draft, rf_error *err) {
    return fflush(draft->stream) || ferror(draft->stream) ? rf_fail_memory(err) : err->status;
}

static void discard_draft(rf_draft_text *draft) {
    if (draft->stream) fclose(draft->stream);
    free(draft->bytes);
}

/* Collective, and agrees. Rank 0's draft becomes the manifest. */
static rf_status publish(rf_checkpoint *c, rf_draft_text *draft, rf_error *err) {
    if (c->ranks->rank == 0 && err->status == RF_OK && flush_draft(draft, err) == RF_OK) {
        char *body = malloc(draft->size);
        if (!body)
            rf_fail_memory(err);
        else if (rf_folder_publish(&c->folder, memcpy(body, draft->bytes, draft->size), draft->size,
                                   err) == RF_OK)
            rf_folder_clean_up(&c->folder);
    }
    return rf_agree(c->ranks, err);
}

rf_status rf_checkpoint_misfit(const rf_checkpoint *c, rf_error *err) {
    return rf_fail_damaged(c->manifest_path, "what it lists does not fit the job", err);
}

rf_status rf_checkpoint_outdated(const rf_checkpoint *c, rf_error *err) {
    return rf_fail(err, RF_ERR_JOB,
                   "the checkpoint %s was written by riffle %.40s, which planned this job in "
                   "another way than this program does. Resume with that one, or remove the "
                   "checkpoint to start afresh",
                   c->path, c->found.of[RF_RECORD_RELEASE].at->text);
}

static void make_lists(void *context) {
    rf_checkpoint *c = context;
    c->gathered = RF_NEW(&c->arena, rf_pieces, c->ranks->count);
    if (c->script_plan) {
        rf_hash128 place = rf_script_plan_place(c->script_plan);
        c->path = rf_arena_printf(&c->arena, "%s/riffle-%016" PRIx64 ".unfinished",
                                  c->request->script->path, place.low);
    }
    c->manifest_path = rf_arena_printf(&c->arena, "%s/" RF_MANIFEST_NAME, c->path);
}

static rf_status open_checkpoint(const rf_request *request, rf_script_plan *script_plan,
                                 rf_checkpoint **out, rf_error *err) {
    const rf_options *options = &request->options;
    rf_stop_choose(RF_STOP_PATIENTLY);
    const char *stop_after = getenv("RIFFLE_STOP_AFTER");
    rf_checkpoint *c = *out = calloc(1, sizeof *c);
    if (!c) {
        rf_fail_memory(err);
        return rf_agree(request->ranks, err);
    }
    *c = (rf_checkpoint){.request = request,
                         .ranks = request->ranks,
                         .path = options->checkpoint,
                         .script_plan = script_plan,
                         .plan_number = -1,
                         .appending = PTHREAD_MUTEX_INITIALIZER,
                         .interval = options->checkpoint_every > 0 ? options->checkpoint_every
                                                                   : DEFAULT_INTERVAL_SECONDS,
                         .stop_after = stop_after ? strtoll(stop_after, NULL, 10) : 0};
    if (begin_draft(&c->history, err) == RF_OK) rf_arena_guard(&c->arena, make_lists, c, err);
    if (rf_agree(c->ranks, err) == RF_OK) rf_checkpoint_find_folder(c, err);
    const rf_records *position = &c->found.of[RF_RECORD_POSITION];
    c->number = position->count ? position->at->n[0] & INT32_MAX : 0;
    c->saved_at = c->asked_at = rf_now();
    return err->status;
}

rf_status rf_checkpoint_open(const rf_request *request, rf_checkpoint **out, rf_error *err) {
    bool is_wanted = request->options.checkpoint && !request->script;
    return is_wanted ? open_checkpoint(request, NULL, out, err) : err->status;
}

rf_status rf_checkpoint_open_for(rf_script_plan *plan, rf_checkpoint **out, rf_error *err) {
    if (open_checkpoint(plan->request, plan, out, err) != RF_OK || !*out) return err->status;
    (*out)->graph = plan->graph;
    rf_identity_record(*out);
    /* What goes to a file goes to a journal from the start. */
    return plan->files.count ? rf_checkpoint_need_folder(*out, err) : RF_OK;
}

void rf_checkpoint_shape(rf_checkpoint *c, rf_graph *graph) {
    if (!c) return;
    const rf_records *settings = &c->found.of[RF_RECORD_SETTINGS];
    if (settings->count) {
        graph->broadcast_threshold = settings->at->n[1];
        graph->ranks = (int)settings->at->n[2];
    }
    graph->edition = rf_checkpoint_edition(c);
    c->graph = graph;
    rf_identity_record(c);
}

static void say_resumed(const rf_checkpoint *c) {
    const rf_records *spaces = &c->found.of[RF_RECORD_SPACE];
    int pass = c->context.count + 1;
    for (int i = c->pass; i < c->plan->passes.count; i++) pass -= !c->plan->passes.at[i].local;
    char text[PATH_MAX + 100], place[64] = "after the last pass";
    if (pass <= c->context.count)
        snprintf(place, sizeof place, "in pass %d of %d, at row %" PRId64, pass, c->context.count,
                 spaces->count ? spaces->at->n[0] : 0);
    snprintf(text, sizeof text, "resuming from %.*s, %s", PATH_MAX, c->request->options.checkpoint,
             place);
    c->request->observer.notice(c->request->observer.context, text);
}

rf_status rf_checkpoint_resume(rf_checkpoint *c, const rf_plan *plan,
                               const rf_pass_context *context, int *first, rf_error *err) {
    *first = 0;
    if (!c) return err->status;
    const rf_records *position = &c->found.of[RF_RECORD_POSITION];
    c->plan = plan;
    c->context = *context;
    c->pass = 0;
    if (rf_journals_share(c, context->machine->options.scratch, err) == RF_OK)
        rf_outputs_open_journals(c, err);
    RF_TRY(rf_agree(c->ranks, err));
    if (!position->count || c->plan_number != c->found.of[RF_RECORD_VALUE].count) return RF_OK;

    c->resumes_pass = c->found.of[RF_RECORD_SPACE].count > 0;
    if (position->at->n[1] < 0 || position->at->n[1] > c->plan->passes.count - c->resumes_pass ||
        (c->resumes_pass && !c->plan->passes.at[position->at->n[1]].draft.root)) {
        rf_checkpoint_misfit(c, err);
        return rf_agree(c->ranks, err);
    }
    *first = c->pass = (int)position->at->n[1];
    if (c->resumes_pass) rf_plans_match_slots(c, err);
    RF_TRY(rf_agree(c->ranks, err));
    say_resumed(c);
    RF_TRY(rf_results_restore(c, err));
    RF_TRY(rf_arrays_restore(c, err));
    for (int i = 0; i < c->pass + rf_checkpoint_repeats(c); i++)
        RF_TRY(rf_outputs_lay_out(context->outputs, context->results,
                                  &c->plan->passes.at[i].program, err));
    rf_outputs_check_forms(c, err);
    c->saved_at = c->asked_at = rf_now();
done:
    return rf_agree(c->ranks, err);
}

bool rf_checkpoint_repeats(const rf_checkpoint *c) {
    return c && c->resumes_pass && c->found.of[RF_RECORD_POSITION].at->n[2];
}

/* It is time if one more round like the last would pass the interval, less a little for saving. */
bool rf_checkpoint_is_due(rf_checkpoint *c) {
    if (c->stop_after > 0 && !--c->stop_after) rf_interrupt(SIGUSR1);
    double now = rf_now(), round = now - c->asked_at;
    c->asked_at = now;
    return now + round >= c->saved_at + 0.99 * c->interval;
}

static void put_state(rf_checkpoint *c, const rf_running_pass *pass, FILE *out, rf_error *err) {
    const rf_pipeline *p = pass ? pass->pipeline : NULL;
    bool repeats = p && p->program->sinks.count < c->plan->passes.at[c->pass].program.sinks.count;
    if (c->script_plan) {
        rf_hash128 key = c->script_plan->key;
        rf_manifest_put(out, RF_RECORD_KEY,
                        (rf_record){.n = {(int64_t)key.low, (int64_t)key.high}});
    }
    rf_plans_save(c, out, err);
    rf_manifest_put(out, RF_RECORD_POSITION, (rf_record){.n = {c->number, c->pass, repeats}});
    if (p) rf_pass_save(c, pass, out, err);
    rf_results_save(c, p, out, err);
    rf_arrays_save(c, p, err);
    rf_outputs_save(c, out);
}

rf_status rf_checkpoint_save(rf_checkpoint *c, const rf_running_pass *pass, rf_error *err) {
    rf_draft_text draft = {0};
    if (begin_draft(&draft, err) == RF_OK && flush_draft(&c->history, err) == RF_OK)
        fwrite(c->history.bytes, 1, c->history.size, draft.stream);
    RF_TRY(rf_agree(c->ranks, err));
    RF_TRY(rf_checkpoint_need_folder(c, err));
    c->number++;
    c->has_news = false;
    for (rf_journal *journal = c->journals; journal; journal = journal->next)
        journal->is_needed = false;
    if (c->context.results) put_state(c, pass, draft.stream, err);
    RF_TRY(rf_journals_commit(c, draft.stream, err));
    publish(c, &draft, err);
    c->saved_at = c->asked_at = rf_now();
done:
    discard_draft(&draft);
    return err->status;
}

rf_status rf_checkpoint_passed(rf_checkpoint *c, rf_error *err) {
    if (!c) return err->status;
    c->pass++;
    c->has_news = true;
    bool can_wait = !rf_checkpoint_is_due(c);
    rf_journals_release(c, err);
    RF_TRY(rf_agree(c->ranks, err));
    RF_TRY(rf_stop_agree(c->ranks, err));
    if (!rf_ranks_least(c->ranks, can_wait)) rf_checkpoint_save(c, NULL, err);
done:
    return err->status;
}

/* A rename keeps both. */
static bool take_mark(const char *path, rf_record *mark) {
    struct statx status;
    if (rf_stat_fresh(path, &status) != 0) return false;
    *mark = (rf_record){.n = {(int64_t)status.stx_size,
                              status.stx_mtime.tv_sec * 1000000000 + status.stx_mtime.tv_nsec}};
    return true;
}

/* The last manifest gains a few records: a new one would first sync bytes that are about to go. */
rf_status rf_checkpoint_announce(rf_checkpoint *c, rf_error *err) {
    if (!c || c->script_plan || !c->context.outputs->parts.count) return err->status;
    const rf_outputs *outputs = c->context.outputs;
    rf_draft_text draft = {0};
    if (begin_draft(&draft, err) == RF_OK) flush_draft(&c->history, err);
    RF_TRY(rf_agree(c->ranks, err));
    if (c->folder.body)
        fwrite(c->folder.body, 1, c->folder.body_size, draft.stream);
    else
        fwrite(c->history.bytes, 1, c->history.size, draft.stream);
    for (const rf_shard *part = outputs->parts.at; part < outputs->parts.at + outputs->parts.count;
         part++) {
        rf_record mark = {0};
        if (part->owned && !take_mark(part->format->temporary_path(part->owned), &mark))
            rf_fail(err, RF_ERR_IO, "cannot write %s: %s",
                    outputs->effects->files.at[part->file].path, strerror(errno));
        rf_ranks_broadcast(c->ranks, part->owner, mark.n, sizeof mark.n);
        rf_manifest_put(draft.stream, RF_RECORD_OUTPUT, mark);
    }
    rf_additions_announce(c, draft.stream);
    if (rf_agree(c->ranks, err) == RF_OK) publish(c, &draft, err);
done:
    discard_draft(&draft);
    return err->status;
}

bool rf_checkpoint_made(const rf_checkpoint *c, const char *path) {
    rf_record mark;
    if (!c || !c->found.of[RF_RECORD_OUTPUT].count || !take_mark(path, &mark)) return false;
    for (int i = 0; i < c->found.of[RF_RECORD_OUTPUT].count; i++)
        if (!memcmp(c->found.of[RF_RECORD_OUTPUT].at[i].n, mark.n, sizeof mark.n)) return true;
    return false;
}

rf_status rf_checkpoint_save_if_stopped(rf_checkpoint *c, rf_error *err) {
    rf_error trouble = {0};
    if (c && err->status == RF_ERR_STOPPED && c->has_news &&
        rf_checkpoint_save(c, NULL, &trouble) != RF_OK)
        *err = trouble;
    return err->status;
}

rf_status rf_checkpoint_conclude(rf_checkpoint *c, rf_error *err) {
    if (!c || rf_checkpoint_save_if_stopped(c, err) != RF_OK || !c->has_folder) return err->status;
    rf_error trouble = {0};
    rf_journals_close(c);
    rf_agree(c->ranks, err); /* NFS keeps a file that is open under another name */
    /* The outputs are in place, so this fails nothing. */
    if (c->ranks->rank == 0 && rf_folder_clear(&c->folder, &trouble) != RF_OK)
        c->request->observer.notice(c->request->observer.context, trouble.text);
    return err->status;
}

void rf_checkpoint_close(rf_checkpoint *c) {
    if (!c) return;
    rf_journals_close(c);
    if (c->adopted) rf_folder_clean_up(&c->folder);
    rf_folder_close(&c->folder);
    if (c->adopted && c->script_plan) rmdir(c->path); /* unless it holds something */
    discard_draft(&c->history);
    rf_arena_free(&c->arena);
    free(c);
}

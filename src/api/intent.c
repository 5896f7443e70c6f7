#include "api/intent.h"

#include "api/signature.h"
#include "api/spelling.h"
#include "base/text.h"
#include "runner/comm/meeting.h"

#include <inttypes.h>

enum { MOST_SPELLED = 2 };
#define RANKS_DIFFER RF_BECAUSE(RF_ERR_JOB, RF_CAUSE_RANKS)
#define APPEND(to, ...) rf_text_append((to)->text, sizeof(to)->text, __VA_ARGS__)

rf_expression *rf_item_of_expressions(const void *list, int index) {
    return ((rf_expression *const *)list)[index];
}

typedef struct {
    riffle_context *context;
    const rf_intent *intent;
    bool has_failed, has_warned;
    rf_signer signer;
} meeting;

static rf_hash128 hash_text(rf_hash128 hash, const char *text) {
    return rf_hash128_of(hash, text, strlen(text));
}

/* Threads, budgets and scratch folders may differ, as their defaults do. */
static rf_rank_text shared_options(const riffle_context *context) {
    static const char *const devices[] = {"auto", "cpu", "cuda"};
    static const char *const collectives[] = {"auto", "nccl", "mpi"};
    const rf_options *o = &context->options;
    rf_rank_text said = {0};
    APPEND(&said, "device=%s", devices[o->device]);
    if (o->collectives) APPEND(&said, ", collectives=%s", collectives[o->collectives]);
    if (o->batch_rows) APPEND(&said, ", batch-rows=%" PRId64, o->batch_rows);
    if (o->limits_rows) APPEND(&said, ", limit-rows=%" PRId64, o->limit_rows);
    if (o->overwrite) APPEND(&said, ", overwrite");
    if (o->no_sync) APPEND(&said, ", no-sync");
    for (int i = 0; i < RF_SIDE_FILE_COUNT; i++)
        if (context->side_files[i].path) APPEND(&said, ", %s", context->side_files[i].noun);
    if (o->checkpoint_every > 0) APPEND(&said, ", checkpoint-every=%g", o->checkpoint_every);
    if (o->checkpoint) APPEND(&said, ", checkpoint=%s", o->checkpoint);
    return said;
}

static rf_hash128 hash_outline(const rf_intent *intent) {
    return rf_hash128_of(hash_text(intent->details, intent->action), &intent->count,
                         sizeof intent->count);
}

static rf_expression *item(const meeting *m, int index) {
    return m->intent->item(m->intent->list, index);
}

static rf_hash128 hash_intent(meeting *m) {
    rf_hash128 hash = hash_outline(m->intent);
    for (int i = 0; i < m->intent->count; i++) {
        rf_hash128 signature = rf_signature_of(&m->signer, item(m, i));
        hash = rf_hash128_of(hash, &signature, sizeof signature);
    }
    return hash;
}

static rf_rank_text describe(const meeting *m) {
    const rf_intent *intent = m->intent;
    int count = m->has_failed ? 0 : intent->count;
    rf_rank_text said = {0};
    APPEND(&said, "%s", intent->action);
    for (int i = 0; i < RF_MIN(count, MOST_SPELLED); i++) {
        APPEND(&said, i ? ", " : " ");
        rf_expression_spell(item(m, i), said.text, sizeof said.text);
    }
    if (count > MOST_SPELLED) APPEND(&said, " and %d more", count - MOST_SPELLED);
    if (intent->about_details) APPEND(&said, "%s", intent->about_details);
    return said;
}

/* Collective. Follows the first difference down from expressions that differ, since their spellings
 * may not show it. */
static void tell_first_difference(meeting *m, rf_expression *top, rf_error *err) {
    const rf_ranks *ranks = &m->context->runtime.ranks;
    rf_expression *e = top, *above = top;
    while (rf_ranks_are_alike(ranks, rf_signature_of_head(&m->signer, e))) {
        int part = 0;
        while (rf_ranks_are_alike(ranks, rf_signature_of(&m->signer, rf_expression_part(e, part))))
            part++;
        if (e->kind != RF_EXPRESSION_KEYWORD) above = e;
        e = rf_expression_part(e, part);
    }
    bool are_arrays = !rf_ranks_any(ranks, e->kind != RF_EXPRESSION_SOURCE);
    const rf_expression *shown = e->count || are_arrays ? e : above;
    if (!rf_ranks_any(ranks, are_arrays || shown != top || m->intent->count > MOST_SPELLED)) return;
    rf_rank_text said = {0};
    rf_expression_spell(shown, said.text, sizeof said.text);
    APPEND(err, are_arrays
                    ? "\nAn array of theirs differs in its layout or its values. Give all ranks "
                      "the same one, as from one seed, or say that each has its own rows:"
                    : "\nThey first differ in:");
    rf_ranks_list(ranks, rf_signature_of(&m->signer, e), &said, err);
}

/* Collective. */
static void tell_difference(meeting *m, rf_hash128 asked, const rf_rank_text *options,
                            rf_error *err) {
    const rf_ranks *ranks = &m->context->runtime.ranks;
    if (rf_ranks_are_alike(ranks, asked)) {
        rf_fail(err, RANKS_DIFFER, "the ranks have different options:");
        rf_ranks_list(ranks, hash_text((rf_hash128){0}, options->text), options, err);
        return;
    }
    rf_fail(err, RANKS_DIFFER,
            "the ranks asked for different things, but all must compute the same, in the same "
            "order:");
    rf_rank_text said = describe(m);
    rf_ranks_list(ranks, asked, &said, err);
    if (!rf_ranks_are_alike(ranks, hash_outline(m->intent))) return;
    int index = 0;
    while (rf_ranks_are_alike(ranks, rf_signature_of(&m->signer, item(m, index)))) index++;
    tell_first_difference(m, item(m, index), err);
}

/* The others may be busy with work of their own, so only a timeout that was given is a limit. */
static bool keeps_waiting(void *argument, double seconds) {
    meeting *m = argument;
    riffle_context *context = m->context;
    const rf_ranks *ranks = &context->runtime.ranks;
    if (context->poll.has_cancelled) return false;
    if (seconds < rf_ranks_timeout(ranks) || m->has_warned) return true;
    if (context->options.timeout > 0) return false;
    rf_error notice = {0};
    APPEND(&notice,
           "rank %d has waited %.0f s for the others to %s; the option timeout makes that an error",
           ranks->rank, seconds, describe(m).text);
    rf_api_notice(context, notice.text);
    return m->has_warned = true;
}

static rf_status meet(meeting *m, rf_error *err) {
    const rf_ranks *ranks = &m->context->runtime.ranks;
    rf_rank_text options = {0};
    if (!m->intent->has_begun) options = shared_options(m->context);
    rf_hash128 asked = m->has_failed ? (rf_hash128){0} : hash_intent(m);
    switch (rf_meet(ranks, hash_text(asked, options.text), m->has_failed,
                    (rf_patience){keeps_waiting, m})) {
    case RF_MET_ALIKE: break;
    case RF_MET_FAILING: return rf_agree(ranks, err);
    case RF_MET_DIFFERING:
        tell_difference(m, asked, &options, err);
        err->agreed = true;
        break;
    case RF_MET_NOBODY:
        rf_interrupt_check(err);
        return rf_fail(err, RANKS_DIFFER,
                       "rank %d has waited %.0f s for the others to %s, and all must compute the "
                       "same; the option timeout sets this limit",
                       ranks->rank, rf_ranks_timeout(ranks), describe(m).text);
    case RF_MET_NEVER_AGAIN:
        rf_interrupt_check(err); /* a signal may have ended the other rank too */
        return rf_fail(err, RANKS_DIFFER,
                       "rank %d has ended, but all ranks must take part when rank %d asks to %s",
                       rf_meeting_leaver(ranks), ranks->rank, describe(m).text);
    }
    return err->status;
}

/* A checkpoint hashes the program's arrays itself, in a way that does not depend on the ranks. */
static rf_hash128 recipe_of(const rf_intent *intent) {
    meeting m = {.intent = intent, .signer = rf_signer_new(RF_SOURCES_NUMBERED)};
    m.signer.ignores_sources = true;
    return hash_intent(&m);
}

rf_status rf_api_meet(riffle_context *context, const rf_intent *intent, rf_error *err) {
    if (context->unjoined.status != RF_OK && err->status == RF_OK) *err = context->unjoined;
    if (context->options.checkpoint && !intent->is_for_draft && err->status == RF_OK)
        context->recipe = recipe_of(intent);
    if (riffle_rank_count(context) == 1) return err->status;
    if (!context->runtime.ranks.mpi)
        return rf_fail(err, RANKS_DIFFER, "MPI has been finalized, so the ranks cannot %s",
                       intent->action);
    bool is_known_to_all = err->status != RF_OK && err->agreed && context->has_failed_to_make;
    context->has_failed_to_make = false;
    if (is_known_to_all) return err->status;
    meeting m = {context, intent, .has_failed = err->status != RF_OK,
                 .signer = intent->is_for_draft ? (rf_signer){.number = context->draft_signer}
                                                : rf_signer_new(RF_SOURCES_NUMBERED)};
    if (!m.signer.number) m.signer = rf_signer_new(RF_SOURCES_BY_CONTENT);
    err->agreed = false;
    meet(&m, err);
    if (intent->is_for_draft) context->draft_signer = m.signer.number;
    if (err->status != RF_OK) context->draft_signer = 0; /* the program may mend its arrays */
    return err->status;
}

#include "lang/lower/context.h"

#include "base/interrupt.h"

enum { MOST_SPENT = 256 << 20, MOST_STEPS = 2000000, MOST_SETTLED = 4096 };

void rf_spend(rf_interpreter *in, int64_t bytes) {
    in->spent += bytes;
    if (in->spent > MOST_SPENT)
        RF_REFUSE(in, "the job's strings and lists are too large in all; keep data in arrays");
}

void rf_step(rf_interpreter *in) {
    rf_interrupt_raise(in->arena);
    if (++in->steps > MOST_STEPS)
        RF_REFUSE(in, "planning takes more than 2,000,000 steps, which is the limit; loops are "
                      "unrolled before any row is read, so work on rows with whole arrays");
}

void rf_descend(rf_interpreter *in) {
    if (++in->depth > RF_MAX_NESTING)
        RF_REFUSE(in,
                  "the nesting of calls, iterators or lists is deeper than the limit of %d, or a "
                  "list holds itself",
                  RF_MAX_NESTING);
}

rf_scalar rf_settle(rf_interpreter *in, rf_node *scalar) {
    if (rf_is_known(scalar)) return scalar->value;
    void **known = rf_map_slot(in->arena, &in->settled, &scalar->id, sizeof scalar->id);
    if (*known) return *(rf_scalar *)*known;
    if (in->settled.count > MOST_SETTLED)
        RF_REFUSE(in, "planning needs more than 4,096 values from the data, which is the limit; "
                      "each takes passes of its own, so work on whole arrays");
    rf_scalar value;
    rf_error err = {0};
    if (in->host->compute(in->host->context, scalar, &value, &err) != RF_OK)
        rf_reraise(in->arena, &err, in->g->at);
    *known = rf_arena_copy(in->arena, &value, sizeof value);
    return value;
}

void rf_require(rf_interpreter *in, rf_node *ok, const char *message, rf_node *detail0,
                rf_node *detail1) {
    rf_assertion assertion = {.holds = rf_graph_check(in->g, ok, ok, message, detail0, detail1),
                              .message = {.kind = RF_VALUE_TEXT, .at = in->g->at}};
    if (!rf_is_known(ok)) RF_PUSH(in->arena, in->g->effects.assertions, assertion);
}

void rf_warn_unless(rf_interpreter *in, rf_node *ok, const char *message, rf_node *const *details) {
    if (rf_is_known(ok) && ok->value.b8) return;
    RF_LIST(rf_text_part) parts = {0};
    for (const char *gap; (gap = strstr(message, "{}")); message = gap + 2) {
        const char *before = rf_arena_copy(in->arena, message, (size_t)(gap - message));
        RF_PUSH(in->arena, parts, (rf_text_part){.literal = before});
        RF_PUSH(in->arena, parts, (rf_text_part){.scalar = *details++});
    }
    RF_PUSH(in->arena, parts, (rf_text_part){.literal = message});
    rf_pending text = {
        .kind = RF_VALUE_TEXT, .parts = parts.at, .count = parts.count, .at = in->g->at};
    RF_PUSH(in->arena, in->g->effects.assertions,
            (rf_assertion){.holds = ok, .message = text, .only_warns = true});
}

const char *rf_suggestion(rf_interpreter *in, const char *name) {
    return name ? rf_arena_printf(in->arena, "; did you mean '%s'?", name) : "";
}

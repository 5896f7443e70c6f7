#include "lang/lower/context.h"

#include "base/interrupt.h"
#include "lang/lower/computed_array.h"

enum { MOST_SPENT = 256 << 20, MOST_STEPS = 2000000, MOST_COMPUTED = 4096 };
enum { SPENT_PER_INPUT = 64 << 10, STEPS_PER_INPUT = 1000, COMPUTED_PER_INPUT = 8 };

rf_status rf_context_guard(rf_context *cx, void (*body)(void *), void *data, rf_error *err) {
    int depth = cx->depth;
    rf_pos at = cx->g->at;
    if (!cx->guards++) cx->spent = cx->steps = 0;
    if (rf_arena_guard_planning(cx->arena, &cx->g->at, body, data, err) != RF_OK) cx->g->at = at;
    cx->guards--;
    cx->depth = depth;
    return err->status;
}

void rf_spend(rf_context *cx, int64_t bytes) {
    cx->spent += bytes;
    if (cx->spent > rf_graph_limit(cx->g, MOST_SPENT, SPENT_PER_INPUT))
        RF_REFUSE(cx, "the job's strings and lists are too large in all; keep data in arrays");
}

void rf_count_step(rf_context *cx) {
    rf_interrupt_raise(cx->arena);
    if (++cx->steps > RF_MIN(rf_graph_limit(cx->g, MOST_STEPS, STEPS_PER_INPUT), 1 << 30))
        RF_REFUSE(cx, "planning takes more than 2,000,000 steps, which is the limit; loops are "
                      "unrolled before any row is read, so work on rows with whole arrays");
}

void rf_descend(rf_context *cx) {
    if (++cx->depth > RF_MAX_NESTING)
        RF_REFUSE(cx,
                  "the nesting of calls, iterators or lists is deeper than the limit of %d, or a "
                  "list holds itself",
                  RF_MAX_NESTING);
}

static void **slot_of_computed(rf_context *cx, const rf_node *node) {
    void **slot = rf_map_slot(cx->arena, &cx->computed, &node->id, sizeof node->id);
    if (!*slot &&
        (int64_t)cx->computed.count > rf_graph_limit(cx->g, MOST_COMPUTED, COMPUTED_PER_INPUT))
        RF_REFUSE(cx, "planning needs more than 4,096 values from the data, which is the limit; "
                      "each takes passes of its own, so work on whole arrays");
    return slot;
}

rf_scalar rf_compute_now(rf_context *cx, rf_node *scalar) {
    if (rf_is_const(scalar)) return scalar->value;
    void **slot = slot_of_computed(cx, scalar);
    if (*slot) return *(rf_scalar *)*slot;
    rf_scalar value;
    rf_error err = {0};
    if (cx->host->compute(cx->host->context, scalar, &value, &err) != RF_OK)
        rf_reraise(cx->arena, &err, cx->g->at);
    *slot = rf_arena_copy(cx->arena, &value, sizeof value);
    return value;
}

const rf_array *rf_compute_array_now(rf_context *cx, rf_node *array) {
    rf_array value = {.dtype = array->dtype, .ndim = array->shape.ndim, .data = array->data};
    memcpy(value.dim, array->shape.dim, sizeof value.dim);
    if (array->kind == RF_NODE_LITERAL) return rf_arena_copy(cx->arena, &value, sizeof value);
    void **slot = slot_of_computed(cx, array);
    if (*slot) return *slot;
    rf_error err = {0};
    if (cx->host->compute_array(cx->host->context, array, &value, &err) != RF_OK)
        rf_reraise(cx->arena, &err, cx->g->at);
    return *slot = rf_arena_copy(cx->arena, &value, sizeof value);
}

void rf_require(rf_context *cx, rf_node *ok, const char *message, rf_node *detail0,
                rf_node *detail1) {
    rf_assertion assertion = {.holds = rf_graph_check(cx->g, ok, ok, message, detail0, detail1),
                              .message = {.kind = RF_VALUE_TEXT, .at = cx->g->at}};
    if (!rf_is_const(ok)) RF_PUSH(cx->arena, cx->g->effects.assertions, assertion);
}

void rf_warn_unless(rf_context *cx, rf_node *ok, const char *message, rf_node *const *details) {
    if (rf_is_const(ok) && ok->value.b8) return;
    RF_LIST(rf_text_part) parts = {0};
    for (const char *gap; (gap = strstr(message, "{}")); message = gap + 2) {
        const char *before = rf_arena_copy(cx->arena, message, (size_t)(gap - message));
        RF_PUSH(cx->arena, parts, (rf_text_part){.literal = before});
        RF_PUSH(cx->arena, parts, (rf_text_part){.scalar = *details++});
    }
    RF_PUSH(cx->arena, parts, (rf_text_part){.literal = message});
    rf_pending text = {
        .kind = RF_VALUE_TEXT, .parts = parts.at, .count = parts.count, .at = cx->g->at};
    RF_PUSH(cx->arena, cx->g->effects.assertions,
            (rf_assertion){.holds = ok, .message = text, .only_warns = true});
}

const char *rf_suggestion(rf_context *cx, const char *name) {
    return name ? rf_arena_printf(cx->arena, "; did you mean '%s'?", name) : "";
}

const char *rf_line_text(rf_context *cx, const char *before, rf_pos at, const char *otherwise) {
    return at.file ? rf_arena_printf(cx->arena, "%s line %d", before, at.line_no) : otherwise;
}

/* Digits tell apart such names as log2 and log10, or float16 and float128. */
static bool have_same_digits(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strcspn(a, "0123456789");
        b += strcspn(b, "0123456789");
        if (*a != *b || !*a) return *a == *b;
    }
}

const char *rf_mistyped_builtin(const rf_nearest *nearest) {
    enum { LONG_NAME = 10 };
    int most_edits = strlen(nearest->wanted) < LONG_NAME ? 1 : 2;
    bool is_slip = nearest->best && nearest->distance <= most_edits &&
                   have_same_digits(nearest->wanted, nearest->best);
    return is_slip ? nearest->best : NULL;
}

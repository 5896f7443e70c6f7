/* A finished plan's entry in the log. It holds the state of the output files, the printed values,
 * the arrays that went to memory, and the scalars that were found on the way. */
#include "base/clock.h"
#include "graph/roots.h"
#include "runner/script/arrays.h"
#include "runner/script/files.h"

enum { SMALL_OPERAND_BYTES = 16 << 20, END_OF_SCALARS = -1 };
static const double hashed_bytes_per_second = 1e9, most_unsynced_seconds = 1;

/* Saves or restores an entry. */
typedef struct {
    rf_script_plan *plan;
    const rf_request *request;
    rf_results *results;
    rf_error *err;
    const rf_effects *effects;
    RF_LIST(const rf_node *) printed;
} transfer;

static rf_node *list_root(void *context, rf_node *root) {
    transfer *t = context;
    RF_PUSH(&t->plan->arena, t->printed, root);
    return root;
}

static void list_printed(void *context) {
    transfer *t = context;
    rf_effects prints = {.prints = {t->effects->prints.at, t->effects->prints.count}};
    rf_effects_map_roots(&t->plan->arena, &prints, &(rf_root_mapping){t, .node = list_root});
}

static void save_printed(const transfer *t, const rf_node *node) {
    rf_array value;
    if (t->err->status || rf_results_array(t->results, node, &value, t->err) != RF_OK) return;
    if (value.ndim) rf_script_write(t->request, value.dim, sizeof *value.dim, t->err);
    rf_script_write(t->request, value.data, rf_array_size(&value) * rf_dtype_size(value.dtype),
                    t->err);
}

/* Collective, and agrees. */
static rf_status restore_printed(const transfer *t, const rf_node *node, rf_error *err) {
    rf_node_result *entry = &t->results->nodes[node->id];
    if (!node->shape.ndim) {
        entry->has_scalar = true;
        entry->scalar = (rf_scalar){.dtype = node->dtype, .bits = 0};
        return rf_script_read(t->request, &entry->scalar.bits, rf_dtype_size(node->dtype), err);
    }
    int64_t rows;
    RF_TRY(rf_script_read(t->request, &rows, sizeof rows, err));
    if (!entry->whole.data) rf_results_allocate(t->results, node, rows, err);
    rf_script_read(t->request, entry->whole.data, rows * rf_node_row_bytes(node), err);
done:
    return err->status;
}

/* So that later plans need no more passes than they would in a run that was never stopped. */
static void save_scalars(const transfer *t, const rf_memo *memo) {
    const rf_numbering *numbering = &t->plan->plain.numbering;
    for (int i = 0; i < numbering->nodes.count && t->err->status == RF_OK; i++) {
        const rf_node *node = numbering->nodes.at[i];
        const void *value = node->shape.ndim ? NULL : rf_memo_find(memo, node);
        if (!value) continue;
        const int64_t pair[] = {i, (int64_t)rf_scalar_at(node->dtype, value, 0).bits};
        rf_script_write(t->request, pair, sizeof pair, t->err);
    }
    rf_script_write(t->request, (const int64_t[]){END_OF_SCALARS, 0}, 16, t->err);
}

/* Collective, and agrees. */
static void restore_scalars(const transfer *t, rf_memo *memo) {
    const rf_numbering *numbering = &t->plan->plain.numbering;
    int64_t pair[2];
    if (t->err->status == RF_OK) rf_memo_update(memo, t->err);
    while (rf_script_read(t->request, pair, sizeof pair, t->err) == RF_OK &&
           (uint64_t)pair[0] < (uint64_t)numbering->nodes.count) {
        const rf_node *node = numbering->nodes.at[pair[0]];
        if (!node->shape.ndim)
            rf_memo_add(memo, node, &(rf_array){node->dtype, .data = &pair[1]}, t->err);
    }
}

/* Large operands are hashed only for plans that take longer than that does, or whose results later
 * plans may read. */
static bool may_go_unhashed(const rf_script_plan *plan) {
    const rf_effects *effects = plan->plain.effects;
    for (int i = 0; i < effects->arrays.count; i++)
        if (effects->arrays.at[i].sink.kind == RF_TO_PERSISTED) return false;
    return plan->operand_bytes > SMALL_OPERAND_BYTES && !plan->files.count;
}

/* Collective, and agrees. If it has finished, the rest of its entry is then to be read. */
static rf_status look_up(rf_script_plan *plan, bool *is_finished, rf_error *err) {
    const rf_request *request = plan->request;
    bool is_known = plan->is_repeatable || plan->files.count;
    rf_hash128 now, then;
    if (is_known && may_go_unhashed(plan))
        RF_TRY(rf_script_find(request, rf_script_key("hashed", plan->outline), &is_known, err));
    if (!is_known) return RF_OK;
    RF_TRY(rf_script_plan_make_key(plan, err));
    RF_TRY(rf_script_files_examine(plan, &now, err));
    if (!plan->is_repeatable) return RF_OK;
    RF_TRY(rf_script_find(request, plan->key, &is_known, err));
    *is_finished = is_known && rf_script_read(request, &then, sizeof then, err) == RF_OK &&
                   memcmp(&now, &then, sizeof now) == 0;
done:
    return err->status;
}

rf_status rf_script_plan_recall(rf_script_plan *plan, rf_results *results, rf_store *store,
                                rf_memo *memo, bool *is_finished, rf_error *err) {
    const rf_request *request = plan->request;
    transfer t = {plan, request, results, err, .effects = plan->plain.effects};
    *is_finished = false;
    if (look_up(plan, is_finished, err) != RF_OK || !*is_finished) return err->status;
    rf_results_close(results);
    if (rf_results_open(results, plan->graph, &plan->machine->host, store, err) == RF_OK)
        rf_arena_guard(&plan->arena, list_printed, &t, err);
    RF_TRY(rf_script_files_accept(plan, err));
    for (int i = 0; i < t.printed.count; i++) RF_TRY(restore_printed(&t, t.printed.at[i], err));
    RF_TRY(rf_script_arrays_restore(plan, results, err));
    restore_scalars(&t, memo);
    if (err->status == RF_OK) rf_script_say_skipping(request);
done:
    return err->status;
}

/* Collective. */
static bool is_worth_keeping(const rf_script_plan *plan) {
    const rf_ranks *ranks = plan->request->ranks;
    if (plan->has_key || !plan->is_repeatable) return plan->is_repeatable;
    double to_hash = (double)plan->operand_bytes / ranks->count / hashed_bytes_per_second;
    return rf_ranks_any(ranks, rf_now() - plan->began > to_hash);
}

/* An output must never be on the disk before the entry that vouches for it. */
static void sync_if_due(const rf_script_plan *plan, rf_error *err) {
    rf_script *script = plan->request->script;
    script->unsynced_seconds += rf_now() - plan->began;
    bool syncs_outputs = plan->files.count && !plan->request->options.no_sync;
    if (!script->log || (!syncs_outputs && script->unsynced_seconds < most_unsynced_seconds))
        return;
    script->unsynced_seconds = 0;
    rf_result_log_sync(script->log, err);
}

rf_status rf_script_plan_record(rf_script_plan *plan, const rf_effects *effects,
                                rf_results *results, const rf_outputs *outputs, rf_memo *memo,
                                rf_error *err) {
    const rf_request *request = plan->request;
    transfer t = {plan, request, results, err, .effects = effects};
    rf_hash128 state;
    RF_TRY(rf_script_files_announce(plan, outputs, &state, err));
    if (is_worth_keeping(plan)) {
        RF_TRY(rf_script_plan_make_key(plan, err));
        rf_script_keep_settings(request, plan->graph, err);
        if (may_go_unhashed(plan))
            rf_script_end_entry(request, rf_script_key("hashed", plan->outline), err);
        if (err->status == RF_OK && rf_memo_update(memo, err) == RF_OK)
            rf_arena_guard(&plan->arena, list_printed, &t, err);
        rf_script_write(request, &state, sizeof state, err);
        for (int i = 0; i < t.printed.count; i++) save_printed(&t, t.printed.at[i]);
        rf_script_arrays_save(plan, outputs, err);
        save_scalars(&t, memo);
        rf_agree(request->ranks, err);
        rf_script_end_entry(request, plan->key, err);
    }
    sync_if_due(plan, err);
done:
    return rf_agree(request->ranks, err);
}

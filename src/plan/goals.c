/* Finds what a job needs, and which of that takes a pass. */
#include "plan/planner.h"

static rf_node_facts *facts(const rf_planner *p, const rf_node *node) {
    return &p->facts[node->id];
}

/* Whether it is there with no pass to keep it. */
static bool needs_no_keeping(const rf_node *node) {
    return node->kind == RF_NODE_LITERAL || node->kind == RF_NODE_FINISH;
}

/* Whether the node reads only the rows that it needs of this operand. */
static bool is_origin(const rf_node *node, int arg) {
    return (rf_node_rereads(node) || node->kind == RF_NODE_MERGE || node->kind == RF_NODE_GATHER) &&
           arg == 0;
}

static bool is_table(const rf_node *node, int arg) {
    return !rf_node_streams(node, arg) && !is_origin(node, arg);
}

static bool looks_up_in_a_kernel(const rf_node *node) {
    if (node->kind == RF_NODE_PRODUCT) return true;
    return (node->kind == RF_NODE_LOOKUP || node->kind == RF_NODE_SEARCH) && node->shape.ndim;
}

bool rf_waits_for_pass(const rf_node *node, int arg) {
    const rf_node *operand = node->args[arg];
    if (!operand->shape.ndim || rf_node_streams(node, arg) || needs_no_keeping(operand))
        return false;
    if (node->kind == RF_NODE_CONCAT_ROWS) return false; /* its parts do */
    return !is_origin(node, arg) || operand->kind != RF_NODE_SOURCE;
}

static void need(rf_planner *p, const rf_node *node, int height) {
    if (node->kind == RF_NODE_SOURCE && node->dataset->refusal)
        rf_raise(p->arena, RF_ERR_DATA, node->check_message.at, "%s", node->dataset->refusal);
    rf_numbering_add(p->arena, &p->numbering, node);
    facts(p, node)->live = true;
    facts(p, node)->height = RF_MAX(facts(p, node)->height, height);
}

static void need_whole(rf_planner *p, rf_node *node) {
    need(p, node, 0);
    facts(p, node)->replicated = facts(p, node)->lasts = true;
    facts(p, node)->must_keep |= node->shape.ndim && !needs_no_keeping(node);
}

static void need_pending(rf_planner *p, const rf_pending *value) {
    if (value->kind == RF_VALUE_ARRAY) need_whole(p, value->node);
    for (int i = 0; i < value->count; i++) {
        if (value->kind == RF_VALUE_LIST) need_pending(p, &value->items[i]);
        rf_node *shown = value->kind == RF_VALUE_TEXT ? value->parts[i].scalar : NULL;
        if (shown && shown->shape.ndim)
            need_whole(p, shown);
        else if (shown)
            need(p, shown, 0);
    }
}

static void need_effects(rf_planner *p, rf_goals *goals) {
    const rf_effects *effects = p->effects;
    for (int i = 0; i < effects->datasets.count; i++) {
        const rf_node *node = effects->datasets.at[i].node;
        need(p, node, 0);
        if (!node->shape.ndim) continue;
        /* The file is laid out before its rows come, so the length is needed first. */
        need(p, node->shape.rows->length, 0);
        need(p, rf_root_of(node)->length, 0);
        /* In a plain graph, the dataset's own length follows from those. */
        if (p->is_rewritten) need(p, effects->datasets.at[i].shape.rows->length, 0);
        RF_PUSH(p->brief, *goals,
                (rf_goal){node, 0, RF_TO_FILE, i, .length = node->shape.rows->length});
    }
    for (int i = 0; i < effects->arrays.count; i++) {
        const rf_output_array *array = &effects->arrays.at[i];
        const rf_node *length = array->sink.kind == RF_TO_MEMORY ? array->shape.rows->length : NULL;
        need(p, array->node, 0);
        if (length) need(p, length, 0);
        need(p, rf_root_of(array->node)->length, 0);
        RF_PUSH(p->brief, *goals, (rf_goal){array->node, 0, array->sink.kind, i, .length = length});
    }
    for (int i = 0; i < effects->attributes.count; i++)
        need_pending(p, &effects->attributes.at[i].value);
    for (int i = 0; i < effects->objects.count; i++) need_pending(p, &effects->objects.at[i].text);
    for (int i = 0; i < effects->prints.count; i++) need_pending(p, &effects->prints.at[i].value);
    for (int i = 0; i < effects->assertions.count; i++) {
        need(p, effects->assertions.at[i].holds, 0);
        need_pending(p, &effects->assertions.at[i].message);
    }
}

/* From the last node to the first, so that all of a node's users come before it. */
rf_goals rf_planner_find_goals(rf_planner *p) {
    rf_goals goals = {0};
    need_effects(p, &goals);
    for (int number = p->numbering.nodes.count - 1; number >= 0; number--) {
        const rf_node *node = p->numbering.nodes.at[number];
        if (!facts(p, node)->live) continue;
        int height = facts(p, node)->height;
        if (facts(p, node)->must_keep || node->kind == RF_NODE_AGGREGATE) {
            RF_PUSH(p->brief, goals, (rf_goal){node, .height = height});
            need(p, rf_root_of(node)->length, ++height);
        }
        if (node->kind == RF_NODE_FINISH && node->shape.ndim)
            need(p, node->shape.rows->length, height);
        for (int i = 0; i < node->arg_count; i++) {
            const rf_node *arg = node->args[i];
            need(p, arg, height + (arg->kind == RF_NODE_AGGREGATE && !height));
            facts(p, arg)->lasts |= is_table(node, i) && !looks_up_in_a_kernel(node);
            facts(p, arg)->replicated |= arg->kind == RF_NODE_FINISH && is_table(node, i);
            if (!rf_waits_for_pass(node, i) || arg->kind == RF_NODE_AGGREGATE) continue;
            need(p, arg, RF_MAX(height, 1));
            facts(p, arg)->must_keep = true;
            facts(p, arg)->replicated |= is_table(node, i);
        }
    }
    return goals;
}

void rf_planner_adopt(rf_planner *p) {
    p->brief = p->arena;
    for (int pass = 0; pass < p->drafts.count; pass++) {
        const rf_draft *draft = &p->drafts.at[pass];
        if (draft->root) need(p, draft->root->length, 0);
        for (int i = 0; i < draft->parts.count; i++) need(p, draft->parts.at[i].root->length, 0);
        for (int i = 0; i < draft->goals.count; i++) need(p, draft->goals.at[i].node, 0);
    }
    rf_planner_find_goals(p);
}

/* Finds what a job needs, and orders it into passes. */
#include "plan/planner.h"

#include <assert.h>

/* What the results that one pass leaves for later ones may take, before they have to take turns. */
enum { THRESHOLDS_FOR_RESULTS = 2, LEAST_FOR_RESULTS = 4 << 20 };

typedef RF_LIST(rf_goal) goal_list;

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

/* Whether the node waits for a pass that keeps or accumulates this operand. */
static bool waits_for_pass(const rf_node *node, int arg) {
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

static const rf_rows *root_of(const rf_node *node) {
    return rf_rows_ancestor(node->shape.rows, node->deepest_root);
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

static void need_effects(rf_planner *p, goal_list *goals) {
    const rf_effects *effects = p->effects;
    for (int i = 0; i < effects->datasets.count; i++) {
        const rf_node *node = effects->datasets.at[i].node;
        need(p, node, 0);
        if (!node->shape.ndim) continue;
        /* The file is laid out before its rows come, so the length is needed first. */
        need(p, node->shape.rows->length, 0);
        need(p, root_of(node)->length, 0);
        /* In a plain graph, the dataset's own length follows from those. */
        if (p->is_rewritten) need(p, effects->datasets.at[i].shape.rows->length, 0);
        RF_PUSH(p->arena, *goals,
                (rf_goal){node, 0, RF_TO_FILE, i, .length = node->shape.rows->length});
    }
    for (int i = 0; i < effects->arrays.count; i++) {
        const rf_output_array *array = &effects->arrays.at[i];
        const rf_node *length = array->sink.kind == RF_TO_MEMORY ? array->shape.rows->length : NULL;
        need(p, array->node, 0);
        if (length) need(p, length, 0);
        need(p, root_of(array->node)->length, 0);
        RF_PUSH(p->arena, *goals, (rf_goal){array->node, 0, array->sink.kind, i, .length = length});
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
static goal_list find_goals(rf_planner *p) {
    goal_list goals = {0};
    need_effects(p, &goals);
    for (int number = p->numbering.nodes.count - 1; number >= 0; number--) {
        const rf_node *node = p->numbering.nodes.at[number];
        if (!facts(p, node)->live) continue;
        int height = facts(p, node)->height;
        if (facts(p, node)->must_keep || node->kind == RF_NODE_AGGREGATE) {
            RF_PUSH(p->arena, goals, (rf_goal){node, .height = height});
            need(p, root_of(node)->length, ++height);
        }
        if (node->kind == RF_NODE_FINISH && node->shape.ndim)
            need(p, node->shape.rows->length, height);
        for (int i = 0; i < node->arg_count; i++) {
            const rf_node *arg = node->args[i];
            need(p, arg, height + (arg->kind == RF_NODE_AGGREGATE && !height));
            facts(p, arg)->lasts |= is_table(node, i) && !looks_up_in_a_kernel(node);
            facts(p, arg)->replicated |= arg->kind == RF_NODE_FINISH && is_table(node, i);
            if (!waits_for_pass(node, i) || arg->kind == RF_NODE_AGGREGATE) continue;
            need(p, arg, RF_MAX(height, 1));
            facts(p, arg)->must_keep = true;
            facts(p, arg)->replicated |= is_table(node, i);
        }
    }
    return goals;
}

void rf_planner_adopt(rf_planner *p) {
    for (int pass = 0; pass < p->drafts.count; pass++) {
        const rf_draft *draft = &p->drafts.at[pass];
        need(p, draft->root->length, 0);
        for (int i = 0; i < draft->goals.count; i++) need(p, draft->goals.at[i].node, 0);
    }
    find_goals(p);
}

static bool streams_dataset(const rf_planner *p, const rf_node *node) {
    bool concatenates = node->kind == RF_NODE_CONCAT_ROWS;
    if (node->kind == RF_NODE_GATHER && node->args[0]->kind == RF_NODE_SOURCE) return true;
    if (rf_node_rereads(node) && !concatenates) return node->args[0]->kind == RF_NODE_SOURCE;
    for (int i = 0; i < node->arg_count; i++)
        if ((concatenates || rf_node_streams(node, i)) && facts(p, node->args[i])->reads_dataset)
            return true;
    return node->kind == RF_NODE_SOURCE;
}

static bool is_ready(const rf_planner *p, const rf_node *node) {
    return facts(p, node)->ready_at != RF_NEVER;
}

static bool operands_are_ready(const rf_planner *p, const rf_node *node) {
    for (int i = 0; i < node->arg_count; i++) {
        if (!is_ready(p, node->args[i])) return false;
        if (waits_for_pass(node, i) && facts(p, node->args[i])->done_at == RF_NEVER) return false;
    }
    return node->kind != RF_NODE_FINISH || !node->shape.ndim ||
           is_ready(p, node->shape.rows->length);
}

/* Marks what has become ready, and returns how many nodes are left in `waiting`. */
static int advance(rf_planner *p, const rf_node **waiting, int count, int time) {
    int left = 0;
    rf_planner_count_visits(p, count);
    for (int i = 0; i < count; i++) {
        if (operands_are_ready(p, waiting[i]))
            facts(p, waiting[i])->ready_at = time;
        else
            waiting[left++] = waiting[i];
    }
    return left;
}

static bool goal_is_ready(const rf_planner *p, const rf_goal *goal) {
    const rf_node *node = goal->node;
    return is_ready(p, node) && is_ready(p, root_of(node)->length) &&
           (!goal->length || is_ready(p, goal->length));
}

/* Goals that read no dataset go first: they cost little, and may let a real pass do more. */
static bool is_preliminary(const rf_planner *p, const rf_goal *goal) {
    return goal->height > 0 && !facts(p, goal->node)->reads_dataset;
}

static bool is_long(const rf_rows *rows) {
    return rows->length->kind == RF_NODE_CONST && rows->length->value.i64 > RF_LOCAL_PASS_ELEMENTS;
}

/* Of those, the ones over few rows go first, since a long one may be able to do more after them. */
static int urgency(const rf_planner *p, const rf_goal *goal) {
    return is_preliminary(p, goal) ? INT_MAX - is_long(root_of(goal->node)) : goal->height;
}

/* Of a result that stays in memory, and only until a later pass has used it. */
static int64_t passing_bytes(const rf_planner *p, const rf_goal *goal) {
    if (goal->node->kind != RF_NODE_AGGREGATE) return 0;
    const rf_node *result = goal->node->result;
    int64_t rows = result->shape.dim[0], width = RF_MAX(rf_shape_width(&result->shape), 1);
    if (facts(p, result)->lasts || rows <= 0 || rows > RF_MOST_REPLICATED_CELLS / width) return 0;
    return rows * rf_node_row_bytes(result);
}

/* Whether one pass can do all that is left to do on these many rows. */
static bool can_finish(const rf_planner *p, const goal_list *goals, const rf_rows *root) {
    if (!is_long(root)) return false;
    for (int i = 0; i < goals->count; i++)
        if (root_of(goals->at[i].node) == root && !goal_is_ready(p, &goals->at[i])) return false;
    return true;
}

/* Moves the most urgent ready goal, and all that can share its pass, into a new draft. */
static void draft_next(rf_planner *p, goal_list *goals, int time) {
    const rf_goal *lead = NULL;
    rf_planner_count_visits(p, 2 * goals->count);
    for (int i = 0; i < goals->count; i++) {
        const rf_goal *goal = &goals->at[i];
        if (goal_is_ready(p, goal) && (!lead || urgency(p, goal) > urgency(p, lead))) lead = goal;
    }
    assert(lead);
    rf_draft draft = {.root = root_of(lead->node), .time = time};
    bool preliminary_only = is_preliminary(p, lead) && !can_finish(p, goals, draft.root);
    int64_t threshold = p->graph->broadcast_threshold;
    int64_t spare =
        threshold ? RF_MAX(THRESHOLDS_FOR_RESULTS * threshold, LEAST_FOR_RESULTS) : INT64_MAX;
    int left = 0;
    for (int i = 0; i < goals->count; i++) {
        rf_goal goal = goals->at[i];
        if (!goal_is_ready(p, &goal) || root_of(goal.node) != draft.root ||
            (preliminary_only && !is_preliminary(p, &goal)) || passing_bytes(p, &goal) > spare) {
            goals->at[left++] = goal;
            continue;
        }
        spare -= passing_bytes(p, &goal);
        RF_PUSH(p->arena, draft.goals, goal);
        if (goal.kind == RF_TO_STORE) facts(p, goal.node)->done_at = time;
    }
    goals->count = left;
    RF_PUSH(p->arena, p->drafts, draft);
}

void rf_planner_schedule(rf_planner *p) {
    goal_list goals = find_goals(p);
    const rf_node **waiting = RF_NEW(p->arena, const rf_node *, p->numbering.nodes.count);
    int count = 0;
    for (int number = 0; number < p->numbering.nodes.count; number++) {
        const rf_node *node = p->numbering.nodes.at[number];
        rf_node_facts *its = facts(p, node);
        its->ready_at = its->done_at = its->kept_by = RF_NEVER;
        its->reads_dataset = streams_dataset(p, node);
        if (its->live) waiting[count++] = node;
    }
    for (int time = 0; count = advance(p, waiting, count, time), goals.count; time++)
        draft_next(p, &goals, time);
}

static int pending_time(const rf_planner *p, const rf_pending *text) {
    int time = 0;
    for (int i = 0; text->kind == RF_VALUE_TEXT && i < text->count; i++)
        if (text->parts[i].scalar) time = RF_MAX(time, facts(p, text->parts[i].scalar)->ready_at);
    return time;
}

int rf_planner_assertion_time(const rf_planner *p, const rf_assertion *assertion) {
    int message_time = pending_time(p, &assertion->message);
    return RF_MAX(facts(p, assertion->holds)->ready_at, message_time);
}

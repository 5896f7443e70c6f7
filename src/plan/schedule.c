/* Orders the goals into passes. Each node and each goal counts what it still waits for, so the work
 * is in proportion to the graph however many passes there are. */
#include "plan/sharing.h"

#include <assert.h>
#include <stdlib.h>

/* What the results that one pass leaves for later ones may take, before they have to take turns. */
enum { THRESHOLDS_FOR_RESULTS = 2, LEAST_FOR_RESULTS = 4 << 20 };
/* What a waiter has left once a draft has it. */
enum { DRAFTED = -1 };

typedef RF_LIST(int) numbers;

/* A waiter is a node's id, or a goal's index after those. */
typedef struct {
    int waiter, next; /* `next` is 1 + an index, or 0 */
} wait;

typedef struct {
    rf_planner *p;
    rf_goals goals;
    int first_goal, goals_left, time;
    int *unmet;                    /* by waiter */
    int *until_ready, *until_done; /* by node id: the first of a list of waits */
    RF_LIST(wait) waits;
    numbers freed;       /* waiters with nothing unmet, whose own waiters are yet to hear */
    numbers urgent;      /* a heap of the goals that have become ready, but for small ones */
    numbers *by_root;    /* by row set id: those goals in order, ready or not, until drafted */
    rf_sharing *sharing; /* NULL unless the job has many datasets */
} scheduler;

static rf_node_facts *facts(const rf_planner *p, const rf_node *node) {
    return &p->facts[node->id];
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

/* Goals that read no dataset go first: they cost little, and may let a real pass do more. */
static bool is_preliminary(const rf_planner *p, const rf_goal *goal) {
    return goal->height > 0 && !facts(p, goal->node)->reads_dataset;
}

static bool is_long(const rf_rows *rows) {
    return rows->length->kind == RF_NODE_CONST && rows->length->value.i64 > RF_LOCAL_PASS_ELEMENTS;
}

/* Of those, the ones over few rows go first, since a long one may be able to do more after them. */
static int urgency(const rf_planner *p, const rf_goal *goal) {
    return is_preliminary(p, goal) ? INT_MAX - is_long(rf_root_of(goal->node)) : goal->height;
}

/* Of a result that stays in memory, and only until a later pass has used it. */
static int64_t passing_bytes(const rf_planner *p, const rf_goal *goal) {
    if (goal->node->kind != RF_NODE_AGGREGATE) return 0;
    const rf_node *result = goal->node->result;
    int64_t rows = result->shape.dim[0], width = RF_MAX(rf_shape_width(&result->shape), 1);
    if (facts(p, result)->lasts || rows <= 0 || rows > RF_MOST_REPLICATED_CELLS / width) return 0;
    return rows * rf_node_row_bytes(result);
}

static bool goes_before(const scheduler *s, int a, int b) {
    int first = urgency(s->p, &s->goals.at[a]), second = urgency(s->p, &s->goals.at[b]);
    return first != second ? first > second : a < b;
}

static void push_urgent(scheduler *s, int goal) {
    int place = RF_PUSH(s->p->brief, s->urgent, goal), *heap = s->urgent.at;
    for (; place && goes_before(s, goal, heap[(place - 1) / 2]); place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = goal;
}

static void pop_urgent(scheduler *s) {
    int *heap = s->urgent.at, count = --s->urgent.count, goal = heap[count], place = 0;
    for (int child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && goes_before(s, heap[child + 1], heap[child]);
        if (!goes_before(s, heap[child], goal)) break;
        heap[place] = heap[child];
    }
    heap[place] = goal;
}

static void add_wait(scheduler *s, int waiter, int *list) {
    *list = 1 + RF_PUSH(s->p->brief, s->waits, (wait){waiter, *list});
    s->unmet[waiter]++;
}

static void end_waits(scheduler *s, int list) {
    for (; list; list = s->waits.at[list - 1].next) {
        int waiter = s->waits.at[list - 1].waiter;
        if (!--s->unmet[waiter]) RF_PUSH(s->p->brief, s->freed, waiter);
    }
}

static bool is_shared(const scheduler *s, int goal) {
    return s->sharing && rf_sharing_suits(s->p, &s->goals.at[goal]);
}

static void add_node(scheduler *s, const rf_node *node) {
    for (int i = 0; i < node->arg_count; i++) {
        add_wait(s, node->id, &s->until_ready[node->args[i]->id]);
        if (rf_waits_for_pass(node, i)) add_wait(s, node->id, &s->until_done[node->args[i]->id]);
    }
    if (node->kind == RF_NODE_FINISH && node->shape.ndim)
        add_wait(s, node->id, &s->until_ready[node->shape.rows->length->id]);
    if (!s->unmet[node->id]) RF_PUSH(s->p->brief, s->freed, node->id);
}

static void add_goal(scheduler *s, int index) {
    const rf_goal *goal = &s->goals.at[index];
    const rf_rows *root = rf_root_of(goal->node);
    add_wait(s, s->first_goal + index, &s->until_ready[goal->node->id]);
    add_wait(s, s->first_goal + index, &s->until_ready[root->length->id]);
    if (goal->length) add_wait(s, s->first_goal + index, &s->until_ready[goal->length->id]);
    if (!is_shared(s, index)) RF_PUSH(s->p->brief, s->by_root[root->id], index);
}

/* Marks what has become ready. */
static void advance(scheduler *s) {
    while (s->freed.count) {
        int waiter = s->freed.at[--s->freed.count], goal = waiter - s->first_goal;
        rf_planner_count_visits(s->p, 1);
        if (goal < 0) {
            s->p->facts[waiter].ready_at = s->time;
            end_waits(s, s->until_ready[waiter]);
        } else if (is_shared(s, goal)) {
            rf_sharing_offer(s->sharing, &s->goals.at[goal]);
        } else {
            push_urgent(s, goal);
        }
    }
}

/* Whether one pass can do all that is left to do on these many rows. */
static bool can_finish(const scheduler *s, const rf_rows *root) {
    const numbers *left = &s->by_root[root->id];
    if (!is_long(root)) return false;
    for (int i = 0; i < left->count; i++)
        if (s->unmet[s->first_goal + left->at[i]]) return false;
    return true;
}

static int64_t room_for_results(const rf_planner *p) {
    int64_t threshold = p->graph->broadcast_threshold;
    return threshold ? RF_MAX(THRESHOLDS_FOR_RESULTS * threshold, LEAST_FOR_RESULTS) : INT64_MAX;
}

/* The most urgent ready goal, and all that can share its pass. */
static rf_draft draft_most_urgent(scheduler *s) {
    rf_planner *p = s->p;
    assert(s->urgent.count);
    while (s->unmet[s->first_goal + *s->urgent.at] == DRAFTED) pop_urgent(s);
    const rf_goal *lead = &s->goals.at[*s->urgent.at];
    rf_draft draft = {.root = rf_root_of(lead->node)};
    bool preliminary_only = is_preliminary(p, lead) && !can_finish(s, draft.root);
    int64_t spare = room_for_results(p);
    numbers *others = &s->by_root[draft.root->id];
    int left = 0;
    rf_planner_count_visits(p, 2 * others->count);
    for (int i = 0; i < others->count; i++) {
        const rf_goal *goal = &s->goals.at[others->at[i]];
        int *unmet = &s->unmet[s->first_goal + others->at[i]];
        if (*unmet || (preliminary_only && !is_preliminary(p, goal)) ||
            passing_bytes(p, goal) > spare) {
            others->at[left++] = others->at[i];
            continue;
        }
        spare -= passing_bytes(p, goal);
        RF_PUSH(p->brief, draft.goals, *goal);
        *unmet = DRAFTED;
    }
    others->count = left;
    return draft;
}

/* Small goals go first: they cost little, and may let a larger pass do more. */
static void draft_next(scheduler *s) {
    rf_planner *p = s->p;
    rf_draft draft = s->sharing ? rf_sharing_draft(s->sharing, room_for_results(p)) : (rf_draft){0};
    if (!draft.goals.count) draft = draft_most_urgent(s);
    draft.time = s->time;
    s->goals_left -= draft.goals.count;
    for (int i = 0; i < draft.goals.count; i++) {
        if (draft.goals.at[i].kind != RF_TO_STORE) continue;
        facts(p, draft.goals.at[i].node)->done_at = s->time;
        end_waits(s, s->until_done[draft.goals.at[i].node->id]);
    }
    if (s->sharing && draft.root)
        rf_sharing_take_turns(s->sharing, &draft, &p->drafts);
    else
        RF_PUSH(p->brief, p->drafts, draft);
}

void rf_planner_schedule(rf_planner *p) {
    int nodes = p->graph->nodes.count;
    scheduler s = {p, rf_planner_find_goals(p), .first_goal = nodes};
    s.unmet = RF_NEW(p->brief, int, nodes + s.goals.count);
    s.until_ready = RF_NEW(p->brief, int, nodes);
    s.until_done = RF_NEW(p->brief, int, nodes);
    s.by_root = RF_NEW(p->brief, numbers, p->graph->row_set_count);
    for (int number = 0; number < p->numbering.nodes.count; number++) {
        const rf_node *node = p->numbering.nodes.at[number];
        rf_node_facts *its = facts(p, node);
        rf_planner_count_visits(p, 1);
        its->ready_at = its->done_at = its->kept_by = RF_NEVER;
        its->reads_dataset = streams_dataset(p, node);
        if (its->live) add_node(&s, node);
    }
    s.sharing = rf_sharing_start(p);
    for (; s.goals_left < s.goals.count; s.goals_left++) add_goal(&s, s.goals_left);
    for (; advance(&s), s.goals_left; s.time++) draft_next(&s);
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

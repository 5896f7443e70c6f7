/* Goes through the passes in order, as the runner will, and sees that nothing is used before it is
 * made. A time is the number of passes that have run. */
#include "graph/roots.h"
#include "plan/stored/check.h"

typedef struct {
    int counted_by;  /* the first pass that streams it, and so finds its length */
    int filtered_by; /* the last program so far that has a filter into it */
    int seen_by;     /* the last program so far that streams it */
} rows_facts;

typedef struct {
    rf_planner *p;
    rows_facts *rows;             /* by id */
    bool *is_written, *is_filled; /* by dataset, and by array in memory */
    int pass, program;            /* the second counts the parts of shared passes too */
    const rf_rows *root;
    RF_LIST(const rf_rows *) spaces; /* that the pass streams, but for its root */
} checker;

static rf_node_facts *facts(const checker *c, const rf_node *node) {
    return &c->p->facts[node->id];
}

static void require(const checker *c, bool holds, const rf_node *node, const char *otherwise) {
    if (holds) return;
    if (c->pass == c->p->drafts.count)
        RF_RAISE_IO(c->p->arena, "after the last pass, node %d %s", node->id, otherwise);
    RF_RAISE_IO(c->p->arena, "in pass %d, node %d %s", c->pass, node->id, otherwise);
}

static int after(int pass) { return pass == RF_NEVER ? RF_NEVER : pass + 1; }

/* The time from which rows of an array can be fetched. */
static int fetchable_at(const checker *c, const rf_node *array) {
    if (array->kind == RF_NODE_SOURCE || array->kind == RF_NODE_LITERAL) return 0;
    return after(array->kind == RF_NODE_FINISH ? facts(c, array->args[0])->done_at
                                               : facts(c, array)->kept_by);
}

/* The time from which every rank has a scalar, or all of an array. */
static int held_at(const checker *c, const rf_node *node) {
    if (node->kind == RF_NODE_CONST || node->kind == RF_NODE_LITERAL) return 0;
    if (node->shape.ndim && !facts(c, node)->replicated) return RF_NEVER;
    if (node->kind == RF_NODE_FINISH) return after(facts(c, node->args[0])->done_at);
    if (node->shape.ndim) return after(facts(c, node)->kept_by);
    int time = 0;
    for (int i = 0; i < node->arg_count; i++)
        time = RF_MAX(time, facts(c, node->args[i])->ready_at);
    return time;
}

static void need_held(const checker *c, const rf_node *node) {
    require(c, facts(c, node)->ready_at <= c->pass, node, "is needed before it is made");
}

static void need_length(const checker *c, const rf_rows *rows) {
    if (c->rows[rows->id].counted_by >= c->pass) need_held(c, rows->length);
}

static void need_origin(const checker *c, const rf_node *origin) {
    require(c, fetchable_at(c, origin) <= c->pass, origin, "is read before it is kept");
}

static bool reads_origin(const rf_node *node) {
    return node->kind == RF_NODE_SLICE || node->kind == RF_NODE_STRIDED ||
           node->kind == RF_NODE_MERGE || node->kind == RF_NODE_GATHER;
}

/* The operands that do not stream beside the node. */
static void need_operands(const checker *c, const rf_node *node) {
    for (int i = 0; i < node->arg_count; i++) {
        const rf_node *arg = node->args[i];
        if (i == 0 && reads_origin(node))
            need_origin(c, arg);
        else if (node->kind == RF_NODE_CONCAT_ROWS && arg->shape.ndim)
            need_operands(c, arg);
        else if (!rf_node_streams(node, i))
            need_held(c, arg);
    }
    if (node->kind == RF_NODE_GATHER) need_length(c, node->args[0]->shape.rows);
}

static void add_spaces(checker *c, const rf_node *node) {
    for (const rf_rows *rows = node->shape.rows; rows != c->root; rows = rows->parent) {
        require(c, rows != NULL, node, "is not on the rows that the pass streams");
        if (c->rows[rows->id].seen_by == c->program) return;
        c->rows[rows->id].seen_by = c->program;
        RF_PUSH(c->p->arena, c->spaces, rows);
    }
}

static void stream(checker *c, const rf_node *node) {
    if (!rf_planner_visit(c->p, node)) return;
    add_spaces(c, node);
    if (rf_planner_fetches(c->p, c->pass, c->root, node)) {
        require(c, node->shape.rows == c->root, node, "is not on the rows that the pass reads");
        if (rf_node_rereads(node) || node->kind == RF_NODE_MERGE)
            need_operands(c, node);
        else
            need_origin(c, node);
        return;
    }
    if (node->kind == RF_NODE_FILTER) c->rows[node->shape.rows->id].filtered_by = c->program;
    need_operands(c, node);
    for (int i = 0; i < node->arg_count; i++)
        if (rf_node_streams(node, i)) stream(c, node->args[i]);
}

/* Runs with the same keys have one holder, which is the keys themselves if those are among them. */
static void check_key_holder(const checker *c, const rf_goal *goal, rf_map *holders) {
    const rf_node *runs = goal->node, *holder = goal->key_holder;
    void **agreed = rf_map_slot(c->p->arena, holders, (int[]){(int)runs->kind, runs->args[1]->id},
                                2 * sizeof(int));
    if (!*agreed) *agreed = (void *)holder;
    require(c,
            *agreed == holder && holder->kind == runs->kind && holder->args[1] == runs->args[1] &&
                facts(c, holder)->kept_by == c->pass && facts(c, holder)->visit == c->p->walks &&
                (runs->args[0] != runs->args[1] || holder == runs),
            runs, "has its keys in the wrong place");
}

static void check_pass(checker *c, const rf_draft *draft) {
    rf_map holders = {0};
    bool is_part = !c->p->drafts.at[c->pass].root;
    c->program++;
    c->root = draft->root;
    c->spaces.count = 0;
    c->p->walks++;
    need_length(c, c->root);
    for (int i = 0; i < draft->goals.count; i++) {
        const rf_goal *goal = &draft->goals.at[i];
        const rf_node *node = goal->node;
        stream(c, node);
        if (node->kind == RF_NODE_AGGREGATE && node->result->shape.ndim)
            need_length(c, node->result->shape.rows);
        rows_facts *kept = &c->rows[node->shape.rows->id];
        if (is_part && rf_goal_keeps(goal) && !rf_node_is_runs(node))
            kept->counted_by = RF_MIN(kept->counted_by, c->pass);
        if (goal->kind == RF_TO_FILE)
            need_length(c, c->p->effects->datasets.at[goal->target].shape.rows);
        if (goal->kind == RF_TO_MEMORY)
            need_length(c, c->p->effects->arrays.at[goal->target].shape.rows);
    }
    for (int i = 0; i < draft->goals.count; i++)
        if (draft->goals.at[i].key_holder) check_key_holder(c, &draft->goals.at[i], &holders);
    for (int i = 0; i < c->spaces.count; i++) {
        const rf_rows *rows = c->spaces.at[i];
        rows_facts *known = &c->rows[rows->id];
        if (rows->mask) require(c, known->filtered_by == c->program, rows->mask, "filters nothing");
        if (!is_part) known->counted_by = RF_MIN(known->counted_by, c->pass);
    }
}

static bool can_be_kept(const rf_node *node) {
    return node->kind != RF_NODE_ACCUMULATOR && node->kind != RF_NODE_BUNDLE &&
           node->kind != RF_NODE_FINISH && node->kind != RF_NODE_LITERAL;
}

static void note_goal(checker *c, const rf_goal *goal) {
    const rf_node *node = goal->node;
    require(c, node->shape.ndim > 0, node, "has no rows");
    if (goal->kind != RF_TO_STORE) {
        bool *is_done = &(goal->kind == RF_TO_FILE ? c->is_written : c->is_filled)[goal->target];
        require(c, !*is_done, node, "is written again");
        *is_done = true;
        return;
    }
    require(c, can_be_kept(node), node, "cannot be kept");
    require(c, facts(c, node)->done_at == RF_NEVER, node, "is made again");
    facts(c, node)->done_at = c->pass;
    if (rf_goal_keeps(goal)) facts(c, node)->kept_by = c->pass;
    facts(c, rf_goal_keeps(goal) ? node : node->result)->replicated = goal->replicated;
}

static void find_times(checker *c) {
    const rf_planner *p = c->p;
    for (int id = 0; id < p->graph->nodes.count; id++) {
        p->facts[id].done_at = p->facts[id].kept_by = RF_NEVER;
        p->facts[id].replicated = false;
    }
    for (c->pass = 0; c->pass < p->drafts.count; c->pass++)
        for (int i = 0; i < p->drafts.at[c->pass].goals.count; i++)
            note_goal(c, &p->drafts.at[c->pass].goals.at[i]);
    for (int id = 0; id < p->graph->nodes.count; id++)
        p->facts[id].ready_at = held_at(c, p->graph->nodes.at[id]);
}

static rf_node *need_root(void *context, rf_node *root) {
    need_held(context, root);
    return root;
}

/* All that is not written by a pass is evaluated on the host. */
static void check_effects(checker *c) {
    rf_effects rest = *c->p->effects;
    for (int i = 0; i < rest.datasets.count; i++) {
        const rf_node *node = rest.datasets.at[i].node;
        if (node->shape.ndim)
            require(c, c->is_written[i], node, "has not been written");
        else
            need_held(c, node);
    }
    for (int i = 0; i < rest.arrays.count; i++)
        require(c, c->is_filled[i], rest.arrays.at[i].node, "has not been written");
    rest.datasets.count = rest.arrays.count = 0;
    rf_effects_map_roots(c->p->arena, &rest, &(rf_root_mapping){c, .node = need_root});
}

void rf_check_passes(rf_planner *p) {
    checker c = {p, RF_NEW(p->arena, rows_facts, p->graph->row_set_count),
                 .is_written = RF_NEW(p->arena, bool, p->effects->datasets.count),
                 .is_filled = RF_NEW(p->arena, bool, p->effects->arrays.count)};
    for (int id = 0; id < p->graph->row_set_count; id++)
        c.rows[id] = (rows_facts){RF_NEVER, RF_NEVER, RF_NEVER};
    find_times(&c);
    for (c.pass = 0; c.pass < p->drafts.count; c.pass++) {
        const rf_draft *draft = &p->drafts.at[c.pass];
        if (draft->root) check_pass(&c, draft);
        for (int i = 0; i < draft->parts.count; i++) check_pass(&c, &draft->parts.at[i]);
    }
    check_effects(&c);
    p->visits = 0; /* lowering has the whole limit */
}

/* Keep or recompute: a pass that would stream again what an earlier one streamed can instead start
 * from arrays that the earlier one keeps. Whichever moves fewer bytes is chosen. */
#include "plan/planner.h"

/* What a mask keeps is not known in advance. Under a half, keeping the rows that pass wins over
 * reading and decoding a table again, even with a few other columns beside it. */
#define ASSUMED_FRACTION_KEPT 0.4
/* So that long chains of arithmetic are not repeated in pass after pass. */
#define BYTES_PER_OPERATION (1.0 / 16)
/* Drawing by rejection, ordering a row or multiplying matrices costs more than keeping the result.
 */
#define COSTLY_PER_BYTE 4

typedef RF_LIST(const rf_node *) node_list;

typedef struct {
    rf_planner *p;
    rf_drafts final;
    const rf_draft *draft; /* the pass being decided; it will be number final.count or later */
    int earlier;           /* the last final pass that streamed the same root */
    rf_map fetched_by;     /* by origin: 1 + the last final pass known to fetch it */
    /* These hold 1 + the number of a final pass, or 0. */
    int *last_on_root, *last_with_source; /* by row set id; and by a goal's newest_source */
    RF_LIST(int) before;                  /* by pass: the one before it on its root */
} chooser;

static bool fetches(const chooser *c, const rf_rows *root, const rf_node *node) {
    return rf_planner_fetches(c->p, c->final.count, root, node);
}

static double bytes_per_root_row(const chooser *c, const rf_node *node) {
    double bytes = (double)rf_node_row_bytes(node);
    for (const rf_rows *rows = node->shape.rows; rows != c->draft->root; rows = rows->parent)
        bytes *= rows->mask ? ASSUMED_FRACTION_KEPT : (double)rows->factor;
    return bytes;
}

/* The leaves of a dataset are decoded together, so fetching one is fetching all. */
static int *last_fetch(chooser *c, const rf_node *node) {
    const void *origin = node->kind == RF_NODE_SOURCE ? (const void *)node->dataset->handle : node;
    void **slot = rf_map_slot(c->p->brief, &c->fetched_by, &origin, sizeof origin);
    if (!*slot) *slot = RF_NEW(c->p->brief, int, 1);
    return *slot;
}

/* Fetching costs extra only if the earlier pass has done it already. */
static double fetch_cost(chooser *c, const rf_node *node) {
    if (!rf_node_is_fetched(node)) return bytes_per_root_row(c, node);
    return *last_fetch(c, node) == c->earlier + 1 ? bytes_per_root_row(c, node) : 0;
}

static double own_cost(const chooser *c, const rf_node *node) {
    /* Spans are read one by one only where that costs less than keeping them. */
    if (node->kind == RF_NODE_GATHER && !node->span_rows) return 2 * bytes_per_root_row(c, node);
    if (node->kind == RF_NODE_FIND) return 2 * bytes_per_root_row(c, node);
    bool rejects =
        node->kind == RF_NODE_MAP && rf_op_is_random(node->op) && node->op >= RF_OP_RANDOM_GAMMA;
    bool searches_rows = node->kind == RF_NODE_ROW_SELECT && node->line_op != RF_LINE_TAKE;
    return rejects || searches_rows || node->kind == RF_NODE_PRODUCT
               ? COSTLY_PER_BYTE * bytes_per_root_row(c, node)
               : BYTES_PER_OPERATION;
}

/* The cost of streaming the node from `root`, for the nodes that this walk has not yet seen. */
static double stream_cost(chooser *c, const rf_rows *root, const rf_node *node) {
    if (!rf_planner_visit(c->p, node)) return 0;
    if (fetches(c, root, node)) return fetch_cost(c, node);
    double cost = own_cost(c, node);
    for (int i = 0; i < node->arg_count; i++)
        if (rf_node_streams(node, i)) cost += stream_cost(c, root, node->args[i]);
    return cost;
}

static bool is_generated_on(const rf_node *node, const rf_rows *root) {
    if (!node->addressable || node->shape.rows != root) return false;
    return root->depth ? node->shallowest_root == 0 : !node->from_data;
}

/* Whether it only widens a computed array, which is then the cheaper one to keep. */
static bool widens(const chooser *c, const rf_rows *root, const rf_node *node) {
    return c->p->is_rewritten && node->kind == RF_NODE_MAP && node->op == RF_OP_CAST &&
           rf_dtype_size(node->op_type) < rf_dtype_size(node->dtype) &&
           !fetches(c, root, node->args[0]);
}

/* Adds to `frontier` the last nodes on `root` that the earlier pass could compute, such that the
 * node needs nothing before them. False if it also needs something from above `root`. */
static bool find_frontier(chooser *c, const rf_rows *root, const rf_node *node,
                          node_list *frontier) {
    if (node->shape.rows->depth < root->depth) return false;
    if (!rf_planner_visit(c->p, node) || is_generated_on(node, root)) return true;
    if (fetches(c, root, node)) return node->shape.rows == root;
    if (node->shape.rows == root && node->kind != RF_NODE_AGGREGATE &&
        node->kind != RF_NODE_ACCUMULATOR && node->kind != RF_NODE_BUNDLE &&
        !widens(c, root, node) && c->p->facts[node->id].ready_at <= c->final.at[c->earlier].time) {
        if (node->kind != RF_NODE_IOTA && node->kind != RF_NODE_FULL)
            RF_PUSH(c->p->brief, *frontier, node);
        return true;
    }
    for (int i = 0; i < node->arg_count; i++)
        if (rf_node_streams(node, i) && !find_frontier(c, root, node->args[i], frontier))
            return false;
    return true;
}

/* The deepest root that the goal could start from. What that takes is added to `frontier`. */
static const rf_rows *deepest_start(chooser *c, const rf_goal *goal, node_list *frontier) {
    const rf_rows *root = goal->node->shape.rows;
    if (goal->node->addressable && !c->p->facts[goal->node->id].reads_dataset)
        return c->draft->root;
    for (int before = frontier->count;; root = root->parent) {
        c->p->walks++;
        frontier->count = before;
        if (find_frontier(c, root, goal->node, frontier)) return root;
    }
}

static void note_fetches(chooser *c, int pass, const rf_node *node) {
    if (!rf_planner_visit(c->p, node)) return;
    if (rf_planner_fetches(c->p, pass, c->final.at[pass].root, node)) {
        *last_fetch(c, node) = pass + 1;
        return;
    }
    for (int i = 0; i < node->arg_count; i++)
        if (rf_node_streams(node, i)) note_fetches(c, pass, node->args[i]);
}

/* Where many datasets of one length take turns, it is the turn that had this draft's. */
static int last_alike(const chooser *c) {
    int source = c->p->facts[c->draft->goals.at->node->id].newest_source;
    int pass = c->p->has_many_datasets && source ? c->last_with_source[source] - 1 : -1;
    if (pass >= 0 && c->final.at[pass].root == c->draft->root) return pass;
    return c->last_on_root[c->draft->root->id] - 1;
}

static int find_earlier(chooser *c) {
    if (!c->final.count) return -1;
    for (int pass = last_alike(c); pass >= 0; pass = c->before.at[pass] - 1) {
        const rf_draft *draft = &c->final.at[pass];
        c->p->walks++;
        for (int i = 0; i < draft->goals.count; i++) note_fetches(c, pass, draft->goals.at[i].node);
        for (int i = 0; i < draft->goals.count; i++)
            if (draft->goals.at[i].node->from_data) return pass;
    }
    return -1;
}

static double streaming_cost(chooser *c, const rf_rows *const *roots) {
    double cost = 0;
    c->p->walks++;
    for (int i = 0; i < c->draft->goals.count; i++)
        cost += stream_cost(c, roots[i], c->draft->goals.at[i].node);
    return cost;
}

/* Moves the goals' `roots` down, and has the earlier pass keep what they start from, if it pays. */
static void consider_keeping(chooser *c, const rf_rows **roots) {
    rf_planner *p = c->p;
    int goal_count = c->draft->goals.count;
    double recomputing = streaming_cost(c, roots), keeping = 0;

    const rf_rows **deeper = RF_NEW(p->brief, const rf_rows *, goal_count);
    node_list frontier = {0}, kept = {0};
    for (int i = 0; i < goal_count; i++)
        deeper[i] = deepest_start(c, &c->draft->goals.at[i], &frontier);
    for (int i = 0; i < frontier.count; i++) {
        if (p->facts[frontier.at[i]->id].kept_by != RF_NEVER) continue;
        p->facts[frontier.at[i]->id].kept_by = c->earlier;
        RF_PUSH(p->brief, kept, frontier.at[i]);
        keeping += bytes_per_root_row(c, frontier.at[i]);
    }
    bool pays = keeping + streaming_cost(c, deeper) <= recomputing;
    for (int i = 0; i < kept.count; i++) {
        if (pays)
            RF_PUSH(p->arena, c->final.at[c->earlier].goals, (rf_goal){.node = kept.at[i]});
        else
            p->facts[kept.at[i]->id].kept_by = RF_NEVER;
    }
    for (int i = 0; pays && i < goal_count; i++) roots[i] = deeper[i];
}

static void add_final(chooser *c, rf_draft pass) {
    RF_PUSH(c->p->brief, c->before, pass.root ? c->last_on_root[pass.root->id] : 0);
    RF_PUSH(c->p->arena, c->final, pass);
    if (!pass.root) return;
    c->last_on_root[pass.root->id] = c->final.count;
    for (int i = 0; i < pass.goals.count; i++)
        c->last_with_source[c->p->facts[pass.goals.at[i].node->id].newest_source] = c->final.count;
}

/* False if an earlier pass keeps it already. */
static bool takes_goal(chooser *c, const rf_goal *goal) {
    if (!rf_goal_keeps(goal)) return true;
    if (c->p->facts[goal->node->id].kept_by != RF_NEVER) return false;
    c->p->facts[goal->node->id].kept_by = c->final.count;
    return true;
}

/* Small arrays are computed again, so that memory does not grow with their number. */
static void finalise_shared(chooser *c) {
    const rf_draft *draft = c->draft;
    rf_draft pass = {.time = draft->time};
    pass.goals.at = RF_NEW(c->p->arena, rf_goal, pass.goals.capacity = draft->goals.count);
    pass.parts.at = RF_NEW(c->p->arena, rf_draft, pass.parts.capacity = draft->parts.count);
    for (const rf_draft *old = draft->parts.at; old < draft->parts.at + draft->parts.count; old++) {
        rf_draft part = {old->root, .goals.at = pass.goals.at + pass.goals.count};
        for (int i = 0; i < old->goals.count; i++)
            if (takes_goal(c, &old->goals.at[i]))
                part.goals.at[part.goals.count++] = old->goals.at[i];
        pass.goals.count += part.goals.count;
        if (part.goals.count) pass.parts.at[pass.parts.count++] = part;
    }
    if (pass.goals.count) add_final(c, pass);
}

/* One final pass for each root that the draft's goals now have. */
static void finalise(chooser *c, const rf_rows **roots) {
    const rf_draft *draft = c->draft;
    for (int lead = 0; lead < draft->goals.count; lead++) {
        rf_draft pass = {.root = roots[lead], .time = draft->time};
        for (int i = lead; pass.root && i < draft->goals.count; i++) {
            if (roots[i] != pass.root) continue;
            roots[i] = NULL;
            const rf_goal *goal = &draft->goals.at[i];
            if (takes_goal(c, goal)) RF_PUSH(c->p->arena, pass.goals, *goal);
        }
        if (pass.goals.count) add_final(c, pass);
    }
}

void rf_planner_choose_keeps(rf_planner *p) {
    chooser c = {.p = p,
                 .last_on_root = RF_NEW(p->brief, int, p->graph->row_set_count),
                 .last_with_source = RF_NEW(p->brief, int, p->graph->nodes.count + 1)};
    for (int i = 0; i < p->drafts.count; i++) {
        c.draft = &p->drafts.at[i];
        if (!c.draft->root) {
            finalise_shared(&c);
            continue;
        }
        const rf_rows **roots = RF_NEW(p->brief, const rf_rows *, c.draft->goals.count);
        for (int g = 0; g < c.draft->goals.count; g++) roots[g] = c.draft->root;
        c.earlier = find_earlier(&c);
        if (c.earlier >= 0) consider_keeping(&c, roots);
        finalise(&c, roots);
    }
    p->drafts = c.final;
}

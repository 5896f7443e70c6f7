#include "plan/sharing.h"

#include "base/source.h"

#include <math.h>
#include <stdlib.h>

enum {
    SMALL_ELEMENTS = 1 << 20, /* in any one array, and in all that is read for it */
    /* No checkpoint is saved within a shared pass, so it should take well under a second. */
    MOST_GOALS = 1024,
    MOST_ELEMENTS = 1 << 24,
    DATASETS_IN_A_PART = 8,
    DATASETS_IN_A_TURN = 64,
    /* Where goals have datasets in common, reading those again adds one part in so many. */
    TIMES_THE_FIRST_GOAL = 8,
    ELEMENTS_TO_FETCH = 1 << 12, /* what starting a read is worth */
};

/* Upper bounds, which may be infinite. */
typedef struct {
    float size; /* of an array, its elements; of a scalar, its magnitude */
    float read; /* the elements that streaming it fetches, perhaps counted more than once */
} bounds;

/* A goal, with what orders it. */
typedef struct {
    int root, newest_source;
    const rf_goal *goal;
} keyed_goal;

struct rf_sharing {
    rf_planner *p;
    bounds *of; /* by node id */
    RF_LIST(keyed_goal) offered;
    int sorted;     /* so many of those were offered before the last draft */
    rf_map visited; /* by dataset: the last walk that came by */
};

static bool is_for_any_thread(const rf_dataset_info *dataset) {
    const rf_array_source *source = dataset->handle;
    if (!source) return true;
    if (source->gpu_number || source->stored) return false;
    const rf_rows_in_memory *rows = source->in_memory;
    return rows ? !rows->on_device && !rows->rank_rows : source->ops->reads_files;
}

static float most_rows(const rf_sharing *s, const rf_rows *rows) {
    if (!rows->parent) return s->of[rows->length->id].size;
    return most_rows(s, rows->parent) * (rows->mask ? 1 : (float)rows->factor);
}

/* Only what lengths are usually made of is followed. */
static float most_magnitude(const rf_sharing *s, const rf_node *node) {
    if (node->dtype == RF_BOOL) return 1;
    if (node->dtype != RF_I64) return INFINITY;
    if (node->kind == RF_NODE_CONST) return fabsf((float)node->value.i64);
    if (node->kind == RF_NODE_CHECK) return s->of[node->args[0]->id].size;
    const rf_node *counted = rf_node_counting_accumulator(node);
    if (counted && !counted->args[RF_ACCUMULATOR_EARLIER]->shape.ndim)
        return s->of[counted->id].size;
    if (node->kind != RF_NODE_MAP) return INFINITY;
    float sum = 0, product = 1, most = 0;
    for (int i = 0; i < node->arg_count; i++) {
        float size = s->of[node->args[i]->id].size;
        sum += size;
        product *= RF_MAX(size, 1);
        most = RF_MAX(most, size);
    }
    switch (node->op) {
    case RF_OP_ADD:
    case RF_OP_SUB: return sum;
    case RF_OP_MUL: return product;
    case RF_OP_CAST:
    case RF_OP_FLOOR_DIV:
    case RF_OP_MINIMUM:
    case RF_OP_MAXIMUM:
    case RF_OP_WHERE: return most;
    default: return INFINITY;
    }
}

/* Whether the node takes rows of this operand from where they lie. */
static bool fetches_from(const rf_node *node, int arg) {
    if (node->kind == RF_NODE_CONCAT_ROWS) return node->args[arg]->shape.ndim;
    return !arg && (rf_node_rereads(node) || node->kind == RF_NODE_GATHER);
}

static void examine(rf_sharing *s, const rf_node *node) {
    rf_node_facts *facts = &s->p->facts[node->id];
    bounds *own = &s->of[node->id];
    if (!node->shape.ndim) {
        own->size = most_magnitude(s, node);
        return;
    }
    own->size = most_rows(s, node->shape.rows) * (float)RF_MAX(rf_shape_width(&node->shape), 1);
    if (rf_node_is_fetched(node)) own->read = own->size + ELEMENTS_TO_FETCH;
    facts->is_small = node->kind != RF_NODE_SOURCE || is_for_any_thread(node->dataset);
    if (node->kind == RF_NODE_SOURCE) facts->newest_source = 1 + node->id;
    float most_read = 0;
    for (int i = 0; i < node->arg_count; i++) {
        const rf_node *arg = node->args[i];
        const rf_node_facts *its = &s->p->facts[arg->id];
        if (arg->shape.ndim)
            facts->newest_source = RF_MAX(facts->newest_source, its->newest_source);
        if (fetches_from(node, i) && arg->kind == RF_NODE_SOURCE) {
            facts->is_small &= is_for_any_thread(arg->dataset);
        } else if (rf_node_streams(node, i) ||
                   (node->kind == RF_NODE_CONCAT_ROWS && arg->shape.ndim)) {
            facts->is_small &= its->is_small;
            /* Operands that end in one source mostly read the same ones. */
            bool is_new = !i || s->p->facts[node->args[0]->id].newest_source != its->newest_source;
            if (is_new) own->read += s->of[arg->id].read;
            most_read = RF_MAX(most_read, s->of[arg->id].read);
        }
    }
    own->read = RF_MAX(own->read, most_read);
    facts->is_small &= own->size <= SMALL_ELEMENTS && own->read <= 2 * SMALL_ELEMENTS;
}

/* The leaves of one dataset are read together, and so count as one. */
static bool meets_dataset(rf_sharing *s, const rf_node *source) {
    const void *dataset = source->dataset->handle ? (void *)source->dataset->handle : source;
    void **slot = rf_map_slot(s->p->brief, &s->visited, &dataset, sizeof dataset);
    if (!*slot) *slot = RF_NEW(s->p->brief, int, 1);
    bool is_first = *(int *)*slot != s->p->walks;
    *(int *)*slot = s->p->walks;
    return is_first;
}

rf_sharing *rf_sharing_start(rf_planner *p) {
    rf_sharing s = {.p = p};
    int datasets = 0, many = p->graph->many_datasets ? p->graph->many_datasets : RF_MANY_DATASETS;
    p->walks++;
    for (int i = 0; p->is_rewritten && i < p->numbering.nodes.count && datasets < many; i++) {
        const rf_node *node = p->numbering.nodes.at[i];
        if (node->kind == RF_NODE_SOURCE) datasets += meets_dataset(&s, node);
    }
    if (!(p->has_many_datasets = datasets == many)) return NULL;
    s.of = RF_NEW(p->brief, bounds, p->graph->nodes.count);
    for (int i = 0; i < p->numbering.nodes.count; i++) examine(&s, p->numbering.nodes.at[i]);
    return rf_arena_copy(p->brief, &s, sizeof s);
}

bool rf_sharing_suits(const rf_planner *p, const rf_goal *goal) {
    if (goal->kind == RF_TO_CALLBACK || goal->kind == RF_TO_PERSISTED) return false;
    if (goal->kind == RF_TO_MEMORY && p->effects->arrays.at[goal->target].sink.on_device)
        return false;
    return p->facts[goal->node->id].is_small;
}

static keyed_goal keyed(const rf_sharing *s, const rf_goal *goal) {
    return (keyed_goal){rf_root_of(goal->node)->id, s->p->facts[goal->node->id].newest_source,
                        goal};
}

static int by_source(const void *left, const void *right) {
    const keyed_goal *a = left, *b = right;
    if (a->newest_source != b->newest_source) return a->newest_source - b->newest_source;
    return (a->goal > b->goal) - (a->goal < b->goal);
}

static int by_source_backwards(const void *a, const void *b) { return by_source(b, a); }

static int by_root(const void *left, const void *right) {
    const keyed_goal *a = left, *b = right;
    return a->root != b->root ? a->root - b->root : by_source(a, b);
}

/* The datasets that streaming the node adds to the current walk. */
static int new_datasets(rf_sharing *s, const rf_node *node) {
    if (!rf_planner_visit(s->p, node)) return 0;
    if (node->kind == RF_NODE_SOURCE) return meets_dataset(s, node);
    int count = 0;
    for (int i = 0; i < node->arg_count; i++)
        if (rf_node_streams(node, i) ||
            (fetches_from(node, i) &&
             (node->kind == RF_NODE_CONCAT_ROWS || node->args[i]->kind == RF_NODE_SOURCE)))
            count += new_datasets(s, node->args[i]);
    return count;
}

/* How many of the goals, from the first on, go in one program. */
static int goals_together(rf_sharing *s, const keyed_goal *goals, int count, int usual_datasets) {
    s->p->walks++;
    int datasets = new_datasets(s, goals->goal->node), taken = 1;
    int most = RF_MAX(usual_datasets, TIMES_THE_FIRST_GOAL * datasets);
    for (; taken < count && goals[taken].root == goals->root; taken++) {
        int more = new_datasets(s, goals[taken].goal->node);
        if (more && datasets >= most) break;
        datasets += more;
    }
    return taken;
}

/* Sorts the goals, and adds drafts that have them in that order, in the array that it returns. */
static rf_goal *divide(rf_sharing *s, keyed_goal *goals, int count, int usual_datasets, int time,
                       rf_drafts *to) {
    rf_goal *sorted = RF_NEW(s->p->brief, rf_goal, count);
    qsort(goals, (size_t)count, sizeof *goals, by_root);
    for (int i = 0; i < count; i++) sorted[i] = *goals[i].goal;
    for (int first = 0, taken; first < count; first += taken) {
        taken = goals_together(s, goals + first, count - first, usual_datasets);
        rf_draft draft = {
            rf_root_of(sorted[first].node), {sorted + first, taken, taken}, .time = time};
        RF_PUSH(s->p->brief, *to, draft);
    }
    return sorted;
}

void rf_sharing_take_turns(rf_sharing *s, const rf_draft *draft, rf_drafts *to) {
    keyed_goal *goals = RF_NEW(s->p->brief, keyed_goal, draft->goals.count);
    for (int i = 0; i < draft->goals.count; i++) goals[i] = keyed(s, &draft->goals.at[i]);
    divide(s, goals, draft->goals.count, DATASETS_IN_A_TURN, draft->time, to);
}

void rf_sharing_offer(rf_sharing *s, const rf_goal *goal) {
    RF_PUSH(s->p->brief, s->offered, keyed(s, goal));
}

static float kept_bytes(const rf_sharing *s, const rf_goal *goal) {
    const rf_node *kept = goal->node->kind == RF_NODE_AGGREGATE ? goal->node->result : goal->node;
    if (goal->kind != RF_TO_STORE || !kept->shape.ndim) return 0;
    return RF_MIN(s->of[kept->id].size, SMALL_ELEMENTS) * (float)rf_dtype_size(kept->dtype);
}

rf_draft rf_sharing_draft(rf_sharing *s, int64_t room) {
    if (!s->offered.count) return (rf_draft){0};
    keyed_goal *end = s->offered.at + s->offered.count, *first = end;
    qsort(s->offered.at + s->sorted, (size_t)(s->offered.count - s->sorted), sizeof *end,
          by_source_backwards);
    float elements = 0, bytes = 0;
    while (first > s->offered.at && end - first < MOST_GOALS && elements < MOST_ELEMENTS &&
           bytes < (float)room) {
        const rf_goal *goal = (--first)->goal;
        elements += RF_MAX(s->of[goal->node->id].size, s->of[goal->node->id].read);
        bytes += kept_bytes(s, goal);
    }
    int count = (int)(end - first);
    s->sorted = s->offered.count -= count;
    rf_drafts parts = {0};
    rf_goal *goals = divide(s, first, count, DATASETS_IN_A_PART, 0, &parts);
    return (rf_draft){.goals = {goals, count, count},
                      .parts = {parts.at, parts.count, parts.capacity}};
}

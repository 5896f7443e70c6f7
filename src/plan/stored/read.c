/* Reads a plan's text. Each line may refer only to earlier ones, and is checked before it is used.
 */
#include "base/scanner.h"
#include "graph/roots.h"
#include "plan/stored/check.h"
#include "plan/stored/stored.h"
#include "plan/stored/words.h"

typedef struct {
    rf_scanner scanner;
    rf_arena *arena;
    const rf_plain_graph *plain;
    rf_plan *plan;
    rf_graph *graph; /* the plan's, whose ids are the numbers in the text */
    RF_LIST(rf_rows *) row_sets;
    RF_LIST(rf_node *) operands; /* of the node being read */
    rf_node_pair last_root;      /* and the plain node that it stands for */
    rf_drafts drafts;
    RF_LIST(rf_slot_keys) slots;
} reader;

static bool takes(reader *r, const char *bytes) { return rf_scan_takes(&r->scanner, bytes); }

static void expect(reader *r, const char *bytes) { rf_scan_expect(&r->scanner, bytes); }

static int64_t number(reader *r) { return rf_scan_number(&r->scanner); }

static int64_t number_below(reader *r, int64_t limit) {
    int64_t value = number(r);
    if (value < 0 || value >= limit) rf_scan_refuse(&r->scanner);
    return value;
}

static rf_node *node_at(reader *r) {
    int64_t index = number_below(r, r->graph->nodes.count);
    return r->graph->nodes.at[index];
}

static const rf_rows *rows_at(reader *r) {
    int64_t index = number_below(r, r->row_sets.count);
    return r->row_sets.at[index];
}

static const rf_node *plain_node_at(reader *r) {
    int64_t index = number_below(r, r->plain->numbering.nodes.count);
    return r->plain->numbering.nodes.at[index];
}

/* The value of the word that comes next, which it moves past, or -1. */
static int takes_word(reader *r, rf_vocabulary *vocabulary) {
    rf_scanner *s = &r->scanner;
    const char *first = s->at;
    for (int value = 0; vocabulary(value); value++) {
        if (takes(r, vocabulary(value)) && s->at < s->end && (*s->at == ' ' || *s->at == '\n'))
            return value;
        s->at = first;
    }
    return -1;
}

static int word(reader *r, rf_vocabulary *vocabulary) {
    expect(r, " ");
    int value = takes_word(r, vocabulary);
    if (value < 0) rf_scan_refuse(&r->scanner);
    return value;
}

/* rows: "rows" length ("of" parent ("where" mask | "times" factor))? */
static void read_rows(reader *r) {
    rf_rows rows = {.id = r->row_sets.count, .length = node_at(r)};
    if (takes(r, " of")) {
        rows.parent = rows_at(r);
        rows.depth = rows.parent->depth + 1;
        if (takes(r, " where")) {
            rows.mask = node_at(r);
        } else {
            expect(r, " times");
            rows.factor = number(r);
        }
    }
    if (rows.id > RF_MAX_NODES + r->graph->nodes.count || !rf_rows_are_sound(&rows))
        RF_RAISE_IO(r->arena, "row set %d does not fit what it is made of", rows.id);
    RF_PUSH(r->arena, r->row_sets, rf_arena_copy(r->arena, &rows, sizeof rows));
    r->graph->row_set_count++;
}

/* shape: "[" (rows length*)? "]" */
static rf_shape read_shape(reader *r) {
    expect(r, " [");
    if (takes(r, " ]")) return (rf_shape){0};
    const rf_rows *rows = rows_at(r);
    int64_t dim[RF_MAX_DIMS] = {0};
    int ndim = 1;
    for (; !takes(r, " ]"); ndim++) {
        if (ndim == RF_MAX_DIMS) rf_scan_refuse(&r->scanner);
        dim[ndim] = number_below(r, INT64_MAX);
    }
    rf_shape shape = rf_shape_of(rows, ndim, dim);
    rf_graph_check_width(r->graph, &shape);
    return shape;
}

static const void *read_elements(reader *r, const rf_node *node) {
    size_t size;
    int64_t digits;
    const char *text = rf_scan_text(&r->scanner, &size);
    if (!node->shape.ndim || node->shape.dim[0] == RF_UNKNOWN ||
        __builtin_mul_overflow(node->shape.dim[0], 2 * rf_node_row_bytes(node), &digits) ||
        digits != (int64_t)size || strspn(text, rf_hex_digits) != size)
        rf_scan_refuse(&r->scanner);
    uint8_t *bytes = RF_NEW(r->arena, uint8_t, size / 2);
    for (size_t i = 0; i < size; i++)
        bytes[i / 2] =
            (uint8_t)(bytes[i / 2] << 4 | (strchr(rf_hex_digits, text[i]) - rf_hex_digits));
    return bytes;
}

static const rf_dataset_info *read_dataset(reader *r) {
    const rf_node *source = plain_node_at(r);
    if (source->kind != RF_NODE_SOURCE) rf_scan_refuse(&r->scanner);
    return source->dataset;
}

static const rf_view *read_view(reader *r, const rf_node *node) {
    rf_view *view = RF_NEW(r->arena, rf_view, 1);
    for (int axis = 1; node->arg_count && axis < node->args[0]->shape.ndim; axis++) {
        view->start[axis] = number(r);
        view->step[axis] = number(r);
        view->from[axis] = number(r);
    }
    return view;
}

static void read_fields(reader *r, rf_node *node) {
    unsigned fields = rf_fields_of(node->kind);
    if (fields & RF_FIELD_BITS) node->value = (rf_scalar){node->dtype, .bits = (uint64_t)number(r)};
    if (fields & RF_FIELD_DATA) node->data = read_elements(r, node);
    if (fields & RF_FIELD_DATASET) node->dataset = read_dataset(r);
    if (fields & RF_FIELD_OP) {
        node->op = (rf_op)word(r, rf_op_word);
        node->op_type = (rf_dtype)word(r, rf_dtype_word);
    }
    if (fields & RF_FIELD_MESSAGE) {
        node->check_message.pieces = number_below(r, INT64_MAX);
        node->check_message.message = rf_scan_text(&r->scanner, &(size_t){0});
    }
    if (fields & RF_FIELD_VIEW) node->view = read_view(r, node);
    if (fields & RF_FIELD_COMBINE) node->combine = (rf_combine)word(r, rf_combine_word);
    if (fields & RF_FIELD_EXCLUSIVE) node->exclusive = takes(r, " exclusive");
    if (fields & RF_FIELD_PERIOD && takes(r, " period")) {
        node->check_message.period = number_below(r, INT64_MAX);
        node->check_message.lead = number_below(r, INT64_MAX);
    }
    if (fields & RF_FIELD_LINE_OP) node->line_op = (rf_line_op)word(r, rf_line_op_word);
    if (fields & RF_FIELD_ACCUMULATOR) {
        node->kind_of = (rf_accumulator)word(r, rf_accumulator_word);
        node->cell_rule = (rf_cell_rule)word(r, rf_cell_rule_word);
    }
    if (fields & RF_FIELD_STATISTIC) node->statistic = (rf_statistic)word(r, rf_statistic_word);
    if (fields & RF_FIELD_AXIS) node->axis = (int)number_below(r, RF_MAX_DIMS);
    if (fields & RF_FIELD_AXES) node->axes = (rf_axes)number_below(r, rf_axis(RF_MAX_DIMS));
}

/* node: kind dtype shape "(" operand* ")" field* ("at" plain node)? */
static void read_node(reader *r, rf_node_kind kind) {
    rf_node draft = {.kind = kind, .dtype = (rf_dtype)word(r, rf_dtype_word)};
    draft.shape = read_shape(r);
    expect(r, " (");
    for (r->operands.count = 0; !takes(r, " )");) RF_PUSH(r->arena, r->operands, node_at(r));
    draft.args = r->operands.at;
    draft.arg_count = r->operands.count;
    read_fields(r, &draft);
    if (!rf_node_is_sound(&draft))
        RF_RAISE_IO(r->arena, "node %d, of kind %s, does not fit what it is made of",
                    r->graph->nodes.count, rf_kind_word((int)kind));
    r->graph->at = takes(r, " at") ? plain_node_at(r)->check_message.at : (rf_pos){0};
    const rf_node *node = rf_graph_append(r->graph, &draft);
    r->graph->at = (rf_pos){0};
    if (kind == RF_NODE_FINISH) node->args[0]->result = node;
}

static void read_graph(reader *r) {
    for (;;) {
        int kind = takes_word(r, rf_kind_word);
        if (kind >= 0)
            read_node(r, (rf_node_kind)kind);
        else if (takes(r, "rows"))
            read_rows(r);
        else
            break;
        expect(r, "\n");
    }
    for (int id = 0; id < r->graph->nodes.count; id++)
        if (r->graph->nodes.at[id]->kind == RF_NODE_AGGREGATE && !r->graph->nodes.at[id]->result)
            RF_RAISE_IO(r->arena, "node %d has no result", id);
}

static rf_node *read_root(void *context, rf_node *plain) {
    reader *r = context;
    expect(r, "root");
    rf_node *root = node_at(r);
    expect(r, "\n");
    if (!rf_node_can_replace(root, plain))
        RF_RAISE_IO(r->arena, "node %d is not what the job asks for", root->id);
    r->last_root = (rf_node_pair){plain, root};
    return root;
}

/* An output's shape follows its node, and has the node's rows if it has them in the plain graph. */
static rf_shape read_root_shape(void *context, const rf_shape *plain) {
    reader *r = context;
    expect(r, "shape");
    rf_shape shape = rf_shape_of(rows_at(r), plain->ndim, plain->dim);
    expect(r, "\n");
    bool has_its_rows = plain->rows == r->last_root.original->shape.rows;
    if (!rf_shape_can_replace(&shape, plain) ||
        (has_its_rows && shape.rows != r->last_root.copy->shape.rows))
        RF_RAISE_IO(r->arena, "row set %d is not what the job asks for", shape.rows->id);
    return shape;
}

/* copy: "copy" node plain node */
static void read_copy(reader *r) {
    rf_node *copy = node_at(r);
    rf_node_pair pair = {plain_node_at(r), copy};
    if (!rf_is_stored_copy(r->plain, &pair) || !rf_node_can_replace(copy, pair.original))
        rf_scan_refuse(&r->scanner);
    expect(r, "\n");
    RF_PUSH(r->arena, r->plan->copies, pair);
}

/* goal: "write" dataset | "fill" array | ("accumulate" node | "keep" node key holder?)
 * "replicated"? */
static bool takes_goal(reader *r, rf_goal *goal) {
    *goal = (rf_goal){.kind = RF_TO_STORE};
    if (takes(r, "write")) {
        goal->kind = RF_TO_FILE;
        goal->target = (int)number_below(r, r->graph->effects.datasets.count);
        goal->node = r->graph->effects.datasets.at[goal->target].node;
        return true;
    }
    if (takes(r, "fill")) {
        goal->target = (int)number_below(r, r->graph->effects.arrays.count);
        goal->kind = r->graph->effects.arrays.at[goal->target].sink.kind;
        goal->node = r->graph->effects.arrays.at[goal->target].node;
        return true;
    }
    bool accumulates = takes(r, "accumulate");
    if (!accumulates && !takes(r, "keep")) return false;
    goal->node = node_at(r);
    if (accumulates != (goal->node->kind == RF_NODE_AGGREGATE)) rf_scan_refuse(&r->scanner);
    if (rf_node_is_runs(goal->node))
        goal->key_holder = node_at(r);
    else
        goal->replicated = takes(r, " replicated");
    return true;
}

/* Returns how many it has added. */
static int read_goals(reader *r, rf_draft *draft) {
    int before = draft->goals.count;
    rf_goal goal;
    for (expect(r, "\n"); takes_goal(r, &goal); expect(r, "\n"))
        RF_PUSH(r->arena, draft->goals, goal);
    if (draft->goals.count == before) rf_scan_refuse(&r->scanner);
    return draft->goals.count - before;
}

/* parts: ("part" rows goal+)+ */
static void read_parts(reader *r, rf_draft *draft) {
    expect(r, "part");
    do {
        rf_draft part = {.root = rows_at(r)};
        part.goals.count = read_goals(r, draft);
        RF_PUSH(r->arena, draft->parts, part);
    } while (takes(r, "part"));
    for (int i = 0, first = 0; i < draft->parts.count; first += draft->parts.at[i++].goals.count)
        draft->parts.at[i].goals.at = draft->goals.at + first;
    for (int i = 0; i < draft->goals.count; i++)
        if (draft->goals.at[i].kind == RF_TO_CALLBACK || draft->goals.at[i].kind == RF_TO_PERSISTED)
            rf_scan_refuse(&r->scanner);
}

/* pass: "pass" ("shared" parts | rows "local"? goal+) ("slot" kind number+)* */
static void read_pass(reader *r) {
    expect(r, "pass");
    rf_draft draft = {.time = r->drafts.count};
    if (takes(r, " shared\n")) {
        read_parts(r, &draft);
    } else {
        draft.root = rows_at(r);
        draft.stays_distributed = !takes(r, " local");
        read_goals(r, &draft);
    }
    rf_slot_keys keys = {0};
    while (takes(r, "slot")) {
        rf_slot_kind kind = (rf_slot_kind)word(r, rf_slot_word);
        rf_slot_key key = {0};
        for (int k = 0; k < rf_slot_key_length(kind); k++) key.n[k] = (int)number_below(r, INT_MAX);
        RF_PUSH(r->arena, keys.of[kind], key);
        expect(r, "\n");
    }
    RF_PUSH(r->arena, r->drafts, draft);
    RF_PUSH(r->arena, r->slots, keys);
}

static void number_as_read(const reader *r, rf_numbering *numbering) {
    for (int id = 0; id < r->graph->nodes.count; id++)
        numbering->node_places[id] =
            1 + RF_PUSH(r->arena, numbering->nodes, r->graph->nodes.at[id]);
    for (int id = 0; id < r->row_sets.count; id++)
        numbering->rows_places[id] = 1 + RF_PUSH(r->arena, numbering->row_sets, r->row_sets.at[id]);
}

/* plan: (rows | node)* ("root" node | "shape" rows)* copy* pass* */
static void read_plan(void *context) {
    reader *r = context;
    read_graph(r);
    r->graph->effects = rf_effects_map_roots(r->arena, r->plain->effects,
                                             &(rf_root_mapping){r, read_root, read_root_shape});
    while (takes(r, "copy")) read_copy(r);
    while (r->scanner.at < r->scanner.end) read_pass(r);
    rf_planner planner = rf_planner_start(r->plan);
    planner.drafts = r->drafts;
    number_as_read(r, &planner.numbering);
    rf_planner_adopt(&planner);
    rf_check_passes(&planner);
    rf_planner_finish(&planner, r->plan);
}

rf_status rf_plan_read(rf_arena *arena, const rf_plain_graph *plain, rf_plan_text text,
                       rf_plan *plan, const rf_slot_keys **slots, rf_error *err) {
    *plan = (rf_plan){.graph.arena = arena, .is_rewritten = true};
    plan->graph.input_count = plain->input_count;
    reader r = {{arena, text.bytes, text.bytes, text.bytes + text.size},
                arena,
                plain,
                plan,
                .graph = &plan->graph};
    rf_arena_guard(arena, read_plan, &r, err);
    *slots = r.slots.at;
    return err->status;
}

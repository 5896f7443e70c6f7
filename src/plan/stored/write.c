/* Writes a plan's text. The fingerprint of a plain graph is a hash of much the same text. */
#include "graph/roots.h"
#include "plan/stored/stored.h"
#include "plan/stored/words.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

typedef struct {
    rf_arena *arena;
    const rf_graph *graph;
    const rf_effects *effects;
    rf_numbering numbering;
    /* NULL for a fingerprint, which has the names of datasets, and no places or messages. */
    const rf_plan *plan;
    const rf_plain_graph *plain;
    rf_map plain_nodes; /* by their dataset, and by their place in the job */
    RF_LIST(char) text;
} writer;

static void put(writer *w, const char *text) {
    for (; *text; text++) RF_PUSH(w->arena, w->text, *text);
}

static void put_word(writer *w, const char *word) {
    put(w, " ");
    put(w, word);
}

static void put_number(writer *w, int64_t number) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, number);
    put_word(w, digits);
}

static void put_text(writer *w, const char *text) {
    put_number(w, text ? (int64_t)strlen(text) : 0);
    put(w, ":");
    if (text) put(w, text);
}

static void put_hex(writer *w, const uint8_t *bytes, int64_t count) {
    put_number(w, 2 * count);
    put(w, ":");
    for (int64_t i = 0; i < count; i++)
        put(w, (char[]){rf_hex_digits[bytes[i] >> 4], rf_hex_digits[bytes[i] & 15], 0});
}

static void put_node_number(writer *w, const rf_node *node) {
    put_number(w, rf_node_number(&w->numbering, node));
}

static void put_rows_number(writer *w, const rf_rows *rows) {
    put_number(w, rf_rows_number(&w->numbering, rows));
}

static void put_rows(writer *w, const rf_rows *rows) {
    put(w, "rows");
    put_node_number(w, rows->length);
    if (rows->parent) {
        put_word(w, "of");
        put_rows_number(w, rows->parent);
        put_word(w, rows->mask ? "where" : "times");
        put_number(w, rows->mask ? rf_node_number(&w->numbering, rows->mask) : rows->factor);
    }
    put(w, "\n");
}

/* The number of a plain node with that dataset or place, or -1. */
static int plain_number(const writer *w, const void *key, size_t size) {
    return rf_node_number(&w->plain->numbering, rf_map_find(&w->plain_nodes, key, size));
}

static void put_dataset(writer *w, const rf_dataset_info *dataset) {
    if (w->plan) {
        int number = plain_number(w, &dataset, sizeof(const rf_dataset_info *));
        assert(number >= 0);
        put_number(w, number);
        return;
    }
    put_text(w, dataset->file);
    put_text(w, dataset->name);
    put_number(w, dataset->leaf);
}

static void put_fields(writer *w, const rf_node *node) {
    unsigned fields = rf_fields_of(node->kind);
    if (fields & RF_FIELD_BITS) put_number(w, (int64_t)node->value.bits);
    if (fields & RF_FIELD_DATA)
        put_hex(w, node->data, node->shape.dim[0] * rf_node_row_bytes(node));
    if (fields & RF_FIELD_DATASET) put_dataset(w, node->dataset);
    if (fields & RF_FIELD_OP) {
        put_word(w, rf_op_word((int)node->op));
        put_word(w, rf_dtype_word((int)node->op_type));
    }
    if (fields & RF_FIELD_MESSAGE && w->plan) {
        put_number(w, node->check_message.pieces);
        put_text(w, node->check_message.message);
    }
    for (int axis = 1; fields & RF_FIELD_VIEW && axis < node->args[0]->shape.ndim; axis++) {
        put_number(w, node->view->start[axis]);
        put_number(w, node->view->step[axis]);
        put_number(w, node->view->from[axis]);
    }
    if (fields & RF_FIELD_COMBINE) put_word(w, rf_combine_word((int)node->combine));
    if (fields & RF_FIELD_EXCLUSIVE && node->exclusive) put_word(w, "exclusive");
    if (fields & RF_FIELD_PERIOD && node->check_message.period) {
        put_word(w, "period");
        put_number(w, node->check_message.period);
        put_number(w, node->check_message.lead);
    }
    if (fields & RF_FIELD_LINE_OP) put_word(w, rf_line_op_word((int)node->line_op));
    if (fields & RF_FIELD_ACCUMULATOR) {
        put_word(w, rf_accumulator_word((int)node->kind_of));
        put_word(w, rf_cell_rule_word((int)node->cell_rule));
    }
    if (fields & RF_FIELD_STATISTIC) put_word(w, rf_statistic_word((int)node->statistic));
    if (fields & RF_FIELD_AXIS) put_number(w, node->axis);
    if (fields & RF_FIELD_AXES) put_number(w, node->axes);
}

static void put_node(writer *w, const rf_node *node) {
    put(w, rf_kind_word((int)node->kind));
    put_word(w, rf_dtype_word((int)node->dtype));
    put_word(w, "[");
    if (node->shape.ndim) put_rows_number(w, node->shape.rows);
    for (int axis = 1; axis < node->shape.ndim; axis++) put_number(w, node->shape.dim[axis]);
    put(w, " ] (");
    for (int i = 0; i < node->arg_count; i++) put_node_number(w, node->args[i]);
    put_word(w, ")");
    put_fields(w, node);
    int place = w->plan ? plain_number(w, &node->check_message.at, sizeof(rf_pos)) : -1;
    if (place >= 0) {
        put_word(w, "at");
        put_number(w, place);
    }
    put(w, "\n");
}

static rf_node *number_root(void *context, rf_node *root) {
    writer *w = context;
    rf_numbering_add(w->arena, &w->numbering, root);
    return root;
}

static rf_shape number_shape(void *context, const rf_shape *root) {
    writer *w = context;
    rf_numbering_add_rows(w->arena, &w->numbering, root->rows);
    return *root;
}

static rf_node *put_root(void *context, rf_node *root) {
    put(context, "root");
    put_node_number(context, root);
    put(context, "\n");
    return root;
}

static rf_shape put_shape(void *context, const rf_shape *root) {
    put(context, "shape");
    put_rows_number(context, root->rows);
    put(context, "\n");
    return *root;
}

/* A row set comes just before the first node that needs it, and so after all that it is made of. */
static void put_graph(writer *w) {
    rf_effects_map_roots(w->arena, w->effects, &(rf_root_mapping){w, number_root, number_shape});
    const rf_numbering *numbering = &w->numbering;
    int row_sets = 0;
    for (int i = 0; i < numbering->nodes.count; i++) {
        const rf_node *node = numbering->nodes.at[i];
        while (row_sets <= rf_rows_number(numbering, node->shape.rows))
            put_rows(w, numbering->row_sets.at[row_sets++]);
        put_node(w, node);
    }
    while (row_sets < numbering->row_sets.count) put_rows(w, numbering->row_sets.at[row_sets++]);
    rf_effects_map_roots(w->arena, w->effects, &(rf_root_mapping){w, put_root, put_shape});
}

/* So that a run which resumes the plan can still pass on the scalars that it finds. */
static void put_copies(writer *w) {
    for (int i = 0; i < w->plan->copies.count; i++) {
        const rf_node_pair *pair = &w->plan->copies.at[i];
        if (!rf_is_stored_copy(w->plain, pair) || rf_node_number(&w->numbering, pair->copy) < 0)
            continue;
        put(w, "copy");
        put_node_number(w, pair->copy);
        put_number(w, rf_node_number(&w->plain->numbering, pair->original));
        put(w, "\n");
    }
}

static void put_goal(writer *w, const rf_goal *goal) {
    if (goal->kind != RF_TO_STORE) {
        put(w, goal->kind == RF_TO_FILE ? "write" : "fill");
        put_number(w, goal->target);
    } else {
        put(w, goal->node->kind == RF_NODE_AGGREGATE ? "accumulate" : "keep");
        put_node_number(w, goal->node);
        if (goal->key_holder) put_node_number(w, goal->key_holder);
        if (goal->replicated) put_word(w, "replicated");
    }
    put(w, "\n");
}

static void put_shared_pass(writer *w, const rf_draft *draft) {
    put(w, "pass shared\n");
    for (const rf_draft *part = draft->parts.at; part < draft->parts.at + draft->parts.count;
         part++) {
        put(w, "part");
        put_rows_number(w, part->root);
        put(w, "\n");
        for (int i = 0; i < part->goals.count; i++) put_goal(w, &part->goals.at[i]);
    }
}

static void put_pass(writer *w, const rf_pass *pass) {
    if (!pass->draft.root) {
        put_shared_pass(w, &pass->draft);
        return;
    }
    put(w, "pass");
    put_rows_number(w, pass->draft.root);
    put(w, pass->local ? " local\n" : "\n");
    for (int i = 0; i < pass->draft.goals.count; i++) put_goal(w, &pass->draft.goals.at[i]);
    rf_slot_keys keys = rf_slot_keys_of(w->arena, &pass->program, &w->numbering);
    for (rf_slot_kind kind = 0; kind < RF_SLOT_KINDS; kind++)
        for (int i = 0; i < keys.of[kind].count; i++) {
            put(w, "slot");
            put_word(w, rf_slot_word((int)kind));
            for (int k = 0; k < rf_slot_key_length(kind); k++)
                put_number(w, keys.of[kind].at[i].n[k]);
            put(w, "\n");
        }
}

static void write_plan(void *context) {
    writer *w = context;
    const rf_numbering *plain = &w->plain->numbering;
    for (int i = plain->nodes.count - 1; i >= 0; i--) {
        rf_node *node = (rf_node *)plain->nodes.at[i];
        *rf_map_slot(w->arena, &w->plain_nodes, &node->check_message.at, sizeof(rf_pos)) = node;
        if (node->kind == RF_NODE_SOURCE)
            *rf_map_slot(w->arena, &w->plain_nodes, &node->dataset,
                         sizeof(const rf_dataset_info *)) = node;
    }
    w->numbering = rf_numbering_copy(w->arena, w->graph, &w->plan->numbering);
    put_graph(w);
    put_copies(w);
    for (int i = 0; i < w->plan->passes.count; i++) put_pass(w, &w->plan->passes.at[i]);
}

rf_status rf_plan_write(rf_arena *arena, const rf_plain_graph *plain, const rf_plan *plan,
                        rf_plan_text *out, rf_error *err) {
    writer w = {arena, &plan->graph, &plan->graph.effects, .plan = plan, .plain = plain};
    rf_arena_guard(arena, write_plan, &w, err);
    *out = (rf_plan_text){w.text.at ? w.text.at : "", (size_t)w.text.count};
    return err->status;
}

static void write_plain_graph(void *context) {
    writer *w = context;
    const rf_effects *effects = w->effects;
    rf_graph graph = *w->graph;
    graph.arena = w->arena;
    w->numbering = rf_numbering_new(&graph);
    put_graph(w);
    for (int i = 0; i < effects->datasets.count; i++) {
        put_text(w, effects->files.at[effects->datasets.at[i].file].path);
        put_text(w, effects->datasets.at[i].name);
    }
    for (int i = 0; i < effects->prints.count; i++) put_text(w, effects->prints.at[i].name);
}

rf_status rf_plain_graph_make(rf_arena *arena, const rf_graph *graph, const rf_effects *effects,
                              rf_plain_graph *out, rf_error *err) {
    writer w = {arena, graph, .effects = effects};
    rf_arena_guard(arena, write_plain_graph, &w, err);
    *out = (rf_plain_graph){effects, w.numbering, rf_hash(w.text.at, (size_t)w.text.count),
                            graph->input_count};
    return err->status;
}

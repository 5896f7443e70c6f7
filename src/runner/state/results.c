#include "runner/state/results.h"

#include "base/format.h"
#include "graph/complaint.h"

#include <assert.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

rf_status rf_known_open(rf_known *known, const rf_graph *graph, rf_memory *host, rf_store *store,
                        rf_error *err) {
    *known = (rf_known){.arena = graph->arena, .host = host, .store = store};
    known->nodes = calloc((size_t)graph->nodes.count + 1, sizeof *known->nodes);
    known->lengths = calloc((size_t)graph->row_set_count + 1, sizeof *known->lengths);
    if (!known->nodes || !known->lengths) return rf_fail_memory(err);
    known->node_count = graph->nodes.count;
    for (int i = 0; i < graph->row_set_count; i++) known->lengths[i] = RF_UNKNOWN;
    return RF_OK;
}

static void forget(rf_known *known, rf_known_node *entry) {
    rf_buffer_free(&entry->whole);
    rf_store_drop(known->store, &entry->stored);
    rf_store_drop(known->store, &entry->run_keys);
}

void rf_known_forget(rf_known *known, const rf_node *node) {
    forget(known, &known->nodes[node->id]);
}

void rf_known_close(rf_known *known) {
    for (int id = 0; id < known->node_count; id++) forget(known, &known->nodes[id]);
    free(known->nodes);
    free(known->lengths);
    *known = (rf_known){0};
}

rf_status rf_known_make_room(rf_known *known, const rf_node *node, int64_t rows, rf_error *err) {
    int64_t bytes = rf_bytes_times(rows, rf_node_row_bytes(node));
    const char *what =
        "holding this array whole, to look up, broadcast, print or store as an attribute,";
    known->nodes[node->id].rows = rows;
    RF_TRY(rf_memory_require(known->host, bytes, what, node->complaint.at, err));
    rf_buffer_allocate(known->host, bytes, &known->nodes[node->id].whole, err);
done:
    return err->status;
}

static rf_status look_up(rf_known *known, const rf_node *node, rf_scalar *out, rf_error *err) {
    rf_array table;
    rf_scalar index;
    RF_TRY(rf_known_scalar(known, node->args[1], &index, err));
    RF_TRY(rf_known_array(known, node->args[0], &table, err));
    if (index.u64 < (uint64_t)rf_array_size(&table))
        *out = rf_scalar_at(node->dtype, table.data, index.i64);
done:
    return err->status;
}

static rf_status evaluate(rf_known *known, const rf_node *node, rf_scalar *out, rf_error *err) {
    rf_scalar operands[3];
    *out = (rf_scalar){.dtype = node->dtype};
    switch (node->kind) {
    case RF_NODE_CONST: *out = node->value; break;
    case RF_NODE_LOOKUP: return look_up(known, node, out, err);
    case RF_NODE_CHECK:
        RF_TRY(rf_known_scalar(known, node->args[1], &operands[0], err));
        if (operands[0].b8) return rf_known_scalar(known, node->args[0], out, err);
        RF_TRY(rf_known_scalar(known, node->args[2], &operands[1], err));
        return rf_known_complain(known, node, operands[1], -1, err);
    default:
        assert(node->kind == RF_NODE_MAP);
        for (int i = 0; i < node->arg_count; i++)
            RF_TRY(rf_known_scalar(known, node->args[i], &operands[i], err));
        *out = rf_op_apply(node->op, node->op_type, node->dtype, operands);
    }
done:
    return err->status;
}

rf_status rf_known_scalar(rf_known *known, const rf_node *node, rf_scalar *out, rf_error *err) {
    rf_known_node *entry = &known->nodes[node->id];
    assert(!node->shape.ndim);
    if (!entry->has_scalar) entry->has_scalar = evaluate(known, node, &entry->scalar, err) == RF_OK;
    *out = entry->scalar;
    return err->status;
}

rf_status rf_known_length(rf_known *known, const rf_rows *rows, int64_t *out, rf_error *err) {
    rf_scalar length = {.i64 = known->lengths[rows->id]};
    if (length.i64 == RF_UNKNOWN) rf_known_scalar(known, rows->length, &length, err);
    *out = length.i64;
    return err->status;
}

rf_status rf_known_array(rf_known *known, const rf_node *node, rf_array *out, rf_error *err) {
    rf_known_node *entry = &known->nodes[node->id];
    *out = (rf_array){.dtype = node->dtype, .ndim = node->shape.ndim, .data = node->data};
    memcpy(out->dim, node->shape.dim, sizeof out->dim);
    if (node->kind == RF_NODE_LITERAL) return err->status;
    if (!node->shape.ndim) {
        rf_scalar copy;
        out->data = &entry->scalar.bits;
        return rf_known_scalar(known, node, &copy, err);
    }
    assert(entry->whole.data);
    out->dim[0] = entry->rows;
    out->data = entry->whole.data;
    return err->status;
}

/* Text is made in the arena, so inside a guard. */
typedef struct {
    rf_known *known;
    const rf_pending *pending;
    rf_value *out;
} resolving;

static rf_array array_or_raise(rf_known *known, const rf_node *node) {
    rf_error err = {0};
    rf_array array;
    if (rf_known_array(known, node, &array, &err) != RF_OK)
        rf_reraise(known->arena, &err, (rf_pos){0});
    return array;
}

static const char *join_text(rf_known *known, const rf_pending *pending) {
    const char **pieces = RF_NEW(known->arena, const char *, pending->count);
    size_t size = 1;
    for (int i = 0; i < pending->count; i++) {
        const rf_text_part *part = &pending->parts[i];
        pieces[i] = part->literal;
        if (part->scalar) {
            rf_scalar x =
                rf_scalar_at(part->scalar->dtype, array_or_raise(known, part->scalar).data, 0);
            pieces[i] = part->spec ? rf_format_spec(known->arena, x, part->spec, pending->at)
                                   : rf_format_scalar(known->arena, x);
        }
        size += strlen(pieces[i]);
    }
    char *text = RF_NEW(known->arena, char, size), *end = text;
    for (int i = 0; i < pending->count; i++) end = stpcpy(end, pieces[i]);
    return text;
}

/* The strings of a leaf, from `axis` on. Moves *bytes past them. */
static rf_value as_texts(rf_arena *arena, const rf_array *leaf, int axis, const char **bytes) {
    int64_t length = leaf->dim[axis];
    if (axis == leaf->ndim - 1) {
        *bytes += length;
        return (rf_value){RF_VALUE_TEXT,
                          .text = rf_arena_copy(arena, *bytes - length, (size_t)length)};
    }
    if (length > INT_MAX)
        rf_raise(arena, RF_ERR_DATA, (rf_pos){0},
                 "too many strings for a list; write them to a dataset");
    rf_value *items = RF_NEW(arena, rf_value, length);
    for (int64_t i = 0; i < length; i++) items[i] = as_texts(arena, leaf, axis + 1, bytes);
    return (rf_value){RF_VALUE_LIST, .items = items, .count = (int)length};
}

static void resolve(void *context) {
    const resolving *r = context;
    rf_arena *arena = r->known->arena;
    *r->out = r->pending->known ? *r->pending->known : (rf_value){.kind = r->pending->kind};
    if (r->pending->kind == RF_VALUE_TEXT) r->out->text = join_text(r->known, r->pending);
    if (r->pending->kind == RF_VALUE_ARRAY) {
        rf_array *array = &r->out->array;
        *array = array_or_raise(r->known, r->pending->node);
        array->data = rf_arena_copy(arena, array->data,
                                    (size_t)(rf_array_size(array) * rf_dtype_size(array->dtype)));
        if (r->pending->is_strings)
            *r->out = as_texts(arena, array, 0, &(const char *){array->data});
    }
    if (r->pending->kind != RF_VALUE_LIST) return;
    rf_value *items = RF_NEW(arena, rf_value, r->pending->count);
    for (int i = 0; i < r->pending->count; i++)
        resolve(&(resolving){r->known, &r->pending->items[i], &items[i]});
    r->out->items = items;
    r->out->count = r->pending->count;
}

rf_status rf_known_value(rf_known *known, const rf_pending *pending, rf_value *out, rf_error *err) {
    return rf_arena_guard(known->arena, resolve, &(resolving){known, pending, out}, err);
}

typedef struct {
    rf_arena *arena;
    const rf_complaint *complaint;
    rf_scalar details[2];
    int64_t row;
} complaining;

static void complain(void *context) {
    const complaining *c = context;
    rf_raise(c->arena, RF_ERR_DATA, c->complaint->at, "%s%s",
             rf_complaint_text(c->arena, c->complaint->message, c->details),
             c->row < 0 ? "" : rf_arena_printf(c->arena, " at row %" PRId64, c->row));
}

rf_status rf_known_complain(rf_known *known, const rf_node *check, rf_scalar detail, int64_t row,
                            rf_error *err) {
    complaining c = {known->arena, &check->complaint, {detail}, row};
    RF_TRY(rf_known_scalar(known, check->args[3], &c.details[1], err));
    rf_arena_guard(known->arena, complain, &c, err);
done:
    return err->status;
}

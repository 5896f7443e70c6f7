#include "runner/state/results.h"

#include "base/format.h"
#include "graph/check_message.h"

#include <assert.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

rf_status rf_results_open(rf_results *results, const rf_graph *graph, rf_memory_pool *host,
                          rf_store *store, rf_error *err) {
    *results = (rf_results){.arena = graph->arena, .host = host, .store = store};
    results->nodes = calloc((size_t)graph->nodes.count + 1, sizeof *results->nodes);
    results->lengths = calloc((size_t)graph->row_set_count + 1, sizeof *results->lengths);
    if (!results->nodes || !results->lengths) return rf_fail_memory(err);
    results->node_count = graph->nodes.count;
    for (int i = 0; i < graph->row_set_count; i++) results->lengths[i] = RF_UNKNOWN;
    return RF_OK;
}

static void forget(rf_results *results, rf_node_result *entry) {
    rf_buffer_free(&entry->whole);
    rf_store_drop(results->store, &entry->stored);
    rf_store_drop(results->store, &entry->run_keys);
}

void rf_results_forget(rf_results *results, const rf_node *node) {
    forget(results, &results->nodes[node->id]);
}

void rf_results_close(rf_results *results) {
    for (int id = 0; id < results->node_count; id++) forget(results, &results->nodes[id]);
    free(results->nodes);
    free(results->lengths);
    *results = (rf_results){0};
}

rf_status rf_results_allocate(rf_results *results, const rf_node *node, int64_t rows,
                              rf_error *err) {
    int64_t bytes = rf_bytes_times(rows, rf_node_row_bytes(node));
    const char *what =
        "holding this array whole, to look up, broadcast, print or store as an attribute,";
    results->nodes[node->id].rows = rows;
    RF_TRY(rf_memory_require(results->host, bytes, what, node->check_message.at, err));
    rf_buffer_allocate(results->host, bytes, &results->nodes[node->id].whole, err);
done:
    return err->status;
}

static rf_status look_up(rf_results *results, const rf_node *node, rf_scalar *out, rf_error *err) {
    rf_array table;
    rf_scalar index;
    RF_TRY(rf_results_scalar(results, node->args[1], &index, err));
    RF_TRY(rf_results_array(results, node->args[0], &table, err));
    if (index.u64 < (uint64_t)rf_array_size(&table))
        *out = rf_scalar_at(node->dtype, table.data, index.i64);
done:
    return err->status;
}

static rf_status evaluate(rf_results *results, const rf_node *node, rf_scalar *out, rf_error *err) {
    rf_scalar operands[3];
    *out = (rf_scalar){.dtype = node->dtype};
    switch (node->kind) {
    case RF_NODE_CONST: *out = node->value; break;
    case RF_NODE_LOOKUP: return look_up(results, node, out, err);
    case RF_NODE_CHECK:
        RF_TRY(rf_results_scalar(results, node->args[1], &operands[0], err));
        if (operands[0].b8) return rf_results_scalar(results, node->args[0], out, err);
        RF_TRY(rf_results_scalar(results, node->args[2], &operands[1], err));
        return rf_results_fail_check(results, node, operands[1], -1, err);
    default:
        assert(node->kind == RF_NODE_MAP);
        for (int i = 0; i < node->arg_count; i++)
            RF_TRY(rf_results_scalar(results, node->args[i], &operands[i], err));
        *out = rf_op_apply(node->op, node->op_type, node->dtype, operands);
    }
done:
    return err->status;
}

rf_status rf_results_scalar(rf_results *results, const rf_node *node, rf_scalar *out,
                            rf_error *err) {
    rf_node_result *entry = &results->nodes[node->id];
    assert(!node->shape.ndim);
    if (!entry->has_scalar)
        entry->has_scalar = evaluate(results, node, &entry->scalar, err) == RF_OK;
    *out = entry->scalar;
    return err->status;
}

rf_status rf_results_length(rf_results *results, const rf_rows *rows, int64_t *out, rf_error *err) {
    rf_scalar length = {.i64 = results->lengths[rows->id]};
    if (length.i64 == RF_UNKNOWN) rf_results_scalar(results, rows->length, &length, err);
    *out = length.i64;
    return err->status;
}

rf_status rf_results_array(rf_results *results, const rf_node *node, rf_array *out, rf_error *err) {
    rf_node_result *entry = &results->nodes[node->id];
    *out = (rf_array){.dtype = node->dtype, .ndim = node->shape.ndim, .data = node->data};
    memcpy(out->dim, node->shape.dim, sizeof out->dim);
    if (node->kind == RF_NODE_LITERAL) return err->status;
    if (!node->shape.ndim) {
        rf_scalar copy;
        out->data = &entry->scalar.bits;
        return rf_results_scalar(results, node, &copy, err);
    }
    assert(entry->whole.data);
    out->dim[0] = entry->rows;
    out->data = entry->whole.data;
    return err->status;
}

bool rf_results_holds(const rf_results *results, const rf_node *node) {
    const rf_node_result *entry = &results->nodes[node->id];
    return node->kind == RF_NODE_CONST || node->kind == RF_NODE_LITERAL || entry->has_scalar ||
           entry->whole.data;
}

void rf_results_note_counts(rf_results *results, const rf_numbering *numbering) {
    for (int i = 0; i < numbering->row_sets.count; i++) {
        const rf_rows *rows = numbering->row_sets.at[i];
        int64_t count = results->lengths[rows->id];
        if (count == RF_UNKNOWN || !rows->mask || rows->length->kind != RF_NODE_FINISH) continue;
        results->nodes[rows->length->id].scalar = (rf_scalar){.dtype = RF_I64, .i64 = count};
        results->nodes[rows->length->id].has_scalar = true;
    }
}

/* Text is made in the arena, so inside a guard. */
typedef struct {
    rf_results *results;
    const rf_pending *pending;
    rf_value *out;
} resolving;

static rf_array array_or_raise(rf_results *results, const rf_node *node) {
    rf_error err = {0};
    rf_array array;
    if (rf_results_array(results, node, &array, &err) != RF_OK)
        rf_reraise(results->arena, &err, (rf_pos){0});
    return array;
}

static const char *join_text(rf_results *results, const rf_pending *pending) {
    const char **pieces = RF_NEW(results->arena, const char *, pending->count);
    size_t size = 1;
    for (int i = 0; i < pending->count; i++) {
        const rf_text_part *part = &pending->parts[i];
        pieces[i] = part->literal;
        if (part->scalar && (part->scalar->shape.ndim || part->times)) {
            rf_array array = array_or_raise(results, part->scalar);
            pieces[i] = rf_format_array(results->arena, &array, part->spec, part->times);
        } else if (part->scalar) {
            rf_scalar x =
                rf_scalar_at(part->scalar->dtype, array_or_raise(results, part->scalar).data, 0);
            pieces[i] = part->spec ? rf_format_spec(results->arena, x, part->spec, pending->at)
                                   : rf_format_scalar(results->arena, x);
        }
        size += strlen(pieces[i]);
    }
    char *text = RF_NEW(results->arena, char, size), *end = text;
    for (int i = 0; i < pending->count; i++) end = stpcpy(end, pieces[i]);
    return text;
}

/* Strings that lie one after another, each of the same width or of its own length. */
typedef struct {
    const char *bytes;
    const int64_t *lengths;
    int64_t width;
} string_cursor;

/* Those of an array with these axes. */
static rf_value as_texts(rf_arena *arena, string_cursor *next, int ndim, const int64_t *dim) {
    int64_t length = ndim ? dim[0] : next->lengths ? *next->lengths++ : next->width;
    if (!ndim) {
        next->bytes += length;
        return (rf_value){RF_VALUE_TEXT,
                          .text = rf_arena_copy(arena, next->bytes - length, (size_t)length)};
    }
    if (length > INT_MAX)
        rf_raise(arena, RF_ERR_DATA, (rf_pos){0},
                 "too many strings for a list; write them to a dataset");
    rf_value *items = RF_NEW(arena, rf_value, length);
    for (int64_t i = 0; i < length; i++) items[i] = as_texts(arena, next, ndim - 1, dim + 1);
    return (rf_value){RF_VALUE_LIST, .items = items, .count = (int)length};
}

/* Likewise, for the ticks of times. */
static rf_value as_times(rf_arena *arena, const rf_array *array, int axis, rf_time_type type,
                         const int64_t **ticks) {
    if (axis == array->ndim)
        return (rf_value){RF_VALUE_TEXT, .text = rf_format_time(arena, type, *(*ticks)++)};
    int64_t length = array->dim[axis];
    if (length > INT_MAX)
        rf_raise(arena, RF_ERR_DATA, (rf_pos){0},
                 "too many times for a list; write them to a dataset");
    rf_value *items = RF_NEW(arena, rf_value, length);
    for (int64_t i = 0; i < length; i++) items[i] = as_times(arena, array, axis + 1, type, ticks);
    return (rf_value){RF_VALUE_LIST, .items = items, .count = (int)length};
}

/* The rows that a list of values and ends stands for. */
static rf_value as_rows(rf_arena *arena, const rf_value *values, const rf_array *ends) {
    if (ends->dim[0] > INT_MAX)
        rf_raise(arena, RF_ERR_DATA, (rf_pos){0},
                 "too many rows for a list; write them to a dataset");
    rf_value *rows = RF_NEW(arena, rf_value, ends->dim[0]);
    for (int64_t i = 0, start = 0, end; i < ends->dim[0]; i++, start = end) {
        end = ((const int64_t *)ends->data)[i];
        rf_value *row = memcpy(&rows[i], values, sizeof *values);
        if (row->kind == RF_VALUE_LIST) {
            row->items += start;
            row->count = (int)(end - start);
            continue;
        }
        row->array.dim[0] = start;
        row->array.data = (const char *)row->array.data +
                          rf_array_size(&row->array) * rf_dtype_size(row->array.dtype);
        row->array.dim[0] = end - start;
    }
    return (rf_value){RF_VALUE_LIST, .items = rows, .count = (int)ends->dim[0]};
}

static void resolve(void *context) {
    const resolving *r = context;
    rf_arena *arena = r->results->arena;
    *r->out = r->pending->constant ? *r->pending->constant : (rf_value){.kind = r->pending->kind};
    if (r->pending->kind == RF_VALUE_TEXT) r->out->text = join_text(r->results, r->pending);
    if (r->pending->kind == RF_VALUE_ARRAY) {
        rf_array *array = &r->out->array;
        *array = array_or_raise(r->results, r->pending->node);
        array->data = rf_arena_copy(arena, array->data,
                                    (size_t)(rf_array_size(array) * rf_dtype_size(array->dtype)));
        if (r->pending->times)
            *r->out =
                as_times(arena, array, 0, *r->pending->times, &(const int64_t *){array->data});
        if (r->pending->is_strings)
            *r->out =
                as_texts(arena, &(string_cursor){array->data, .width = array->dim[array->ndim - 1]},
                         array->ndim - 1, array->dim);
    }
    if (r->pending->kind != RF_VALUE_LIST) return;
    rf_value *items = RF_NEW(arena, rf_value, r->pending->count);
    for (int i = 0; i < r->pending->count; i++)
        resolve(&(resolving){r->results, &r->pending->items[i], &items[i]});
    r->out->items = items;
    r->out->count = r->pending->count;
    if (r->pending->is_strings)
        *r->out =
            as_texts(arena, &(string_cursor){items[0].array.data, .lengths = items[1].array.data},
                     items[1].array.ndim, items[1].array.dim);
    if (r->pending->is_ragged) *r->out = as_rows(arena, &items[0], &items[1].array);
}

rf_status rf_results_value(rf_results *results, const rf_pending *pending, rf_value *out,
                           rf_error *err) {
    return rf_arena_guard(results->arena, resolve, &(resolving){results, pending, out}, err);
}

typedef struct {
    rf_arena *arena;
    const rf_check_message *check_message;
    rf_scalar details[2];
    int64_t row;
} failed_check;

static void raise_check_message(void *context) {
    const failed_check *c = context;
    rf_raise(c->arena, RF_BECAUSE(RF_ERR_DATA, rf_check_cause(c->check_message->message)),
             c->check_message->at, "%s%s",
             rf_check_message_text(c->arena, c->check_message->message, c->details),
             c->row < 0 ? "" : rf_arena_printf(c->arena, " at row %" PRId64, c->row));
}

rf_status rf_results_fail_check(rf_results *results, const rf_node *check, rf_scalar detail,
                                int64_t row, rf_error *err) {
    failed_check c = {results->arena, &check->check_message, {detail}, row};
    RF_TRY(rf_results_scalar(results, check->args[3], &c.details[1], err));
    rf_arena_guard(results->arena, raise_check_message, &c, err);
done:
    return err->status;
}

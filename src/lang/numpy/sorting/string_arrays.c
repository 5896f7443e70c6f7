#include "lang/numpy/sorting/string_arrays.h"

#include "lang/lower/shape.h"
#include "lang/numpy/sorting/searching.h"
#include "lang/numpy/sorting/sets.h"
#include "lang/numpy/sorting/string_keys.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"

#include <stdlib.h>

enum { MOST_BYTES_SOUGHT_AS_TEXT = 1 << 20, MOST_BYTES_FETCHED_AS_NUMBERS = 512, WIDEST_CUT = 128 };

static int byte_axis(const rf_node *bytes) { return bytes->shape.ndim - 1; }
static int64_t width_of(const rf_node *bytes) { return bytes->shape.dim[byte_axis(bytes)]; }

/* The leaf, with a first axis of length 1 if it is one string, so that its bytes are in a row. */
static rf_node *bytes_in_rows(rf_context *cx, const rf_composite *strings) {
    rf_node *bytes = rf_leaf_node(cx, strings, 0);
    return strings->shape.ndim ? bytes : rf_insert_axis(cx, bytes, 0);
}

/* Undoes that, for a result with one element for each string. */
static rf_object *for_each_string(rf_context *cx, const rf_composite *strings, rf_node *x) {
    return rf_new_array(cx, strings->shape.ndim ? x : rf_refill(cx, x, &strings->shape));
}

static rf_node *largest_in_string(rf_context *cx, rf_node *x) {
    return rf_graph_row_reduce(cx->g, RF_MAX, x, rf_axis(byte_axis(x)));
}

static rf_node *differ(rf_context *cx, rf_node *a, rf_node *b) {
    int64_t length = RF_MAX(width_of(a), width_of(b));
    rf_node *pair[] = {rf_resize_strings(cx, a, length), rf_resize_strings(cx, b, length)};
    rf_broadcast(cx, pair, 2);
    return largest_in_string(cx, rf_binary(cx, RF_OP_NE, pair[0], pair[1]));
}

static rf_node *negated(rf_context *cx, rf_node *mask) { return rf_unary(cx, RF_OP_NOT, mask); }

/* The first byte that differs decides. */
static rf_node *precedes(rf_context *cx, rf_node *a, rf_node *b) {
    int64_t length = RF_MAX(width_of(a), width_of(b));
    rf_node *pair[] = {rf_resize_strings(cx, a, length), rf_resize_strings(cx, b, length)};
    rf_shape shape = rf_broadcast(cx, pair, 2);
    rf_node *weight =
        rf_binary(cx, RF_OP_SUB, rf_int(cx, length), rf_graph_iota(cx->g, &shape, shape.ndim - 1));
    weight = rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_MUL, weight, 2),
                       rf_cast(cx, rf_binary(cx, RF_OP_LT, pair[0], pair[1]), RF_I64));
    rf_node *first = largest_in_string(
        cx, rf_choose(cx, rf_binary(cx, RF_OP_NE, pair[0], pair[1]), weight, rf_int(cx, 0)));
    return rf_cast(cx, rf_with(cx, RF_OP_AND, first, 1), RF_BOOL);
}

/* Bytes that compare with each other as the strings do. Beside short ones, it takes only one byte
 * more of the others. */
static void comparable(rf_context *cx, const rf_strings pair[2], rf_node *bytes[2]) {
    int coded = !pair[0].dictionary;
    if (pair[coded].dictionary && !pair[!coded].dictionary &&
        width_of(pair[!coded].node) < WIDEST_CUT) {
        bytes[!coded] = pair[!coded].node;
        bytes[coded] = rf_cut_strings(cx, pair[coded], width_of(bytes[!coded]) + 1);
    } else if (!pair[coded].dictionary &&
               width_of(pair[0].node) <= WIDEST_CUT * width_of(pair[1].node) &&
               width_of(pair[1].node) <= WIDEST_CUT * width_of(pair[0].node)) {
        bytes[0] = pair[0].node;
        bytes[1] = pair[1].node;
    } else {
        rf_string_keys(cx, pair, 2, bytes);
    }
}

rf_object *rf_composite_operate(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    const rf_composite *first = rf_as_composite(cx, a), *second = b ? rf_as_composite(cx, b) : NULL;
    if (second && !rf_as_strings(cx, b)) rf_refuse_as_numbers(cx, second);
    if ((first && !rf_as_strings(cx, a)) || !b || (op != RF_PLUS && !rf_operator_compares(op)))
        rf_refuse_as_numbers(cx, first ? first : second);
    if (op == RF_PLUS) return RF_NUMPY(cx, "strings.add", a, b);
    first = rf_to_strings(cx, a, "what is compared with strings");
    second = rf_to_strings(cx, b, "what is compared with strings");
    rf_node *shapes[] = {rf_graph_full(cx->g, &first->shape, rf_int(cx, 0)),
                         rf_graph_full(cx->g, &second->shape, rf_int(cx, 0))};
    rf_broadcast(cx, shapes, 2); /* to refuse them in the job's terms, without the axis of bytes */
    rf_strings pair[] = {rf_coded_leaf(cx, first, 0), rf_coded_leaf(cx, second, 0)};
    rf_node *bytes[2];
    comparable(cx, pair, bytes);
    bool swaps = op == RF_GREATER || op == RF_AT_MOST;
    rf_node *mask = op == RF_EQUAL || op == RF_UNEQUAL ? differ(cx, bytes[0], bytes[1])
                                                       : precedes(cx, bytes[swaps], bytes[!swaps]);
    bool negates = op == RF_EQUAL || op == RF_AT_MOST || op == RF_AT_LEAST;
    return rf_new_array(cx, negates ? negated(cx, mask) : mask);
}

/* x, which has one element for each string, beside each of its bytes. */
static rf_node *beside_bytes(rf_context *cx, rf_node *x, const rf_node *bytes) {
    return rf_broadcast_to(cx, rf_insert_axis(cx, x, x->shape.ndim), &bytes->shape);
}

static rf_node *byte_positions(rf_context *cx, const rf_node *bytes) {
    return rf_graph_iota(cx->g, &bytes->shape, byte_axis(bytes));
}

/* Past a string's end, its padding meets the zeros that a lookup gives past the suffix's. */
static rf_node *ends_with(rf_context *cx, rf_node *bytes, rf_node *suffix) {
    rf_node *position = byte_positions(cx, bytes);
    rf_node *length =
        largest_in_string(cx, rf_choose(cx, rf_with(cx, RF_OP_NE, bytes, 0),
                                        rf_with(cx, RF_OP_ADD, position, 1), rf_int(cx, 0)));
    rf_node *start = rf_with(cx, RF_OP_SUB, length, width_of(suffix));
    rf_node *in_suffix = rf_binary(cx, RF_OP_SUB, position, beside_bytes(cx, start, bytes));
    rf_node *wrong =
        rf_binary(cx, RF_OP_AND, rf_at_least(cx, in_suffix, 0),
                  rf_binary(cx, RF_OP_NE, bytes, rf_graph_lookup(cx->g, suffix, in_suffix)));
    return rf_binary(cx, RF_OP_AND, rf_at_least(cx, start, 0),
                     negated(cx, largest_in_string(cx, wrong)));
}

rf_object *rf_has_affix(rf_context *cx, const rf_composite *strings, const char *text,
                        bool at_end) {
    int64_t length = (int64_t)strlen(text);
    rf_node *bytes = bytes_in_rows(cx, strings);
    if (!length || length > width_of(bytes))
        return rf_new_array(cx,
                            rf_graph_full(cx->g, &strings->shape, rf_int_as(cx, !length, RF_BOOL)));
    rf_node *affix = rf_literal_bytes(cx, (rf_names){.at = &text, .count = 1}, 1, length);
    if (at_end) return for_each_string(cx, strings, ends_with(cx, bytes, affix));
    rf_node *start = rf_resize_strings(cx, bytes, length);
    return for_each_string(cx, strings, negated(cx, differ(cx, start, affix)));
}

typedef struct {
    uint64_t hash;
    const char *text;
} hashed_text;

static int by_hash(const void *a, const void *b) {
    uint64_t first = ((const hashed_text *)a)->hash, second = ((const hashed_text *)b)->hash;
    return (first > second) - (first < second);
}

/* Texts in the order of a hash that tells them apart: the sum of their bytes times `weights`. */
typedef struct {
    rf_names texts;
    uint64_t *weights, *hashes;
} text_table;

static bool fill_table(rf_context *cx, text_table *table, rf_names texts, int64_t length,
                       uint64_t attempt) {
    rf_spend(cx, 8 * length + texts.count * (length + 32));
    *table = (text_table){.weights = RF_NEW(cx->arena, uint64_t, length),
                          .hashes = RF_NEW(cx->arena, uint64_t, texts.count)};
    for (int64_t k = 0; k < length; k++)
        table->weights[k] = rf_random_key(&attempt, 1, (uint64_t)k);
    hashed_text *sorted = RF_NEW(cx->arena, hashed_text, texts.count);
    for (int i = 0; i < texts.count; i++) {
        sorted[i].text = texts.at[i];
        for (int64_t k = 0; texts.at[i][k]; k++)
            sorted[i].hash += table->weights[k] * (unsigned char)texts.at[i][k];
    }
    qsort(sorted, (size_t)texts.count, sizeof *sorted, by_hash);
    for (int i = 0; i < texts.count; i++) {
        if (i && sorted[i].hash == sorted[i - 1].hash &&
            strcmp(sorted[i].text, sorted[i - 1].text) != 0)
            return false;
        table->hashes[i] = sorted[i].hash;
        RF_PUSH(cx->arena, table->texts, sorted[i].text);
    }
    return true;
}

static rf_node *words(rf_context *cx, const uint64_t *data, int64_t count) {
    return rf_graph_literal(cx->g,
                            &(rf_array){.dtype = RF_U64, .ndim = 1, .dim = {count}, .data = data});
}

/* A string's hash picks the one text that it can equal, so a long list costs little more. */
static rf_node *is_among(rf_context *cx, rf_node *bytes, rf_names texts) {
    rf_graph *g = cx->g;
    int64_t length = width_of(bytes);
    text_table table;
    for (uint64_t attempt = 0; !fill_table(cx, &table, texts, length, attempt);) attempt++;

    rf_node *position = byte_positions(cx, bytes);
    rf_node *terms = rf_binary(cx, RF_OP_MUL, rf_cast(cx, bytes, RF_U64),
                               rf_graph_lookup(g, words(cx, table.weights, length), position));
    rf_node *hash = rf_graph_row_reduce(g, RF_SUM, terms, rf_axis(byte_axis(bytes)));
    rf_node *passed = rf_graph_search(g, words(cx, table.hashes, texts.count), hash, rf_int(cx, 0));
    rf_node *candidate = rf_with(cx, RF_OP_MAXIMUM, rf_with(cx, RF_OP_SUB, passed, 1), 0);
    rf_node *start = beside_bytes(cx, rf_with(cx, RF_OP_MUL, candidate, length), bytes);
    rf_node *wanted = rf_graph_lookup(g, rf_literal_bytes(cx, table.texts, 2, length),
                                      rf_binary(cx, RF_OP_ADD, start, position));
    return negated(cx, differ(cx, bytes, wanted));
}

/* Making texts of an array takes a pass of its own, and ranking takes a sort of both. */
static bool is_cheaper_to_rank(rf_context *cx, rf_object *sought) {
    const rf_composite *strings = rf_as_strings(cx, sought);
    if (!strings || !strings->shape.ndim) return false;
    if (rf_coded_leaf(cx, strings, 0).dictionary) return true;
    const rf_node *bytes = rf_leaf_node(cx, strings, 0);
    if (bytes->kind == RF_NODE_LITERAL) return false;
    int64_t most =
        rf_graph_edition(cx->g) < 3 ? MOST_BYTES_FETCHED_AS_NUMBERS : MOST_BYTES_SOUGHT_AS_TEXT;
    const rf_node *origin = bytes->kind == RF_NODE_SLICE ? bytes->args[0] : bytes;
    return origin->kind != RF_NODE_SOURCE || bytes->shape.ndim > 2 ||
           bytes->shape.dim[0] == RF_UNKNOWN ||
           bytes->shape.dim[0] > most / RF_MAX(width_of(bytes), 8);
}

static rf_node *is_among_ranked(rf_context *cx, rf_object *x, rf_object *sought) {
    rf_object *keys[] = {x, sought};
    rf_replace_by_keys(cx, keys, 2);
    rf_sortable pair[] = {rf_to_sortable(cx, keys[0], "isin"), rf_to_sortable(cx, keys[1], "isin")};
    rf_node *ranks[2];
    rf_rank_strings(cx, pair, ranks);
    return rf_is_among_numbers(cx, ranks[0], ranks[1]);
}

/* Those may hold zeros, at which a job's own strings end. */
static bool are_binary_arrays(rf_context *cx, rf_object *x, rf_object *sought) {
    const rf_composite *a = rf_as_strings(cx, x), *b = rf_as_strings(cx, sought);
    return a && b && b->shape.ndim && (a->type->is_binary || b->type->is_binary);
}

static rf_object *call_isin(rf_context *cx, const rf_call *call) {
    enum { ELEMENT, TEST_ELEMENTS, ASSUME_UNIQUE, INVERT };
    bool inverts = rf_to_flag(cx, call->arg[INVERT], false);
    if (!rf_holds_strings(cx, call->arg[ELEMENT])) {
        rf_node *x = rf_to_node(cx, call->arg[ELEMENT]);
        rf_node *found = rf_is_among_numbers(cx, x, rf_to_node(cx, call->arg[TEST_ELEMENTS]));
        return rf_new_ndarray(cx, inverts ? negated(cx, found) : found);
    }
    if (is_cheaper_to_rank(cx, call->arg[TEST_ELEMENTS]) ||
        are_binary_arrays(cx, call->arg[ELEMENT], call->arg[TEST_ELEMENTS])) {
        rf_node *found = is_among_ranked(cx, call->arg[ELEMENT], call->arg[TEST_ELEMENTS]);
        return rf_new_array(cx, inverts ? negated(cx, found) : found);
    }
    const rf_composite *strings = rf_to_strings(cx, call->arg[ELEMENT], "the first argument");
    rf_object *sought = rf_strings_as_python(cx, call->arg[TEST_ELEMENTS]);
    rf_names all = rf_to_texts(cx, sought, "each value that isin() looks for");
    rf_strings s = rf_coded_leaf(cx, strings, 0);
    int64_t longest = 0;
    for (int i = 0; i < all.count; i++) longest = RF_MAX(longest, (int64_t)strlen(all.at[i]));
    if (s.dictionary && longest >= WIDEST_CUT) {
        rf_node *found = is_among_ranked(cx, call->arg[ELEMENT], sought);
        return rf_new_array(cx, inverts ? negated(cx, found) : found);
    }
    rf_node *bytes = s.dictionary ? rf_cut_strings(cx, s, longest + 1) : s.node;
    if (!strings->shape.ndim) bytes = rf_insert_axis(cx, bytes, 0);
    if (!width_of(bytes)) bytes = rf_resize_strings(cx, bytes, 1);
    rf_names fitting = {0};
    for (int i = 0; i < all.count; i++)
        if ((int64_t)strlen(all.at[i]) <= width_of(bytes)) RF_PUSH(cx->arena, fitting, all.at[i]);
    if (!fitting.count)
        return rf_new_array(cx,
                            rf_graph_full(cx->g, &strings->shape, rf_int_as(cx, inverts, RF_BOOL)));
    rf_node *found = is_among(cx, bytes, fitting);
    return for_each_string(cx, strings, inverts ? negated(cx, found) : found);
}

const rf_function rf_string_array_functions[] = {
    {"isin", "element test_elements assume_unique? invert? kind?", RF_FUNCTION, call_isin, 0},
    {0},
};

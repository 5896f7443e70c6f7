#include "lang/numpy/products/einsum.h"

#include "lang/lower/shape.h"
#include "lang/numpy/common/axes.h"
#include "lang/numpy/common/reduction_axes.h"
#include "lang/numpy/products/matrices.h"
#include "lang/numpy/products/tiled.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"

#include <assert.h>

/* A name for each axis: its letter, or within an ellipsis its place from the end, from 1. */
typedef struct {
    char at[RF_MAX_DIMS + 1];
    int count;
} labels;

static int place_of(const labels *all, char label) {
    const char *found = strchr(all->at, label);
    return found ? (int)(found - all->at) : -1;
}

static void add_label(rf_context *cx, labels *to, char label) {
    if (place_of(to, label) >= 0)
        RF_REFUSE_AS(cx, UNSUPPORTED, "einsum() takes each subscript once in a term");
    if (to->count == RF_MAX_DIMS)
        RF_REFUSE_AS(cx, UNSUPPORTED, "einsum() takes at most %d subscripts", RF_MAX_DIMS);
    to->at[to->count++] = label;
}

static bool is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }

static int letters_in_term(const char *text) {
    int count = 0;
    for (; *text && *text != ',' && *text != '-'; text++) count += is_letter(*text);
    return count;
}

/* Moves *text to the term's end. An ellipsis stands for `unnamed` axes. */
static labels read_term(rf_context *cx, const char **text, int unnamed) {
    labels term = {0};
    for (; **text && **text != ',' && **text != '-'; ++*text) {
        if (is_letter(**text)) {
            add_label(cx, &term, **text);
        } else if (!strncmp(*text, "...", 3)) {
            for (int place = unnamed; place > 0; place--) add_label(cx, &term, (char)place);
            *text += 2;
        } else if (**text != ' ') {
            RF_REFUSE(cx, "the subscripts of einsum() are letters, as in \"ij,j->i\"");
        }
    }
    return term;
}

/* Without "->", it has the unnamed axes, and then in order the letters that only one term has. */
static labels read_result(rf_context *cx, const char *text, const labels *terms, int count,
                          const labels *all) {
    int unnamed = 0;
    while (place_of(all, (char)(unnamed + 1)) >= 0) unnamed++;
    bool is_given = !strncmp(text, "->", 2);
    if (!is_given && *text) RF_REFUSE(cx, "einsum() needs one term for each operand");
    text = is_given ? text + 2 : "...";
    labels result = read_term(cx, &text, unnamed);
    for (char letter = 'A'; !is_given && letter <= 'z'; letter++) {
        int uses = 0;
        for (int i = 0; i < count; i++) uses += place_of(&terms[i], letter) >= 0;
        if (uses == 1) add_label(cx, &result, letter);
    }
    bool is_sound = !*text && (!unnamed || place_of(&result, 1) >= 0);
    for (int i = 0; i < result.count; i++) is_sound &= place_of(all, result.at[i]) >= 0;
    if (!is_sound)
        RF_REFUSE(cx, "the result of einsum() may have only the operands' subscripts, and needs "
                      "\"...\" if they have it");
    return result;
}

/* x with its axes in the order of `all`, and one of length 1 for each later label that it lacks. */
static rf_node *lined_up(rf_context *cx, rf_node *x, const labels *own, const labels *all) {
    int order[RF_MAX_DIMS], count = 0;
    for (int i = 0; i < all->count; i++)
        if (place_of(own, all->at[i]) >= 0) order[count++] = place_of(own, all->at[i]);
    if (count > 1) x = rf_permute_axes(cx, x, order);
    for (int i = 0, axis = 0; i < all->count; i++) {
        bool has_it = place_of(own, all->at[i]) >= 0;
        if (!has_it && axis) x = rf_insert_axis(cx, x, axis);
        axis += has_it || axis;
    }
    return x;
}

static double size_of(const rf_node *x) {
    if (!x->shape.ndim) return 0;
    int64_t rows = x->shape.dim[0] == RF_UNKNOWN ? INT64_MAX : x->shape.dim[0];
    return (double)rows * (double)rf_shape_width(&x->shape);
}

typedef struct {
    rf_node *x;
    labels own;
} operand;

static int64_t length_of(const operand *of, char label) {
    return of->x->shape.dim[place_of(&of->own, label)];
}

static int64_t extent_of(const operand *of, const labels *group) {
    int64_t extent = 1;
    for (const char *label = group->at; *label; label++) extent *= length_of(of, *label);
    return extent;
}

static void add_labels(rf_context *cx, labels *to, const labels *more) {
    for (const char *label = more->at; *label; label++) add_label(cx, to, *label);
}

/* The operand with an axis for each of some groups of its labels, up to a NULL. */
static rf_node *grouped(rf_context *cx, const operand *of, const labels *const *groups) {
    assert(groups[0]);
    labels order = *groups[0];
    int64_t dim[RF_MAX_DIMS] = {0};
    int ndim = 1;
    for (; groups[ndim]; ndim++) {
        add_labels(cx, &order, groups[ndim]);
        dim[ndim] = extent_of(of, groups[ndim]);
    }
    rf_node *x = rf_merge_axes(cx, lined_up(cx, of->x, &of->own, &order), groups[0]->count);
    return rf_graph_reshape(cx->g, x, ndim, dim);
}
#define GROUPED(cx, of, ...) grouped(cx, of, (const labels *[]){__VA_ARGS__, NULL})

/* What each label is in a matrix product, apart from that of a's rows if the result has it. */
typedef struct {
    labels stack, lines, terms, columns;
} roles;

/* False if a label is summed in one operand alone, or broadcast, or has no length yet. */
static bool find_roles(rf_context *cx, const operand *a, const operand *b, const labels *all,
                       const labels *result, roles *r) {
    for (const char *label = all->at; *label; label++) {
        bool in_a = place_of(&a->own, *label) >= 0, in_b = place_of(&b->own, *label) >= 0;
        bool is_kept = place_of(result, *label) >= 0, is_first = label == all->at;
        int64_t length = length_of(in_a ? a : b, *label);
        int64_t other = in_b ? length_of(b, *label) : length;
        bool may_match =
            is_first && RF_MIN(length, other) == RF_UNKNOWN && RF_MAX(length, other) != 1;
        if (!may_match && (length != other || length < 1)) return false;
        if (!is_kept && !(in_a && in_b)) return false;
        labels *role = !is_kept ? &r->terms : !in_a ? &r->columns : in_b ? &r->stack : &r->lines;
        if (!is_first || !is_kept) add_label(cx, role, *label);
    }
    return r->terms.count && r->columns.count;
}

/* These two give NULL for a product that would not be tiled. */
static rf_node *across_rows(rf_context *cx, operand a, operand b, const roles *r, rf_dtype dtype) {
    if (r->stack.count || b.own.at[0] != a.own.at[0] ||
        !rf_tiles_across_rows(cx, extent_of(&a, &r->lines), extent_of(&b, &r->columns), dtype))
        return NULL;
    rf_node *pair[] = {a.x, b.x};
    rf_align_all(cx, pair, 2);
    a.x = pair[0], b.x = pair[1];
    rf_node *left = GROUPED(cx, &a, &r->terms, &r->lines);
    return rf_product_across_rows(cx, left, GROUPED(cx, &b, &r->terms, &r->columns), dtype);
}

static rf_node *within_rows(rf_context *cx, const operand *a, const operand *b, const roles *r,
                            rf_dtype dtype) {
    const labels rows = {{a->own.at[0]}, 1};
    rf_product p = {.stack = extent_of(a, &r->stack),
                    .lines = extent_of(a, &r->lines),
                    .terms = extent_of(a, &r->terms),
                    .columns = extent_of(b, &r->columns),
                    .shared = place_of(&b->own, rows.at[0]) < 0,
                    .transposed = place_of(&r->terms, b->own.at[b->own.count - 1]) >= 0};
    if (!rf_tiles_within_rows(cx, p, dtype)) return NULL;
    const labels *of_a[5] = {&rows}, *of_b[5] = {0}, **in_a = of_a + 1, **in_b = of_b;
    if (!p.shared) *in_b++ = &rows;
    if (r->stack.count) *in_a++ = *in_b++ = &r->stack;
    if (r->lines.count || in_b > of_b) *in_a++ = &r->lines;
    *in_a = in_b[p.transposed] = &r->terms;
    in_b[!p.transposed] = &r->columns;
    rf_node *left = grouped(cx, a, of_a), *right = grouped(cx, b, of_b);
    int last = right->shape.ndim - 1;
    rf_node *columns = p.transposed ? right : rf_swap_axes(cx, right, last - 1, last);
    return rf_product_within_rows(cx, left, columns, p.transposed ? NULL : right, dtype);
}

/* NULL unless the two make a product that is tiled. `all` starts with a's labels. */
static rf_node *as_matrix_product(rf_context *cx, operand a, operand b, const labels *all,
                                  const labels *result, rf_dtype dtype) {
    roles r = {0};
    if (!rf_tiles_products(cx, dtype) || !find_roles(cx, &a, &b, all, result, &r)) return NULL;
    a.x = rf_cast(cx, a.x, RF_F64);
    b.x = rf_cast(cx, b.x, RF_F64);
    bool keeps_rows = place_of(result, a.own.at[0]) >= 0;
    rf_node *x = keeps_rows ? within_rows(cx, &a, &b, &r, dtype) : across_rows(cx, a, b, &r, dtype);
    if (!x) return NULL;
    labels left = {0};
    if (keeps_rows) add_label(cx, &left, a.own.at[0]);
    add_labels(cx, &left, &r.stack);
    add_labels(cx, &left, &r.lines);
    add_labels(cx, &left, &r.columns);
    int64_t dim[RF_MAX_DIMS] = {0};
    for (int axis = 0; axis < left.count; axis++)
        dim[axis] = length_of(place_of(&a.own, left.at[axis]) >= 0 ? &a : &b, left.at[axis]);
    if (keeps_rows) return lined_up(cx, rf_graph_reshape(cx->g, x, left.count, dim), &left, result);
    rf_shape shape = rf_graph_known_shape(cx->g, left.count, dim);
    return lined_up(cx, rf_refill(cx, x, &shape), &left, result);
}

rf_object *rf_call_einsum(rf_context *cx, const rf_call *call) {
    const char *text = rf_to_text(cx, call->arg[0], "the subscripts");
    int count = call->positional_count - 1, largest = 0;
    if (count < 1) RF_REFUSE(cx, "einsum() needs at least one operand");
    rf_node **factors = RF_NEW(cx->arena, rf_node *, count);
    labels *terms = RF_NEW(cx->arena, labels, count);
    rf_dtype dtype = RF_BOOL;
    for (int i = 0; i < count; i++) {
        if (i && *text++ != ',') RF_REFUSE(cx, "einsum() needs one term for each operand");
        const rf_node *x = factors[i] = rf_to_node(cx, call->arguments[i + 1].value);
        terms[i] = read_term(cx, &text, x->shape.ndim - letters_in_term(text));
        if (terms[i].count != x->shape.ndim)
            RF_REFUSE(cx, "operand %d of einsum() has %d axes, and its term %d subscripts", i,
                      x->shape.ndim, terms[i].count);
        dtype = rf_promote(dtype, x->dtype);
        if (size_of(x) > size_of(factors[largest])) largest = i;
    }

    /* The largest operand keeps its order, since moving its axis 0 would be slow. */
    labels all = terms[largest];
    for (int i = 0; i < count; i++)
        for (const char *label = terms[i].at; *label; label++)
            if (place_of(&all, *label) < 0) add_label(cx, &all, *label);
    labels result = read_result(cx, text, terms, count, &all), left = {0};
    if (count == 2) {
        operand a = {factors[largest], terms[largest]}, b = {factors[!largest], terms[!largest]};
        rf_node *product = as_matrix_product(cx, a, b, &all, &result, dtype);
        if (product) return rf_new_array(cx, product);
    }
    rf_axes summed = 0;
    for (int axis = 0; axis < all.count; axis++)
        if (place_of(&result, all.at[axis]) < 0)
            summed |= rf_axis(axis);
        else
            add_label(cx, &left, all.at[axis]);

    for (int i = 0; i < count; i++)
        factors[i] =
            rf_cast(cx, lined_up(cx, factors[i], &terms[i], &all), rf_dtype_of_terms(dtype));
    rf_broadcast(cx, factors, count);
    rf_node *x = factors[0];
    for (int i = 1; i < count; i++)
        x = rf_binary(cx, dtype == RF_BOOL ? RF_OP_AND : RF_OP_MUL, x, factors[i]);
    if (summed) {
        rf_extent extent = rf_extent_of(cx, x, summed, false);
        x = rf_extent_sum(cx, &extent, x, dtype, NULL);
    }
    return rf_new_array(cx, lined_up(cx, rf_cast(cx, x, dtype), &left, &result));
}

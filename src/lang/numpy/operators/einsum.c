#include "lang/numpy/operators/einsum.h"

#include "lang/numpy/common/axes.h"
#include "lang/numpy/common/reduction_axes.h"
#include "lang/numpy/operators/products.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"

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

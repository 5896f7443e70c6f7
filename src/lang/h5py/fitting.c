#include "lang/h5py/fitting.h"

#include "lang/h5py/cf_time.h"
#include "lang/inputs/agreement.h"
#include "lang/inputs/cf_packing.h"
#include "lang/lower/shape.h"
#include "lang/lower/string_bytes.h"
#include "lang/numpy/ragged/array.h"
#include "lang/object/convert.h"
#include "lang/object/dataset.h"
#include "lang/object/leaves.h"
#include "lang/object/provenance.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"
#include "lang/object/types.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    rf_context *cx;
    const char *name;
    bool is_literal; /* Python's numbers, which have no precision of their own */
} fitting;

static bool is_literal(const rf_object *x) {
    for (int i = 0; rf_is_sequence(x) && i < x->count; i++)
        if (!is_literal(x->items[i])) return false;
    return rf_is_sequence(x) || x->kind == RF_OBJECT_NUMBER;
}

static _Noreturn void refuse_type(const fitting *f, const rf_type *from, const rf_type *to) {
    bool are_numbers = from->kind == RF_TYPE_NUMBER && to->kind == RF_TYPE_NUMBER;
    RF_REFUSE_AS(f->cx, TYPE, "cannot append %s to %s, which holds %s%s", rf_type_text(f->cx, from),
                 f->name, rf_type_text(f->cx, to),
                 are_numbers ? "; if the loss is meant, convert the rows with astype()" : "");
}

static rf_node *checked(const fitting *f, rf_node *value, rf_node *ok, const char *what,
                        const char *holder, rf_node *detail) {
    rf_context *cx = f->cx;
    const char *message = rf_arena_printf(cx->arena, "cannot append to %s, which holds %s: %s",
                                          f->name, holder, what);
    return rf_graph_check(cx->g, value, ok, message, detail, NULL);
}

static rf_node *cast_exactly(const fitting *f, rf_node *x, rf_dtype to) {
    rf_node *cast = rf_cast(f->cx, x, to);
    if (x->dtype == to) return x;
    return checked(f, cast, rf_cast_is_exact(f->cx, x, cast), "{0} does not fit", rf_dtype_name(to),
                   x);
}

/* Integers go by their values, since a list of them is int64 whatever it is meant for. */
static rf_node *fit_numbers(const fitting *f, rf_node *x, rf_dtype to) {
    rf_context *cx = f->cx;
    rf_dtype from = x->dtype;
    bool widens = rf_promote(from, to) == to && rf_dtype_size(to) > rf_dtype_size(from);
    if (from == to || from == RF_BOOL || widens) return rf_cast(cx, x, to);
    if (!rf_dtype_is_float(from) && to != RF_BOOL) return cast_exactly(f, x, to);
    if (!f->is_literal || !rf_dtype_is_float(to))
        refuse_type(f, rf_type_of_numbers(cx, from), rf_type_of_numbers(cx, to));
    rf_node *cast = rf_cast(cx, x, to);
    rf_node *stays_finite =
        rf_binary(cx, RF_OP_EQ, rf_unary(cx, RF_OP_ISINF, cast), rf_unary(cx, RF_OP_ISINF, x));
    return checked(f, cast, stays_finite, "{0} does not fit", rf_dtype_name(to), x);
}

static rf_strings fit_strings(const fitting *f, rf_strings s, const rf_type *to) {
    rf_context *cx = f->cx;
    if (!to->length) return s;
    if (!s.dictionary && rf_padded_width(s.node) <= to->length)
        return (rf_strings){.node = rf_resize_strings(cx, s.node, to->length)};
    rf_node *bytes = rf_pad_strings(cx, s), *cut = rf_resize_strings(cx, bytes, to->length);
    int64_t excess = rf_padded_width(bytes) - to->length;
    if (excess <= 0) return (rf_strings){.node = cut};
    int last = bytes->shape.ndim - 1;
    rf_node *lost = rf_take_range(cx, bytes, last, to->length, 1, excess);
    rf_node *fits =
        rf_with(cx, RF_OP_EQ, rf_reduce_all(cx, RF_SUM, rf_cast(cx, lost, RF_I64), RF_I64), 0);
    rf_require(cx, fits,
               rf_arena_printf(cx->arena,
                               "cannot append a string of more than %" PRId64
                               " bytes to %s; if it is to be cut, write astype(\"S%" PRId64 "\")",
                               to->length, f->name, to->length),
               NULL, NULL);
    return (rf_strings){.node = cut};
}

static rf_node *fit_times(const fitting *f, const rf_type *from, rf_node *leaf, const rf_type *to) {
    rf_context *cx = f->cx;
    if (rf_time_types_equal(from->time, to->time)) return leaf;
    if (from->time.is_duration != to->time.is_duration) refuse_type(f, from, to);
    rf_object *given = rf_new_composite(cx, rf_composite_of_leaf(cx, from, leaf));
    rf_object *kept = rf_new_times(cx, rf_cast_to_times(cx, given, to->time));
    rf_node *returns = rf_binary(cx, RF_OP_EQ, rf_cast_to_times(cx, kept, from->time).ticks,
                                 rf_to_times(cx, given).ticks);
    return checked(f, rf_leaf_node(cx, kept->composite, 0), returns,
                   "a time is finer than that; if it is to be rounded down, write astype()",
                   rf_type_text(cx, to), NULL);
}

static bool have_same_axes(const rf_type *a, const rf_type *b) {
    return a->ndim == b->ndim && !memcmp(a->dim, b->dim, (size_t)a->ndim * sizeof *a->dim);
}

/* Puts the leaves of `from`, which start at number `first` of the rows, in the order of `to`. */
static void fit_leaves(const fitting *f, const rf_leaves *rows, const rf_type *from, int first,
                       const rf_type *to, rf_leaves *fitted) {
    rf_context *cx = f->cx;
    if (from->kind != to->kind || from->member_count != to->member_count ||
        !have_same_axes(from, to))
        refuse_type(f, from, to);
    for (int i = 0; i < to->member_count; i++) {
        const rf_member *member = from->members, *end = member + from->member_count;
        int leaf = first;
        for (; member < end && strcmp(member->name, to->members[i].name) != 0; member++)
            leaf += rf_leaf_count(member->type);
        if (member == end) refuse_type(f, from, to);
        fitting field = *f;
        field.name = rf_arena_printf(cx->arena, "%s['%s']", f->name, member->name);
        fit_leaves(&field, rows, member->type, leaf, to->members[i].type, fitted);
    }
    if (to->kind == RF_TYPE_RECORD) return;
    rf_strings leaf = {rows->at[first], rows->dictionaries[first]};
    if (to->kind == RF_TYPE_STRING)
        leaf = fit_strings(f, leaf, to);
    else if (to->kind == RF_TYPE_TIME)
        leaf.node = fit_times(f, rf_type_with_axes(cx, from, 0, NULL), leaf.node, to);
    else
        leaf.node = fit_numbers(f, leaf.node, to->dtype);
    fitted->dictionaries[fitted->count] = leaf.dictionary;
    fitted->at[fitted->count++] = leaf.node;
}

static const rf_type *element_type(rf_context *cx, rf_object *x) {
    if (rf_readable_entry(x)) return rf_readable_entry(x)->type;
    const rf_composite *composite = rf_as_composite(cx, x);
    return composite ? rf_type_with_axes(cx, composite->type, 0, NULL)
                     : rf_type_of_numbers(cx, rf_to_node(cx, x)->dtype);
}

static void check_later_axes(const fitting *f, rf_shape rows, rf_shape model) {
    bool agree = rows.ndim == model.ndim, is_one_row = rows.ndim == model.ndim - 1;
    for (int axis = 1; axis < model.ndim; axis++) {
        agree = agree && rows.dim[axis] == model.dim[axis];
        is_one_row = is_one_row && rows.dim[axis - 1] == model.dim[axis];
    }
    if (!agree)
        RF_REFUSE(f->cx, "cannot append an array of shape %s to %s, which has the shape %s%s",
                  rf_shape_text(f->cx, &rows), f->name, rf_shape_text(f->cx, &model),
                  is_one_row ? "; for one row, write append(row[None])" : "");
}

/* What the attributes of stored numbers say, or NULL for numbers that were computed. */
static const rf_meaning *meaning_of(rf_context *cx, rf_object *numbers) {
    rf_input_leaves sources = rf_inputs_of(cx, numbers, 0);
    return sources.count ? rf_meanings_of(cx, sources.at[0], false).at[0] : NULL;
}

static bool is_scaled(rf_context *cx, const rf_meaning *meaning) {
    rf_packing packing = rf_packing_of(cx, meaning);
    return packing.scale != RF_NO_SCALE || packing.offset != RF_NO_OFFSET;
}

/* Integers may have been packed by the job. Floats that it has computed are values. */
static void check_not_unpacked(const fitting *f, const rf_meaning *model, rf_object *rows) {
    rf_context *cx = f->cx;
    bool are_values =
        rf_time_type_of(rows) || (!rf_as_composite(cx, rows) && !meaning_of(cx, rows) &&
                                  rf_dtype_is_float(rf_to_node(cx, rows)->dtype));
    if (are_values && is_scaled(cx, model))
        RF_REFUSE_AS(cx, TYPE,
                     "%s holds packed numbers, so append those and not their values, as in "
                     "round((x - add_offset) / scale_factor).astype(\"%s\")",
                     f->name, rf_dtype_name(model->type->dtype));
}

/* Times, as the numbers that a dataset with CF's units holds. */
static rf_node *count_times(const fitting *f, const rf_meaning *model, rf_object *rows) {
    rf_context *cx = f->cx;
    rf_dtype to = model->type->dtype;
    rf_time_counts counts = rf_encode_times(cx, model, rf_to_times(cx, rows));
    const char *holder =
        rf_arena_printf(cx->arena, "%s %s", rf_dtype_name(to), model->values[RF_CF_UNITS]->text);
    rf_node *is_nat = rf_is_nat(cx, counts.ticks);
    if (rf_dtype_is_float(to)) {
        rf_node *real = rf_binary(cx, RF_OP_DIV, rf_cast(cx, counts.ticks, RF_F64),
                                  rf_float_as(cx, (double)counts.step, RF_F64));
        return cast_exactly(f, rf_choose(cx, is_nat, rf_float_as(cx, NAN, RF_F64), real), to);
    }
    rf_node *is_whole =
        rf_binary(cx, RF_OP_AND, rf_unary(cx, RF_OP_NOT, is_nat),
                  rf_with(cx, RF_OP_EQ, rf_with(cx, RF_OP_MOD, counts.ticks, counts.step), 0));
    return cast_exactly(f,
                        checked(f, rf_with(cx, RF_OP_FLOOR_DIV, counts.ticks, counts.step),
                                is_whole, "a time is not a whole number of those", holder, NULL),
                        to);
}

static rf_object *fit_ragged(const fitting *f, rf_object *model, rf_object *rows) {
    rf_context *cx = f->cx;
    const rf_ragged_array *x = rf_as_ragged(cx, rows);
    if (!x || !rf_is_ragged(model) || rf_as_composite(cx, x->values) ||
        rf_ragged_array_ndim(cx, x) != 2)
        RF_REFUSE_AS(cx, TYPE, "cannot append %s to %s, which holds %s", rf_describe(cx, rows),
                     f->name, rf_is_ragged(model) ? "sequences of numbers" : "no sequences");
    const rf_type *stored =
        model->kind == RF_OBJECT_DATASET ? model->place->entry.sequence_type : NULL;
    rf_dtype to = stored ? stored->dtype : rf_to_node(cx, rf_as_ragged(cx, model)->values)->dtype;
    return rf_new_ragged(cx, rf_new_array(cx, fit_numbers(f, rf_to_node(cx, x->values), to)),
                         x->rows);
}

rf_object *rf_to_rows(rf_context *cx, rf_object *value) {
    if (rf_is_ragged(value)) return value;
    rf_unify_times(cx, &value, 1, "a list");
    if (rf_is_texts(value)) value = rf_new_composite(cx, rf_to_strings(cx, value, "the rows"));
    if (!rf_is_array(value)) value = RF_NUMPY(cx, "as_stored", value);
    if (rf_array_shape(cx, value).ndim) return value;
    rf_leaves one = rf_to_coded_leaves(cx, value);
    rf_leaves_insert_axis(cx, &one, 0);
    return rf_reshaped(cx, rf_from_leaves(cx, &one), value);
}

rf_object *rf_fit_rows(rf_context *cx, rf_object *model, rf_object *value, const char *name) {
    fitting f = {cx, name, is_literal(value)};
    rf_object *rows = rf_to_rows(cx, value);
    if (rf_is_ragged(model) || rf_is_ragged(rows)) return fit_ragged(&f, model, rows);
    rf_shape shape = rf_array_shape(cx, rows);
    const rf_type *to = element_type(cx, model);
    check_later_axes(&f, shape, rf_array_shape(cx, model));
    const rf_meaning *meaning = to->kind == RF_TYPE_NUMBER ? meaning_of(cx, model) : NULL;
    if (meaning) check_not_unpacked(&f, meaning, rows);
    if (meaning && rf_holds_times(meaning) && rf_time_type_of(rows) &&
        !rf_time_type_of(rows)->is_duration)
        return rf_new_array(cx, count_times(&f, meaning, rows));

    int count = rf_leaf_count(to);
    rf_leaves given = rf_to_coded_leaves(cx, rows);
    rf_leaves fitted = {.at = RF_NEW(cx->arena, rf_node *, count),
                        .ndim = shape.ndim,
                        .dictionaries = RF_NEW(cx->arena, const rf_ragged *, count)};
    fit_leaves(&f, &given, element_type(cx, rows), 0, to, &fitted);
    if (to->kind == RF_TYPE_NUMBER)
        rf_check_joinable(cx, model, rows);
    else
        fitted.composite = rf_arena_copy(cx->arena, &(rf_composite){.type = to, .shape = shape},
                                         sizeof(rf_composite));
    return rf_from_leaves(cx, &fitted);
}

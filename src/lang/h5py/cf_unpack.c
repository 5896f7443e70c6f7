#include "lang/h5py/cf_unpack.h"

#include "lang/inputs/mixing.h"
#include "lang/object/convert.h"
#include "lang/object/dataset.h"
#include "lang/object/dtypes.h"
#include "lang/object/provenance.h"

#include <math.h>

static const char *advice_for(rf_context *cx, const char *function, const rf_provenance *provenance,
                              rf_input_leaves sources) {
    const rf_entry *entry = &sources.at->dataset->entry;
    if (sources.count > 1) return rf_arena_printf(cx->arena, "apply %s() to each part", function);
    if (!entry->ndim || entry->is_static) return "pick one file, as in src.files[0]";
    if (provenance->is_whole) return NULL;
    return rf_arena_printf(cx->arena, "index or reshape afterwards, as in %s(d)[mask]", function);
}

rf_packed rf_to_packed(rf_context *cx, const char *function, rf_object *x, rf_object *valid_range,
                       bool decodes_times) {
    rf_node *stored = rf_to_node(cx, x);
    rf_input_leaves sources = rf_inputs_of(cx, x, 0);
    if (!rf_are_datasets(sources))
        RF_REFUSE(cx,
                  "%s() needs the attributes of an input's dataset, and %s has none; write "
                  "%s(src[\"name\"])",
                  function, rf_describe(cx, x), function);
    rf_packed packed = {.stored = rf_bare_numbers(stored),
                        .parts = rf_meanings_of_all(cx, sources, true),
                        .decodes_times = decodes_times,
                        .has_valid_range = rf_to_flag(cx, valid_range, true),
                        .advice =
                            advice_for(cx, function, rf_contents(cx, x)->provenance, sources)};
    rf_check_unpacked_alike(cx, packed.parts, decodes_times);
    return packed;
}

static rf_node *vector(rf_context *cx, rf_dtype dtype, const void *data, int count) {
    return rf_graph_literal(cx->g,
                            &(rf_array){.dtype = dtype, .ndim = 1, .dim = {count}, .data = data});
}

/* For each row, the number of its part. */
static rf_node *part_numbers(rf_context *cx, const rf_packed *x) {
    int64_t *ends = RF_NEW(cx->arena, int64_t, x->parts.count), end = 0;
    for (int i = 0; i < x->parts.count; i++) ends[i] = end += x->parts.at[i]->rows;
    rf_shape rows = rf_shape_of(x->stored->shape.rows, 1, x->stored->shape.dim);
    return rf_graph_search(cx->g, vector(cx, RF_I64, ends, x->parts.count),
                           rf_graph_iota(cx->g, &rows, 0), rf_int(cx, 0));
}

rf_node *rf_by_part(rf_context *cx, const rf_packed *x, const rf_scalar *values) {
    int count = x->parts.count, other = 1;
    while (other < count && values[other].bits == values[0].bits) other++;
    if (other >= count) return rf_graph_const(cx->g, values[0]);
    if (x->advice)
        RF_REFUSE(cx, "the attributes of %s, so %s",
                  rf_between(cx, x->parts.at[0], x->parts.at[other], "differ"), x->advice);
    size_t size = (size_t)rf_dtype_size(values[0].dtype);
    char *table = rf_arena_alloc(cx->arena, (size_t)count, size);
    for (int i = 0; i < count; i++) memcpy(table + (size_t)i * size, &values[i].bits, size);
    rf_node *by_row =
        rf_graph_lookup(cx->g, vector(cx, values[0].dtype, table, count), part_numbers(cx, x));
    return rf_graph_spread(cx->g, by_row, &x->stored->shape);
}

static rf_scalar real(double value) { return (rf_scalar){.dtype = RF_F64, .f64 = value}; }

static rf_scalar flag(bool value) {
    rf_scalar scalar = {.dtype = RF_BOOL, .bits = 0};
    scalar.b8 = value;
    return scalar;
}

/* NULL stands for false. */
static rf_node *either(rf_context *cx, rf_node *a, rf_node *b) {
    return a && b ? rf_binary(cx, RF_OP_OR, a, b) : a ? a : b;
}

/* Whether an element is among its part's markers. NULL if none can be. */
static rf_node *is_marked(rf_context *cx, const rf_packed *x, const rf_scalars *markers) {
    int count = x->parts.count, most = 0;
    for (int i = 0; i < count; i++) most = RF_MAX(most, markers[i].count);
    rf_spend(cx, (int64_t)most * count * (int64_t)sizeof(rf_scalar));
    rf_scalar *marker = RF_NEW(cx->arena, rf_scalar, count);
    rf_scalar *exists = RF_NEW(cx->arena, rf_scalar, count);
    rf_node *missing = NULL;
    for (int k = 0; k < most; k++) {
        for (int i = 0; i < count; i++) {
            exists[i] = flag(k < markers[i].count);
            marker[i] = rf_scalar_cast(exists[i].b8 ? markers[i].at[k] : real(0), x->stored->dtype);
        }
        rf_node *matches = rf_binary(cx, RF_OP_EQ, x->stored, rf_by_part(cx, x, marker));
        rf_node *applies = rf_by_part(cx, x, exists);
        if (!rf_is_const(applies)) matches = rf_binary(cx, RF_OP_AND, matches, applies);
        missing = either(cx, missing, matches);
    }
    return missing;
}

/* The dtype that a part's elements are read as. Concatenation may have widened those that keep
 * their sign. */
static rf_dtype dtype_in(const rf_packed *x, const rf_packing *packings, int part) {
    bool keeps_sign = packings[part].dtype == x->parts.at[part]->type->dtype;
    return keeps_sign ? x->stored->dtype : packings[part].dtype;
}

/* Whether an element of a part that is read as `dtype` is past one limit. NULL if none can be. */
static rf_node *is_past(rf_context *cx, const rf_packed *x, const rf_packing *packings,
                        rf_dtype dtype, bool upper) {
    rf_scalar *limits = RF_NEW(cx->arena, rf_scalar, x->parts.count);
    bool has_limit = false;
    for (int i = 0; i < x->parts.count; i++) {
        rf_scalar own = upper ? packings[i].greatest : packings[i].least;
        bool applies = dtype_in(x, packings, i) == dtype &&
                       !rf_scalars_equal(own, rf_extreme(own.dtype, upper));
        limits[i] = applies ? rf_scalar_cast(own, dtype) : rf_extreme(dtype, upper);
        has_limit |= applies;
    }
    if (!has_limit) return NULL;
    rf_node *value = rf_cast(cx, x->stored, dtype), *limit = rf_by_part(cx, x, limits);
    return rf_binary(cx, RF_OP_LT, upper ? limit : value, upper ? value : limit);
}

/* The dtype of the parts whose sign changes, or the stored one if there are none. */
static rf_dtype other_dtype(const rf_packed *x, const rf_packing *packings) {
    for (int i = 0; i < x->parts.count; i++)
        if (dtype_in(x, packings, i) != x->stored->dtype) return dtype_in(x, packings, i);
    return x->stored->dtype;
}

static rf_node *is_invalid(rf_context *cx, const rf_packed *x, const rf_packing *packings) {
    rf_dtype dtypes[] = {x->stored->dtype, other_dtype(x, packings)};
    rf_node *invalid = NULL;
    for (int k = 0; k < (dtypes[0] == dtypes[1] ? 1 : 2); k++)
        for (int upper = 0; upper < 2; upper++)
            invalid = either(cx, invalid, is_past(cx, x, packings, dtypes[k], upper));
    return invalid;
}

/* Whether an element is missing though no attribute names its value. NULL if none can be.
 * Release 0.1 did not ask, so a run that it began keeps its graph if there is no such element. */
static rf_node *is_missing_unmarked(rf_context *cx, const rf_packed *x, const rf_packing *packings,
                                    rf_node *marked) {
    rf_scalars *defaults = RF_NEW(cx->arena, rf_scalars, x->parts.count);
    for (int i = 0; i < x->parts.count; i++) defaults[i] = packings[i].default_fill;
    rf_node *missing = is_marked(cx, x, defaults);
    if (x->has_valid_range) missing = either(cx, missing, is_invalid(cx, x, packings));
    if (x->decodes_times && x->stored->dtype == RF_I64) /* xarray writes NaT as NumPy holds it */
        missing = either(cx, missing, rf_with(cx, RF_OP_EQ, x->stored, INT64_MIN));
    if (!missing || !cx->host->compute_aside) return missing;
    rf_node *more =
        marked ? rf_binary(cx, RF_OP_AND, missing, rf_unary(cx, RF_OP_NOT, marked)) : missing;
    rf_node *count = more->shape.ndim ? rf_graph_count(cx->g, more) : rf_cast(cx, more, RF_I64);
    rf_scalar found;
    RF_ASK(cx, cx->g->at, compute_aside, count, &found);
    return found.i64 ? missing : NULL;
}

static rf_node *with_true_sign(rf_context *cx, const rf_packed *x, const rf_packing *packings) {
    rf_node *as_stored = rf_cast(cx, x->stored, RF_F64);
    rf_dtype other = other_dtype(x, packings);
    if (other == x->stored->dtype) return as_stored;
    rf_scalar *changes = RF_NEW(cx->arena, rf_scalar, x->parts.count);
    for (int i = 0; i < x->parts.count; i++) changes[i] = flag(dtype_in(x, packings, i) == other);
    return rf_choose(cx, rf_by_part(cx, x, changes),
                     rf_cast(cx, rf_cast(cx, x->stored, other), RF_F64), as_stored);
}

/* x op operand, unless that is the constant that changes nothing. */
static rf_node *unless_neutral(rf_context *cx, rf_op op, rf_node *x, rf_node *operand,
                               double neutral) {
    return operand == rf_float_as(cx, neutral, RF_F64) ? x : rf_binary(cx, op, x, operand);
}

rf_node *rf_unpacked(rf_context *cx, const rf_packed *x) {
    int count = x->parts.count;
    rf_packing *packings = RF_NEW(cx->arena, rf_packing, count);
    rf_scalars *markers = RF_NEW(cx->arena, rf_scalars, count);
    rf_scalar *scales = RF_NEW(cx->arena, rf_scalar, count);
    rf_scalar *offsets = RF_NEW(cx->arena, rf_scalar, count);
    for (int i = 0; i < count; i++) {
        packings[i] = rf_packing_of(cx, x->parts.at[i]);
        if (packings[i].fault) rf_raise(cx->arena, RF_ERR_DATA, cx->g->at, "%s", packings[i].fault);
        markers[i] = packings[i].markers;
        scales[i] = real(packings[i].scale);
        offsets[i] = real(packings[i].offset);
    }
    rf_node *value = with_true_sign(cx, x, packings), *missing = is_marked(cx, x, markers);
    missing = either(cx, missing, is_missing_unmarked(cx, x, packings, missing));
    value = unless_neutral(cx, RF_OP_MUL, value, rf_by_part(cx, x, scales), RF_NO_SCALE);
    value = unless_neutral(cx, RF_OP_ADD, value, rf_by_part(cx, x, offsets), RF_NO_OFFSET);
    return missing ? rf_choose(cx, missing, rf_float_as(cx, NAN, RF_F64), value) : value;
}

static rf_object *call_unpack(rf_context *cx, const rf_call *call) {
    enum { DATASET, DTYPE, VALID_RANGE };
    rf_dtype dtype = rf_to_dtype(cx, call->arg[DTYPE], RF_F64);
    if (!rf_dtype_is_float(dtype))
        RF_REFUSE(cx, "unpack() marks what is missing with NaN, so dtype must be a float, not %s",
                  rf_dtype_name(dtype));
    rf_packed packed =
        rf_to_packed(cx, call->name, call->arg[DATASET], call->arg[VALID_RANGE], false);
    return rf_new_array(cx, rf_cast(cx, rf_unpacked(cx, &packed), dtype));
}

const rf_function rf_packing_functions[] = {
    {"unpack", "d dtype? valid_range?", RF_BARE, call_unpack, 0},
    {0},
};

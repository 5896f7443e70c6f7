#include "lang/packing.h"

#include "lang/call.h"
#include "lang/convert.h"
#include "lang/dtypes.h"
#include "lang/files.h"
#include "lang/shape.h"

#include <math.h>
#include <strings.h>

static const char *const attribute_names[RF_CF_COUNT] = {
    "_FillValue", "missing_value", "_Unsigned", "scale_factor", "add_offset", "units", "calendar"};

static rf_packed_part read_part(rf_interpreter *in, const rf_place *dataset, bool with_units) {
    rf_packed_part part = {.file = dataset->entry.file};
    rf_names present = rf_names_in(in, dataset, true);
    for (int i = 0; i < (with_units ? RF_CF_COUNT : RF_CF_UNITS); i++) {
        const char *name = attribute_names[i];
        if (!rf_names_include(present, name)) continue;
        rf_value *value = &part.values[i];
        RF_ASK(in, in->g->at, attribute, dataset->input, dataset->name, name, value);
        if (value->kind == RF_VALUE_LIST && value->count == 1) *value = value->items[0];
    }
    return part;
}

static void read_parts(rf_interpreter *in, rf_packed *x, bool with_units) {
    rf_file_list files = rf_files_of(in, x->dataset);
    int64_t end = 0;
    for (int i = 0; i < files.count; i++) {
        const rf_place *own =
            rf_input_member(in, &(rf_place){.input = files.inputs[i]}, x->dataset->name)->place;
        if (own->entry.kind != RF_ENTRY_DATASET) continue;
        rf_packed_part part = read_part(in, own, with_units);
        part.end = end += own->entry.dim[0];
        RF_PUSH(in->arena, x->parts, part);
    }
}

rf_packed rf_to_packed(rf_interpreter *in, rf_object *x, const char *function, bool with_units) {
    rf_node *stored = rf_to_node(in, x);
    const rf_provenance *provenance = rf_contents(in, x)->provenance;
    if (!provenance || !provenance->dataset)
        RF_REFUSE(in,
                  "%s() needs the attributes of an input's dataset, and %s has none; write "
                  "%s(src[\"name\"])",
                  function, rf_describe(in, x), function);
    rf_packed packed = {.function = function,
                        .dataset = provenance->dataset,
                        .stored = stored,
                        .is_whole = provenance->is_whole};
    read_parts(in, &packed, with_units);
    return packed;
}

static rf_node *vector(rf_interpreter *in, rf_dtype dtype, const void *data, int count) {
    return rf_graph_literal(in->g,
                            &(rf_array){.dtype = dtype, .ndim = 1, .dim = {count}, .data = data});
}

/* For each row, the number of its part. */
static rf_node *part_numbers(rf_interpreter *in, const rf_packed *x) {
    int64_t *ends = RF_NEW(in->arena, int64_t, x->parts.count);
    for (int i = 0; i < x->parts.count; i++) ends[i] = x->parts.at[i].end;
    rf_shape rows = rf_shape_of(x->stored->shape.rows, 1, x->stored->shape.dim);
    return rf_graph_search(in->g, vector(in, RF_I64, ends, x->parts.count),
                           rf_graph_iota(in->g, &rows, 0), rf_int(in, 0));
}

rf_node *rf_by_part(rf_interpreter *in, const rf_packed *x, const rf_scalar *values) {
    int count = x->parts.count, other = 1;
    while (other < count && values[other].bits == values[0].bits) other++;
    if (other >= count) return rf_graph_const(in->g, values[0]);
    const rf_shape *shape = &x->stored->shape;
    if (!x->is_whole || !shape->ndim)
        RF_REFUSE(in, "the attributes of %s differ between %s and %s, so %s", x->dataset->name,
                  x->parts.at[0].file, x->parts.at[other].file,
                  x->is_whole ? "pick one file, as in src.files[0]"
                              : rf_arena_printf(in->arena, "index afterwards, as in %s(d)[mask]",
                                                x->function));
    size_t size = (size_t)rf_dtype_size(values[0].dtype);
    char *table = rf_arena_alloc(in->arena, (size_t)count, size);
    for (int i = 0; i < count; i++) memcpy(table + (size_t)i * size, &values[i].bits, size);
    rf_node *by_row =
        rf_graph_lookup(in->g, vector(in, values[0].dtype, table, count), part_numbers(in, x));
    return rf_graph_spread(in->g, by_row, shape);
}

static rf_scalar real(double value) { return (rf_scalar){.dtype = RF_F64, .f64 = value}; }

static rf_scalar flag(bool value) {
    rf_scalar scalar = {.dtype = RF_BOOL, .bits = 0};
    scalar.b8 = value;
    return scalar;
}

/* Some writers store their numbers as text. */
static rf_array numbers_in(rf_interpreter *in, const rf_packed *x, const rf_packed_part *part,
                           rf_cf_attribute which) {
    const rf_value *value = &part->values[which];
    if (value->kind == RF_VALUE_ARRAY) return value->array;
    double *number = RF_NEW(in->arena, double, 1);
    if (value->kind == RF_VALUE_NONE) return (rf_array){.dtype = RF_F64, .ndim = 1, .data = number};
    if (value->kind != RF_VALUE_TEXT || !rf_numeral_read_float(in->arena, value->text, number))
        rf_raise(in->arena, RF_ERR_DATA, in->g->at, "the %s of %s in %s is not a number",
                 attribute_names[which], x->dataset->name, part->file);
    return (rf_array){.dtype = RF_F64, .data = number};
}

static rf_scalar coefficient(rf_interpreter *in, const rf_packed *x, const rf_packed_part *part,
                             rf_cf_attribute which, double fallback) {
    rf_array numbers = numbers_in(in, x, part, which);
    if (rf_array_size(&numbers) > 1)
        rf_raise(in->arena, RF_ERR_DATA, in->g->at, "the %s of %s in %s is not one number",
                 attribute_names[which], x->dataset->name, part->file);
    if (!rf_array_size(&numbers)) return real(fallback);
    return rf_scalar_cast(rf_scalar_at(numbers.dtype, numbers.data, 0), RF_F64);
}

/* The integer of the same size and the other signedness. */
static rf_dtype counterpart(rf_dtype dtype) {
    return rf_dtype_is_signed(dtype) ? dtype + (RF_U8 - RF_I8) : dtype - (RF_U8 - RF_I8);
}

static bool changes_sign(const rf_packed_part *part, rf_dtype dtype) {
    const rf_value *said = &part->values[RF_CF_UNSIGNED];
    return rf_dtype_is_integer(dtype) && said->kind == RF_VALUE_TEXT &&
           !strcasecmp(said->text, rf_dtype_is_signed(dtype) ? "true" : "false");
}

static bool is_held_by(rf_scalar value, rf_dtype dtype) {
    return rf_scalar_cast(rf_scalar_cast(value, dtype), RF_F64).f64 ==
           rf_scalar_cast(value, RF_F64).f64;
}

typedef RF_LIST(rf_scalar) marker_list;

/* The stored values that mean "missing", leaving out those that no element can equal. */
static void add_markers(rf_interpreter *in, marker_list *markers, rf_array numbers, rf_dtype dtype,
                        bool sign_changes) {
    rf_spend(in, rf_array_size(&numbers) * (int64_t)sizeof(rf_node));
    for (int64_t i = 0; i < rf_array_size(&numbers); i++) {
        rf_scalar value = rf_scalar_at(numbers.dtype, numbers.data, i);
        if (isnan(rf_scalar_cast(value, RF_F64).f64)) continue;
        if (sign_changes && is_held_by(value, counterpart(dtype)))
            value = rf_scalar_cast(value, counterpart(dtype));
        else if (!rf_dtype_is_float(dtype) && !is_held_by(value, dtype))
            continue;
        RF_PUSH(in->arena, *markers, rf_scalar_cast(value, dtype));
    }
}

/* NULL if nothing can be. */
static rf_node *is_missing(rf_interpreter *in, const rf_packed *x) {
    rf_dtype dtype = x->stored->dtype;
    int count = x->parts.count, most = 0;
    marker_list *markers = RF_NEW(in->arena, marker_list, count);
    for (int i = 0; i < count; i++) {
        const rf_packed_part *part = &x->parts.at[i];
        bool sign_changes = changes_sign(part, dtype);
        add_markers(in, &markers[i], numbers_in(in, x, part, RF_CF_FILL), dtype, sign_changes);
        add_markers(in, &markers[i], numbers_in(in, x, part, RF_CF_MISSING), dtype, sign_changes);
        most = RF_MAX(most, markers[i].count);
    }
    rf_scalar *marker = RF_NEW(in->arena, rf_scalar, count);
    rf_scalar *exists = RF_NEW(in->arena, rf_scalar, count);
    rf_node *missing = NULL;
    for (int k = 0; k < most; k++) {
        for (int i = 0; i < count; i++) {
            exists[i] = flag(k < markers[i].count);
            marker[i] = k < markers[i].count ? markers[i].at[k] : rf_scalar_cast(real(0), dtype);
        }
        rf_node *matches = rf_binary(in, RF_OP_EQ, x->stored, rf_by_part(in, x, marker));
        rf_node *applies = rf_by_part(in, x, exists);
        if (!rf_is_known(applies)) matches = rf_binary(in, RF_OP_AND, matches, applies);
        missing = missing ? rf_binary(in, RF_OP_OR, missing, matches) : matches;
    }
    return missing;
}

static rf_node *with_true_sign(rf_interpreter *in, const rf_packed *x) {
    rf_node *as_stored = rf_cast(in, x->stored, RF_F64);
    rf_dtype dtype = x->stored->dtype;
    if (!rf_dtype_is_integer(dtype)) return as_stored;
    rf_scalar *changes = RF_NEW(in->arena, rf_scalar, x->parts.count);
    for (int i = 0; i < x->parts.count; i++)
        changes[i] = flag(changes_sign(&x->parts.at[i], dtype));
    return rf_choose(in, rf_by_part(in, x, changes),
                     rf_cast(in, rf_cast(in, x->stored, counterpart(dtype)), RF_F64), as_stored);
}

/* x op operand, unless that is the constant that changes nothing. */
static rf_node *unless_neutral(rf_interpreter *in, rf_op op, rf_node *x, rf_node *operand,
                               double neutral) {
    return operand == rf_float_as(in, neutral, RF_F64) ? x : rf_binary(in, op, x, operand);
}

rf_node *rf_unpacked(rf_interpreter *in, const rf_packed *x) {
    const double no_scale = 1, no_offset = -0.0; /* adding +0 would change -0 */
    rf_scalar *scales = RF_NEW(in->arena, rf_scalar, x->parts.count);
    rf_scalar *offsets = RF_NEW(in->arena, rf_scalar, x->parts.count);
    for (int i = 0; i < x->parts.count; i++) {
        const rf_packed_part *part = &x->parts.at[i];
        scales[i] = coefficient(in, x, part, RF_CF_SCALE, no_scale);
        offsets[i] = coefficient(in, x, part, RF_CF_OFFSET, no_offset);
    }
    rf_node *value = with_true_sign(in, x), *missing = is_missing(in, x);
    value = unless_neutral(in, RF_OP_MUL, value, rf_by_part(in, x, scales), no_scale);
    value = unless_neutral(in, RF_OP_ADD, value, rf_by_part(in, x, offsets), no_offset);
    return missing ? rf_choose(in, missing, rf_float_as(in, NAN, RF_F64), value) : value;
}

static rf_object *call_unpack(rf_interpreter *in, const rf_call *call) {
    rf_dtype dtype = rf_to_dtype(in, call->arg[1], RF_F64);
    if (!rf_dtype_is_float(dtype))
        RF_REFUSE(in, "unpack() marks what is missing with NaN, so dtype must be a float, not %s",
                  rf_dtype_name(dtype));
    rf_packed packed = rf_to_packed(in, call->arg[0], call->name, false);
    return rf_new_array(in, rf_cast(in, rf_unpacked(in, &packed), dtype));
}

const rf_function rf_packing_functions[] = {
    {"unpack", "d dtype?", RF_BARE, call_unpack, 0},
    {0},
};

static bool same_number(rf_array a, rf_array b, int64_t index) {
    double first = rf_scalar_cast(rf_scalar_at(a.dtype, a.data, index), RF_F64).f64;
    double second = rf_scalar_cast(rf_scalar_at(b.dtype, b.data, index), RF_F64).f64;
    return first == second || (isnan(first) && isnan(second));
}

static bool same_value(const rf_value *a, const rf_value *b) {
    if (a->kind != b->kind) return false;
    if (a->kind == RF_VALUE_TEXT) return !strcmp(a->text, b->text);
    if (a->kind != RF_VALUE_ARRAY) return true;
    int64_t size = rf_array_size(&a->array), same = 0;
    if (size != rf_array_size(&b->array)) return false;
    while (same < size && same_number(a->array, b->array, same)) same++;
    return same == size;
}

void rf_check_packed_alike(rf_interpreter *in, const rf_place *dataset) {
    if (rf_files_of(in, dataset).count == 1) return;
    rf_names present = rf_names_in(in, dataset, true);
    bool has_any = false;
    for (int k = 0; k < RF_CF_COUNT; k++) has_any |= rf_names_include(present, attribute_names[k]);
    if (!has_any) return;
    rf_packed x = {.dataset = dataset};
    read_parts(in, &x, true);
    for (int i = 1; i < x.parts.count; i++)
        for (int k = 0; k < RF_CF_COUNT; k++)
            if (!same_value(&x.parts.at[0].values[k], &x.parts.at[i].values[k]))
                rf_raise(in->arena, RF_ERR_DATA, in->g->at,
                         "the %s of %s differs between %s and %s, so a copy of its numbers would "
                         "be mislabelled; write unpack(d) or decode_time(d).seconds, or "
                         "d.astype(d.dtype) for the bare numbers",
                         attribute_names[k], dataset->name, x.parts.at[0].file, x.parts.at[i].file);
}

#include "lang/inputs/cf_packing.h"

#include "lang/common/numeral.h"
#include "lang/inputs/netcdf.h"

#include <math.h>
#include <strings.h>

static double real_of(rf_scalar value) { return rf_scalar_cast(value, RF_F64).f64; }

static void note_fault(rf_context *cx, rf_packing *packing, const rf_meaning *meaning,
                       rf_attribute which, const char *fault) {
    packing->fault = rf_arena_printf(cx->arena, "the %s of %s in %s %s", rf_attribute_name(which),
                                     meaning->name, meaning->file, fault);
}

/* Some writers store their numbers as text. */
static rf_array numbers_in(rf_context *cx, rf_packing *packing, const rf_meaning *meaning,
                           rf_attribute which) {
    const rf_value *value = meaning->values[which];
    static const double unread = 0;
    rf_array none = {.dtype = RF_F64, .ndim = 1, .data = &unread};
    if (value->kind == RF_VALUE_ARRAY) return value->array;
    if (value->kind == RF_VALUE_NONE) return none;
    double *number = RF_NEW(cx->arena, double, 1);
    if (value->kind == RF_VALUE_TEXT && rf_numeral_read_float(cx->arena, value->text, number))
        return (rf_array){.dtype = RF_F64, .data = number};
    note_fault(cx, packing, meaning, which, "is not a number");
    return none;
}

static double coefficient(rf_context *cx, rf_packing *packing, const rf_meaning *meaning,
                          rf_attribute which, double fallback) {
    rf_array numbers = numbers_in(cx, packing, meaning, which);
    int64_t size = rf_array_size(&numbers);
    if (size > 1) note_fault(cx, packing, meaning, which, "is not one number");
    return size == 1 ? real_of(rf_scalar_at(numbers.dtype, numbers.data, 0)) : fallback;
}

static rf_dtype true_dtype(const rf_meaning *meaning) {
    const rf_value *said = meaning->values[RF_CF_UNSIGNED];
    rf_dtype dtype = meaning->type->dtype;
    if (!rf_dtype_is_integer(dtype) || said->kind != RF_VALUE_TEXT) return dtype;
    if (rf_dtype_is_signed(dtype))
        return strcasecmp(said->text, "true") ? dtype : dtype + (RF_U8 - RF_I8);
    return strcasecmp(said->text, "false") ? dtype : dtype - (RF_U8 - RF_I8);
}

static bool is_held_by(rf_scalar value, rf_dtype dtype) {
    return real_of(rf_scalar_cast(value, dtype)) == real_of(value);
}

/* Leaves out those that no element can equal. Returns whether the attribute has a usable value. */
static bool add_markers(rf_context *cx, rf_packing *packing, const rf_meaning *meaning,
                        rf_attribute which) {
    rf_array numbers = numbers_in(cx, packing, meaning, which);
    rf_dtype stored = meaning->type->dtype;
    bool is_usable = false;
    rf_spend(cx, rf_array_size(&numbers) * (int64_t)sizeof(rf_scalar));
    for (int64_t i = 0; i < rf_array_size(&numbers); i++) {
        rf_scalar value = rf_scalar_at(numbers.dtype, numbers.data, i);
        if (packing->dtype != stored && is_held_by(value, packing->dtype))
            value = rf_scalar_cast(value, packing->dtype);
        else if (!rf_dtype_is_float(stored) && !is_held_by(value, stored))
            continue;
        is_usable = true;
        if (!isnan(real_of(value)))
            RF_PUSH(cx->arena, packing->markers, rf_scalar_cast(value, stored));
    }
    return is_usable;
}

/* Limits are stored numbers. Those that the stored dtype cannot hold were likely meant for the
 * unpacked values, and are ignored. Returns whether the attribute had `count` usable ones. */
static bool read_limits(const rf_meaning *meaning, rf_attribute which, rf_scalar *const *limits,
                        int count) {
    const rf_value *value = meaning->values[which];
    const rf_array *numbers = &value->array;
    rf_dtype stored = meaning->type->dtype;
    if (value->kind != RF_VALUE_ARRAY || rf_array_size(numbers) != count) return false;
    for (int i = 0; i < count; i++) {
        rf_scalar limit = rf_scalar_at(numbers->dtype, numbers->data, i);
        if (!is_held_by(limit, stored) && !(rf_dtype_is_float(stored) && isnan(real_of(limit))))
            return false;
    }
    for (int i = 0; i < count; i++) {
        rf_scalar limit = rf_scalar_cast(rf_scalar_at(numbers->dtype, numbers->data, i), stored);
        if (!isnan(real_of(limit))) *limits[i] = rf_scalar_cast(limit, limits[i]->dtype);
    }
    return true;
}

rf_scalar rf_extreme(rf_dtype dtype, bool greatest) {
    double infinity = greatest ? INFINITY : -INFINITY;
    if (dtype == RF_BOOL) infinity = greatest;
    return rf_scalar_cast((rf_scalar){.dtype = RF_F64, .f64 = infinity}, dtype); /* saturates */
}

rf_packing rf_packing_of(rf_context *cx, const rf_meaning *meaning) {
    rf_dtype dtype = true_dtype(meaning);
    rf_packing packing = {
        .dtype = dtype, .least = rf_extreme(dtype, false), .greatest = rf_extreme(dtype, true)};
    packing.scale = coefficient(cx, &packing, meaning, RF_CF_SCALE, RF_NO_SCALE);
    packing.offset = coefficient(cx, &packing, meaning, RF_CF_OFFSET, RF_NO_OFFSET);

    bool has_fill = add_markers(cx, &packing, meaning, RF_CF_FILL);
    add_markers(cx, &packing, meaning, RF_CF_MISSING);
    rf_scalar fill;
    if (!has_fill && meaning->is_netcdf && rf_default_fill(meaning->type->dtype, &fill) &&
        !rf_scalars_include(packing.markers, fill))
        RF_PUSH(cx->arena, packing.default_fill, fill);

    rf_scalar *limits[] = {&packing.least, &packing.greatest};
    if (!read_limits(meaning, RF_CF_VALID_RANGE, limits, 2)) {
        read_limits(meaning, RF_CF_VALID_MIN, &limits[0], 1);
        read_limits(meaning, RF_CF_VALID_MAX, &limits[1], 1);
    }
    return packing;
}

bool rf_scalars_equal(rf_scalar a, rf_scalar b) {
    bool are_integers = rf_dtype_is_integer(a.dtype) && rf_dtype_is_integer(b.dtype);
    if (are_integers && rf_scalar_cast(a, RF_U64).u64 != rf_scalar_cast(b, RF_U64).u64)
        return false;
    return real_of(a) == real_of(b) || (isnan(real_of(a)) && isnan(real_of(b)));
}

bool rf_scalars_include(rf_scalars scalars, rf_scalar wanted) {
    for (int i = 0; i < scalars.count; i++)
        if (rf_scalars_equal(scalars.at[i], wanted)) return true;
    return false;
}

#include "lang/inputs/agreement.h"

#include "lang/inputs/cf_packing.h"
#include "lang/inputs/netcdf.h"
#include "lang/lower/calendar.h"

static const rf_attribute first_attribute[RF_ASPECT_COUNT + 1] = {
    RF_CF_UNSIGNED,    RF_CF_FILL,      RF_CF_VALID_RANGE,  RF_CF_UNITS,       RF_CF_FLAG_VALUES,
    RF_NWB_CONVERSION, RF_PANDAS_DTYPE, RF_ATTRIBUTE_COUNT, RF_ATTRIBUTE_COUNT};

rf_aspect rf_aspect_of(rf_attribute which) {
    rf_aspect aspect = 0;
    while (first_attribute[aspect + 1] <= which) aspect++;
    return aspect;
}

static rf_scalar element(const rf_value *value, int64_t index) {
    return rf_scalar_at(value->array.dtype, value->array.data, index);
}

static int64_t size_of(const rf_value *value) {
    return value->kind == RF_VALUE_ARRAY ? rf_array_size(&value->array) : value->count;
}

bool rf_values_equal(const rf_value *a, const rf_value *b) {
    if (a == b) return true;
    if (a->kind != b->kind || size_of(a) != size_of(b)) return false;
    if (a->kind == RF_VALUE_TEXT) return !strcmp(a->text, b->text);
    for (int64_t i = 0; i < size_of(a); i++)
        if (a->kind == RF_VALUE_ARRAY ? !rf_scalars_equal(element(a, i), element(b, i))
                                      : !rf_values_equal(&a->items[i], &b->items[i]))
            return false;
    return true;
}

static const char *text_of(const rf_meaning *meaning, rf_attribute which) {
    return meaning->values[which]->kind == RF_VALUE_TEXT ? meaning->values[which]->text : "";
}

static bool states(const rf_meaning *meaning, rf_aspect aspect) {
    for (rf_attribute k = first_attribute[aspect]; k < first_attribute[aspect + 1]; k++)
        if (meaning->values[k]->kind != RF_VALUE_NONE) return true;
    return aspect == RF_CODING && meaning->coding->kind != RF_NOT_CODED;
}

/* netCDF's default is left out, since a file need not name it. */
static bool has_all_markers(const rf_packing *packing, const rf_packing *other) {
    for (int i = 0; i < other->markers.count; i++) {
        rf_scalar marker = other->markers.at[i], fill;
        bool is_default = rf_default_fill(marker.dtype, &fill) && rf_scalars_equal(marker, fill);
        if (!is_default && !rf_scalars_include(packing->markers, marker)) return false;
    }
    return true;
}

static rf_agreement compare_packing(rf_context *cx, rf_aspect aspect, const rf_meaning *a,
                                    const rf_meaning *b) {
    rf_packing p = rf_packing_of(cx, a), q = rf_packing_of(cx, b);
    if (aspect == RF_VALID_RANGE)
        return rf_scalars_equal(p.least, q.least) && rf_scalars_equal(p.greatest, q.greatest)
                   ? RF_AGREE
                   : RF_ATTRIBUTES_DIFFER;
    if (p.fault || q.fault) return RF_NUMBERS_DIFFER;
    if (aspect == RF_MISSING_VALUES) {
        rf_spend(cx, (int64_t)p.markers.count * q.markers.count);
        return has_all_markers(&p, &q) && has_all_markers(&q, &p) ? RF_ATTRIBUTES_DIFFER
                                                                  : RF_NUMBERS_DIFFER;
    }
    bool keep_signs = p.dtype == a->type->dtype && q.dtype == b->type->dtype;
    bool signs_agree = keep_signs || (p.dtype == q.dtype && a->type->dtype == b->type->dtype);
    return signs_agree && p.scale == q.scale && p.offset == q.offset ? RF_AGREE : RF_NUMBERS_DIFFER;
}

bool rf_holds_times(const rf_meaning *meaning) {
    return strcasestr(text_of(meaning, RF_CF_UNITS), " since ");
}

static bool has_units(const rf_meaning *meaning) {
    const rf_value *units = meaning->values[RF_CF_UNITS];
    return units->kind == RF_VALUE_TEXT ? *units->text : units->kind != RF_VALUE_NONE;
}

static rf_agreement compare_units(const rf_meaning *a, const rf_meaning *b) {
    if (!rf_holds_times(a) && !rf_holds_times(b)) {
        /* Two variables, such as a latitude and a longitude, are expected to differ. */
        bool conflict = has_units(a) && has_units(b) && !strcmp(a->name, b->name) &&
                        !rf_values_equal(a->values[RF_CF_UNITS], b->values[RF_CF_UNITS]);
        return conflict ? RF_NUMBERS_DIFFER : RF_ATTRIBUTES_DIFFER;
    }
    rf_calendar ours = rf_calendar_named(rf_calendar_name(a));
    rf_calendar theirs = rf_calendar_named(rf_calendar_name(b));
    if (!ours || !theirs || !rf_calendars_agree(ours, theirs)) return RF_NUMBERS_DIFFER;
    rf_time_units p, q;
    if (rf_read_time_units(text_of(a, RF_CF_UNITS), ours, &p) ||
        rf_read_time_units(text_of(b, RF_CF_UNITS), theirs, &q) || p.epoch != q.epoch ||
        p.multiplier != q.multiplier || p.divisor != q.divisor)
        return RF_NUMBERS_DIFFER;
    return ours == theirs ? RF_AGREE : RF_ATTRIBUTES_DIFFER;
}

typedef struct {
    const char *word;
    size_t length;
    rf_scalar value, mask; /* a zero bool where there is none */
} flag;
typedef RF_LIST(flag) flag_list;

static rf_scalar flag_number(const rf_value *numbers, int index) {
    bool exists = numbers->kind == RF_VALUE_ARRAY && index < size_of(numbers);
    return exists ? element(numbers, index) : (rf_scalar){.dtype = RF_BOOL, .bits = 0};
}

static flag_list flags_of(rf_context *cx, const rf_meaning *meaning) {
    static const char spaces[] = " \t\n";
    flag_list flags = {0};
    for (const char *word = text_of(meaning, RF_CF_FLAG_MEANINGS);
         *(word += strspn(word, spaces));) {
        flag next = {word, strcspn(word, spaces),
                     flag_number(meaning->values[RF_CF_FLAG_VALUES], flags.count),
                     flag_number(meaning->values[RF_CF_FLAG_MASKS], flags.count)};
        RF_PUSH(cx->arena, flags, next);
        word += next.length;
    }
    return flags;
}

static bool has_all_flags(flag_list flags, flag_list others) {
    for (int i = 0; i < others.count; i++) {
        const flag *wanted = &others.at[i];
        bool found = false;
        for (int k = 0; k < flags.count && !found; k++)
            found = flags.at[k].length == wanted->length &&
                    !memcmp(flags.at[k].word, wanted->word, wanted->length) &&
                    rf_scalars_equal(flags.at[k].value, wanted->value) &&
                    rf_scalars_equal(flags.at[k].mask, wanted->mask);
        if (!found) return false;
    }
    return true;
}

/* As with enums, one file may have more names than the other. */
static rf_agreement compare_flags(rf_context *cx, const rf_meaning *a, const rf_meaning *b) {
    if (!states(a, RF_FLAGS) || !states(b, RF_FLAGS)) return RF_ATTRIBUTES_DIFFER;
    flag_list ours = flags_of(cx, a), theirs = flags_of(cx, b);
    if (!ours.count || !theirs.count) return RF_NUMBERS_DIFFER;
    rf_spend(cx, (int64_t)ours.count * theirs.count / 16);
    bool has_theirs = has_all_flags(ours, theirs), has_ours = has_all_flags(theirs, ours);
    if (has_theirs && has_ours) return RF_AGREE;
    return has_theirs || has_ours ? RF_ATTRIBUTES_DIFFER : RF_NUMBERS_DIFFER;
}

/* "datetime64[s, UTC]" gives "s, UTC]", and what is no time gives "]". */
static const char *pandas_time_unit(const rf_meaning *meaning) {
    const char *dtype = text_of(meaning, RF_PANDAS_DTYPE), *bracket = strchr(dtype, '[');
    if (!strstr(dtype, "datetime64") && !strstr(dtype, "timedelta64")) return "]";
    return bracket ? bracket + 1 : "ns]";
}

static rf_agreement compare_pandas_times(const rf_meaning *a, const rf_meaning *b) {
    const char *ours = pandas_time_unit(a), *theirs = pandas_time_unit(b);
    size_t length = strcspn(ours, ",]");
    bool agree = length == strcspn(theirs, ",]") && !strncmp(ours, theirs, length);
    return agree ? RF_AGREE : RF_NUMBERS_DIFFER;
}

static rf_agreement compare_coding(const rf_meaning *a, const rf_meaning *b) {
    rf_coding_kind kind = a->coding->kind;
    if (kind != b->coding->kind) return strcmp(a->name, b->name) ? RF_AGREE : RF_NUMBERS_DIFFER;
    return kind == RF_POSITIONS || a->categories != b->categories ? RF_NUMBERS_DIFFER : RF_AGREE;
}

static rf_difference compare(rf_context *cx, rf_aspect aspect, const rf_meaning *a,
                             const rf_meaning *b) {
    rf_difference d = {RF_AGREE, a, b, first_attribute[aspect]};
    rf_attribute end = first_attribute[aspect + 1];
    while (d.attribute < end && rf_values_equal(a->values[d.attribute], b->values[d.attribute]))
        d.attribute++;
    if (d.attribute == end && aspect != RF_CODING) {
        /* Equal attributes can pick out other numbers in another dtype, as 1e20 does. */
        if (aspect > RF_MISSING_VALUES || a->type->dtype == b->type->dtype) return d;
        d.attribute = first_attribute[aspect];
    }
    switch (aspect) {
    case RF_UNITS: d.agreement = compare_units(a, b); break;
    case RF_FLAGS: d.agreement = compare_flags(cx, a, b); break;
    case RF_NWB_SCALING: d.agreement = RF_NUMBERS_DIFFER; break;
    case RF_PANDAS_TIMES: d.agreement = compare_pandas_times(a, b); break;
    case RF_CODING: d.agreement = compare_coding(a, b); break;
    default: d.agreement = compare_packing(cx, aspect, a, b); break;
    }
    return d;
}

/* How much a file says. Two files can each agree with one that says less, and not with each other.
 */
static size_t detail_of(const rf_meaning *meaning, rf_aspect aspect) {
    if (aspect == RF_FLAGS)
        return states(meaning, aspect) + strlen(text_of(meaning, RF_CF_FLAG_MEANINGS));
    if (aspect == RF_UNITS) return has_units(meaning);
    return aspect == RF_CODING && states(meaning, aspect);
}

rf_difference rf_find_difference(rf_context *cx, rf_meanings all, rf_aspect aspect,
                                 bool first_counts) {
    int model = -1;
    for (int i = 0; i < all.count; i++)
        if ((all.at[i]->rows || (!i && first_counts)) &&
            (model < 0 || detail_of(all.at[i], aspect) > detail_of(all.at[model], aspect)))
            model = i;
    rf_difference gravest = {.agreement = RF_AGREE};
    for (int i = 0; i < all.count && gravest.agreement != RF_NUMBERS_DIFFER; i++) {
        if (i == model || !(all.at[i]->rows || (!i && first_counts))) continue;
        rf_difference d = compare(cx, aspect, all.at[RF_MIN(i, model)], all.at[RF_MAX(i, model)]);
        if (d.agreement > gravest.agreement) gravest = d;
    }
    return gravest;
}

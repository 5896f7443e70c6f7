#include "lang/object/str.h"

#include "base/format.h"
#include "lang/lower/computed_array.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/dict.h"
#include "lang/object/items.h"
#include "lang/object/list.h"
#include "lang/object/set.h"
#include "lang/object/str_arrays.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"
#include "lang/object/types.h"

rf_object *rf_new_text_of_part(rf_context *cx, rf_text_part part) {
    rf_object *object = rf_object_new(cx, RF_OBJECT_TEXT);
    object->parts = rf_arena_copy(cx->arena, &part, sizeof part);
    object->part_count = 1;
    return object;
}

rf_object *rf_new_text(rf_context *cx, const char *text) {
    return rf_new_text_of_part(cx, (rf_text_part){.literal = text});
}

/* Counts a value that is still to be formatted as a typical one. */
static size_t checked_size(rf_context *cx, rf_object *const *texts, int count) {
    size_t size = 0;
    for (int i = 0; i < count; i++)
        for (int k = 0; k < texts[i]->part_count; k++) {
            const char *literal = texts[i]->parts[k].literal;
            size += literal ? strlen(literal) : 64;
            if (size > RF_MAX_ITEMS) RF_REFUSE(cx, "a string is limited to 1 MiB");
        }
    rf_spend(cx, (int64_t)size + count);
    return size;
}

rf_object *rf_join_texts(rf_context *cx, rf_object *const *texts, int count) {
    RF_LIST(rf_text_part) parts = {0};
    /* Literals that meet are merged in this buffer. A scalar leaves a NUL in it. */
    char *end = RF_NEW(cx->arena, char, checked_size(cx, texts, count) + 1);
    RF_PUSH(cx->arena, parts, (rf_text_part){.literal = end});
    for (int i = 0; i < count; i++)
        for (int k = 0; k < texts[i]->part_count; k++) {
            rf_text_part part = texts[i]->parts[k];
            if (part.literal) {
                end = stpcpy(end, part.literal);
                continue;
            }
            RF_PUSH(cx->arena, parts, part);
            RF_PUSH(cx->arena, parts, (rf_text_part){.literal = ++end});
        }
    rf_object *object = rf_object_new(cx, RF_OBJECT_TEXT);
    object->parts = parts.at;
    object->part_count = parts.count;
    return object;
}

const char *rf_to_text(rf_context *cx, rf_object *x, const char *what) {
    x = rf_scalar_string_as_text(cx, x);
    if (x->kind != RF_OBJECT_TEXT)
        RF_REFUSE_AS(cx, TYPE, "%s must be a string, not %s", what, rf_describe(cx, x));
    if (rf_plain_text(x)) {
        rf_spend(cx, (int64_t)strlen(rf_plain_text(x)));
        return rf_plain_text(x);
    }
    rf_object **pieces = RF_NEW(cx->arena, rf_object *, x->part_count);
    for (int i = 0; i < x->part_count; i++) {
        rf_text_part part = x->parts[i];
        if (part.times && !part.scalar->shape.ndim)
            part.literal =
                rf_format_time(cx->arena, *part.times, rf_compute_now(cx, part.scalar).i64);
        else if (part.scalar && part.scalar->shape.ndim)
            part.literal = rf_format_array(cx->arena, rf_compute_array_now(cx, part.scalar),
                                           part.spec, part.times);
        else if (part.scalar)
            part.literal =
                rf_format_spec(cx->arena, rf_compute_now(cx, part.scalar), part.spec, cx->g->at);
        pieces[i] = rf_new_text(cx, part.literal);
    }
    return rf_join_texts(cx, pieces, x->part_count)->parts[0].literal;
}

/* Each character as a TEXT, in a tuple. */
static rf_object *characters_of(rf_context *cx, rf_object *text) {
    RF_LIST(rf_object *) characters = {0};
    for (const char *c = rf_to_text(cx, text, "this"); *c;) {
        size_t size = 1;
        while ((c[size] & 0xC0) == 0x80) size++;
        rf_spend(cx, 2 * sizeof(rf_object));
        rf_object *character = rf_new_text(cx, rf_arena_copy(cx->arena, c, size));
        RF_PUSH(cx->arena, characters, character);
        c += size;
    }
    return rf_new_sequence(cx, RF_OBJECT_TUPLE, characters.at, characters.count);
}

static rf_object *quoted(rf_context *cx, const char *text) {
    static const char escaped[] = "\\\n\r\t", letters[] = "\\nrt";
    char quote = strchr(text, '\'') && !strchr(text, '"') ? '"' : '\'';
    char *result = RF_NEW(cx->arena, char, 4 * strlen(text) + 3), *end = result;
    *end++ = quote;
    for (const char *c = text; *c; c++) {
        const char *special = strchr(escaped, *c);
        if (special || *c == quote) {
            *end++ = '\\';
            *end++ = (char)(special ? letters[special - escaped] : quote);
        } else if ((unsigned char)*c < ' ' || *c == 0x7F) {
            end = stpcpy(end, rf_arena_printf(cx->arena, "\\x%02x", *c));
        } else {
            *end++ = *c;
        }
    }
    *end = quote;
    return rf_new_text(cx, result);
}

static rf_object *enclosed(rf_context *cx, const char *before, rf_object *text, const char *after) {
    return rf_join_texts(cx, (rf_object *[]){rf_new_text(cx, before), text, rf_new_text(cx, after)},
                         3);
}

/* With spec NULL, str(x). */
static rf_object *format_number(rf_context *cx, rf_object *x, const char *spec) {
    if (rf_is_const_int(x) && (!spec || !*spec))
        return rf_new_text(cx, rf_wide_text(cx->arena, x->number.integer));
    rf_node *node = rf_to_node(cx, x);
    if (node->shape.ndim)
        RF_REFUSE_AS(cx, TYPE, "an array takes no format; format one number, or round() the array");
    rf_scalar sample = rf_is_const(node) ? node->value : (rf_scalar){.dtype = node->dtype};
    const char *text = rf_format_spec(cx->arena, sample, spec, cx->g->at);
    rf_spend(cx, (int64_t)strlen(text));
    if (rf_is_const(node)) return rf_new_text(cx, text);
    return rf_new_text_of_part(cx, (rf_text_part){.scalar = node, .spec = spec});
}

/* A list, tuple, set or dict. */
static rf_object *format_container(rf_context *cx, rf_object *x) {
    const rf_object *items = rf_items_of(cx, x);
    rf_spend(cx, (int64_t)items->count * 8 * (int64_t)sizeof(rf_object));
    rf_object **pieces = RF_NEW(cx->arena, rf_object *, items->count);
    rf_descend(cx);
    for (int i = 0; i < items->count; i++) {
        rf_object *item = items->items[i], *shown = rf_format_object(cx, item, 'r', "");
        pieces[i] = enclosed(cx, i ? ", " : "", shown, x->kind == RF_OBJECT_DICT ? ": " : "");
        if (x->kind != RF_OBJECT_DICT) continue;
        shown = rf_format_object(cx, rf_get_item(cx, x, item), 'r', "");
        pieces[i] = rf_join_texts(cx, (rf_object *[]){pieces[i], shown}, 2);
    }
    rf_ascend(cx);
    rf_object *inside = rf_join_texts(cx, pieces, items->count);
    if (rf_is_frozen_set(x))
        return items->count ? enclosed(cx, "frozenset({", inside, "})")
                            : rf_new_text(cx, "frozenset()");
    if (rf_is_set(x) && !items->count) return rf_new_text(cx, "set()");
    if (x->kind == RF_OBJECT_DICT || rf_is_set(x)) return enclosed(cx, "{", inside, "}");
    if (x->kind == RF_OBJECT_LIST) return enclosed(cx, "[", inside, "]");
    return enclosed(cx, "(", inside, x->count == 1 ? ",)" : ")");
}

/* Whether x is an array with axes, or a dataset that is not one value. */
static bool has_many(rf_context *cx, rf_object *x) {
    if (x->kind == RF_OBJECT_DATASET && !x->place->is_output && !x->place->entry.type) return true;
    return rf_is_array(x) && rf_array_shape(cx, x).ndim;
}

static bool holds_records(rf_context *cx, rf_object *x) {
    const rf_composite *composite = rf_as_composite(cx, x);
    return composite && composite->type->kind == RF_TYPE_RECORD;
}

/* Records are shown as a dict of their fields, which one pass can compute. */
static rf_object *by_field(rf_context *cx, rf_object *x) {
    const rf_type *type = rf_as_composite(cx, x)->type;
    rf_object *fields = rf_new_dict(cx);
    for (int i = 0; i < type->member_count; i++) {
        rf_object *name = rf_new_text(cx, type->members[i].name);
        rf_dict_set(cx, fields, name, rf_get_item(cx, x, name));
    }
    return fields;
}

/* str(x), or repr(x). */
static rf_object *convert(rf_context *cx, rf_object *x, bool as_repr) {
    if (rf_is_sequence(x) || x->kind == RF_OBJECT_DICT || rf_is_set(x))
        return format_container(cx, x);
    if (rf_protocol_of(x)->to_text) return rf_protocol_of(x)->to_text(cx, x);
    if (x->kind == RF_OBJECT_VIEW) return format_container(cx, rf_items_of(cx, x));
    if (rf_is_lazy(x))
        RF_REFUSE(cx, "%s cannot be made a string; write list(x)", rf_describe(cx, x));
    if (x->kind == RF_OBJECT_GROUP || (x->kind == RF_OBJECT_DATASET && has_many(cx, x)))
        return rf_format_member(cx, x);
    if (holds_records(cx, x)) return format_container(cx, by_field(cx, x));
    if (has_many(cx, x)) return rf_format_elements(cx, x);
    if (x->kind == RF_OBJECT_FUNCTION && x->function->spellings & RF_CLASS)
        return enclosed(cx, "<class '", rf_new_text(cx, x->function->name), "'>");
    if (x->kind == RF_OBJECT_NONE) return rf_new_text(cx, "None");
    if (x->kind == RF_OBJECT_TEXT) return as_repr ? quoted(cx, rf_to_text(cx, x, "this")) : x;
    if (x->kind == RF_OBJECT_TYPE) return rf_new_text(cx, rf_type_text(cx, x->type));
    if (x->kind == RF_OBJECT_DTYPE) {
        rf_object *name = rf_new_text(cx, rf_dtype_name(x->dtype));
        return as_repr ? enclosed(cx, "dtype('", name, "')") : name;
    }
    if (x->kind != RF_OBJECT_NUMBER && !rf_is_array(x))
        return enclosed(cx, "<", rf_new_text(cx, rf_describe(cx, x)), ">");
    rf_object *digits = format_number(cx, x, NULL);
    if (!as_repr || x->kind == RF_OBJECT_NUMBER) return digits;
    rf_dtype dtype = rf_to_node(cx, x)->dtype;
    if (dtype == RF_BOOL) return enclosed(cx, "np.", digits, "_");
    return enclosed(cx, rf_arena_printf(cx->arena, "np.%s(", rf_dtype_name(dtype)), digits, ")");
}

rf_object *rf_format_object(rf_context *cx, rf_object *x, char conversion, const char *spec) {
    x = rf_scalar_string_as_text(cx, x);
    if (rf_time_type_of(x) && !has_many(cx, x)) x = rf_format_elements(cx, x);
    if (!*spec && (has_many(cx, x) || holds_records(cx, x))) return convert(cx, x, false);
    if (!conversion && (x->kind == RF_OBJECT_NUMBER || rf_is_array(x)))
        return format_number(cx, x, spec);
    if (*spec && !conversion && x->kind != RF_OBJECT_TEXT)
        RF_REFUSE(cx, "%s takes no format; write {x!s:%s}", rf_describe(cx, x), spec);
    rf_object *text = convert(cx, x, conversion == 'r');
    if (!*spec) return text;
    return rf_new_text(cx,
                       rf_format_text(cx->arena, rf_to_text(cx, text, "this"), spec, cx->g->at));
}

static bool contains(rf_context *cx, rf_object *text, rf_object *part) {
    const char *wanted = rf_to_text(cx, part, "what is looked for in a string");
    return strstr(rf_to_text(cx, text, "this"), wanted) != NULL;
}

static rf_object *text_get(rf_context *cx, rf_object *text, rf_object *index) {
    rf_object *found = rf_sequence_get(cx, characters_of(cx, text), index);
    return rf_is_sequence(found) ? rf_join_texts(cx, found->items, found->count) : found;
}

const rf_protocol rf_text_protocol = {
    .class_name = "str", .get_item = text_get, .items = characters_of, .contains = contains};

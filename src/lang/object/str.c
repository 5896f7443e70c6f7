#include "lang/object/str.h"

#include "base/format.h"
#include "lang/numpy/string_arrays.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/items.h"
#include "lang/object/types.h"

static rf_object *text_of_part(rf_interpreter *in, rf_text_part part) {
    rf_object *object = rf_object_new(in, RF_OBJECT_TEXT);
    object->parts = rf_arena_copy(in->arena, &part, sizeof part);
    object->part_count = 1;
    return object;
}

rf_object *rf_new_text(rf_interpreter *in, const char *text) {
    return text_of_part(in, (rf_text_part){.literal = text});
}

/* Counts a value that is still to be formatted as a typical one. */
static size_t checked_size(rf_interpreter *in, rf_object *const *texts, int count) {
    size_t size = 0;
    for (int i = 0; i < count; i++)
        for (int k = 0; k < texts[i]->part_count; k++) {
            const char *literal = texts[i]->parts[k].literal;
            size += literal ? strlen(literal) : 64;
            if (size > RF_MAX_ITEMS) RF_REFUSE(in, "a string is limited to 1 MiB");
        }
    rf_spend(in, (int64_t)size + count);
    return size;
}

rf_object *rf_join_texts(rf_interpreter *in, rf_object *const *texts, int count) {
    RF_LIST(rf_text_part) parts = {0};
    /* Literals that meet are merged in this buffer. A scalar leaves a NUL in it. */
    char *end = RF_NEW(in->arena, char, checked_size(in, texts, count) + 1);
    RF_PUSH(in->arena, parts, (rf_text_part){.literal = end});
    for (int i = 0; i < count; i++)
        for (int k = 0; k < texts[i]->part_count; k++) {
            rf_text_part part = texts[i]->parts[k];
            if (part.literal) {
                end = stpcpy(end, part.literal);
                continue;
            }
            RF_PUSH(in->arena, parts, part);
            RF_PUSH(in->arena, parts, (rf_text_part){.literal = ++end});
        }
    rf_object *object = rf_object_new(in, RF_OBJECT_TEXT);
    object->parts = parts.at;
    object->part_count = parts.count;
    return object;
}

const char *rf_to_text(rf_interpreter *in, rf_object *x, const char *what) {
    x = rf_scalar_string_as_text(in, x);
    if (x->kind != RF_OBJECT_TEXT)
        RF_REFUSE(in, "%s must be a string, not %s", what, rf_describe(in, x));
    if (rf_plain_text(x)) {
        rf_spend(in, (int64_t)strlen(rf_plain_text(x)));
        return rf_plain_text(x);
    }
    rf_object **pieces = RF_NEW(in->arena, rf_object *, x->part_count);
    for (int i = 0; i < x->part_count; i++) {
        rf_text_part part = x->parts[i];
        if (!part.literal)
            part.literal =
                rf_format_spec(in->arena, rf_settle(in, part.scalar), part.spec, in->g->at);
        pieces[i] = rf_new_text(in, part.literal);
    }
    return rf_join_texts(in, pieces, x->part_count)->parts[0].literal;
}

rf_object *rf_characters(rf_interpreter *in, rf_object *text) {
    RF_LIST(rf_object *) characters = {0};
    for (const char *c = rf_to_text(in, text, "this"); *c;) {
        size_t size = 1;
        while ((c[size] & 0xC0) == 0x80) size++;
        rf_spend(in, 2 * sizeof(rf_object));
        rf_object *character = rf_new_text(in, rf_arena_copy(in->arena, c, size));
        RF_PUSH(in->arena, characters, character);
        c += size;
    }
    return rf_new_sequence(in, RF_OBJECT_TUPLE, characters.at, characters.count);
}

static rf_object *quoted(rf_interpreter *in, const char *text) {
    static const char escaped[] = "\\\n\r\t", letters[] = "\\nrt";
    char quote = strchr(text, '\'') && !strchr(text, '"') ? '"' : '\'';
    char *result = RF_NEW(in->arena, char, 4 * strlen(text) + 3), *end = result;
    *end++ = quote;
    for (const char *c = text; *c; c++) {
        const char *special = strchr(escaped, *c);
        if (special || *c == quote) {
            *end++ = '\\';
            *end++ = (char)(special ? letters[special - escaped] : quote);
        } else if ((unsigned char)*c < ' ' || *c == 0x7F) {
            end = stpcpy(end, rf_arena_printf(in->arena, "\\x%02x", *c));
        } else {
            *end++ = *c;
        }
    }
    *end = quote;
    return rf_new_text(in, result);
}

static rf_object *enclosed(rf_interpreter *in, const char *before, rf_object *text,
                           const char *after) {
    return rf_join_texts(in, (rf_object *[]){rf_new_text(in, before), text, rf_new_text(in, after)},
                         3);
}

/* With spec NULL, str(x). */
static rf_object *format_number(rf_interpreter *in, rf_object *x, const char *spec) {
    if (rf_is_known_int(x) && (!spec || !*spec))
        return rf_new_text(in, rf_wide_text(in->arena, x->number.integer));
    rf_node *node = rf_to_node(in, x);
    if (node->shape.ndim)
        RF_REFUSE(in, "an array cannot be formatted; format one number, or write print(name=x)");
    rf_scalar sample = rf_is_known(node) ? node->value : (rf_scalar){.dtype = node->dtype};
    const char *text = rf_format_spec(in->arena, sample, spec, in->g->at);
    rf_spend(in, (int64_t)strlen(text));
    if (rf_is_known(node)) return rf_new_text(in, text);
    return text_of_part(in, (rf_text_part){.scalar = node, .spec = spec});
}

/* A list, tuple or dict. */
static rf_object *format_container(rf_interpreter *in, rf_object *x) {
    const rf_object *items = rf_items_of(in, x);
    rf_spend(in, (int64_t)items->count * 8 * (int64_t)sizeof(rf_object));
    rf_object **pieces = RF_NEW(in->arena, rf_object *, items->count);
    rf_descend(in);
    for (int i = 0; i < items->count; i++) {
        rf_object *item = items->items[i], *shown = rf_format_object(in, item, 'r', "");
        pieces[i] = enclosed(in, i ? ", " : "", shown, x->kind == RF_OBJECT_DICT ? ": " : "");
        if (x->kind != RF_OBJECT_DICT) continue;
        shown = rf_format_object(in, rf_get_item(in, x, item), 'r', "");
        pieces[i] = rf_join_texts(in, (rf_object *[]){pieces[i], shown}, 2);
    }
    rf_ascend(in);
    rf_object *inside = rf_join_texts(in, pieces, items->count);
    if (x->kind == RF_OBJECT_DICT) return enclosed(in, "{", inside, "}");
    if (x->kind == RF_OBJECT_LIST) return enclosed(in, "[", inside, "]");
    return enclosed(in, "(", inside, x->count == 1 ? ",)" : ")");
}

/* str(x), or repr(x). */
static rf_object *convert(rf_interpreter *in, rf_object *x, bool as_repr) {
    if (rf_is_sequence(x) || x->kind == RF_OBJECT_DICT) return format_container(in, x);
    if (rf_is_lazy(x))
        RF_REFUSE(in, "%s cannot be made a string; write list(x)", rf_describe(in, x));
    if (x->kind == RF_OBJECT_NONE) return rf_new_text(in, "None");
    if (x->kind == RF_OBJECT_TEXT) return as_repr ? quoted(in, rf_to_text(in, x, "this")) : x;
    if (x->kind == RF_OBJECT_TYPE) return rf_new_text(in, rf_type_text(in, x->type));
    if (x->kind == RF_OBJECT_DTYPE) {
        rf_object *name = rf_new_text(in, rf_dtype_name(x->dtype));
        return as_repr ? enclosed(in, "dtype('", name, "')") : name;
    }
    if (x->kind != RF_OBJECT_NUMBER && !rf_is_array(x))
        RF_REFUSE(in, "%s cannot be made a string", rf_describe(in, x));
    rf_object *digits = format_number(in, x, NULL);
    if (!as_repr || x->kind == RF_OBJECT_NUMBER) return digits;
    rf_dtype dtype = rf_to_node(in, x)->dtype;
    if (dtype == RF_BOOL) return enclosed(in, "np.", digits, "_");
    return enclosed(in, rf_arena_printf(in->arena, "np.%s(", rf_dtype_name(dtype)), digits, ")");
}

rf_object *rf_format_object(rf_interpreter *in, rf_object *x, char conversion, const char *spec) {
    x = rf_scalar_string_as_text(in, x);
    if (!conversion && (x->kind == RF_OBJECT_NUMBER || rf_is_array(x)))
        return format_number(in, x, spec);
    if (*spec && !conversion && x->kind != RF_OBJECT_TEXT)
        RF_REFUSE(in, "%s takes no format; write {x!s:%s}", rf_describe(in, x), spec);
    rf_object *text = convert(in, x, conversion == 'r');
    if (!*spec) return text;
    return rf_new_text(in,
                       rf_format_text(in->arena, rf_to_text(in, text, "this"), spec, in->g->at));
}

#include "lang/object/str_format.h"

#include "lang/object/convert.h"
#include "lang/object/dict.h"
#include "lang/object/list.h"
#include "lang/object/str.h"

#include <stdlib.h>

static const char digits[] = "0123456789";

/* Takes that many bytes from the start of *text. */
static const char *take(rf_context *cx, const char **text, size_t size) {
    *text += size;
    return rf_arena_copy(cx->arena, *text - size, size);
}

static bool accept(const char **text, char c) { return **text == c && ++*text; }

typedef struct {
    const rf_call *call;
    int next; /* the argument of the next field that names none */
    bool is_numbered;
} filling;

static bool is_number(const char *text) { return *text && !text[strspn(text, digits)]; }

static rf_object *argument_for(rf_context *cx, filling *f, const char *name) {
    const rf_call *call = f->call;
    if (*name && !is_number(name)) {
        for (int i = call->positional_count; i < call->argument_count; i++)
            if (!strcmp(call->arguments[i].keyword, name)) return call->arguments[i].value;
        RF_REFUSE_AS(cx, KEY, "format() has no argument for {%s}", name);
    }
    f->is_numbered |= *name != 0;
    long number = *name ? strtol(name, NULL, 10) : f->next++;
    if (f->is_numbered && f->next) RF_REFUSE(cx, "a template cannot have both {} and {0}");
    if (number >= call->positional_count)
        RF_REFUSE_AS(cx, INDEX, "format() has no argument for field %ld", number);
    return call->arguments[number].value;
}

static rf_object *fill(rf_context *cx, filling *f, const char **text, bool in_spec);

/* field = name ("[" key "]")* ["!" ("s" | "r")] [":" spec] "}" */
static rf_object *field(rf_context *cx, filling *f, const char **text) {
    rf_object *value = argument_for(cx, f, take(cx, text, strcspn(*text, ".[!:{}")));
    while (accept(text, '[')) {
        const char *key = take(cx, text, strcspn(*text, "]"));
        accept(text, ']');
        value = rf_get_item(cx, value,
                            is_number(key) ? rf_new_int(cx, strtol(key, NULL, 10))
                                           : rf_new_text(cx, key));
    }
    if (**text == '.')
        RF_REFUSE_AS(cx, UNSUPPORTED, "a field of format() cannot have a dot; write an f-string");
    char conversion = 0;
    if (accept(text, '!')) {
        conversion = **text;
        if (!accept(text, 's') && !accept(text, 'r'))
            RF_REFUSE(cx, "expected s or r after the ! in a template");
    }
    const char *spec = accept(text, ':') ? rf_to_text(cx, fill(cx, f, text, true), "a format") : "";
    if (!accept(text, '}'))
        RF_REFUSE(cx, "a '{' in the template is never closed; for a plain brace, write {{");
    return rf_format_object(cx, value, conversion, spec);
}

/* Goes to the end of the text, or of the spec. */
static rf_object *fill(rf_context *cx, filling *f, const char **text, bool in_spec) {
    rf_object *pieces = rf_new_list(cx);
    rf_descend(cx);
    while (true) {
        rf_append(cx, pieces, rf_new_text(cx, take(cx, text, strcspn(*text, "{}"))));
        char brace = **text;
        if (!brace || (in_spec && brace == '}')) break;
        ++*text;
        if (!in_spec && accept(text, brace))
            rf_append(cx, pieces, rf_new_text(cx, brace == '{' ? "{" : "}"));
        else if (brace == '{')
            rf_append(cx, pieces, field(cx, f, text));
        else
            RF_REFUSE(cx, "a single '}' in a template; write }}");
    }
    rf_ascend(cx);
    return rf_join_texts(cx, pieces->items, pieces->count);
}

rf_object *rf_format_fields(rf_context *cx, const rf_call *call) {
    const char *text = rf_to_text(cx, call->arg[0], "a template");
    return fill(cx, &(filling){.call = call}, &text, false);
}

/* What %d, %x or %o shows of a number. */
static rf_object *truncated(rf_context *cx, rf_object *x, char type) {
    if (rf_is_const_int(x)) return x;
    rf_node *node = rf_to_node(cx, x);
    if (rf_dtype_is_float(node->dtype)) {
        if (strchr("xXo", type)) RF_REFUSE_AS(cx, TYPE, "%%%c takes an integer, not a float", type);
        return RF_NUMPY(cx, "int", x);
    }
    return rf_new_array(cx, node->dtype == RF_U64 ? node : rf_cast(cx, node, RF_I64));
}

/* Turns [flags] [width] ["." precision] type into a format spec, and applies that. */
static rf_object *conversion(rf_context *cx, const char **text, rf_object *value) {
    const char *flags = take(cx, text, strspn(*text, "-+ #0"));
    const char *width = take(cx, text, strspn(*text, digits));
    const char *precision = **text == '.' ? take(cx, text, 1 + strspn(*text + 1, digits)) : "";
    char type = **text;
    bool is_text = type == 's' || type == 'r', is_integer = type && strchr("diuxXo", type);
    if (!is_text && !(is_integer && !*precision) && !(type && strchr("eEfFgG", type)))
        RF_REFUSE_AS(cx, UNSUPPORTED, "the format '%%%s%s%s%.1s' is not supported", flags, width,
                     precision, *text);
    ++*text;
    bool to_left = strchr(flags, '-');
    if (is_text)
        return rf_format_object(cx, value, type,
                                rf_arena_printf(cx->arena, "%s%s%s",
                                                !*width   ? ""
                                                : to_left ? "<"
                                                          : ">",
                                                width, precision));
    value = rf_to_scalar(cx, value, "what % formats as a number");
    const char *sign = strchr(flags, '+') ? "+" : strchr(flags, ' ') ? " " : "";
    const char *spec =
        rf_arena_printf(cx->arena, "%s%s%s%s%s%s%c", to_left ? "<" : "", sign,
                        strchr(flags, '#') ? "#" : "", strchr(flags, '0') && !to_left ? "0" : "",
                        width, precision, strchr("iu", type) ? 'd' : type);
    return rf_format_object(cx, is_integer ? truncated(cx, value, type) : value, 0, spec);
}

rf_object *rf_format_percent(rf_context *cx, rf_object *template, rf_object *values) {
    const char *text = rf_to_text(cx, template, "a template");
    bool is_tuple = values->kind == RF_OBJECT_TUPLE;
    int used = 0, count = is_tuple ? values->count : 1;
    rf_object *pieces = rf_new_list(cx);
    while (true) {
        rf_append(cx, pieces, rf_new_text(cx, take(cx, &text, strcspn(text, "%"))));
        if (!accept(&text, '%')) break;
        if (accept(&text, '%')) {
            rf_append(cx, pieces, rf_new_text(cx, "%"));
        } else if (accept(&text, '(')) {
            rf_object *key = rf_new_text(cx, take(cx, &text, strcspn(text, ")")));
            accept(&text, ')');
            rf_append(cx, pieces, conversion(cx, &text, rf_get_item(cx, values, key)));
        } else {
            if (used == count) RF_REFUSE_AS(cx, TYPE, "the template has too few values after %%");
            rf_append(cx, pieces, conversion(cx, &text, is_tuple ? values->items[used] : values));
            used++;
        }
    }
    if (used < count && !rf_protocol_of(values)->is_mapping)
        RF_REFUSE_AS(cx, TYPE, "the template has too many values after %%");
    return rf_join_texts(cx, pieces->items, pieces->count);
}

#include "lang/python/str_methods.h"

#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/list.h"
#include "lang/object/str.h"
#include "lang/object/str_format.h"
#include "lang/python/list_methods.h"

#include <ctype.h>
#include <inttypes.h>

enum { LEFT = 1, RIGHT = 2 };

/* What str.isspace() accepts. */
static const char spaces[] =
    " \t\n\v\f\r\x1c\x1d\x1e\x1f\xc2\x85\u00a0\u1680\u2000\u2001\u2002\u2003"
    "\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000";

/* Bytes of a string, from `start` up to `end`. */
typedef struct {
    const char *start, *end;
} span;

static size_t size_of(span s) { return (size_t)(s.end - s.start); }

static span span_of(rf_context *cx, rf_object *x, const rf_call *call) {
    const char *text =
        rf_to_text(cx, x, rf_arena_printf(cx->arena, "the argument of %s()", call->name));
    return (span){text, text + strlen(text)};
}

static rf_object *text_of(rf_context *cx, span s) {
    rf_spend(cx, 2 * sizeof(rf_object));
    return rf_new_text(cx, rf_arena_copy(cx->arena, s.start, size_of(s)));
}

static bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

/* The first or last character of a span that has one. */
static span edge(span s, int side) {
    span c = side == LEFT ? (span){s.start, s.start + 1} : (span){s.end - 1, s.end};
    while (c.end < s.end && continues_character(*c.end)) c.end++;
    while (c.start > s.start && continues_character(*c.start)) c.start--;
    return c;
}

static span shortened(span s, int side, size_t size) {
    return side == LEFT ? (span){s.start + size, s.end} : (span){s.start, s.end - size};
}

/* Drops characters from one side for as long as they are among `set`, or are not. */
static span skip(span s, int side, const char *set, bool among) {
    size_t set_size = strlen(set);
    while (size_of(s)) {
        span c = edge(s, side);
        if ((memmem(set, set_size, c.start, size_of(c)) != NULL) != among) break;
        s = shortened(s, side, size_of(c));
    }
    return s;
}

static bool has_at(span s, int side, span part) {
    return size_of(part) <= size_of(s) &&
           !memcmp(side == LEFT ? s.start : s.end - size_of(part), part.start, size_of(part));
}

/* Drops what lies before the nearest `part`; all of it if there is none. */
static span skip_to(span s, int side, span part) {
    while (size_of(s) && !has_at(s, side, part)) s = shortened(s, side, 1);
    return s;
}

/* What was dropped from `whole` to leave `rest`. */
static span dropped(span whole, int side, span rest) {
    return side == LEFT ? (span){whole.start, rest.start} : (span){rest.end, whole.end};
}

/* At worst, a search compares every byte of one string with every byte of the other. */
static void spend_on_search(rf_context *cx, span s, size_t sought_size) {
    rf_spend(cx, (int64_t)(size_of(s) * sought_size / 64));
}

static rf_object *call_strip(rf_context *cx, const rf_call *call) {
    span s = span_of(cx, call->arg[0], call);
    const char *set = call->arg[1] ? span_of(cx, call->arg[1], call).start : spaces;
    spend_on_search(cx, s, strlen(set));
    for (int side = LEFT; side <= RIGHT; side++)
        if (call->variant & side) s = skip(s, side, set, true);
    return text_of(cx, s);
}

/* A negative count never runs out. */
static int64_t count_of(rf_context *cx, rf_object *x) {
    return x ? rf_to_computed_integer(cx, x, "the count") : -1;
}

static rf_object *split_at_spaces(rf_context *cx, span s, int side, int64_t cuts) {
    rf_object *list = rf_new_list(cx);
    for (s = skip(s, side, spaces, true); size_of(s); cuts -= cuts > 0) {
        span rest = cuts ? skip(s, side, spaces, false) : shortened(s, side, size_of(s));
        rf_append(cx, list, text_of(cx, dropped(s, side, rest)));
        s = skip(rest, side, spaces, true);
    }
    return list;
}

static rf_object *split_at(rf_context *cx, span s, int side, span separator, int64_t cuts) {
    rf_object *list = rf_new_list(cx);
    spend_on_search(cx, s, size_of(separator));
    for (; cuts; cuts -= cuts > 0) {
        span rest = skip_to(s, side, separator);
        if (!size_of(rest)) break;
        rf_append(cx, list, text_of(cx, dropped(s, side, rest)));
        s = shortened(rest, side, size_of(separator));
    }
    rf_append(cx, list, text_of(cx, s));
    return list;
}

static rf_object *call_split(rf_context *cx, const rf_call *call) {
    span s = span_of(cx, call->arg[0], call);
    int64_t cuts = count_of(cx, call->arg[2]);
    rf_object *list;
    if (call->arg[1]) {
        span separator = span_of(cx, call->arg[1], call);
        if (!size_of(separator))
            RF_REFUSE(cx, "the separator is empty; for characters, write list(s)");
        list = split_at(cx, s, call->variant, separator, cuts);
    } else {
        list = split_at_spaces(cx, s, call->variant, cuts);
    }
    if (call->variant == RIGHT) rf_list_reverse(cx, list);
    return list;
}

/* The items stay as they are, so one may hold a value that is still to be computed. */
static rf_object *joined(rf_context *cx, rf_object *separator, const rf_object *items) {
    rf_object **pieces = RF_NEW(cx->arena, rf_object *, 2 * items->count);
    rf_spend(cx, 2 * (int64_t)items->count * (int64_t)sizeof *pieces);
    for (int i = 0; i < items->count; i++) {
        if (items->items[i]->kind != RF_OBJECT_TEXT)
            RF_REFUSE(cx, "join() takes strings, but item %d is %s; convert it with str()", i,
                      rf_describe(cx, items->items[i]));
        pieces[2 * i] = items->items[i];
        pieces[2 * i + 1] = separator;
    }
    return rf_join_texts(cx, pieces, RF_MAX(2 * items->count - 1, 0));
}

static rf_object *call_join(rf_context *cx, const rf_call *call) {
    return joined(cx, call->arg[0], rf_items_of(cx, call->arg[1]));
}

static rf_object *call_replace(rf_context *cx, const rf_call *call) {
    span s = span_of(cx, call->arg[0], call), old = span_of(cx, call->arg[1], call);
    if (!size_of(old))
        RF_REFUSE(cx,
                  "replacing an empty string is not supported; write new.join([\"\", *s, \"\"])");
    rf_object *new = text_of(cx, span_of(cx, call->arg[2], call));
    return joined(cx, new, split_at(cx, s, LEFT, old, count_of(cx, call->arg[3])));
}

static rf_object *call_has_affix(rf_context *cx, const rf_call *call) {
    span s = span_of(cx, call->arg[0], call);
    const rf_object *choices = call->arg[1]->kind == RF_OBJECT_TUPLE
                                   ? call->arg[1]
                                   : rf_new_sequence(cx, RF_OBJECT_TUPLE, &call->arg[1], 1);
    bool found = false;
    for (int i = 0; i < choices->count && !found; i++) {
        rf_count_step(cx);
        found = has_at(s, call->variant, span_of(cx, choices->items[i], call));
    }
    return rf_new_bool(cx, found);
}

static rf_object *call_remove_affix(rf_context *cx, const rf_call *call) {
    span s = span_of(cx, call->arg[0], call), affix = span_of(cx, call->arg[1], call);
    return text_of(
        cx, shortened(s, call->variant, has_at(s, call->variant, affix) ? size_of(affix) : 0));
}

static int64_t character_count(span s) {
    int64_t count = 0;
    for (const char *c = s.start; c < s.end; c++) count += !continues_character(*c);
    return count;
}

/* The text before and after the nearest `part` to one side. False if there is none. */
static bool cut_at(rf_context *cx, span s, int side, span part, span *before, span *after) {
    spend_on_search(cx, s, size_of(part));
    span rest = skip_to(s, side, part);
    if (!has_at(rest, side, part)) return false;
    const char *start = side == LEFT ? rest.start : rest.end - size_of(part);
    *before = (span){s.start, start};
    *after = (span){start + size_of(part), s.end};
    return true;
}

static rf_object *call_find(rf_context *cx, const rf_call *call) {
    span s = span_of(cx, call->arg[0], call), before, after;
    bool found = cut_at(cx, s, call->variant, span_of(cx, call->arg[1], call), &before, &after);
    return rf_new_int(cx, found ? character_count(before) : -1);
}

static rf_object *call_partition(rf_context *cx, const rf_call *call) {
    span s = span_of(cx, call->arg[0], call), part = span_of(cx, call->arg[1], call);
    if (!size_of(part)) RF_REFUSE(cx, "the separator is empty");
    span none = {s.start, s.start}, before = call->variant == LEFT ? s : none;
    span after = call->variant == LEFT ? none : s;
    if (!cut_at(cx, s, call->variant, part, &before, &after)) part = none;
    rf_object *parts[] = {text_of(cx, before), text_of(cx, part), text_of(cx, after)};
    return rf_new_sequence(cx, RF_OBJECT_TUPLE, parts, 3);
}

static rf_object *call_count(rf_context *cx, const rf_call *call) {
    span s = span_of(cx, call->arg[0], call), part = span_of(cx, call->arg[1], call);
    return rf_new_int(cx, size_of(part) ? split_at(cx, s, LEFT, part, -1)->count - 1
                                        : character_count(s) + 1);
}

/* The variant is the alignment, or '=' for zfill(), whose zeros follow a sign. */
static rf_object *call_pad(rf_context *cx, const rf_call *call) {
    span s = span_of(cx, call->arg[0], call);
    bool is_zfill = call->variant == '=';
    size_t sign = is_zfill && (*s.start == '-' || *s.start == '+');
    const char *fill = is_zfill ? "0" : call->arg[2] ? span_of(cx, call->arg[2], call).start : " ";
    int64_t width = rf_to_computed_integer(cx, call->arg[1], "the width");
    if (width <= character_count(s)) return call->arg[0];
    const char *spec = rf_arena_printf(cx->arena, "%s%c%" PRId64, fill,
                                       is_zfill ? '>' : call->variant, width - (int64_t)sign);
    rf_object *parts[] = {text_of(cx, (span){s.start, s.start + sign}),
                          rf_format_object(cx, text_of(cx, shortened(s, LEFT, sign)), 0, spec)};
    return rf_join_texts(cx, parts, 2);
}

/* Beyond ASCII, case and digits need Unicode's tables. */
static char *ascii_copy(rf_context *cx, const rf_call *call) {
    span s = span_of(cx, call->arg[0], call);
    for (const char *c = s.start; c < s.end; c++)
        if (!isascii(*c))
            RF_REFUSE(cx, "%s() is supported only on ASCII text, not on '%s'", call->name, s.start);
    return rf_arena_copy(cx->arena, s.start, size_of(s));
}

/* The variant is true for upper(). */
static rf_object *call_change_case(rf_context *cx, const rf_call *call) {
    char *text = ascii_copy(cx, call);
    for (char *c = text; *c; c++) *c = (char)(call->variant ? toupper(*c) : tolower(*c));
    return rf_new_text(cx, text);
}

static rf_object *call_isdigit(rf_context *cx, const rf_call *call) {
    const char *text = ascii_copy(cx, call);
    return rf_new_bool(cx, *text && !text[strspn(text, "0123456789")]);
}

/* h5py gives some strings as bytes, so scripts decode them. Here they are text already. */
static rf_object *call_decode(rf_context *cx, const rf_call *call) {
    (void)cx;
    return call->arg[0];
}

const rf_function rf_text_methods[] = {
    {"split", "text sep? maxsplit?", 0, call_split, LEFT},
    {"rsplit", "text sep? maxsplit?", 0, call_split, RIGHT},
    {"join", "text iterable", 0, call_join, 0},
    {"strip", "text chars?", 0, call_strip, LEFT | RIGHT},
    {"lstrip", "text chars?", 0, call_strip, LEFT},
    {"rstrip", "text chars?", 0, call_strip, RIGHT},
    {"replace", "text old new count?", 0, call_replace, 0},
    {"startswith", "text prefix start! end!", 0, call_has_affix, LEFT},
    {"endswith", "text suffix start! end!", 0, call_has_affix, RIGHT},
    {"removeprefix", "text prefix", 0, call_remove_affix, LEFT},
    {"removesuffix", "text suffix", 0, call_remove_affix, RIGHT},
    {"find", "text sub start! end!", 0, call_find, LEFT},
    {"rfind", "text sub start! end!", 0, call_find, RIGHT},
    {"count", "text sub start! end!", 0, call_count, 0},
    {"partition", "text sep", 0, call_partition, LEFT},
    {"rpartition", "text sep", 0, call_partition, RIGHT},
    {"ljust", "text width fillchar?", 0, call_pad, '<'},
    {"rjust", "text width fillchar?", 0, call_pad, '>'},
    {"zfill", "text width", 0, call_pad, '='},
    {"format", NULL, RF_ITERATES, rf_format_fields, 0},
    {"lower", "text", 0, call_change_case, false},
    {"upper", "text", 0, call_change_case, true},
    {"isdigit", "text", 0, call_isdigit, 0},
    {"decode", "text encoding?", 0, call_decode, 0},
    {0},
};

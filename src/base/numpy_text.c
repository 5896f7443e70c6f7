#include "base/numpy_text.h"

#include "base/leaves.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

const char *rf_numpy_type_string(rf_arena *arena, const rf_type *type) {
    int bytes = rf_dtype_size(type->dtype);
    const char *order = bytes == 1 ? "|" : __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "<" : ">";
    if (type->kind == RF_TYPE_STRING) return rf_arena_printf(arena, "|S%" PRId64, type->length);
    if (type->kind != RF_TYPE_TIME || type->time.calendar)
        return rf_arena_printf(arena, "%s%c%d", order, *rf_dtype_name(type->dtype), bytes);
    const char *kind = type->time.is_duration ? "m8" : "M8";
    const char *tick = rf_tick_name(arena, type->time);
    return *tick ? rf_arena_printf(arena, "%s%s[%s]", order, kind, tick)
                 : rf_arena_printf(arena, "%s%s", order, kind);
}

const char *rf_numpy_quote(rf_arena *arena, const char *text) {
    enum { LONGEST_ESCAPE = 10 };
    size_t room = LONGEST_ESCAPE * strlen(text) + sizeof "''";
    char *quoted = RF_NEW(arena, char, room), *end = quoted;
    for (*end++ = '\''; *text;) {
        uint32_t code;
        int length = rf_utf8_decode(text, &code);
        if (!length) code = (uint8_t)*text;
        if (code >= ' ' && code <= '~' && !strchr("'\\/", (int)code))
            *end++ = (char)code;
        else
            end += snprintf(end, LONGEST_ESCAPE + 1, code < 0x100 ? "\\x%02x" : "\\U%08x", code);
        text += RF_MAX(length, 1);
    }
    *end = '\'';
    return quoted;
}

const char *rf_join_items(rf_arena *arena, const char *const *items, int count) {
    size_t room = 1;
    for (int i = 0; i < count; i++) room += strlen(items[i]) + strlen(", ");
    char *text = RF_NEW(arena, char, room), *end = text;
    for (int i = 0; i < count; i++) end = stpcpy(stpcpy(end, i ? ", " : ""), items[i]);
    return text;
}

const char *rf_numpy_shape(rf_arena *arena, int ndim, const int64_t *dim) {
    const char *lengths[RF_MAX_DIMS] = {0};
    for (int axis = 0; axis < ndim; axis++)
        lengths[axis] = rf_arena_printf(arena, "%" PRId64, dim[axis]);
    return rf_arena_printf(arena, ndim == 1 ? "(%s,)" : "(%s)",
                           rf_join_items(arena, lengths, ndim));
}

const char *rf_numpy_descr(rf_arena *arena, const rf_type *type, const char *const *leaves) {
    if (rf_type_is_complex(type)) {
        const rf_type *part = type->members->type;
        return rf_arena_printf(arena, "'%cc%d'", *rf_numpy_type_string(arena, part),
                               2 * rf_dtype_size(part->dtype));
    }
    if (type->kind != RF_TYPE_RECORD)
        return rf_arena_printf(arena, "'%s'", leaves ? *leaves : rf_numpy_type_string(arena, type));
    const char **fields = RF_NEW(arena, const char *, type->member_count);
    for (int i = 0; i < type->member_count; i++) {
        const rf_type *own = type->members[i].type;
        const char *parts[] = {rf_numpy_quote(arena, type->members[i].name),
                               rf_numpy_descr(arena, own, leaves),
                               rf_numpy_shape(arena, own->ndim, own->dim)};
        fields[i] = rf_arena_printf(arena, "(%s)", rf_join_items(arena, parts, own->ndim ? 3 : 2));
        if (leaves) leaves += own->leaf_count;
    }
    return rf_arena_printf(arena, "[%s]", rf_join_items(arena, fields, type->member_count));
}

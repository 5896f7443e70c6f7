#include "io/arrow/types.h"

#include "base/map.h"
#include "io/arrow/encoding.h"
#include "io/arrow/values.h"

/* What lies around a field. */
typedef struct {
    int depth, axes;
    bool is_listed, is_in_fixed_list, may_be_null;
} setting;

static rf_type *kept(rf_arena *arena, rf_type type) {
    type.leaf_count = RF_MAX(type.leaf_count, 1);
    return rf_arena_copy(arena, &type, sizeof type);
}

static rf_type *unreadable(rf_arena *arena, const char *what) {
    return kept(arena, (rf_type){.obstacle = rf_arena_printf(
                                     arena, "holds %s, which Riffle cannot read", what)});
}

static const char *unknown_text(rf_arena *arena, const char *format) {
    if (!strncmp(format, "ti", 2)) return "intervals";
    if (!strncmp(format, "+u", 2)) return "unions";
    if (!strcmp(format, "+r")) return "run-end encoded values";
    if (strstr(format, "w:0")) return "values whose fixed size is 0";
    return rf_arena_printf(arena, "values of Arrow's type '%s'", format);
}

static rf_type *type_of(rf_arena *arena, const struct ArrowSchema *schema, setting around);

static rf_type *of_struct(rf_arena *arena, const struct ArrowSchema *schema, setting around) {
    if (!schema->n_children) return unreadable(arena, "records without fields");
    rf_member *members = RF_NEW(arena, rf_member, schema->n_children);
    rf_type type = {RF_TYPE_RECORD, .members = members};
    rf_map by_name = {0};
    for (int64_t i = 0; i < schema->n_children; i++) {
        const char *name = schema->children[i]->name ? schema->children[i]->name : "";
        void **same = rf_map_slot(arena, &by_name, name, strlen(name));
        if (*same) {
            ((rf_member *)*same)->type = unreadable(arena, "two columns of one name");
            continue;
        }
        *same = &members[type.member_count];
        members[type.member_count++] = (rf_member){rf_arena_copy(arena, name, strlen(name)),
                                                   type_of(arena, schema->children[i], around)};
    }
    for (int i = 0; i < type.member_count; i++) type.leaf_count += members[i].type->leaf_count;
    return kept(arena, type);
}

static rf_type *of_fixed_list(rf_arena *arena, const struct ArrowSchema *schema, int64_t size,
                              setting around) {
    enum { MOST_AXES = RF_MAX_DIMS - 3 }; /* beside rows, a list's values and a string's bytes */
    if (++around.axes > MOST_AXES) return unreadable(arena, "arrays with so many axes");
    around.is_in_fixed_list = true;
    rf_type *type = type_of(arena, schema->children[0], around);
    if (type->obstacle) return type;
    memmove(type->dim + 1, type->dim, (size_t)type->ndim++ * sizeof *type->dim);
    type->dim[0] = size;
    return type;
}

static rf_type *of_list(rf_arena *arena, const struct ArrowSchema *schema, setting around) {
    if (around.is_listed || around.is_in_fixed_list) return unreadable(arena, "lists inside lists");
    rf_type *element = type_of(arena, schema->children[0],
                               (setting){around.depth, around.axes, .is_listed = true});
    if (element->obstacle) return element;
    rf_member item = {"item", element};
    return kept(arena, (rf_type){RF_TYPE_LIST, RF_I64, .member_count = 1,
                                 .members = rf_arena_copy(arena, &item, sizeof item),
                                 .may_be_null = around.may_be_null});
}

static rf_type *type_of(rf_arena *arena, const struct ArrowSchema *schema, setting around) {
    if (++around.depth >= RF_DEEPEST_ARROW_TYPE) return unreadable(arena, "values nested so deep");
    around.may_be_null |= (schema->flags & ARROW_FLAG_NULLABLE) || schema->dictionary;
    const struct ArrowSchema *own = schema->dictionary ? schema->dictionary : schema;
    rf_arrow_encoding e = rf_arrow_encoding_of(own->format);
    if (schema->dictionary && (e.kind >= RF_ARROW_LIST || own->dictionary))
        return unreadable(arena, "dictionaries of nested values");
    rf_type type = {RF_TYPE_NUMBER, e.dtype, .may_be_null = around.may_be_null};
    switch (e.kind) {
    case RF_ARROW_UNKNOWN: return unreadable(arena, unknown_text(arena, own->format));
    case RF_ARROW_STRUCT: return of_struct(arena, schema, around);
    case RF_ARROW_FIXED_LIST: return of_fixed_list(arena, schema, e.size, around);
    case RF_ARROW_LIST:
    case RF_ARROW_LIST_VIEW: return of_list(arena, schema, around);
    case RF_ARROW_NULL: type.is_all_null = true; break;
    case RF_ARROW_NUMBER: break;
    case RF_ARROW_DECIMAL: type.dtype = e.scale ? RF_F64 : RF_I64; break;
    case RF_ARROW_TIME:
        type = (rf_type){RF_TYPE_TIME, RF_I64, .time = e.time, .is_utc = e.has_zone};
        break;
    case RF_ARROW_STRING:
    case RF_ARROW_STRING_VIEW:
    case RF_ARROW_FIXED_STRING:
        type = (rf_type){RF_TYPE_STRING,
                         RF_U8,
                         .length = e.size,
                         .is_text = e.is_text,
                         .is_utf8 = e.is_text,
                         .is_binary = !e.is_text,
                         .may_be_null = around.may_be_null};
    }
    return kept(arena, type);
}

const rf_type *rf_arrow_table_type(rf_arena *arena, const struct ArrowSchema *schema) {
    return of_struct(arena, schema, (setting){.may_be_null = schema->flags & ARROW_FLAG_NULLABLE});
}

/* Several files. */

static const rf_type *with_nulls(rf_arena *arena, const rf_type *type) {
    rf_type *copy = kept(arena, *type);
    copy->may_be_null = true;
    if (type->kind != RF_TYPE_RECORD) return copy;
    rf_member *members = RF_NEW(arena, rf_member, type->member_count);
    for (int i = 0; i < type->member_count; i++)
        members[i] = (rf_member){type->members[i].name, with_nulls(arena, type->members[i].type)};
    copy->members = members;
    return copy;
}

static const char *text_of(rf_arena *arena, const rf_type *type) {
    const char *text = type->kind == RF_TYPE_RECORD   ? "records"
                       : type->kind == RF_TYPE_LIST   ? "lists"
                       : type->kind == RF_TYPE_STRING ? "strings"
                       : type->kind == RF_TYPE_TIME   ? rf_time_type_name(arena, type->time)
                                                      : rf_dtype_name(type->dtype);
    for (int axis = 0; axis < type->ndim; axis++)
        text = rf_arena_printf(arena, "%s[%lld]", text, (long long)type->dim[axis]);
    return type->is_utc ? rf_arena_printf(arena, "%s with a time zone", text) : text;
}

/* Reading checks that each value is kept exactly. */
static rf_dtype common_dtype(rf_dtype a, rf_dtype b) {
    rf_dtype low = RF_MIN(a, b), high = RF_MAX(a, b);
    if (rf_dtype_is_float(high)) return rf_dtype_is_float(low) ? high : RF_F64;
    if (rf_dtype_is_signed(low) == rf_dtype_is_signed(high)) return high;
    rf_dtype wider = RF_MIN(high - RF_U8 + RF_I16, RF_I64);
    return RF_MAX(low, wider);
}

static void join_members(rf_arena *arena, rf_type *ours, const rf_type *theirs, const char *file) {
    rf_member *members = RF_NEW(arena, rf_member, ours->member_count + theirs->member_count);
    rf_map unmatched = {0};
    for (const rf_member *m = theirs->members; m < theirs->members + theirs->member_count; m++)
        *rf_map_slot(arena, &unmatched, m->name, strlen(m->name)) = (void *)m->type;
    for (int i = 0; i < ours->member_count; i++) {
        rf_member m = ours->members[i];
        void **other = rf_map_slot(arena, &unmatched, m.name, strlen(m.name));
        members[i] = (rf_member){m.name, *other ? rf_arrow_common_type(arena, m.type, *other, file)
                                                : with_nulls(arena, m.type)};
        *other = NULL;
    }
    for (const rf_member *m = theirs->members; m < theirs->members + theirs->member_count; m++)
        if (rf_map_find(&unmatched, m->name, strlen(m->name)))
            members[ours->member_count++] = (rf_member){m->name, with_nulls(arena, m->type)};
    ours->members = members;
    if (ours->kind == RF_TYPE_LIST) return;
    ours->leaf_count = 0;
    for (int i = 0; i < ours->member_count; i++) ours->leaf_count += members[i].type->leaf_count;
}

static bool are_compatible(const rf_type *a, const rf_type *b) {
    return a->kind == b->kind && a->ndim == b->ndim && !memcmp(a->dim, b->dim, sizeof a->dim) &&
           (a->dtype == RF_BOOL) == (b->dtype == RF_BOOL) && a->is_utc == b->is_utc &&
           a->time.is_duration == b->time.is_duration;
}

const rf_type *rf_arrow_common_type(rf_arena *arena, const rf_type *ours, const rf_type *theirs,
                                    const char *their_file) {
    if (ours == theirs || ours->obstacle) return ours;
    if (theirs->obstacle) return theirs;
    if (ours->is_all_null && !ours->ndim) return with_nulls(arena, theirs);
    if (theirs->is_all_null && !theirs->ndim) return with_nulls(arena, ours);
    if (!are_compatible(ours, theirs))
        return kept(arena,
                    (rf_type){.obstacle = rf_arena_printf(arena, "holds %s, but in %s it holds %s",
                                                          text_of(arena, ours), their_file,
                                                          text_of(arena, theirs))});
    rf_type *common = kept(arena, *ours);
    common->may_be_null |= theirs->may_be_null;
    common->is_all_null &= theirs->is_all_null;
    common->dtype = common_dtype(ours->dtype, theirs->dtype);
    common->time.unit = RF_MAX(ours->time.unit, theirs->time.unit);
    if (ours->length != theirs->length) common->length = 0;
    common->is_utf8 = common->is_text &= theirs->is_text;
    common->is_binary |= theirs->is_binary;
    if (ours->member_count) join_members(arena, common, theirs, their_file);
    return common;
}

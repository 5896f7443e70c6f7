#include "io/inputs/entry.h"

#include "io/fs/serialize.h"

#include <inttypes.h>

/* Packing writes each struct, and then what its pointers lead to. A packed pointer says only
 * whether it was NULL, so that equal types give equal bytes. */
static const void *flag(const void *pointer) { return pointer ? "" : NULL; }

static void put_type(rf_packet *p, const rf_type *type) {
    rf_type head;
    memcpy(&head, type, sizeof head);
    head.obstacle = flag(type->obstacle);
    head.stored = flag(type->stored);
    head.members = flag(type->members);
    rf_put_sparse(p, &head, sizeof head);
    if (type->obstacle) rf_put_text(p, type->obstacle);
    if (type->stored) rf_put_bytes(p, type->stored, type->stored_size);
    for (int i = 0; i < type->member_count; i++) {
        rf_put_text(p, type->members[i].name);
        put_type(p, type->members[i].type);
    }
}

rf_blob rf_entry_pack(rf_arena *arena, const rf_entry *entry) {
    rf_packet p = {.arena = arena};
    rf_put_sparse(&p, entry, sizeof *entry);
    if (entry->file) rf_put_text(&p, entry->file);
    if (entry->obstacle) rf_put_text(&p, entry->obstacle);
    if (entry->link) rf_put_text(&p, entry->link);
    if (entry->type) put_type(&p, entry->type);
    return rf_packet_blob(&p);
}

static const char *take_text(rf_arena *arena, const char **at) {
    const char *text = rf_take_text(at);
    return rf_arena_copy(arena, text, strlen(text));
}

static const rf_type *take_type(rf_arena *arena, const char **at) {
    rf_type *type = RF_NEW(arena, rf_type, 1);
    rf_take_sparse(at, type, sizeof *type);
    if (type->obstacle) type->obstacle = take_text(arena, at);
    if (type->stored) {
        type->stored = rf_arena_copy(arena, *at, type->stored_size);
        *at += type->stored_size;
    }
    rf_member *members = type->members ? RF_NEW(arena, rf_member, type->member_count) : NULL;
    for (int i = 0; members && i < type->member_count; i++) {
        members[i].name = take_text(arena, at);
        members[i].type = take_type(arena, at);
    }
    type->members = members;
    return type;
}

rf_entry rf_entry_unpack(rf_arena *arena, rf_map *shared, rf_blob packed) {
    rf_entry entry;
    const char *at = packed.bytes, *end = at + packed.size;
    rf_take_sparse(&at, &entry, sizeof entry);
    if (entry.file) entry.file = take_text(arena, &at);
    if (entry.obstacle) entry.obstacle = take_text(arena, &at);
    if (entry.link) entry.link = take_text(arena, &at);
    if (!entry.type) return entry;
    void *own = NULL, **type = shared ? rf_map_slot(arena, shared, at, (size_t)(end - at)) : &own;
    if (!*type) *type = (void *)take_type(arena, &at);
    entry.type = *type;
    return entry;
}

const char *rf_field_within(rf_arena *arena, const char *outer, const char *inner) {
    return outer && inner ? rf_arena_printf(arena, "%s.%s", outer, inner) : outer ? outer : inner;
}

/* Returns the place after the type's last leaf. */
static rf_leaf_shape *list_leaves(rf_arena *arena, const rf_type *type, rf_leaf_shape above,
                                  rf_leaf_shape *next) {
    for (int axis = 0; axis < type->ndim; axis++, above.ndim++)
        if (above.ndim < RF_MAX_DIMS) above.dim[above.ndim] = type->dim[axis];
    if (type->kind != RF_TYPE_RECORD || type->obstacle) {
        above.type = type;
        *next = above;
        return next + 1;
    }
    for (int i = 0; i < type->member_count; i++) {
        rf_leaf_shape member = above;
        member.field = rf_field_within(arena, above.field, type->members[i].name);
        next = list_leaves(arena, type->members[i].type, member, next);
    }
    return next;
}

const rf_leaf_shape *rf_leaves_of(rf_arena *arena, const rf_entry *entry) {
    rf_leaf_shape *leaves = RF_NEW(arena, rf_leaf_shape, entry->type->leaf_count),
                  top = {.ndim = entry->ndim};
    memcpy(top.dim, entry->dim, sizeof top.dim);
    list_leaves(arena, entry->type, top, leaves);
    return leaves;
}

void rf_leaf_check(rf_arena *arena, const rf_leaf_shape *leaf, const char *file, const char *name) {
    const char *obstacle = leaf->type->obstacle;
    if (!obstacle && leaf->ndim + (leaf->type->kind == RF_TYPE_STRING) > RF_MAX_DIMS)
        obstacle = rf_arena_printf(arena, "has more than %d axes, which is the limit", RF_MAX_DIMS);
    if (obstacle && leaf->field)
        RF_RAISE_IO(arena, "field '%s' of %s in %s %s", leaf->field, name, file, obstacle);
    if (obstacle) RF_RAISE_IO(arena, "%s in %s %s", name, file, obstacle);
}

const char *rf_axes_text(rf_arena *arena, int ndim, const int64_t *dim) {
    const char *text = "";
    for (int axis = 0; axis < ndim; axis++)
        text = rf_arena_printf(arena, "%s%s%" PRId64, text, axis ? ", " : "", dim[axis]);
    return rf_arena_printf(arena, "(%s%s)", text, ndim == 1 ? "," : "");
}

rf_value rf_values_nest(rf_arena *arena, const rf_value *flat, int ndim, const int64_t *dim) {
    if (ndim == 0) return flat[0];
    int64_t each = 1;
    for (int axis = 1; axis < ndim; axis++) each *= dim[axis];
    rf_value *items = RF_NEW(arena, rf_value, dim[0]);
    for (int64_t i = 0; i < dim[0]; i++)
        items[i] = rf_values_nest(arena, flat + i * each, ndim - 1, dim + 1);
    return (rf_value){.kind = RF_VALUE_LIST, .items = items, .count = (int)dim[0]};
}

/* Copies an input's group into an output, with all that it holds. */
#include "lang/h5py/creating.h"
#include "lang/h5py/files.h"
#include "lang/h5py/kept_attributes.h"
#include "lang/h5py/other_formats.h"
#include "lang/h5py/writing_private.h"

typedef struct group_copy {
    const rf_file_object *from, *to;
    const struct group_copy *parent;
    int depth;
    rf_map *copies; /* of the objects met so far, by identity */
} group_copy;

static bool is_inside_itself(const group_copy *copy, const rf_entry *entry) {
    for (; copy && entry->kind == RF_ENTRY_GROUP; copy = copy->parent)
        if (entry->identity == copy->from->entry.identity) return true;
    return false;
}

/* A link stays one if following it would never end or leads nowhere, or if its target is part of
 * the copy. Any other is replaced by what it leads to, so that the output stands alone. */
static bool stays_a_link(const group_copy *copy, const rf_entry *entry) {
    if (rf_is_broken_link(entry)) return true;
    if (entry->cannot_concatenate) return false;
    if (is_inside_itself(copy, entry)) return true;
    const group_copy *top = copy;
    while (top->parent) top = top->parent;
    if (!entry->link) return false;
    if (*entry->link != '/') return true;
    const char *root = top->from->name;
    size_t length = root[1] ? strlen(root) : 0;
    return !strcmp(root, top->to->name) && !strncmp(entry->link, root, length) &&
           entry->link[length] == '/';
}

/* Lets the job find an object, and all that it holds, under a second name. */
static rf_file_object *add_alias(rf_context *cx, const rf_object *first, const char *name) {
    const rf_file_object *old = first->place;
    rf_object *alias = rf_add_output_member(cx, first->kind, old, name);
    rf_file_object *place = alias->place;
    place->origin = old->origin;
    place->contents = old->contents;
    rf_update_protocol(alias);
    for (int i = 0; i < old->members.count; i++) {
        const char *member = rf_absolute_name(cx, old, old->members.at[i]);
        add_alias(cx, *rf_output_slot(cx, old->output, member, NULL),
                  rf_absolute_name(cx, place, old->members.at[i]));
    }
    return place;
}

static void copy_group(rf_context *cx, const rf_file_object *from, rf_file_object *to,
                       const group_copy *parent);

/* Hard links stay hard links, where it is one file that has them. */
static void copy_member(rf_context *cx, const group_copy *copy, rf_object *member,
                        const char *name) {
    const rf_entry *entry = &member->place->entry;
    bool is_group = member->kind == RF_OBJECT_GROUP;
    bool may_link = !entry->link && rf_copies_natively(cx, member->place, copy->to) &&
                    rf_graph_edition(cx->g) > 1 && rf_files_of(cx, member->place).count == 1;
    const rf_object *first =
        may_link ? rf_map_find(copy->copies, &entry->identity, sizeof entry->identity) : NULL;
    if (first) {
        rf_add_output_object(
            cx, add_alias(cx, first, name),
            (rf_output_object){.kind = is_group ? RF_MAKE_GROUP_LINK : RF_MAKE_LINK,
                               .target = first->place->name});
        return;
    }
    rf_object *made =
        is_group ? rf_add_output_member(cx, RF_OBJECT_GROUP, copy->to, name)
                 : rf_write_dataset(cx, copy->to, name, member, copy->to->usual_storage, true);
    if (is_group) copy_group(cx, member->place, made->place, copy);
    if (may_link)
        *rf_map_slot(cx->arena, copy->copies, &entry->identity, sizeof entry->identity) = made;
}

static void copy_group(rf_context *cx, const rf_file_object *from, rf_file_object *to,
                       const group_copy *parent) {
    rf_map copies = {0};
    group_copy copy = {from, to, parent, parent ? parent->depth + 1 : 0,
                       parent ? parent->copies : &copies};
    if (copy.depth > RF_MAX_NESTING)
        RF_REFUSE(cx, "the groups to copy are nested deeper than the limit of %d", RF_MAX_NESTING);
    to->origin = from;
    rf_add_output_object(cx, to,
                         (rf_output_object){.kind = RF_MAKE_GROUP, .origin = rf_origin_of(cx, to)});
    bool is_native = rf_copies_natively(cx, from, to);
    if (!is_native) rf_copy_attributes(cx, to);
    rf_names names = rf_names_in(cx, from, false);
    for (int i = 0; i < names.count; i++) {
        rf_object *member = rf_member_to_copy(
            cx, rf_input_member(cx, from, rf_absolute_name(cx, from, names.at[i])));
        const char *name = rf_absolute_name(cx, to, names.at[i]);
        if (!is_native && rf_is_left_behind(cx, member->place)) continue;
        if (!is_native && is_inside_itself(&copy, &member->place->entry))
            rf_warn_of_loss(cx, "%s is not copied: it leads to a group above it", name);
        else if (is_native && stays_a_link(&copy, &member->place->entry))
            rf_copy_as_it_is(cx, rf_add_output_member(cx, RF_OBJECT_DATASET, to, name), member,
                             false);
        else
            copy_member(cx, &copy, member, name);
    }
}

void rf_copy_group(rf_context *cx, const rf_file_object *from, rf_file_object *to) {
    copy_group(cx, from, to, NULL);
}

/* Adds to a store. New chunks can be moved into an array at once, since they lie beyond its shape
 * or start with the rows that they replace. Documents, and whole new members, are then switched
 * together (fs/overlay.h). */
#include "base/brief_arena.h"
#include "base/interrupt.h"
#include "io/fs/output_path.h"
#include "io/fs/tree.h"
#include "io/zarr/parsing.h"
#include "io/zarr/store.h"
#include "io/zarr/write/format.h"
#include "io/zarr/write/output.h"
#include "io/zarr/write/replacing.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    rf_arena arena;
    const char *path;
    char target[PATH_MAX];
} place;

/* The store around it has the lock, and the consolidated metadata. */
static void check_is_root(void *context) {
    place *p = context;
    const char *around = dirname(p->target);
    if (rf_zarr_documents_in(&p->arena, around).count)
        rf_raise(&p->arena, RF_ERR_JOB, (rf_pos){0},
                 "cannot add to %s, which is a part of %s; add to the whole store, and name the "
                 "part in that",
                 p->path, around);
}

static rf_status check_path(const char *path, bool overwrite, rf_error *err) {
    place p = {.path = path};
    if (rf_atomic_folder_check(path, overwrite, NULL, err) == RF_OK &&
        rf_resolve_target(path, p.target, err) == RF_OK)
        rf_arena_guard(&p.arena, check_is_root, &p, err);
    rf_arena_free(&p.arena);
    return err->status;
}

static rf_status create(const char *path, const char *whole, bool overwrite, rf_output **out,
                        rf_error *err) {
    (void)whole;
    if (rf_zarr_create(path, overwrite, NULL, out, err) == RF_OK &&
        rf_overlay_check(&(*out)->folder, err) != RF_OK) {
        rf_zarr_close(*out);
        *out = NULL;
    }
    return err->status;
}

typedef struct {
    rf_output *output;
    const rf_file_contents *contents;
    rf_arena arena;
    rf_zarr_listing listing; /* whose group is the node in hand */
} addition;

/* What is in the way. */

static int refuse_member(void *unused, int folder, const char *name, int type) {
    (void)unused, (void)folder, (void)name, (void)type;
    return EEXIST;
}

/* Only an empty folder is given up for a new member, unless the job replaces an array. */
static void check_free(const addition *a, rf_arena *arena, const char *name, bool is_replaced) {
    const char *path = rf_arena_printf(arena, "%s%s", a->output->folder.label, name);
    rf_error err = {0};
    int cause = is_replaced ? 0 : rf_folder_each(AT_FDCWD, path, refuse_member, NULL);
    if (is_replaced)
        rf_zarr_check_replaceable(path, &err);
    else if (cause == EEXIST || cause == ENOTDIR || cause == ELOOP)
        rf_fail(&err, RF_BECAUSE(RF_ERR_IO, RF_CAUSE_FILE_EXISTS),
                "cannot write %s: something that is no part of the store has that name; move it "
                "away first",
                path);
    else if (cause && cause != ENOENT)
        rf_fail_to_write(path, cause, &err);
    if (err.status != RF_OK) rf_reraise(arena, &err, (rf_pos){0});
}

/* A link may lead into another store. */
static void check_no_link(const addition *a, rf_arena *arena, const char *name) {
    const rf_atomic_file *folder = &a->output->folder;
    for (char *part = rf_arena_printf(arena, "%s", name); *part; *strrchr(part, '/') = '\0') {
        struct stat status;
        if (part[1] && lstat(rf_arena_printf(arena, "%s%s", folder->target, part), &status) == 0 &&
            S_ISLNK(status.st_mode))
            RF_RAISE_IO(arena,
                        "cannot change %s in %s, since %s is a link; add to what it leads to", name,
                        folder->label, part);
    }
}

static void check_places(void *context, rf_arena *arena) {
    const addition *a = context;
    const rf_file_contents *contents = a->contents;
    rf_map replaced = {0};
    for (int i = 0; i < contents->objects.count; i++) {
        const char *name = contents->objects.at[i].name;
        check_no_link(a, arena, name);
        if (contents->objects.at[i].kind == RF_REMOVE)
            *rf_map_slot(arena, &replaced, name, strlen(name)) = arena;
    }
    for (int i = 0; i < contents->members.count; i++) {
        const char *name = contents->members.at[i];
        check_no_link(a, arena, name);
        check_free(a, arena, name, rf_map_find(&replaced, name, strlen(name)));
    }
    for (int i = 0; i < contents->datasets.count; i++)
        check_no_link(a, arena, contents->datasets.at[i].name);
    for (int i = 0; i < contents->attributes.count; i++)
        check_no_link(a, arena, contents->attributes.at[i].object);
}

static void check(void *context) {
    rf_with_brief_arena(&((addition *)context)->arena, check_places, context);
}

/* The documents. */

static void will_switch(addition *a, rf_arena *arena, const char *name, const char *file) {
    const char *slash = name[1] && *file ? "/" : "";
    if (!rf_overlay_will_switch(&a->output->overlay,
                                rf_arena_printf(arena, "%s%s%s", name + 1, slash, file)))
        rf_raise(arena, RF_ERR_MEMORY, (rf_pos){0}, "out of memory");
}

static void put_document(addition *a, rf_arena *arena, const char *file,
                         void (*fill)(rf_arena *, json_object *, const void *),
                         const void *context) {
    const rf_zarr_new_node *node = a->listing.group;
    rf_zarr_put_text(arena, a->output, node, file, rf_json_text(arena, true, fill, context));
    if (node->folder) will_switch(a, arena, node->name, file);
}

static void edit_with_list3(rf_arena *arena, json_object *document, const void *context) {
    const rf_zarr_listing *listing = context;
    rf_zarr_edit_document3(arena, document, listing->group);
    rf_zarr_update_list(arena, rf_zarr_member(rf_zarr_member(document, RF_ZARR_LIST), "metadata"),
                        listing);
}

static void edit_list2(rf_arena *arena, json_object *document, const void *context) {
    const rf_zarr_listing *listing = context;
    rf_zarr_load(arena, document,
                 rf_arena_printf(arena, "%s/" RF_ZARR_CONSOLIDATED, listing->group->folder));
    rf_zarr_update_list(arena, rf_zarr_member(document, "metadata"), listing);
}

static void put_documents2(addition *a, rf_arena *arena, const rf_zarr_new_node *node) {
    put_document(a, arena, node->is_array ? RF_ZARR_ARRAY : RF_ZARR_GROUP,
                 node->folder ? rf_zarr_edit_document2 : rf_zarr_document2, node);
    put_document(a, arena, RF_ZARR_ATTRIBUTES,
                 node->folder ? rf_zarr_edit_attributes2 : rf_zarr_attributes2, node);
    if (node->folder && rf_zarr_has_document(arena, node->folder, RF_ZARR_CONSOLIDATED))
        put_document(a, arena, RF_ZARR_CONSOLIDATED, edit_list2, &a->listing);
}

static void put_node(void *context, rf_arena *arena) {
    addition *a = context;
    const rf_zarr_new_node *node = a->listing.group;
    if (node->value) rf_zarr_put_value(arena, a->output, node);
    if (a->listing.version == 2)
        put_documents2(a, arena, node);
    else if (node->folder)
        put_document(a, arena, RF_ZARR_JSON, edit_with_list3, &a->listing);
    else
        put_document(a, arena, RF_ZARR_JSON, rf_zarr_document3, node);
    if (!node->folder && node->parent->folder) will_switch(a, arena, node->name, "");
}

/* The deepest come first, so that a group can list their documents. */
static void put_nodes(void *context) {
    addition *a = context;
    const rf_atomic_file *folder = &a->output->folder;
    check(a);
    a->listing = (rf_zarr_listing){rf_zarr_list_nodes(&a->arena, a->contents, folder->label),
                                   folder->temporary, .version = a->contents->traits->version};
    for (int i = a->listing.nodes.count - 1; i >= 0; i--) {
        rf_interrupt_raise(&a->arena);
        a->listing.group = a->listing.nodes.at[i];
        rf_with_brief_arena(&a->arena, put_node, a);
    }
}

static rf_status run(void (*body)(void *), rf_output *output, const rf_file_contents *contents,
                     rf_error *err) {
    addition a = {output, .contents = contents};
    rf_arena_guard(&a.arena, body, &a, err);
    rf_arena_free(&a.arena);
    return err->status;
}

static rf_status begin(rf_output *output, const rf_file_contents *contents, rf_error *err) {
    return run(check, output, contents, err);
}

static rf_status complete(rf_output *output, const rf_file_contents *contents, rf_error *err) {
    return run(put_nodes, output, contents, err);
}

static rf_status finish(rf_output *output, bool sync, rf_error *err) {
    return rf_atomic_folder_finish(&output->folder, sync, NULL, err);
}

static rf_status commit(rf_output *output, bool sync, rf_error *err) {
    return rf_overlay_commit(&output->overlay, &output->folder, sync, err);
}

static void revert(rf_output *output) { rf_overlay_revert(&output->overlay, &output->folder); }

const rf_file_format rf_zarr_addition_format = {
    RF_ZARR_SLOTS,        .check_path = check_path, .create = create, .begin = begin,
    .complete = complete, .finish = finish,         .commit = commit, .revert = revert,
};

/* A new store's life, and its metadata. fs/atomic_folder.c has the part that concerns paths. */
#include "io/zarr/write/format.h"
#include "base/interrupt.h"
#include "io/fs/output_path.h"
#include "io/zarr/write/files.h"
#include "io/zarr/write/output.h"
#include "io/zarr/write/replacing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static rf_status check_path(const char *path, bool overwrite, rf_error *err) {
    return rf_atomic_folder_check(path, overwrite, rf_zarr_check_replaceable, err);
}

static rf_status create(const char *path, const char *whole, bool overwrite, rf_output **out,
                        rf_error *err) {
    (void)whole;
    return rf_zarr_create(path, overwrite, rf_zarr_check_replaceable, out, err);
}

static rf_status begin(rf_output *output, const rf_file_contents *contents, rf_error *err) {
    (void)output, (void)contents;
    return err->status;
}

/* The metadata while it is written. Each document also goes to the root's list of them all, so that
 * only one is in memory at a time. */
typedef struct {
    const rf_output *output;
    const rf_file_contents *contents;
    rf_arena lasting, brief; /* for all the nodes, and for the one in hand */
    const rf_zarr_new_node *node;
    FILE *consolidated;
    int listed;
    rf_error *err;
} completing;

static void put_document(completing *c, const char *file, const char *listed_as, const char *text) {
    rf_zarr_put_text(&c->brief, c->output, c->node, file, text);
    fprintf(c->consolidated, "%s\n%s: %s", c->listed++ ? "," : "",
            rf_json_quote(&c->brief, listed_as), text);
}

static void put_document2(completing *c, const char *file, const char *text) {
    const char *name = c->node->name;
    put_document(c, file, rf_arena_printf(&c->brief, "%s%s%s", name + 1, name[1] ? "/" : "", file),
                 text);
}

static void put_node(void *context) {
    completing *c = context;
    const rf_zarr_new_node *node = c->node;
    if (node->value) rf_zarr_put_value(&c->brief, c->output, node);
    if (c->contents->traits->version == 2) {
        put_document2(c, node->form ? RF_ZARR_ARRAY : RF_ZARR_GROUP,
                      rf_json_text(&c->brief, true, rf_zarr_document2, node));
        put_document2(c, RF_ZARR_ATTRIBUTES,
                      rf_json_text(&c->brief, true, rf_zarr_attributes2, node));
        return;
    }
    const char *text = rf_json_text(&c->brief, true, rf_zarr_document3, node);
    if (node->name[1])
        put_document(c, RF_ZARR_JSON, node->name + 1, text);
    else if (node->form)
        fputs(text, c->consolidated);
    else /* the list is one more member of the root's own document */
        fprintf(c->consolidated,
                "%.*s,\n  \"" RF_ZARR_LIST "\": {\"kind\": \"inline\", \"must_understand\": "
                "false, \"metadata\": {",
                (int)(strlen(text) - strlen("\n}")), text);
}

static void put_nodes(void *context) {
    completing *c = context;
    rf_zarr_new_nodes nodes = rf_zarr_list_nodes(&c->lasting, c->contents, c->output->folder.label);
    bool is_old = c->contents->traits->version == 2;
    if (is_old) fputs("{\"zarr_consolidated_format\": 1, \"metadata\": {", c->consolidated);
    for (int i = 0; i < nodes.count && rf_interrupt_check(c->err) == RF_OK; i++) {
        c->node = nodes.at[i];
        c->brief = (rf_arena){0};
        rf_arena_guard(&c->brief, put_node, c, c->err);
        rf_arena_free(&c->brief);
    }
    fputs(is_old ? "\n}}\n" : nodes.at[0]->form ? "\n" : "\n}}}\n", c->consolidated);
}

static rf_status complete(rf_output *output, const rf_file_contents *contents, rf_error *err) {
    completing c = {output, contents, .err = err};
    const char *name = contents->traits->version == 2 ? RF_ZARR_CONSOLIDATED : RF_ZARR_JSON;
    int file = rf_zarr_create_file(output->folder.descriptor, "/", name, O_CREAT | O_EXCL);
    c.consolidated = file < 0 ? NULL : fdopen(file, "w");
    if (!c.consolidated) {
        rf_fail_to_write(output->folder.label, errno, err);
        if (file >= 0) close(file);
        return err->status;
    }
    rf_arena_guard(&c.lasting, put_nodes, &c, err);
    rf_arena_free(&c.lasting);
    bool has_failed = ferror(c.consolidated);
    if (fclose(c.consolidated) != 0) return rf_fail_to_write(output->folder.label, errno, err);
    return has_failed ? rf_fail_to_write(output->folder.label, EIO, err) : err->status;
}

static rf_status finish(rf_output *output, bool sync, rf_error *err) {
    return rf_atomic_folder_finish(&output->folder, sync, rf_zarr_check_replaceable, err);
}

static rf_status commit(rf_output *output, bool sync, rf_error *err) {
    return rf_atomic_folder_commit(&output->folder, sync, err);
}

static void revert(rf_output *output) { rf_atomic_folder_revert(&output->folder); }

const rf_file_format rf_zarr_format = {
    RF_ZARR_SLOTS,        .check_path = check_path, .create = create, .begin = begin,
    .complete = complete, .finish = finish,         .commit = commit, .revert = revert,
};

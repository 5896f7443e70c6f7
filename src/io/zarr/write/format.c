/* A store's life, and its metadata. fs/atomic_folder.c has the part that concerns paths. */
#include "io/zarr/write/format.h"
#include "base/interrupt.h"
#include "io/fs/atomic_folder.h"
#include "io/fs/output_path.h"
#include "io/zarr/write/files.h"
#include "io/zarr/write/nodes.h"
#include "io/zarr/write/replacing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct rf_output {
    rf_atomic_file folder;
};

static rf_status check_path(const char *path, bool overwrite, rf_error *err) {
    return rf_atomic_folder_check(path, overwrite, rf_zarr_check_replaceable, err);
}

static void close_store(rf_output *output) {
    if (output) rf_atomic_folder_discard(&output->folder);
    free(output);
}

static rf_status create(const char *path, const char *whole, bool overwrite, rf_output **out,
                        rf_error *err) {
    (void)whole;
    *out = malloc(sizeof **out);
    if (!*out) return rf_fail_memory(err);
    if (rf_atomic_folder_create(&(*out)->folder, path, overwrite, rf_zarr_check_replaceable, err)) {
        close_store(*out);
        *out = NULL;
    }
    return err->status;
}

static const char *temporary_path(const rf_output *output) { return output->folder.temporary; }

static rf_status begin(rf_output *output, const rf_file_contents *contents, rf_error *err) {
    (void)output, (void)contents;
    return err->status;
}

/* Folders are made as their files are. */
static rf_status add_dataset(rf_output *output, const rf_output_form *form, int shard,
                             int64_t *offset, rf_error *err) {
    (void)output, (void)form, (void)shard;
    *offset = 0;
    return err->status;
}

static rf_status end_edits(rf_output *output, rf_error *err) {
    (void)output;
    return err->status;
}

/* The metadata while it is written. Each document also goes to the root's list of them all, so that
 * only one is in memory at a time. */
typedef struct {
    const rf_atomic_file *folder;
    const rf_file_contents *contents;
    rf_arena lasting, brief; /* for all the nodes, and for the one in hand */
    const rf_zarr_new_node *node;
    rf_codec *codec;
    FILE *consolidated;
    int listed;
    rf_error *err;
} completing;

static void put_file(completing *c, const char *key, const char *bytes, int64_t size) {
    int cause = rf_zarr_put_file(c->folder->descriptor, c->node->name, key, bytes, size);
    if (cause)
        RF_RAISE_IO_AS(&c->brief, rf_cause_of_errno(cause), "cannot write %s in %s: %s",
                       c->node->name, c->folder->label, strerror(cause));
}

static void put_value(completing *c) {
    const rf_output_form *form = c->node->form;
    char *chunk = RF_NEW(&c->brief, char, rf_zarr_bound(form));
    int64_t size;
    rf_error cause = {0};
    memcpy(chunk, c->node->value, (size_t)form->element.bytes);
    if (rf_zarr_encode(form, c->codec, chunk, &size, &cause) != RF_OK)
        rf_reraise(&c->brief, &cause, (rf_pos){0});
    put_file(c, rf_zarr_key_of(rf_zarr_layout_of(form), NULL).text, chunk, size);
}

static void put_document(completing *c, const char *file, const char *listed_as, const char *text) {
    put_file(c, file, text, (int64_t)strlen(text));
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
    if (node->value) put_value(c);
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
                "%.*s,\n  \"consolidated_metadata\": {\"kind\": \"inline\", \"must_understand\": "
                "false, \"metadata\": {",
                (int)(strlen(text) - strlen("\n}")), text);
}

static void put_nodes(void *context) {
    completing *c = context;
    rf_zarr_new_nodes nodes = rf_zarr_list_nodes(&c->lasting, c->contents, c->folder->label);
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
    completing c = {&output->folder, contents, .err = err};
    const char *name = contents->traits->version == 2 ? RF_ZARR_CONSOLIDATED : RF_ZARR_JSON;
    int file = rf_zarr_create_file(c.folder->descriptor, "/", name, O_CREAT | O_EXCL);
    c.consolidated = file < 0 ? NULL : fdopen(file, "w");
    if (!c.consolidated) {
        rf_fail_to_write(c.folder->label, errno, err);
        if (file >= 0) close(file);
        return err->status;
    }
    if (rf_codec_open(&c.codec, err) == RF_OK) rf_arena_guard(&c.lasting, put_nodes, &c, err);
    rf_codec_close(c.codec);
    rf_arena_free(&c.lasting);
    bool has_failed = ferror(c.consolidated);
    if (fclose(c.consolidated) != 0) return rf_fail_to_write(c.folder->label, errno, err);
    return has_failed ? rf_fail_to_write(c.folder->label, EIO, err) : err->status;
}

static rf_status finish(rf_output *output, bool sync, rf_error *err) {
    return rf_atomic_folder_finish(&output->folder, sync, rf_zarr_check_replaceable, err);
}

static rf_status commit(rf_output *output, bool sync, rf_error *err) {
    return rf_atomic_folder_commit(&output->folder, sync, err);
}

static void revert(rf_output *output) { rf_atomic_folder_revert(&output->folder); }

static int64_t chunks_in_file(const rf_output_form *form) {
    return rf_zarr_chunks_in_shard(rf_zarr_layout_of(form));
}

static const rf_chunk_file_ops chunk_files = {
    .open = rf_zarr_files_open,
    .bound = rf_zarr_bound,
    .encode = rf_zarr_encode,
    .chunks_in_file = chunks_in_file,
    .writer_of = rf_zarr_writer_of,
    .add = rf_zarr_files_add,
    .flush = rf_zarr_files_flush,
    .write_strings = rf_zarr_write_strings,
    .finish = rf_zarr_files_finish,
    .close = rf_zarr_files_close,
};

const rf_file_format rf_zarr_format = {
    .check_path = check_path,
    .describe_element = rf_zarr_describe_element,
    .complete_form = rf_zarr_complete_form,
    .chunk_files = &chunk_files,
    .create = create,
    .temporary_path = temporary_path,
    .begin = begin,
    .add_dataset = add_dataset,
    .complete = complete,
    .end_edits = end_edits,
    .finish = finish,
    .commit = commit,
    .revert = revert,
    .close = close_store,
};

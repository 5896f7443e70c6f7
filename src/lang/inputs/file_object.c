#include "lang/inputs/file_object.h"

#include "base/interrupt.h"

#include "base/numpy_text.h"

#include <stdlib.h>

const char *rf_absolute_name(rf_context *cx, const rf_file_object *group, const char *name) {
    const char *step = rf_arena_printf(cx->arena, "%s/%s", *name == '/' ? "" : group->name, name);
    rf_spend(cx, (int64_t)strlen(step));
    char *plain = RF_NEW(cx->arena, char, strlen(step) + 2), *end = plain;
    *plain = '/';
    for (size_t length; *step; step += length + (step[length] == '/')) {
        length = strcspn(step, "/");
        if (!length || (length == 1 && *step == '.')) continue;
        *end++ = '/';
        end = mempcpy(end, step, length);
    }
    return plain;
}

const char *rf_parent_name(rf_context *cx, const char *name) {
    if (rf_is_raw_name(name)) return name; /* it is its file's root */
    return rf_arena_copy(cx->arena, name, (size_t)RF_MAX(strrchr(name, '/') - name, 1));
}

void rf_check_writable(rf_context *cx, const rf_file_object *place) {
    if (!place->is_output)
        RF_REFUSE(cx, "a file from open() is read-only; write to one from create(path)");
}

void **rf_output_slot(rf_context *cx, int file, const char *name, const char *attribute) {
    /* No plain name has "/./" in it. */
    const char *key =
        rf_arena_printf(cx->arena, "%d%s/./%s", file, name, attribute ? attribute : "");
    rf_spend(cx, 2 * (int64_t)strlen(key));
    return rf_map_slot(cx->arena, &cx->outputs, key, strlen(key));
}

rf_file_list rf_files_of(rf_context *cx, const rf_file_object *input) {
    rf_file_list files;
    RF_ASK(cx, cx->g->at, files, input->input, &files.inputs, &files.paths, &files.count);
    return files;
}

void *rf_first_file(rf_context *cx, const rf_file_object *input) {
    rf_file_list files = rf_files_of(cx, input);
    int file = 0;
    while (file < files.count - 1 && strcmp(files.paths[file], input->entry.file) != 0) file++;
    return files.inputs[file];
}

void **rf_input_slot(rf_context *cx, void *input, const char *name, int leaf) {
    const char *key = rf_arena_printf(cx->arena, "%p %d %s", input, leaf, name);
    return rf_map_slot(cx->arena, &cx->inputs, key, strlen(key));
}

rf_entry rf_entry_at(rf_context *cx, void *input, const char *name) {
    rf_entry entry;
    rf_interrupt_raise(cx->arena);
    RF_ASK(cx, cx->g->at, entry, input, name, &entry);
    if (entry.kind == RF_ENTRY_MISSING) return entry;
    /* By identity, since a group inside itself has endless names. No slot's key is this short. */
    uint32_t key = (uint32_t)rf_hash(&entry.identity, sizeof entry.identity);
    void **met = rf_map_slot(cx->arena, &cx->inputs, &key, sizeof key);
    if (!*met) rf_graph_count_input(cx->g);
    *met = cx;
    return entry;
}

bool rf_has_attribute(rf_context *cx, void *input, const char *name, const char *attribute) {
    const char *const *listed;
    int count;
    RF_ASK(cx, cx->g->at, names, input, name, true, &listed, &count);
    for (int i = 0; i < count; i++)
        if (!strcmp(listed[i], attribute)) return true;
    return false;
}

const uint64_t *rf_digests(rf_context *cx, void *input, const char *name, const char *attribute) {
    const uint64_t *digests;
    RF_ASK(cx, cx->g->at, digests, input, name, attribute, &digests);
    return digests;
}

const char *rf_text_attribute(rf_context *cx, void *input, const char *name,
                              const char *attribute) {
    if (!rf_has_attribute(cx, input, name, attribute)) return "";
    rf_value value;
    RF_ASK(cx, cx->g->at, attribute, input, name, attribute, &value);
    return value.kind == RF_VALUE_TEXT ? value.text : "";
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void rf_sort_names(rf_names names) {
    if (names.count) qsort(names.at, (size_t)names.count, sizeof *names.at, by_name);
}

static rf_names output_names(rf_context *cx, const rf_file_object *place, bool attributes) {
    rf_names made = attributes ? place->attributes : place->members, all = {0};
    if (attributes && place->origin) all = rf_names_in(cx, place->origin, true);
    if (!attributes && place->earlier && !place->is_one_value)
        all = rf_names_in(cx, place->earlier, false);
    for (int i = 0; i < made.count; i++) RF_PUSH(cx->arena, all, made.at[i]);
    rf_sort_names(all);
    int distinct = 0;
    for (int i = 0; i < all.count; i++)
        if (!distinct || strcmp(all.at[i], all.at[distinct - 1]) != 0)
            all.at[distinct++] = all.at[i];
    all.count = distinct;
    return all;
}

rf_names rf_names_in(rf_context *cx, const rf_file_object *place, bool attributes) {
    rf_names names = {0};
    if (place->is_output) {
        names = output_names(cx, place, attributes);
    } else {
        const char *const *listed;
        int count;
        RF_ASK(cx, cx->g->at, names, place->input, place->name, attributes, &listed, &count);
        for (int i = 0; i < count; i++) RF_PUSH(cx->arena, names, listed[i]);
    }
    rf_spend(cx, names.count * (int64_t)sizeof *names.at);
    return names;
}

bool rf_names_include(rf_names names, const char *name) {
    for (int i = 0; i < names.count; i++)
        if (!strcmp(names.at[i], name)) return true;
    return false;
}

#include "io/multifile/parts.h"

#include "io/fs/descriptors.h"
#include "io/inputs/metadata_cache.h"
#include "io/multifile/common_type.h"

enum { DEEPEST_VIEW = 16, MOST_DESCRIPTORS_PER_STRETCH = 64, COUNTLESS = 1 << 24 };

typedef struct {
    const rf_entry *entry; /* NULL while its sources are being resolved */
    const char *home;
    rf_multifile_parts parts;
    int files; /* that libhdf5 opens to read all of it, at most */
} resolved;

typedef struct {
    rf_part_finder *finder;
    const rf_mapping *mapping;
} source_search;

static const resolved *resolve(rf_part_finder *finder, const char *path, const char *name);

static int64_t rows_of(const rf_entry *entry) { return entry->ndim ? entry->dim[0] : 1; }

static bool is_large_enough(const rf_entry *source, const rf_mapping *mapping) {
    const int64_t *dim = source->is_padded ? source->stored_dim : source->dim;
    for (int axis = 0; axis < mapping->ndim; axis++)
        if (axis >= source->ndim || dim[axis] < mapping->extent[axis]) return false;
    int64_t elements = 1;
    for (int axis = 0; axis < source->ndim; axis++) elements *= dim[axis];
    return mapping->elements < 0 || mapping->elements == elements;
}

static void open_source(void *context) {
    source_search *search = context;
    rf_inputs *inputs = search->finder->inputs;
    const rf_mapping *mapping = search->mapping;
    rf_input *input = rf_input_at(inputs, mapping->path);
    rf_input_require(input, mapping->name);
    const rf_entry *entry = rf_input_entry(input, mapping->name);
    if (!entry->type)
        RF_RAISE_IO(&inputs->arena, "%s in %s %s", mapping->name, mapping->path,
                    entry->obstacle ? entry->obstacle : "is not a dataset");
    if (!is_large_enough(entry, mapping))
        RF_RAISE_IO(&inputs->arena, "%s in %s has shape %s, which is not what the view expects",
                    mapping->name, mapping->path,
                    rf_axes_text(&inputs->arena, entry->ndim, entry->dim));
}

static const resolved *resolve_source(rf_part_finder *finder, const char *path, const char *name,
                                      const rf_mapping *mapping) {
    rf_arena *arena = &finder->inputs->arena;
    rf_error err = {0};
    if (rf_arena_guard(arena, open_source, &(source_search){finder, mapping}, &err) != RF_OK)
        rf_raise(arena, err.status, (rf_pos){0}, "%s in %s draws on %s, but %s", name, path,
                 mapping->path, err.text);
    return resolve(finder, mapping->path, mapping->name);
}

static bool lends_its_rows(const rf_part_finder *finder, const rf_entry *view,
                           const rf_entry *source, const rf_mapping *mapping) {
    rf_type_difference difference;
    return mapping->whole_rows && source->ndim == view->ndim &&
           !memcmp(source->dim + 1, view->dim + 1, (size_t)(view->ndim - 1) * sizeof *view->dim) &&
           mapping->source_first + (mapping->end - mapping->first) <= source->dim[0] &&
           rf_common_type(finder->arena, view->type, source->type, &difference) == view->type;
}

static void add_range(rf_arena *arena, rf_multifile_parts *to, const rf_multifile_parts *from,
                      int64_t first, int64_t rows) {
    for (int i = 0; i < from->count && rows > 0; i++) {
        rf_multifile_part part = from->at[i];
        int64_t skipped = RF_MIN(first, part.rows);
        first -= skipped;
        part.first += skipped;
        part.rows = RF_MIN(part.rows - skipped, rows);
        rows -= part.rows;
        if (part.rows > 0) RF_PUSH(arena, *to, part);
    }
}

/* A stretch ends where one more source would be too many, unless its first row needs that one. */
static void add_stretches(rf_part_finder *finder, rf_multifile_part whole,
                          const rf_mappings *mappings, const resolved *const *sources,
                          rf_multifile_parts *to) {
    if (!finder->most_descriptors)
        finder->most_descriptors =
            RF_MAX(RF_MIN(rf_spare_descriptors() / 4, MOST_DESCRIPTORS_PER_STRETCH), 2);
    rf_multifile_part part = whole;
    for (int passed = 0; part.first < whole.rows; part.first += part.rows, part.stretch++) {
        rf_map counted = {0};
        int64_t end = whole.rows;
        part.descriptors = 1;
        while (passed < mappings->count && mappings->at[passed].end <= part.first) passed++;
        for (int i = passed; i < mappings->count && mappings->at[i].first < end; i++) {
            const rf_mapping *mapping = &mappings->at[i];
            int files = sources[i]->files;
            /* Plain datasets of one file share its descriptor. */
            const void *key = files == 1 ? sources[i]->home : (const void *)sources[i];
            if (mapping->end <= part.first || rf_map_find(&counted, &key, sizeof key)) continue;
            if (part.descriptors + files > finder->most_descriptors &&
                mapping->first > part.first) {
                end = mapping->first;
            } else {
                *rf_map_slot(finder->arena, &counted, &key, sizeof key) = finder;
                part.descriptors = RF_MIN(part.descriptors + files, COUNTLESS);
            }
        }
        part.rows = end - part.first;
        RF_PUSH(finder->arena, *to, part);
    }
}

static rf_multifile_part all_rows(rf_part_finder *finder, rf_input *input, const char *name) {
    const rf_paths *uses = rf_input_other_files(input, name);
    for (int i = 0; i < uses->count; i++) RF_PUSH(finder->arena, finder->files, uses->at[i]);
    const rf_entry *entry = rf_input_entry(input, name);
    return (rf_multifile_part){.descriptor = rf_input_descriptor(input, name),
                               .type = entry->type,
                               .home = rf_input_home(input, name),
                               .rows = rows_of(entry),
                               .descriptors = 1};
}

static void resolve_view(rf_part_finder *finder, rf_input *input, const char *name,
                         const rf_mappings *mappings, resolved *view) {
    const rf_entry *entry = rf_input_entry(input, name);
    const resolved **sources = RF_NEW(finder->arena, const resolved *, mappings->count);
    bool only_concatenates = true;
    int64_t covered = 0;
    for (int i = 0; i < mappings->count; i++) {
        const rf_mapping *mapping = &mappings->at[i];
        sources[i] = resolve_source(finder, entry->file, name, mapping);
        if (i == 0 || sources[i] != sources[i - 1])
            view->files = RF_MIN(view->files + sources[i]->files, COUNTLESS);
        only_concatenates = only_concatenates && mapping->first == covered &&
                            lends_its_rows(finder, entry, sources[i]->entry, mapping);
        covered = mapping->end;
    }
    if (!only_concatenates || covered != rows_of(entry)) {
        add_stretches(finder, all_rows(finder, input, name), mappings, sources, &view->parts);
        return;
    }
    for (int i = 0; i < mappings->count; i++)
        add_range(finder->arena, &view->parts, &sources[i]->parts, mappings->at[i].source_first,
                  mappings->at[i].end - mappings->at[i].first);
}

static const resolved *resolve(rf_part_finder *finder, const char *path, const char *name) {
    rf_input *input = rf_input_at(finder->inputs, path);
    const rf_entry *entry = rf_input_entry(input, name);
    void **known = rf_map_slot(finder->arena, &finder->resolved, &entry, sizeof entry);
    resolved *found = *known;
    if (found && found->entry) return found;
    if (found)
        RF_RAISE_IO(finder->arena, "%s in %s is a virtual dataset that draws on itself", name,
                    path);
    if (finder->depth > DEEPEST_VIEW)
        RF_RAISE_IO(finder->arena, "%s in %s lies under more than %d virtual datasets", name, path,
                    DEEPEST_VIEW);
    *known = found = RF_NEW(finder->arena, resolved, 1);
    found->home = rf_input_home(input, name);
    found->files = 1;
    if (!input->is_folder) RF_PUSH(finder->arena, finder->files, entry->file);
    if (found->home != entry->file) RF_PUSH(finder->arena, finder->files, found->home);
    const rf_mappings *mappings = rf_input_mappings(input, name);
    finder->depth++;
    if (mappings)
        resolve_view(finder, input, name, mappings, found);
    else if (rows_of(entry) > 0)
        RF_PUSH(finder->arena, found->parts, all_rows(finder, input, name));
    finder->depth--;
    found->entry = entry;
    return found;
}

const rf_multifile_parts *rf_parts_of(rf_part_finder *finder, const char *path, const char *name) {
    return &resolve(finder, path, name)->parts;
}

#include "io/inputs/metadata_cache.h"

static rf_arena *lasting(const rf_cached_metadata *f) { return &f->input->inputs->arena; }

static const char *keep_text(rf_arena *arena, const char *text) {
    return text ? rf_arena_copy(arena, text, strlen(text)) : NULL;
}

static rf_blob keep_blob(rf_arena *arena, rf_blob blob) {
    return (rf_blob){rf_arena_copy(arena, blob.bytes, blob.size), blob.size};
}

rf_cached_metadata *rf_cached_metadata_of(rf_input *input, const char *name) {
    rf_arena *arena = &input->inputs->arena;
    void **known = rf_map_slot(arena, &input->objects, name, strlen(name));
    if (!*known) {
        rf_cached_metadata fresh = {.name = keep_text(arena, name), .input = input};
        *known = rf_arena_copy(arena, &fresh, sizeof fresh);
    }
    return *known;
}

/* A report is a run of facts. Each starts with its kind, the file's path and the object's name. */
typedef enum { ENTRY, MEMBERS, ATTRIBUTE_NAMES, ATTRIBUTE, DESCRIPTOR, DIGEST } fact_kind;

/* NULL if nothing is being reported. */
static rf_packet *begin_fact(const rf_cached_metadata *f, fact_kind kind) {
    rf_packet *report = &f->input->inputs->report;
    if (!report->arena) return NULL;
    rf_put_number(report, kind);
    rf_put_text(report, f->input->path);
    rf_put_text(report, f->name);
    return report;
}

static const rf_type *shared_type(const rf_cached_metadata *f, rf_arena *scratch,
                                  const rf_type *type) {
    if (!type) return NULL;
    rf_blob packed = rf_entry_pack(scratch, &(rf_entry){.type = type});
    return rf_entry_unpack(lasting(f), &f->input->inputs->types, packed).type;
}

void rf_cached_metadata_keep_entry(rf_cached_metadata *f, rf_arena *scratch, rf_entry entry,
                                   const char *home, bool is_view) {
    f->entry = entry;
    f->entry.file = f->input->path;
    f->entry.obstacle = keep_text(lasting(f), entry.obstacle);
    f->entry.link = keep_text(lasting(f), entry.link);
    f->entry.type = shared_type(f, scratch, entry.type);
    f->home = *home ? keep_text(lasting(f), home) : NULL;
    f->is_view = is_view;
    f->examined = true;
    rf_packet *report = begin_fact(f, ENTRY);
    if (!report) return;
    rf_put_blob(report, rf_entry_pack(scratch, &f->entry));
    rf_put_text(report, home);
    rf_put_number(report, is_view);
}

void rf_cached_metadata_keep_names(rf_cached_metadata *f, rf_arena *scratch, bool attributes,
                                   rf_paths names) {
    rf_packet key = {.arena = scratch};
    rf_put_texts(&key, &names);
    void **known = rf_map_slot(lasting(f), &f->input->inputs->name_lists, key.bytes, key.size);
    if (!*known) {
        const char *packed = rf_arena_copy(lasting(f), key.bytes, key.size);
        rf_paths kept = rf_take_texts(lasting(f), &packed);
        *known = rf_arena_copy(lasting(f), &kept, sizeof kept);
    }
    f->names[attributes] = *known;
    rf_packet *report = begin_fact(f, attributes ? ATTRIBUTE_NAMES : MEMBERS);
    if (report) rf_put_texts(report, &names);
}

void rf_cached_metadata_keep_attribute(rf_cached_metadata *f, const char *name, rf_blob value) {
    rf_blob kept = keep_blob(lasting(f), value);
    *rf_map_slot(lasting(f), &f->attributes, name, strlen(name)) =
        rf_arena_copy(lasting(f), &kept, sizeof kept);
    rf_packet *report = begin_fact(f, ATTRIBUTE);
    if (!report) return;
    rf_put_text(report, name);
    rf_put_blob(report, value);
}

const rf_blob *rf_cached_metadata_attribute(const rf_cached_metadata *f, const char *name) {
    return rf_map_find(&f->attributes, name, strlen(name));
}

void rf_cached_metadata_keep_descriptor(rf_cached_metadata *f, rf_blob descriptor, rf_paths uses) {
    for (int i = 0; i < uses.count; i++)
        if (strcmp(uses.at[i], f->input->path) != 0)
            RF_PUSH(lasting(f), f->other_files, keep_text(lasting(f), uses.at[i]));
    f->descriptor = keep_blob(lasting(f), descriptor);
    rf_packet *report = begin_fact(f, DESCRIPTOR);
    if (!report) return;
    rf_put_blob(report, descriptor);
    rf_put_texts(report, &uses);
}

void rf_cached_metadata_keep_digest(rf_cached_metadata *f, uint64_t digest) {
    f->digest = digest;
    f->digested = true;
    rf_packet *report = begin_fact(f, DIGEST);
    if (report) rf_put_number(report, (int64_t)digest);
}

/* With no cached object to add it to, it is only passed over. */
static void adopt_fact(rf_cached_metadata *f, rf_arena *scratch, fact_kind kind, const char **at) {
    if (kind == ENTRY) {
        rf_entry entry = rf_entry_unpack(scratch, NULL, rf_take_blob(at));
        const char *home = rf_take_text(at);
        bool is_view = rf_take_number(at);
        if (f && !f->examined) rf_cached_metadata_keep_entry(f, scratch, entry, home, is_view);
    } else if (kind == ATTRIBUTE) {
        const char *name = rf_take_text(at);
        rf_blob value = rf_take_blob(at);
        if (f) rf_cached_metadata_keep_attribute(f, name, value);
    } else if (kind == DESCRIPTOR) {
        rf_blob descriptor = rf_take_blob(at);
        rf_paths uses = rf_take_texts(scratch, at);
        if (f && !f->descriptor.bytes) rf_cached_metadata_keep_descriptor(f, descriptor, uses);
    } else if (kind == DIGEST) {
        uint64_t digest = (uint64_t)rf_take_number(at);
        if (f) rf_cached_metadata_keep_digest(f, digest);
    } else {
        rf_paths names = rf_take_texts(scratch, at);
        if (f) rf_cached_metadata_keep_names(f, scratch, kind == ATTRIBUTE_NAMES, names);
    }
}

void rf_inputs_adopt(rf_inputs *inputs, rf_arena *scratch, rf_blob report) {
    for (const char *at = report.bytes, *end = at + report.size; at < end;) {
        fact_kind kind = (fact_kind)rf_take_number(&at);
        const char *path = rf_take_text(&at), *name = rf_take_text(&at);
        rf_input *input = rf_map_find(&inputs->by_path, path, strlen(path));
        adopt_fact(input ? rf_cached_metadata_of(input, name) : NULL, scratch, kind, &at);
    }
}

#include "io/arrow/format.h"

#include "io/arrow/library.h"
#include "io/arrow/types.h"

static bool has_ending(const char *path, const char *ending) {
    const char *dot = strrchr(path, '.');
    return dot && !strcasecmp(dot, ending);
}

/* The second is encrypted. An empty file goes by its name, for the sake of the message. */
static bool is_parquet(const rf_sample *sample) {
    return !sample->is_folder &&
           (!memcmp(sample->head, "PAR1", 4) || !memcmp(sample->head, "PARE", 4) ||
            (sample->size < 4 && has_ending(sample->path, ".parquet")));
}

/* A stream starts with a marker, and then the length of its schema, which is padded to 8 bytes. */
static bool is_arrow(const rf_sample *sample) {
    int64_t length = rf_scalar_at(RF_I32, sample->head, 1).i32;
    bool is_stream = !memcmp(sample->head, "\xff\xff\xff\xff", 4) && length > 0 &&
                     length % 8 == 0 && length < sample->size;
    return !sample->is_folder && (!memcmp(sample->head, "ARROW1", 6) || is_stream);
}

typedef struct {
    rf_cached_metadata *object;
    rf_format format;
    rf_arena scratch;
    struct ArrowSchema schema;
    struct ArrowArray group_rows;
    rf_error err;
} examining;

static rf_blob take_counted(const char **at) {
    rf_blob blob = {*at + sizeof(int32_t), (size_t)rf_scalar_at(RF_I32, *at, 0).i32};
    *at += sizeof(int32_t) + blob.size;
    return blob;
}

/* The schema's metadata is a count, and then each key and value after its length. */
static void keep_attributes(examining *e) {
    rf_arena *arena = &e->scratch;
    const char *at = e->schema.metadata;
    int count = at ? rf_scalar_at(RF_I32, at, 0).i32 : 0;
    rf_paths names = {0};
    if (at) at += sizeof(int32_t);
    for (int i = 0; i < count; i++) {
        rf_blob key = take_counted(&at), text = take_counted(&at);
        const char *name = rf_arena_copy(arena, key.bytes, key.size);
        rf_packet packed = {.arena = arena};
        rf_put_value(&packed, &(rf_value){RF_VALUE_TEXT,
                                          .text = rf_arena_copy(arena, text.bytes, text.size)});
        rf_cached_metadata_keep_attribute(e->object, name, rf_packet_blob(&packed));
        RF_PUSH(arena, names, name);
    }
    rf_cached_metadata_keep_names(e->object, arena, true, names);
}

/* The descriptor is the rows of each row group. */
static void keep_table(void *context) {
    enum { MOST_ROWS_SHIFT = 48 };
    examining *e = context;
    const char *path = e->object->input->path;
    int64_t count = e->group_rows.length;
    const int64_t *rows =
        count ? (const int64_t *)e->group_rows.buffers[1] + e->group_rows.offset : &count;
    rf_entry entry = {RF_ENTRY_DATASET, e->format, .identity = 1, .ndim = 1,
                      .type = rf_arrow_table_type(&e->scratch, &e->schema)};
    if (entry.type->obstacle) RF_RAISE_IO(&e->scratch, "cannot open %s: it has no columns", path);
    for (int64_t i = 0; i < count; entry.dim[0] += rows[i++])
        if ((uint64_t)rows[i] >> MOST_ROWS_SHIFT || entry.dim[0] >> MOST_ROWS_SHIFT)
            RF_RAISE_IO_AS(&e->scratch, RF_CAUSE_FILE,
                           "cannot open %s: its count of rows is damaged", path);
    rf_cached_metadata_keep_entry(e->object, &e->scratch, entry, "", false);
    rf_cached_metadata_keep_descriptor(e->object, (rf_blob){rows, (size_t)count * sizeof *rows},
                                       (rf_paths){0});
    keep_attributes(e);
}

static void keep_nothing(void *context) {
    examining *e = context;
    rf_cached_metadata_keep_entry(e->object, &e->scratch, (rf_entry){.format = e->format}, "",
                                  false);
}

static void guard_scratch(void *context) {
    examining *e = context;
    rf_arena_guard(&e->scratch, e->schema.release ? keep_table : keep_nothing, e, &e->err);
}

static rf_status ask_library(examining *e, const char *path) {
    const riffle_table_library *library = rf_table_library("open", e->format, path, &e->err);
    if (!library) return e->err.status;
    riffle_table_call call = rf_table_call(library, e->format, path, NULL);
    if (!library->describe(&call, &e->schema, &e->group_rows)) return RF_OK;
    return rf_fail(&e->err, RF_BECAUSE(RF_ERR_IO, RF_CAUSE_FILE), "cannot open %s: %s", path,
                   call.error);
}

static void examine(rf_input *input, rf_cached_metadata *object) {
    bool is_arrow_file = rf_input_format_of(input) == &rf_arrow_input_format;
    examining e = {object, .format = is_arrow_file ? RF_FORMAT_ARROW : RF_FORMAT_PARQUET};
    if (strcmp(object->name, "/") != 0 || ask_library(&e, input->path) == RF_OK)
        rf_arena_guard(&input->inputs->arena, guard_scratch, &e, &e.err);
    RF_ARROW_RELEASE(&e.schema);
    RF_ARROW_RELEASE(&e.group_rows);
    rf_arena_free(&e.scratch);
    if (e.err.status != RF_OK) rf_reraise(&input->inputs->arena, &e.err, (rf_pos){0});
}

/* Examining has kept all that there is. */
static void list_names(rf_input *input, rf_cached_metadata *object, bool attributes) {
    rf_cached_metadata_keep_names(object, &input->inputs->arena, attributes, (rf_paths){0});
}

static void read_attribute(rf_input *input, rf_cached_metadata *object, const char *name) {
    rf_raise_missing_attribute(input, object->name, name);
}

const rf_input_format rf_parquet_input_format = {.name = "a Parquet file",
                                                 .recognises = is_parquet,
                                                 .examine = examine,
                                                 .require = rf_require_by_names,
                                                 .list_names = list_names,
                                                 .read_attribute = read_attribute,
                                                 .describe = examine};
const rf_input_format rf_arrow_input_format = {.name = "an Arrow file",
                                               .recognises = is_arrow,
                                               .examine = examine,
                                               .require = rf_require_by_names,
                                               .list_names = list_names,
                                               .read_attribute = read_attribute,
                                               .describe = examine};

void rf_put_table(rf_packet *packet, const rf_entry *entry, rf_input *const *files, int count,
                  rf_file_set_identity identity) {
    rf_put_blob(packet, rf_entry_pack(packet->arena, entry));
    rf_put_number(packet, identity.exists);
    rf_put_number(packet, (int64_t)identity.hash.low);
    rf_put_number(packet, (int64_t)identity.hash.high);
    rf_put_number(packet, count);
    for (int i = 0; i < count; i++) {
        rf_put_text(packet, files[i]->path);
        rf_put_number(packet, rf_input_entry(files[i], "/")->format);
        rf_put_blob(packet, *rf_input_descriptor(files[i], "/"));
    }
}

rf_table_parts rf_take_table(rf_arena *arena, const char **at) {
    rf_entry entry = rf_entry_unpack(arena, NULL, rf_take_blob(at));
    rf_table_parts parts = {.type = entry.type, .rows = entry.dim[0]};
    parts.identity.exists = rf_take_number(at);
    parts.identity.hash.low = (uint64_t)rf_take_number(at);
    parts.identity.hash.high = (uint64_t)rf_take_number(at);
    parts.file_count = (int)rf_take_number(at);
    rf_table_file *files = RF_NEW(arena, rf_table_file, parts.file_count);
    for (int i = 0; i < parts.file_count; i++) {
        files[i].path = rf_take_text(at);
        files[i].format = (rf_format)rf_take_number(at);
        rf_blob rows = rf_take_blob(at);
        files[i].group_rows = rows.bytes;
        files[i].group_count = (int64_t)(rows.size / sizeof(int64_t));
    }
    parts.files = files;
    return parts;
}

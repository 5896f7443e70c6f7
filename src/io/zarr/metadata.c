#include "io/zarr/metadata.h"

#include "base/text.h"
#include "io/chunked/descriptor.h"
#include "io/zarr/parsing.h"
#include "io/zarr/shard.h"

/* Of the attributes in which netCDF's library describes a store, and which no copy would fit. */
#define NETCDF_PREFIX "_nczarr_"

enum { LARGEST_ELEMENT = 1 << 26 };

typedef struct {
    rf_arena *arena;
    const char *file;
    rf_blob text, attributes_text;
    json_object *document, *attributes;
    rf_zarr_node node;
} parsing;

const rf_value *rf_zarr_attribute_of(const rf_zarr_node *node, const char *name) {
    for (int i = 0; i < node->attributes.count; i++)
        if (!strcmp(node->attributes.at[i].name, name)) return &node->attributes.at[i].value;
    return NULL;
}

/* False unless there is a string or a null for each axis. */
static bool take_dimension_names(parsing *p, json_object *names) {
    rf_zarr_node *node = &p->node;
    if (!json_object_is_type(names, json_type_array) ||
        json_object_array_length(names) != (size_t)node->layout.ndim)
        return false;
    for (int axis = 0; axis < node->layout.ndim; axis++) {
        json_object *name = json_object_array_get_idx(names, (size_t)axis);
        if (name && !json_object_is_type(name, json_type_string)) return false;
        node->dimension_names[axis] =
            *rf_zarr_text(name) ? rf_arena_printf(p->arena, "%s", rf_zarr_text(name)) : NULL;
    }
    return node->names_dimensions = true;
}

static void take_attributes(parsing *p, json_object *attributes) {
    if (!attributes) return;
    if (!json_object_is_type(attributes, json_type_object))
        rf_zarr_refuse_member(p->arena, attributes, "attributes");
    json_object_iter member;
    json_object_object_foreachC(attributes, member) {
        if (!strncasecmp(member.key, NETCDF_PREFIX, strlen(NETCDF_PREFIX))) continue;
        if (p->node.is_array && !p->node.names_dimensions &&
            !strcmp(member.key, RF_ZARR_DIMENSIONS) && take_dimension_names(p, member.val))
            continue;
        rf_zarr_attribute attribute = {rf_arena_printf(p->arena, "%s", member.key),
                                       rf_zarr_json_value(p->arena, member.val)};
        RF_PUSH(p->arena, p->node.attributes, attribute);
    }
}

static json_object *member_of(const parsing *p, const char *key) {
    return rf_zarr_member(p->document, key);
}

/* An empty array may have chunks of length 0. */
static void take_grid(parsing *p, json_object *chunks, const char *what) {
    rf_zarr_layout *layout = &p->node.layout;
    if (rf_zarr_lengths(p->arena, chunks, what, 0, layout->shard) != layout->ndim)
        rf_zarr_refuse_member(p->arena, chunks, what);
    for (int axis = 0; axis < layout->ndim; axis++) {
        if (!layout->shard[axis] && layout->dim[axis])
            rf_zarr_refuse_member(p->arena, chunks, what);
        layout->chunk[axis] = layout->shard[axis] = RF_MAX(layout->shard[axis], 1);
        layout->order[axis] = layout->index_order[axis] = axis;
    }
}

static void take_separator(parsing *p, json_object *separator, const char *what) {
    rf_zarr_layout *layout = &p->node.layout;
    if (separator && !rf_zarr_text_is(separator, "/") && !rf_zarr_text_is(separator, "."))
        rf_zarr_refuse_member(p->arena, separator, what);
    p->node.names_separator = separator;
    layout->separator = *(separator ? rf_zarr_text(separator) : layout->has_key_prefix ? "/" : ".");
}

static void take_array2(parsing *p) {
    rf_zarr_node *node = &p->node;
    json_object *dtype = member_of(p, "dtype");
    bool is_text = false;
    take_grid(p, member_of(p, "chunks"), "chunks");
    take_separator(p, member_of(p, "dimension_separator"), "dimension_separator");
    rf_zarr_parse_codecs2(p->arena, p->document, &node->layout, &is_text);
    if (node->layout.has_varying_strings && !rf_zarr_text_is(dtype, "|O"))
        rf_zarr_refuse_member(p->arena, dtype, "dtype");
    node->element = node->layout.has_varying_strings ? rf_zarr_varying_strings(p->arena, is_text)
                                                     : rf_zarr_parse_type2(p->arena, dtype);
}

static void take_array3(parsing *p) {
    rf_arena *arena = p->arena;
    rf_zarr_node *node = &p->node;
    json_object *grid = member_of(p, "chunk_grid"), *keys = member_of(p, "chunk_key_encoding");
    if (!grid) rf_zarr_refuse_member(arena, grid, "chunk_grid");
    if (strcmp(rf_zarr_name(grid), "regular") != 0)
        RF_ZARR_REFUSE(arena, "has the chunk grid '%.60s', which is not supported",
                       rf_zarr_name(grid));
    take_grid(p, rf_zarr_setting(grid, "chunk_shape"), "chunk_shape");

    if (!keys) rf_zarr_refuse_member(arena, keys, "chunk_key_encoding");
    node->layout.has_key_prefix = !strcmp(rf_zarr_name(keys), "default");
    if (!node->layout.has_key_prefix && strcmp(rf_zarr_name(keys), "v2") != 0)
        RF_ZARR_REFUSE(arena, "has the chunk key encoding '%.60s', which is not supported",
                       rf_zarr_name(keys));
    take_separator(p, rf_zarr_setting(keys, "separator"), "separator");

    json_object *transformers = member_of(p, "storage_transformers");
    if (transformers && rf_zarr_count(arena, transformers, "storage_transformers"))
        RF_ZARR_REFUSE(arena, "uses the storage transformer '%.60s', which is not supported",
                       rf_zarr_name(json_object_array_get_idx(transformers, 0)));

    char byte_order = rf_zarr_parse_codecs3(arena, member_of(p, "codecs"), node);
    const char *name = rf_zarr_name(member_of(p, "data_type"));
    bool is_text = !strcmp(name, "string");
    bool varies = is_text || !strcmp(name, "bytes") || !strcmp(name, "variable_length_bytes");
    node->element = varies ? rf_zarr_varying_strings(arena, is_text)
                           : rf_zarr_parse_type3(arena, member_of(p, "data_type"), byte_order);
    if (varies != node->layout.has_varying_strings)
        RF_ZARR_REFUSE(arena, "has codecs that do not suit its data type, '%s'", name);
}

/* Zarr 3 forbids opening a node that has an unknown member, unless that says it may be ignored. */
static void check_extensions(parsing *p) {
    static const char *const known[] = {
        "zarr_format", "node_type", "attributes",           "consolidated_metadata",
        "shape",       "data_type", "chunk_grid",           "chunk_key_encoding",
        "fill_value",  "codecs",    "storage_transformers", "dimension_names"};
    json_object_iter member;
    json_object_object_foreachC(p->document, member) {
        json_object *must = rf_zarr_member(member.val, "must_understand");
        bool may_pass =
            json_object_is_type(must, json_type_boolean) && !json_object_get_boolean(must);
        for (size_t i = 0; i < sizeof known / sizeof *known; i++)
            may_pass |= !strcmp(member.key, known[i]);
        if (!may_pass)
            RF_ZARR_REFUSE(p->arena, "needs the extension '%.60s', which is not supported",
                           member.key);
    }
}

/* An empty axis excuses nothing, so that every partial product fits too. */
static void check_sizes(parsing *p, const rf_zarr_layout *layout) {
    int64_t element = p->node.element.bytes, whole = 2 * element, chunk = element, in_shard = 1;
    if (element > LARGEST_ELEMENT)
        RF_ZARR_REFUSE(p->arena, "has elements of more than %s, which is the limit",
                       rf_size_text(LARGEST_ELEMENT).text);
    for (int axis = 0; axis < layout->ndim; axis++) {
        if (__builtin_mul_overflow(whole, RF_MAX(layout->dim[axis], 1), &whole))
            RF_ZARR_REFUSE(p->arena, "is larger than 2^62 bytes");
        chunk = rf_saturating_times(chunk, layout->chunk[axis]);
        in_shard = rf_saturating_times(in_shard, layout->shard[axis] / layout->chunk[axis]);
    }
    bool is_raw = !layout->filters.count && !rf_zarr_needs_decoding(layout);
    if (chunk > (is_raw ? INT64_C(1) << 48 : UINT32_MAX))
        RF_ZARR_REFUSE(p->arena, "has chunks of more than %s, which is the limit",
                       is_raw ? "256 TiB" : "4 GiB");
    if (in_shard > RF_ZARR_MOST_CHUNKS_IN_SHARD)
        RF_ZARR_REFUSE(p->arena, "has more than %d chunks in a shard, which is the limit",
                       RF_ZARR_MOST_CHUNKS_IN_SHARD);
}

/* Each takes the bytes that the one before it gives. */
static void count_converted(parsing *p, rf_zarr_layout *layout) {
    int64_t bytes = rf_zarr_chunk_elements(layout) * p->node.element.bytes;
    for (int i = 0; i < layout->conversion_count; i++) {
        rf_zarr_conversion *step = &layout->conversions[i];
        if (bytes % rf_dtype_size(step->plain))
            RF_ZARR_REFUSE(p->arena, "has chunks that its filter cannot take as %s",
                           rf_dtype_name(step->plain));
        step->count = bytes / rf_dtype_size(step->plain);
        bytes = rf_zarr_packed_bytes(step);
        if (bytes > UINT32_MAX)
            RF_ZARR_REFUSE(p->arena, "has chunks of more than 4 GiB, which is the limit");
    }
}

static void take_array(parsing *p) {
    rf_zarr_node *node = &p->node;
    (node->version == 2 ? take_array2 : take_array3)(p);
    if (node->element.type->obstacle) RF_ZARR_REFUSE(p->arena, "%s", node->element.type->obstacle);
    for (int i = 0; i <= node->inner_count; i++) {
        rf_zarr_layout *layout = i ? &node->inner[i - 1] : &node->layout;
        check_sizes(p, layout);
        count_converted(p, layout);
        for (rf_filter *f = layout->filters.at; f < layout->filters.at + layout->filters.count; f++)
            if (f->codec == RF_SHUFFLE && !f->element_bytes)
                f->element_bytes = (uint32_t)RF_MAX(node->element.bytes, 1);
    }
    rf_zarr_parse_fill(p->arena, member_of(p, "fill_value"), node);
}

static void parse(void *context) {
    parsing *p = context;
    rf_zarr_node *node = &p->node;
    p->document = rf_zarr_json_parse(p->arena, p->file, p->text);
    json_object *kind = member_of(p, "node_type");
    if (node->version == 3) node->is_array = rf_zarr_text_is(kind, "array");
    rf_zarr_integer(p->arena, member_of(p, "zarr_format"), "zarr_format", node->version,
                    node->version);
    if (node->version == 3 && !node->is_array && !rf_zarr_text_is(kind, "group"))
        rf_zarr_refuse_member(p->arena, kind, "node_type");
    if (node->is_array)
        node->layout.ndim =
            rf_zarr_lengths(p->arena, member_of(p, "shape"), "shape", 0, node->layout.dim);
    if (node->version == 3) {
        json_object *names = member_of(p, "dimension_names");
        if (node->is_array && names && !take_dimension_names(p, names))
            rf_zarr_refuse_member(p->arena, names, "dimension_names");
        take_attributes(p, member_of(p, "attributes"));
        check_extensions(p);
    } else if (p->attributes_text.bytes) {
        p->attributes = rf_zarr_json_parse(p->arena, RF_ZARR_ATTRIBUTES, p->attributes_text);
        take_attributes(p, p->attributes);
    }
    if (node->is_array) take_array(p);
}

rf_zarr_node rf_zarr_parse(rf_arena *arena, const char *file, rf_blob document,
                           rf_blob attributes) {
    parsing p = {.arena = arena,
                 .file = file,
                 .text = document,
                 .attributes_text = attributes,
                 .node = {.version = strcmp(file, RF_ZARR_JSON) ? 2 : 3,
                          .is_array = !strcmp(file, RF_ZARR_ARRAY)}};
    rf_error err = {0};
    rf_arena_guard(arena, parse, &p, &err);
    json_object_put(p.document);
    json_object_put(p.attributes);
    if (err.status == RF_ERR_DATA)
        p.node.obstacle = rf_arena_printf(arena, "%s", err.text);
    else if (err.status != RF_OK)
        rf_reraise(arena, &err, (rf_pos){0});
    return p.node;
}

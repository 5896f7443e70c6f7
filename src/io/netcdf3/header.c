/* The grammar, with numbers big-endian and each name and list of values padded to 4 bytes:
 *
 *   header    = "CDF" version records list(dimension) list(attribute) list(variable)
 *   list(x)   = tag count x...
 *   dimension = name length
 *   attribute = name type count values
 *   variable  = name count dimension_index... list(attribute) type size address */
#include "io/netcdf3/header.h"

#include "base/text.h"
#include "io/chunked/descriptor.h"

enum { CLASSIC = 1, LONG_OFFSETS = 2, LONG_DATA = 5 };
enum { DIMENSIONS = 10, VARIABLES = 11, ATTRIBUTES = 12 };
enum { NC_CHAR = 2, LAST_CLASSIC_TYPE = 6, LAST_TYPE = 11 };

typedef struct {
    rf_arena *arena;
    const char *path;
    rf_blob start;
    int64_t at, file_bytes;
    int version;
    bool ran_out; /* of `start`; all that is taken after that is 0 */
} parser;

bool rf_netcdf3_has_signature(const char first_bytes[4]) {
    int version = (uint8_t)first_bytes[3];
    return !memcmp(first_bytes, "CDF", 3) &&
           (version == CLASSIC || version == LONG_OFFSETS || version == LONG_DATA);
}

static void require(const parser *p, bool holds, const char *otherwise) {
    if (!holds && !p->ran_out)
        RF_RAISE_IO(p->arena, "cannot open %s: its netCDF header is damaged: %s", p->path,
                    otherwise);
}

static void require_room(const parser *p, int64_t count, int64_t each) {
    if (!p->ran_out && count > (p->file_bytes - p->at) / each)
        RF_RAISE_IO(p->arena,
                    "cannot open %s: it is truncated or damaged, and ends inside its netCDF header",
                    p->path);
}

/* NULL if it has run out. */
static const char *take(parser *p, int64_t count, int64_t each) {
    require_room(p, count, each);
    p->ran_out = p->ran_out || p->at + count * each > (int64_t)p->start.size;
    if (p->ran_out) return NULL;
    const char *bytes = (const char *)p->start.bytes + p->at;
    p->at = rf_round_up(p->at + count * each, 4);
    return bytes;
}

static uint64_t take_word(parser *p, int size) {
    const char *bytes = take(p, 1, size);
    uint64_t word = 0;
    for (int i = 0; bytes && i < size; i++) word = word << 8 | (uint8_t)bytes[i];
    return word;
}

static int64_t take_size(parser *p, int size) {
    uint64_t word = take_word(p, size);
    require(p, word <= INT64_MAX, "a size is negative");
    return (int64_t)word;
}

static int count_bytes(const parser *p) { return p->version == LONG_DATA ? 8 : 4; }
static int64_t take_count(parser *p) { return take_size(p, count_bytes(p)); }

static const char *take_name(parser *p) {
    int64_t length = take_count(p);
    const char *bytes = take(p, length, 1);
    require(p, bytes && length && *bytes, "a name is empty");
    return bytes ? rf_arena_copy(p->arena, bytes, (size_t)length) : "";
}

static int64_t take_list_length(parser *p, uint64_t tag) {
    uint64_t found = take_word(p, 4);
    int64_t count = take_count(p);
    require(p, found == tag || !count, "a list has the wrong tag");
    require_room(p, count, 4);
    return count;
}

static rf_dtype take_type(parser *p, bool *is_char) {
    static const rf_dtype dtypes[LAST_TYPE + 1] = {RF_U8,  RF_I8, RF_U8,  RF_I16, RF_I32, RF_F32,
                                                   RF_F64, RF_U8, RF_U16, RF_U32, RF_I64, RF_U64};
    uint64_t type = take_word(p, 4);
    require(p, type && type <= (p->version == LONG_DATA ? LAST_TYPE : LAST_CLASSIC_TYPE),
            "a type is unknown");
    *is_char = type == NC_CHAR;
    return dtypes[type];
}

static rf_value take_values(parser *p) {
    bool is_char;
    rf_dtype dtype = take_type(p, &is_char);
    int64_t count = take_count(p);
    const char *bytes = take(p, count, rf_dtype_size(dtype));
    if (!bytes) return (rf_value){0};
    char *copy = rf_arena_copy(p->arena, bytes, (size_t)(count * rf_dtype_size(dtype)));
    if (is_char) return (rf_value){.kind = RF_VALUE_TEXT, .text = copy};
    rf_encoding_finish((rf_encoding){dtype, true, __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__}, copy,
                       count);
    return (rf_value){.kind = RF_VALUE_ARRAY,
                      .array = {dtype, count != 1, {count == 1 ? 0 : count}, copy}};
}

static rf_netcdf3_attributes take_attributes(parser *p) {
    rf_netcdf3_attributes all = {0};
    for (int64_t left = take_list_length(p, ATTRIBUTES); left > 0 && !p->ran_out; left--) {
        rf_netcdf3_attribute attribute = {.name = take_name(p)};
        attribute.value = take_values(p);
        RF_PUSH(p->arena, all, attribute);
    }
    return all;
}

static void take_dimensions(parser *p, rf_netcdf3_header *header) {
    int unlimited = 0;
    for (int64_t left = take_list_length(p, DIMENSIONS); left > 0 && !p->ran_out; left--) {
        rf_netcdf3_dimension dimension = {.name = take_name(p)};
        dimension.length = take_count(p);
        unlimited += dimension.unlimited = !dimension.length;
        require(p, unlimited <= 1, "two dimensions are unlimited");
        RF_PUSH(p->arena, header->dimensions, dimension);
    }
}

static rf_netcdf3_variable take_variable(parser *p, const rf_netcdf3_header *header) {
    rf_netcdf3_variable v = {.name = take_name(p), .bytes = 1};
    require(p, !strchr(v.name, '/') && strcmp(v.name, ".") != 0, "a variable's name is a path");
    for (int64_t left = take_count(p); left > 0; left--) {
        int64_t index = take_count(p);
        if (p->ran_out) return v;
        require(p, index < header->dimensions.count, "a variable has an unknown dimension");
        const rf_netcdf3_dimension *dimension = &header->dimensions.at[index];
        require(p, !dimension->unlimited || !v.axes.count, "an unlimited dimension is not first");
        v.has_records |= dimension->unlimited;
        v.bytes = rf_saturating_times(v.bytes, RF_MAX(dimension->length, 1));
        RF_PUSH(p->arena, v.axes, (int)index);
    }
    v.attributes = take_attributes(p);
    v.dtype = take_type(p, &v.is_char);
    v.bytes = rf_saturating_times(v.bytes, rf_dtype_size(v.dtype));
    take_word(p, count_bytes(p)); /* its size, which a large variable overflows */
    v.address = take_size(p, p->version == CLASSIC ? 4 : 8);
    return v;
}

/* A record has a row of each such variable, padded to 4 bytes unless there is only one. */
static int64_t record_bytes(const parser *p, const rf_netcdf3_header *header) {
    int64_t padded = 0, last = 0, count = 0;
    for (int i = 0; i < header->variables.count; i++) {
        if (!header->variables.at[i].has_records) continue;
        last = header->variables.at[i].bytes;
        padded += rf_round_up(last, 4);
        require(p, padded < RF_SATURATED, "a record is absurdly large");
        count++;
    }
    return count == 1 ? last : padded;
}

/* A writer that streams cannot go back to write the number of records. */
static int64_t whole_records(const parser *p, const rf_netcdf3_header *header) {
    int64_t records = INT64_MAX;
    for (int i = 0; i < header->variables.count; i++) {
        const rf_netcdf3_variable *v = &header->variables.at[i];
        if (!v->has_records) continue;
        int64_t room = RF_MAX(p->file_bytes - v->address, 0) - v->bytes;
        records = RF_MIN(records, room < 0 ? 0 : room / header->record_bytes + 1);
    }
    return header->record_bytes ? records : 0;
}

static void check_extents(const parser *p, const rf_netcdf3_header *header, int64_t records) {
    for (int i = 0; i < header->variables.count; i++) {
        const rf_netcdf3_variable *v = &header->variables.at[i];
        if (v->has_records && !records) continue;
        int64_t extent = v->bytes;
        if (v->has_records) extent += rf_saturating_times(records - 1, header->record_bytes);
        require(p, v->address >= p->at, "a variable lies inside it");
        if (extent > p->file_bytes - v->address)
            RF_RAISE_IO(p->arena,
                        "cannot open %s: it is truncated or damaged: the variable %s takes %s, and "
                        "runs past its end",
                        p->path, v->name, rf_size_text(extent).text);
    }
}

bool rf_netcdf3_parse(rf_arena *arena, const char *path, rf_blob start, int64_t file_bytes,
                      rf_netcdf3_header *out) {
    parser p = {arena, path, start, .file_bytes = file_bytes};
    *out = (rf_netcdf3_header){0};
    const char *signature = take(&p, 1, 4);
    if (!signature) return false;
    require(&p, rf_netcdf3_has_signature(signature), "it has no signature");
    p.version = (uint8_t)signature[3];
    uint64_t records = take_word(&p, count_bytes(&p));
    take_dimensions(&p, out);
    out->attributes = take_attributes(&p);
    for (int64_t left = take_list_length(&p, VARIABLES); left > 0 && !p.ran_out; left--) {
        rf_netcdf3_variable variable = take_variable(&p, out);
        RF_PUSH(arena, out->variables, variable);
    }
    if (p.ran_out) return false;
    out->record_bytes = record_bytes(&p, out);
    if (records == (p.version == LONG_DATA ? UINT64_MAX : UINT32_MAX))
        records = (uint64_t)whole_records(&p, out);
    require(&p, records <= INT64_MAX, "a size is negative");
    check_extents(&p, out, (int64_t)records);
    for (int i = 0; i < out->dimensions.count; i++)
        if (out->dimensions.at[i].unlimited) out->dimensions.at[i].length = (int64_t)records;
    return true;
}

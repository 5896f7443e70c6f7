#include "io/npy/header.h"

#include "base/text.h"
#include "io/chunked/descriptor.h"

#include <ctype.h>
#include <inttypes.h>

enum { VERSION_AT = 6, LENGTH_AT = 8, LONGEST_HEADER = 16 << 20, DEEPEST_LIST = 32 };

typedef struct {
    rf_arena *arena;
    const char *path, *at, *end;
    bool is_raw, is_latin1;
    int depth;
} parser;

_Noreturn static void refuse(const parser *p, const char *why) {
    RF_RAISE_IO(p->arena, "cannot open %s: %s: %s", p->path,
                p->is_raw ? "its dtype or shape is wrong" : "its .npy header is damaged", why);
}

/* The next character that is no space, or 0. */
static char peek(parser *p) {
    while (p->at < p->end && isspace((unsigned char)*p->at)) p->at++;
    return (char)(p->at < p->end ? *p->at : 0);
}

static bool takes(parser *p, const char *word) {
    size_t length = strlen(word);
    if (!peek(p) || (size_t)(p->end - p->at) < length || memcmp(p->at, word, length) != 0)
        return false;
    p->at += length;
    return true;
}

static void expect(parser *p, const char *word) {
    if (!takes(p, word)) refuse(p, rf_arena_printf(p->arena, "a '%s' is missing", word));
}

/* items = (item ",")* item? closer. Call before each item, with `is_first` for the first. */
static bool has_item(parser *p, const char *closer, bool is_first) {
    if (is_first || takes(p, ",")) return !takes(p, closer);
    expect(p, closer);
    return false;
}

static char next_in_string(parser *p) {
    if (p->at == p->end || !*p->at) refuse(p, "a string has no end");
    return *p->at++;
}

static uint32_t escaped_code(parser *p) {
    char letter = next_in_string(p);
    if (letter == 'n' || letter == 'r' || letter == 't')
        return letter == 'n' ? '\n' : letter == 'r' ? '\r' : '\t';
    int digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    uint32_t code = digits ? 0 : (uint8_t)letter;
    while (digits--) {
        int digit = tolower((unsigned char)next_in_string(p));
        if (!isxdigit(digit)) refuse(p, "a string has a wrong escape");
        code = code << 4 | (uint32_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    if (!code || code > 0x10FFFF) refuse(p, "a string has a wrong escape");
    return code;
}

/* string = "u"? quote character* quote */
static const char *take_string(parser *p) {
    takes(p, "u");
    char quote = peek(p);
    if (quote != '\'' && quote != '"') refuse(p, "a string is missing");
    p->at++;
    rf_packet text = {.arena = p->arena};
    for (char byte; (byte = next_in_string(p)) != quote;) {
        char bytes[4] = {byte};
        int length = byte == '\\'   ? rf_utf8_encode(escaped_code(p), bytes)
                     : p->is_latin1 ? rf_utf8_encode((uint8_t)byte, bytes)
                                    : 1;
        rf_put_bytes(&text, bytes, (size_t)length);
    }
    rf_put_bytes(&text, "", 1);
    return text.bytes;
}

/* Python 2 wrote an L after long ones. */
static int64_t take_length(parser *p) {
    if (!isdigit((unsigned char)peek(p))) refuse(p, "a length is negative, or no integer");
    int64_t length = 0;
    for (; p->at < p->end && isdigit((unsigned char)*p->at); p->at++)
        if (__builtin_mul_overflow(length, 10, &length) ||
            __builtin_add_overflow(length, *p->at - '0', &length))
            refuse(p, "a length is absurdly large");
    takes(p, "L");
    return length;
}

/* Axes beyond RF_MAX_DIMS are counted and not recorded. */
static int take_shape(parser *p, int64_t *dim, bool allows_unknown) {
    int ndim = 0;
    for (expect(p, "("); has_item(p, ")", !ndim); ndim++) {
        int64_t length = allows_unknown && takes(p, "-1") ? -1 : take_length(p);
        if (ndim < RF_MAX_DIMS) dim[ndim] = length;
    }
    return ndim;
}

static rf_numpy_type take_descr(parser *p);

/* field = "(" (name | "(" title "," name ")") "," descr ("," shape)? ")" */
static rf_numpy_field take_field(parser *p) {
    expect(p, "(");
    bool has_title = takes(p, "(");
    rf_numpy_field field = {.name = take_string(p)};
    if (has_title) {
        expect(p, ",");
        field.name = take_string(p);
        expect(p, ")");
    }
    expect(p, ",");
    field.type = take_descr(p);
    if (!has_item(p, ")", false)) return field;
    field.ndim = take_shape(p, field.dim, false);
    if (field.ndim > RF_MAX_DIMS) refuse(p, "a field has more than 8 axes, which is the limit");
    if (has_item(p, ")", false)) refuse(p, "a field has too many parts");
    return field;
}

/* descr = string | "[" field... "]" */
static rf_numpy_type take_descr(parser *p) {
    if (!takes(p, "[")) return rf_numpy_type_named(p->arena, take_string(p));
    if (++p->depth > DEEPEST_LIST) refuse(p, "its records are nested too deeply");
    RF_LIST(rf_numpy_field) fields = {0};
    while (has_item(p, "]", !fields.count)) {
        rf_numpy_field field = take_field(p);
        RF_PUSH(p->arena, fields, field);
    }
    p->depth--;
    return rf_numpy_record(p->arena, fields.at, fields.count);
}

/* The bytes of all the elements, with an unknown length as 1. */
static int64_t bytes_of(const parser *p, const rf_flat_array *array) {
    int64_t bytes = array->element.bytes, bound = bytes;
    for (int axis = 0; axis < array->ndim; axis++) {
        bound = rf_saturating_times(bound, RF_MAX(array->dim[axis], 1));
        if (bound == RF_SATURATED) refuse(p, "its shape is absurdly large");
        bytes *= array->dim[axis] < 0 ? 1 : array->dim[axis];
    }
    return bytes;
}

static void find_unknown_length(const parser *p, rf_flat_array *array, int64_t room) {
    int64_t *unknown = NULL, each = bytes_of(p, array);
    for (int axis = 0; axis < array->ndim; axis++) {
        if (array->dim[axis] >= 0) continue;
        if (unknown || !each) refuse(p, "only one length can be -1, and then no other can be 0");
        unknown = &array->dim[axis];
    }
    if (!unknown) return;
    if (room % each)
        RF_RAISE_IO(p->arena,
                    "cannot open %s: its %" PRId64 " bytes%s are no multiple of %" PRId64
                    ", so it is truncated, or dtype, shape or offset is wrong",
                    p->path, room, array->address ? " after the offset" : "", each);
    *unknown = room / each;
}

static void fit_to_file(const parser *p, rf_flat_array *array, bool is_fortran) {
    int64_t room = array->file_bytes - array->address;
    if (room < 0)
        RF_RAISE_IO(p->arena, "cannot open %s: the offset is beyond its %" PRId64 " bytes", p->path,
                    array->file_bytes);
    find_unknown_length(p, array, room);
    int64_t bytes = bytes_of(p, array), stride = array->element.bytes;
    if (bytes > room)
        RF_RAISE_IO(p->arena, "cannot open %s: it is truncated%s (%s is missing from its end)",
                    p->path, p->is_raw ? ", or dtype, shape or offset is wrong" : "",
                    rf_size_text(bytes - room).text);
    for (int axis = 0; is_fortran && bytes && axis < array->ndim; stride *= array->dim[axis++])
        array->stride[axis] = stride;
}

static void take_dict(parser *p, rf_flat_array *array) {
    bool is_fortran = false, has_order = false;
    array->format = RF_FORMAT_NPY;
    array->ndim = -1;
    expect(p, "{");
    for (bool is_first = true; has_item(p, "}", is_first); is_first = false) {
        const char *key = take_string(p);
        expect(p, ":");
        if (!strcmp(key, "descr")) {
            array->element = take_descr(p);
        } else if (!strcmp(key, "shape")) {
            memset(array->dim, 0, sizeof array->dim);
            array->ndim = take_shape(p, array->dim, p->is_raw);
        } else if (!strcmp(key, "fortran_order")) {
            if (!(is_fortran = takes(p, "True"))) expect(p, "False");
            has_order = true;
        } else if (p->is_raw && !strcmp(key, "offset")) {
            array->address = take_length(p);
        } else {
            refuse(p, rf_arena_printf(p->arena, "it has the unknown key '%.40s'", key));
        }
    }
    if (peek(p)) refuse(p, "text follows it");
    if (!array->element.type || array->ndim < 0 || !(has_order || p->is_raw))
        refuse(p, "it lacks descr, fortran_order or shape");
    if (array->ndim > RF_MAX_DIMS) array->obstacle = "has more than 8 axes, which is the limit";
    if (array->obstacle || array->element.type->obstacle)
        array->ndim = 0;
    else
        fit_to_file(p, array, is_fortran);
}

static int prefix_bytes(const uint8_t *start) { return start[VERSION_AT] == 1 ? 10 : 12; }

int64_t rf_npy_header_bytes(rf_arena *arena, const char *path, rf_blob start, int64_t file_bytes) {
    const uint8_t *bytes = start.bytes;
    int64_t length = 0;
    if (start.size >= RF_NPY_LONGEST_PREFIX) {
        if (bytes[VERSION_AT] < 1 || bytes[VERSION_AT] > 3)
            RF_RAISE_IO(arena, "cannot open %s: version %d of the .npy format is not supported",
                        path, bytes[VERSION_AT]);
        for (int i = prefix_bytes(bytes) - 1; i >= LENGTH_AT; i--) length = length << 8 | bytes[i];
        length += prefix_bytes(bytes);
    }
    if (!length || length > file_bytes)
        RF_RAISE_IO(arena, "cannot open %s: it is truncated, and ends inside its .npy header",
                    path);
    if (length > LONGEST_HEADER) refuse(&(parser){arena, .path = path}, "it is absurdly long");
    return length;
}

void rf_npy_parse(rf_arena *arena, const char *path, rf_blob header, rf_flat_array *array) {
    const char *bytes = header.bytes;
    array->address = (int64_t)header.size;
    take_dict(&(parser){arena, path, bytes + prefix_bytes(header.bytes), bytes + header.size,
                        .is_latin1 = bytes[VERSION_AT] < 3},
              array);
}

void rf_raw_parse(rf_arena *arena, const char *path, const char *name, rf_flat_array *array) {
    take_dict(&(parser){arena, path, name + 1, strchr(name, '\0'), .is_raw = true}, array);
}

#include "io/arrow/runs.h"

typedef struct {
    const char *bytes; /* none of a list */
    int64_t length;
} item;

/* A string or a list. A view has its length first, and then up to 12 bytes, or else four of them,
 * the number of a buffer and an offset in that. */
RF_INLINE item item_at(const rf_arrow_level *level, int64_t place) {
    enum { VIEW_WORDS = 4, MOST_INLINE = 12 };
    const void *const *buffers = level->values->buffers;
    int64_t size = level->encoding.size;
    if (place < 0) return (item){"", 0};
    if (level->encoding.kind == RF_ARROW_FIXED_STRING)
        return (item){(const char *)buffers[1] + place * size, size};
    if (level->encoding.kind == RF_ARROW_STRING_VIEW) {
        int32_t view[VIEW_WORDS];
        const char *own = (const char *)buffers[1] + place * (int64_t)sizeof view;
        memcpy(view, own, sizeof view);
        return (item){view[0] <= MOST_INLINE ? own + sizeof *view
                                             : (const char *)buffers[2 + view[2]] + view[3],
                      view[0]};
    }
    rf_arrow_span span = rf_arrow_span_at(level, place);
    if (level->encoding.kind != RF_ARROW_STRING) return (item){"", span.length};
    return (item){span.length ? (const char *)buffers[2] + span.start : "", span.length};
}

/* Of strings that have offsets. A null among them may have bytes too. */
static item bytes_between(const rf_arrow_level *level, int64_t first, int64_t count) {
    rf_arrow_span head = rf_arrow_span_at(level, first);
    rf_arrow_span tail = rf_arrow_span_at(level, first + count - 1);
    int64_t length = tail.start + tail.length - head.start;
    return (item){length ? (const char *)level->values->buffers[2] + head.start : "", length};
}

typedef struct {
    rf_arrow_walk walk;
    char *to;
    int64_t room;
} copying;

static bool fail_as_changed(rf_error *err) {
    return !rf_fail(err, RF_ERR_IO, "it has changed since it was examined");
}

/* Where the next bytes go, or NULL if they are too many. */
static char *claim(rf_arrow_walk *walk, int64_t bytes) {
    copying *c = (copying *)walk;
    if (bytes < 0 || bytes > c->room) {
        fail_as_changed(walk->err);
        return NULL;
    }
    c->room -= bytes;
    return (c->to += bytes) - bytes;
}

static bool take_numbers(rf_arrow_walk *walk, const rf_arrow_level *level, int64_t first,
                         int64_t count) {
    char *to = claim(walk, count * rf_dtype_size(walk->leaf->type->dtype));
    return to && rf_arrow_convert(walk->leaf, level, first, count, to, walk->err);
}

/* Two overlapping moves of a constant size beat a call, for the short strings that are usual. */
RF_INLINE void copy_string(char *to, const char *from, size_t length) {
    if (length > 16) {
        memcpy(to, from, length);
    } else if (length >= 8) {
        memcpy(to, from, 8);
        memcpy(to + length - 8, from + length - 8, 8);
    } else if (length >= 4) {
        memcpy(to, from, 4);
        memcpy(to + length - 4, from + length - 4, 4);
    } else if (length) {
        to[0] = from[0], to[length / 2] = from[length / 2], to[length - 1] = from[length - 1];
    }
}

static bool take_padded(rf_arrow_walk *walk, const rf_arrow_level *level, int64_t first,
                        int64_t count) {
    int64_t width = walk->leaf->string_bytes;
    char *to = claim(walk, count * width);
    if (!to) return false;
    memset(to, 0, (size_t)(count * width));
    if (!level) return rf_arrow_allow_null(walk->leaf, walk->err);
    const rf_arrow_level own = *level; /* which the writes cannot change */
    for (int64_t i = 0; i < count; i++, to += width) {
        int64_t place = rf_arrow_place(&own, first + i);
        item string = item_at(&own, place);
        if (place < 0 && !rf_arrow_allow_null(walk->leaf, walk->err)) return false;
        if (string.length > width) return fail_as_changed(walk->err);
        copy_string(to, string.bytes, (size_t)string.length);
    }
    return true;
}

static bool take_validity(rf_arrow_walk *walk, const rf_arrow_level *level, int64_t first,
                          int64_t count) {
    char *to = claim(walk, count);
    if (!to) return false;
    if (!level || (!level->validity && level->values == level->array))
        memset(to, level != NULL, (size_t)count);
    else
        for (int64_t i = 0; i < count; i++) to[i] = (char)(rf_arrow_place(level, first + i) >= 0);
    return true;
}

static bool take_lengths(rf_arrow_walk *walk, const rf_arrow_level *level, int64_t first,
                         int64_t count) {
    int64_t *to = (int64_t *)claim(walk, count * (int64_t)sizeof *to);
    for (int64_t i = 0; to && i < count; i++)
        to[i] = level ? item_at(level, rf_arrow_place(level, first + i)).length : 0;
    return to;
}

static bool put_bytes(rf_arrow_walk *walk, item string) {
    char *to = claim(walk, string.length);
    if (to) copy_string(to, string.bytes, (size_t)string.length);
    return to;
}

static bool take_bytes(rf_arrow_walk *walk, const rf_arrow_level *level, int64_t first,
                       int64_t count) {
    if (level && level->encoding.kind == RF_ARROW_STRING && !level->validity &&
        level->values == level->array)
        return put_bytes(walk, bytes_between(level, first, count));
    for (int64_t i = 0; level && i < count; i++)
        if (!put_bytes(walk, item_at(level, rf_arrow_place(level, first + i)))) return false;
    return true;
}

rf_status rf_arrow_copy(const rf_arrow_leaf *leaf, rf_arrow_rows rows, rf_arrow_part part, void *to,
                        int64_t bytes, rf_error *err) {
    copying c = {{part == RF_ARROW_VALID               ? take_validity
                  : part == RF_ARROW_LENGTHS           ? take_lengths
                  : part == RF_ARROW_BYTES             ? take_bytes
                  : leaf->type->kind == RF_TYPE_STRING ? take_padded
                                                       : take_numbers,
                  leaf, err},
                 to,
                 bytes};
    if (rf_arrow_walk_rows(&c.walk, rows) == RF_OK && c.room) fail_as_changed(err);
    return err->status;
}

typedef struct {
    rf_arrow_walk walk;
    rf_arrow_measures found;
} measuring;

static bool has_zeros(item string) { return memchr(string.bytes, 0, (size_t)string.length); }

/* False if no string of the run has a zero, as one search through its bytes, or through those of a
 * short dictionary, can tell. */
static bool may_have_zeros(const rf_arrow_level *level, int64_t first, int64_t count) {
    const struct ArrowArray *values = level->values;
    if (level->encoding.kind != RF_ARROW_STRING) return level->encoding.kind < RF_ARROW_LIST;
    if (values == level->array) return has_zeros(bytes_between(level, first, count));
    return values->length > count ||
           (values->length && has_zeros(bytes_between(level, values->offset, values->length)));
}

static bool take_measures(rf_arrow_walk *walk, const rf_arrow_level *level, int64_t first,
                          int64_t count) {
    rf_arrow_measures m = ((measuring *)walk)->found;
    bool varies = level && level->encoding.kind >= RF_ARROW_STRING;
    bool seeks_zeros = varies && may_have_zeros(level, first, count);
    m.has_nulls |= !level;
    for (int64_t i = 0; level && i < count; i++) {
        int64_t place = rf_arrow_place(level, first + i);
        m.has_nulls |= place < 0;
        if (!varies) continue;
        item own = item_at(level, place);
        m.total += own.length;
        m.longest = RF_MAX(m.longest, own.length);
        m.has_zeros = m.has_zeros || (seeks_zeros && has_zeros(own));
    }
    ((measuring *)walk)->found = m;
    return true;
}

rf_status rf_arrow_measure(const rf_arrow_leaf *leaf, rf_arrow_rows rows, rf_arrow_measures *out,
                           rf_error *err) {
    measuring m = {.walk = {take_measures, leaf, err}};
    rf_arrow_walk_rows(&m.walk, rows);
    *out = m.found;
    return err->status;
}

typedef struct {
    rf_arrow_walk walk;
    const char *values;
    int runs;
} locating;

static bool take_address(rf_arrow_walk *walk, const rf_arrow_level *level, int64_t first,
                         int64_t count) {
    (void)count;
    locating *l = (locating *)walk;
    bool serves =
        !l->runs++ && level && !level->validity && rf_arrow_is_verbatim(walk->leaf, level);
    l->values = serves ? (const char *)level->array->buffers[1] +
                             first * rf_dtype_size(level->encoding.dtype)
                       : NULL;
    return serves;
}

const void *rf_arrow_in_place(const rf_arrow_leaf *leaf, rf_arrow_rows rows) {
    locating l = {.walk = {take_address, leaf, &(rf_error){0}}};
    return rf_arrow_walk_rows(&l.walk, rows) == RF_OK ? l.values : NULL;
}

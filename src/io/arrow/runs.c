#include "io/arrow/runs.h"

static bool fail_as_changed(rf_error *err) {
    return !rf_fail(err, RF_ERR_IO, "its batches do not agree with its schema");
}

static bool is_list(rf_arrow_kind kind) {
    return kind == RF_ARROW_LIST || kind == RF_ARROW_LIST_VIEW;
}

static bool holds(rf_arrow_kind kind, const rf_type *type) {
    if (type->kind == RF_TYPE_LIST) return is_list(kind);
    if (type->kind == RF_TYPE_TIME) return kind == RF_ARROW_TIME;
    if (type->kind == RF_TYPE_STRING) return kind >= RF_ARROW_STRING && kind < RF_ARROW_LIST;
    return kind == RF_ARROW_NUMBER || kind == RF_ARROW_DECIMAL;
}

static int64_t child_named(const struct ArrowSchema *schema, const char *name) {
    for (int64_t i = 0; name && i < schema->n_children; i++)
        if (!strcmp(schema->children[i]->name ? schema->children[i]->name : "", name)) return i;
    return -1;
}

/* Returns the last level, which has no array where all is null, or NULL on failure. */
static const rf_arrow_level *find_levels(const rf_arrow_walk *walk, rf_arrow_rows rows,
                                         rf_arrow_level *levels) {
    const rf_arrow_leaf *leaf = walk->leaf;
    const char *const *name = leaf->names;
    const struct ArrowSchema *schema = rows.schema;
    const struct ArrowArray *array = rows.array;
    int64_t elements = leaf->is_listed ? 0 : leaf->width;
    for (rf_arrow_level *level = levels; level <= levels + RF_DEEPEST_ARROW_TYPE; level++) {
        *level = (rf_arrow_level){.elements = elements};
        if (!array) return level;
        rf_arrow_encoding e =
            rf_arrow_encoding_of(schema->dictionary ? schema->dictionary->format : schema->format);
        if (e.kind == RF_ARROW_NULL) return level;
        *level = (rf_arrow_level){e,
                                  array,
                                  schema->dictionary ? array->dictionary : array,
                                  rf_arrow_encoding_of(schema->format).dtype,
                                  array->null_count && array->n_buffers ? array->buffers[0] : NULL,
                                  elements};
        if (!*name && elements == 1 && holds(e.kind, leaf->type)) return level;
        int64_t child = 0;
        if (e.kind == RF_ARROW_STRUCT && *name)
            child = child_named(schema, *name++);
        else if (e.kind == RF_ARROW_FIXED_LIST && elements && elements % e.size == 0)
            elements /= e.size;
        else if (is_list(e.kind) && !elements)
            elements = leaf->width;
        else
            break;
        array = child < 0 ? NULL : array->children[child];
        if (array) schema = schema->children[child];
    }
    fail_as_changed(walk->err);
    return NULL;
}

static bool descend(rf_arrow_walk *walk, const rf_arrow_level *level, const rf_arrow_level *last,
                    int64_t first, int64_t count);

/* None of the lists is null. Those whose values follow each other go together. */
static bool descend_lists(rf_arrow_walk *walk, const rf_arrow_level *level,
                          const rf_arrow_level *last, int64_t first, int64_t end) {
    rf_arrow_span run = {0};
    for (int64_t at = first; at < end; at++) {
        rf_arrow_span span = rf_arrow_span_at(level, at);
        if (span.start != run.start + run.length) {
            if (!descend(walk, level + 1, last, run.start, run.length)) return false;
            run = (rf_arrow_span){span.start, 0};
        }
        run.length += span.length;
    }
    return descend(walk, level + 1, last, run.start, run.length);
}

static bool descend(rf_arrow_walk *walk, const rf_arrow_level *level, const rf_arrow_level *last,
                    int64_t first, int64_t count) {
    if (!count) return true;
    if (!level->array)
        return !level->elements || walk->take(walk, NULL, 0, count * level->elements);
    if (first < 0 || count < 0 || first + count > level->array->length)
        return fail_as_changed(walk->err);
    first += level->array->offset;
    if (level == last) return walk->take(walk, level, first, count);
    for (int64_t stop = first + count, end; first < stop; first = end) {
        bool is_valid = !level->validity || rf_arrow_bit(level->validity, first);
        for (end = level->validity ? first + 1 : stop;
             end < stop && rf_arrow_bit(level->validity, end) == is_valid;)
            end++;
        int64_t size = RF_MAX(level->encoding.size, 1), nulls = (end - first) * level->elements;
        bool goes_on = !is_valid ? !nulls || walk->take(walk, NULL, 0, nulls)
                       : is_list(level->encoding.kind)
                           ? descend_lists(walk, level, last, first, end)
                           : descend(walk, level + 1, last, first * size, (end - first) * size);
        if (!goes_on) return false;
    }
    return true;
}

rf_status rf_arrow_walk_rows(rf_arrow_walk *walk, rf_arrow_rows rows) {
    rf_arrow_level levels[RF_DEEPEST_ARROW_TYPE + 1];
    const rf_arrow_level *last = find_levels(walk, rows, levels);
    if (last) descend(walk, levels, last, rows.first, rows.count);
    return walk->err->status;
}

/* The schema of a layout's batches. */
#include "io/arrow/batches.h"
#include "io/arrow/encoding.h"
#include "io/arrow/library.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { FORMAT_BYTES = 32 };

static void release(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++) RF_ARROW_RELEASE(schema->children[i]);
    free(schema->private_data);
    schema->release = NULL;
}

/* Its children are yet to be made. False without memory. */
static bool begin(struct ArrowSchema *out, const char *format, const char *name, rf_blob metadata,
                  int count) {
    size_t children = (size_t)count * (sizeof *out + sizeof(struct ArrowSchema *));
    struct ArrowSchema *own = calloc(1, children + metadata.size + FORMAT_BYTES + strlen(name) + 1);
    if (!own) return false;
    char *text = (char *)own + children;
    *out = (struct ArrowSchema){.flags = ARROW_FLAG_NULLABLE,
                                .n_children = count,
                                .children = (struct ArrowSchema **)(own + count),
                                .release = release,
                                .private_data = own};
    if (metadata.size) out->metadata = memcpy(text, metadata.bytes, metadata.size);
    out->format = memcpy(text + metadata.size, format, strlen(format) + 1);
    out->name = memcpy(text + metadata.size + FORMAT_BYTES, name, strlen(name) + 1);
    for (int i = 0; i < count; i++) out->children[i] = &own[i];
    return true;
}

static void spell(const rf_type *type, int axis, char format[FORMAT_BYTES]) {
    rf_time_type time = type->time;
    if (axis < type->ndim)
        snprintf(format, FORMAT_BYTES, "+w:%" PRId64, type->dim[axis]);
    else if (type->kind == RF_TYPE_RECORD || type->kind == RF_TYPE_LIST)
        snprintf(format, FORMAT_BYTES, "+%c", type->kind == RF_TYPE_LIST ? 'l' : 's');
    else if (type->kind == RF_TYPE_STRING && type->is_binary)
        snprintf(format, FORMAT_BYTES, "w:%" PRId64, type->length);
    else if (type->kind == RF_TYPE_STRING)
        snprintf(format, FORMAT_BYTES, "%c", type->is_text ? 'u' : 'z');
    else if (type->kind == RF_TYPE_NUMBER)
        snprintf(format, FORMAT_BYTES, "%c", RF_ARROW_NUMBER_FORMATS[type->dtype]);
    else if (time.unit == RF_DAYS)
        snprintf(format, FORMAT_BYTES, "tdD");
    else if (time.is_duration)
        snprintf(format, FORMAT_BYTES, "tD%c", RF_ARROW_UNITS[time.unit - RF_SECONDS]);
    else
        snprintf(format, FORMAT_BYTES, "ts%c:%s", RF_ARROW_UNITS[time.unit - RF_SECONDS],
                 type->is_utc ? "UTC" : "");
}

static bool make(const rf_type *type, int axis, const char *name, rf_blob metadata,
                 const rf_blob *of_members, struct ArrowSchema *out) {
    char format[FORMAT_BYTES];
    spell(type, axis, format);
    if (!begin(out, format, name, metadata, axis < type->ndim ? 1 : type->member_count))
        return false;
    if (axis < type->ndim) return make(type, axis + 1, "item", (rf_blob){0}, NULL, *out->children);
    for (int i = 0; i < type->member_count; i++)
        if (!make(type->members[i].type, 0, type->members[i].name,
                  of_members ? of_members[i] : (rf_blob){0}, NULL, out->children[i]))
            return false;
    return true;
}

rf_status rf_arrow_make_schema(const rf_type *layout, const rf_blob *metadata,
                               struct ArrowSchema *out, rf_error *err) {
    out->release = NULL;
    if (make(layout, 0, "", metadata ? *metadata : (rf_blob){0}, metadata ? metadata + 1 : NULL,
             out))
        return RF_OK;
    RF_ARROW_RELEASE(out);
    return rf_fail_memory(err);
}

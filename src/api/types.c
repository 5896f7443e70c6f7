/* riffle_type_of: the elements and shape of any array. */
#include "lang/object/types.h"
#include "api/draft.h"
#include "api/values.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"

#include <stdlib.h>

typedef struct {
    const riffle_value *value;
    /* What the draft has told, which lasts as long as the draft. */
    rf_type type; /* with the array's axes */
    riffle_type *result;
} inquiry;

static void set_axes(rf_type *type, int ndim, const int64_t *dim) {
    type->ndim = ndim;
    memcpy(type->dim, dim, sizeof type->dim);
}

static void find_type(rf_context *cx, rf_object *x, void *data) {
    inquiry *q = data;
    const rf_entry *entry = x->kind == RF_OBJECT_DATASET ? &x->place->entry : NULL;
    if (x->kind == RF_OBJECT_DTYPE || x->kind == RF_OBJECT_TYPE) {
        q->type = x->kind == RF_OBJECT_TYPE ? *x->type : (rf_type){.dtype = x->dtype};
    } else if (entry && entry->kind == RF_ENTRY_DATASET && !entry->cannot_concatenate) {
        q->type = entry->type ? *entry->type : (rf_type){.obstacle = entry->obstacle};
        set_axes(&q->type, entry->ndim, entry->dim);
    } else {
        const rf_composite *composite = rf_as_composite(cx, x);
        const rf_node *node = composite ? NULL : rf_to_node(cx, x);
        const rf_shape *shape = composite ? &composite->shape : &node->shape;
        q->type = composite ? *composite->type : (rf_type){.dtype = node->dtype};
        set_axes(&q->type, shape->ndim, shape->dim);
    }
}

static int field_count(const rf_type *type) { return type->obstacle ? 0 : type->member_count; }

/* Adds the fields at any depth, and the bytes of their names. */
static void measure(const rf_type *type, size_t *fields, size_t *name_bytes) {
    for (int i = 0; i < field_count(type); i++) {
        ++*fields;
        *name_bytes += strlen(type->members[i].name) + 1;
        measure(type->members[i].type, fields, name_bytes);
    }
}

/* The parts of the result that are not yet used. */
typedef struct {
    riffle_type *fields;
    char *names;
} room;

static void describe_times(rf_time_type type, riffle_type *out) {
    if (type.calendar) {
        out->elements = RIFFLE_TIMES;
        out->calendar = rf_calendar_usual_name(type.calendar);
    } else {
        out->elements = type.is_duration ? RIFFLE_TIMEDELTAS : RIFFLE_DATETIMES;
        out->unit = rf_unit_name(type.unit);
        out->length = type.count;
    }
}

static void describe(const rf_type *type, riffle_type *out, room *spare) {
    riffle_type *fields = spare->fields;
    spare->fields += field_count(type);
    *out = (riffle_type){.elements = type->obstacle                 ? RIFFLE_UNREADABLE
                                     : type->kind == RF_TYPE_STRING ? RIFFLE_STRINGS
                                     : type->kind == RF_TYPE_LIST   ? RIFFLE_LISTS
                                     : type->kind == RF_TYPE_RECORD ? RIFFLE_RECORDS
                                                                    : RIFFLE_NUMBERS,
                         .ndim = type->ndim,
                         .dtype = (riffle_dtype)type->dtype,
                         .length = type->length,
                         .is_text = type->is_text,
                         .field_count = field_count(type),
                         .fields = field_count(type) ? fields : NULL};
    if (type->kind == RF_TYPE_TIME) describe_times(type->time, out);
    memcpy(out->shape, type->dim, (size_t)type->ndim * sizeof *out->shape);
    for (int i = 0; i < out->field_count; i++) {
        describe(type->members[i].type, &fields[i], spare);
        fields[i].name = spare->names;
        spare->names = stpcpy(spare->names, type->members[i].name) + 1;
    }
}

static rf_status inquire(riffle_context *context, void *argument, rf_error *err) {
    inquiry *q = argument;
    rf_expression *expression = q->value->expression;
    if (rf_draft_visit_afresh(context, expression, expression->openings, find_type, q, err) !=
        RF_OK)
        return err->status;
    size_t count = 1, name_bytes = 0;
    measure(&q->type, &count, &name_bytes);
    riffle_type *all = q->result = malloc(count * sizeof *all + name_bytes);
    if (!all) return rf_fail_memory(err);
    describe(&q->type, all, &(room){all + 1, (char *)(all + count)});
    return RF_OK;
}

riffle_type *riffle_type_of(riffle_context *context, riffle_value *value) {
    rf_error err = {0};
    rf_value_check(context, value, &err);
    inquiry q = {.value = rf_value_hold(value)};
    riffle_status status = rf_run_locally(context, &err, inquire, &q);
    rf_value_drop(value);
    if (status == RIFFLE_OK) return q.result;
    free(q.result);
    return NULL;
}

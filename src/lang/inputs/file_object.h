/* src/lang/inputs/file_object.h: the groups and datasets that a job has named, in its inputs and
 * its outputs. */
#ifndef RF_LANG_INPUTS_FILE_OBJECT_H
#define RF_LANG_INPUTS_FILE_OBJECT_H
#include "lang/lower/context.h"

typedef RF_LIST(const char *) rf_names;

typedef struct rf_file_object {
    const char *name; /* absolute and plain */
    rf_pos at;        /* where the job named it */
    bool is_output;
    struct rf_object *contents; /* a dataset's: what was assigned to it, or read once it was used */

    void *input; /* from the host */
    rf_entry entry;

    int output;                          /* an index into the effects' files */
    const rf_storage *usual_storage;     /* as given to create() */
    const struct rf_file_object *origin; /* the input whose attributes it starts with, or NULL */
    rf_names members, attributes;        /* those that the job made */
    bool is_scale, has_scales;
    bool is_one_value;                    /* of a root that a dataset was assigned to */
    const struct rf_file_object *earlier; /* itself in the file that its output adds to, or NULL */
    bool is_retaken;                      /* it is such a group, and the job has created it too */
    const rf_storage *storage;            /* of a dataset that the job has assigned */
    struct rf_growth *growth;             /* see h5py/appending.h; NULL until rows are appended */
} rf_file_object;

/* One leaf (base/type.h) of an input's dataset. */
typedef struct {
    const rf_file_object *dataset;
    int leaf;
} rf_input_leaf;

typedef struct {
    const rf_input_leaf *at;
    int count;
} rf_input_leaves;

/* Calls a slot of the host, and raises its failure at `where`. */
#define RF_ASK(cx, where, slot, ...)                                                               \
    do {                                                                                           \
        rf_error failure = {0};                                                                    \
        if ((cx)->host->slot((cx)->host->context, __VA_ARGS__, &failure) != RF_OK)                 \
            rf_reraise((cx)->arena, &failure, where);                                              \
    } while (0)

/* `name` as seen from `group`, with no empty or "." steps. */
const char *rf_absolute_name(rf_context *cx, const rf_file_object *group, const char *name);
const char *rf_parent_name(rf_context *cx, const char *name); /* of an absolute one */
void rf_check_writable(rf_context *cx, const rf_file_object *place);

/* Where an output's object is filed, or with `attribute` the value of that. NULL at first. */
void **rf_output_slot(rf_context *cx, int file, const char *name, const char *attribute);

/* The files of an input, in order. */
typedef struct {
    void *const *inputs;
    const char *const *paths;
    int count;
} rf_file_list;
rf_file_list rf_files_of(rf_context *cx, const rf_file_object *input);

/* The first of them that has the object. */
void *rf_first_file(rf_context *cx, const rf_file_object *input);
/* Where what has been worked out about a leaf of an input's object is filed. NULL at first. */
void **rf_input_slot(rf_context *cx, void *input, const char *name, int leaf);

/* Queries to the host about an object of an input, which may have several files. All but the
 * first need the object to exist in one of them. */
rf_entry rf_entry_at(rf_context *cx, void *input, const char *name);
bool rf_has_attribute(rf_context *cx, void *input, const char *name, const char *attribute);
const uint64_t *rf_digests(rf_context *cx, void *input, const char *name, const char *attribute);
/* "" if it is missing or is not text. */
const char *rf_text_attribute(rf_context *cx, void *input, const char *name, const char *attribute);

/* The members of a group, or the attributes of anything, in h5py's order, as a new list. */
rf_names rf_names_in(rf_context *cx, const rf_file_object *place, bool attributes);
void rf_sort_names(rf_names names);
bool rf_names_include(rf_names names, const char *name);
#endif

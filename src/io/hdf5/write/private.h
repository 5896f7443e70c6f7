/* src/io/hdf5/write/private.h: what the files that edit an output share. Private to src/io.
 * Identifiers are scoped to the visit to libhdf5 that rf_edit_begin starts. */
#ifndef RF_IO_HDF5_WRITE_PRIVATE_H
#define RF_IO_HDF5_WRITE_PRIVATE_H
#include "io/fs/atomic_file.h"
#include "io/fs/output_path.h"
#include "io/hdf5/libhdf5.h"
#include "io/hdf5/write/objects.h"

/* H5P_CRT_ORDER flags: whether an object keeps the order in which these were made. */
typedef struct {
    unsigned links, attributes;
} rf_tracking;

typedef struct rf_named_type {
    const char *name;
    uint64_t origin; /* its identity */
    struct rf_named_type *next;
} rf_named_type;

struct rf_output {
    rf_atomic_file file;
    hid_t id; /* open only during a run of edits, like the next */
    hid_t written;
    const rf_output_form *written_form; /* of the dataset that was last written, or NULL */
    const char *origin_path;            /* of the input that is open until that run ends */
    hid_t origin_file;
    rf_tracking tracking; /* of the root, and of groups that are no copies */
    rf_named_type *types;
    int addition;               /* as in the contents */
    struct rf_earlier *earlier; /* NULL unless it takes in the file at its path: see earlier.h */
    char *last_group;           /* the last that rf_edit_make_groups has made sure of, or NULL */
};

void rf_edit_begin(rf_output *output);
/* The same, to start a run of edits that leaves no gaps between what it allocates. */
void rf_edit_begin_packed(rf_output *output);
/* `what` is the part of the file that was edited, or NULL. */
rf_status rf_edit_end(const rf_output *output, const char *what, rf_error *err);
/* Makes whatever is missing of the groups above `name`, and with `itself` of that one too. */
void rf_edit_make_groups(rf_output *output, const char *name, bool itself, rf_error *err);
/* Properties for creating an object without timestamps, so that equal runs give equal files. */
hid_t rf_edit_timeless(hid_t property_class);
hid_t rf_edit_utf8_link(void);
hid_t rf_edit_file_access(void);

/* dataset.c. Writes rows whose elements are in memory as rf_element_packed_type has them. */
rf_status rf_output_write_converted(rf_output *output, const rf_output_form *form, int64_t row,
                                    int64_t rows, const void *elements, rf_error *err);

/* Gives the properties the fill value of a dataset, if it has one that converts to that type. */
void rf_keep_fill_value(hid_t from, hid_t type, hid_t creation, rf_error *err);

bool rf_is_scale(hid_t object); /* scales.c */

/* likeness.c. One input is open at a time, and its path must stay in place. */
hid_t rf_edit_origin_file(rf_output *output, const char *path);
hid_t rf_edit_open_origin(rf_output *output, rf_origin origin);
void rf_edit_close_origin(rf_output *output);
rf_tracking rf_tracking_of(hid_t object);
/* As rf_edit_timeless, for an object that tracks those. */
hid_t rf_edit_tracking(hid_t property_class, rf_tracking tracking);
/* An input's type for the object `user`. If it is a named type, the nearest copy of that. */
hid_t rf_edit_type_like(rf_output *output, hid_t type, const char *user);

static inline int rf_shared_start(const char *a, const char *b) {
    int length = 0;
    while (a[length] && a[length] == b[length]) length++;
    return length;
}

/* copy.c. The first gives a dataset's own properties, made fit for a copy of it. */
hid_t rf_edit_exact_creation(hid_t from);
/* An empty dataset of the same type and shape. */
hid_t rf_edit_create_like(rf_output *output, const char *name, hid_t from, hid_t creation);
/* Leaves out the attributes, and the contents if they hold references. Returns false then,
 * and if its rows are elsewhere. */
bool rf_edit_copy_dataset(rf_output *output, const char *name, hid_t from, rf_error *err);
typedef struct {
    void (*edit)(void *context, hid_t type, char *values, size_t count);
    void *context;
} rf_value_editor;
/* Copies what is written in `from`, through the editor if there is one. Fails on a stop. */
void rf_edit_copy_contents(hid_t from, hid_t to, const rf_value_editor *editor, rf_error *err);
/* As rf_edit_end, where the input may be at fault too. */
rf_status rf_edit_end_copy(const rf_output *output, const char *name, rf_origin origin,
                           rf_error *err);

/* element_type.c. The first is what rf_element's `converted` would be. */
bool rf_type_is_converted(const rf_type *type);
/* Whether it is such a type, or has one among its members and elements. */
bool rf_type_has(hid_t type, bool (*is_wanted)(hid_t));
/* Frees the variable-length parts of values that libhdf5 has read. */
void rf_type_reclaim(hid_t type, hid_t space, void *values);
/* Puts a dataset's fill value, as that type, in zeroed room. False if it has none that converts. */
bool rf_fill_value_of(hid_t creation, hid_t type, void *value);
hid_t rf_element_stored_type(const rf_element *element);
/* Describes the start of a packed element: all but the texts that follow it. */
hid_t rf_element_packed_type(const rf_element *element);
#endif

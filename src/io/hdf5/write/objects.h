/* src/io/hdf5/write/objects.h: what an output holds beside the rows that jobs stream: groups,
 * copies, texts, dimension scales, and the attributes that objects take over from inputs. Local,
 * for the owner. Groups above a name are made as needed. */
#ifndef RF_IO_HDF5_WRITE_OBJECTS_H
#define RF_IO_HDF5_WRITE_OBJECTS_H
#include "io/hdf5/write/output.h"

/* Comes before all else. The root, and groups that are no copies, keep the order of their members
 * and attributes if `group` does. The user block is that of its file. */
rf_status rf_output_take_root(rf_output *output, rf_origin group, bool with_user_block,
                              rf_error *err);
bool rf_output_has(rf_output *output, const char *name);
/* One that is there already stays. */
rf_status rf_output_add_group(rf_output *output, const char *name, rf_origin origin, rf_error *err);

/* Copies of what had that type then have this one. The name must outlive the output. */
rf_status rf_output_add_type(rf_output *output, const char *name, rf_origin origin, rf_error *err);
rf_status rf_output_add_hard_link(rf_output *output, const char *name, const char *target,
                                  rf_error *err);
/* Puts a member last in its group's order of creation, if that keeps one. */
rf_status rf_output_make_latest(rf_output *output, const char *name, rf_error *err);

/* A soft or external link, or the hard link of a group that is inside itself. */
rf_status rf_output_copy_link(rf_output *output, const char *name, rf_origin origin, rf_error *err);
/* Copies a dataset as it is stored, without its attributes. Fails on a stop. `is_whole` is set if
 * it has none, and nothing else waits for the other objects. */
rf_status rf_output_add_copy(rf_output *output, const char *name, rf_origin origin, bool *is_whole,
                             rf_error *err);
/* Variable-length strings: one text, or a list of them. */
rf_status rf_output_add_text(rf_output *output, const char *name, const rf_value *text,
                             rf_error *err);

/* `object` is made as a group if it is missing. A later attribute replaces one of the same name. */
rf_status rf_output_set_attribute(rf_output *output, const char *object, const char *name,
                                  const rf_value *value, rf_error *err);

rf_status rf_output_make_scale(rf_output *output, const char *name, const char *label,
                               rf_error *err);
/* Whether the scale is as long as that axis of the dataset. */
bool rf_output_scale_fits(rf_output *output, const char *name, int axis, const char *scale);
rf_status rf_output_attach_scale(rf_output *output, const char *name, int axis, const char *scale,
                                 rf_error *err);

/* After all other scales, for the datasets that have none. */
rf_status rf_output_name_dimensions(rf_output *output, const rf_file_contents *contents,
                                    rf_error *err);

/* An object of the output. `file` is NULL unless it came from `origin` there. */
typedef struct {
    const char *name, *file, *origin;
    const void *rows; /* equal for datasets whose rows belong together; NULL if all are there */
    bool verbatim;    /* from rf_output_add_copy */
    /* Set as they are found, since opening an object costs more than most steps do. */
    bool is_bare;     /* it has nothing to take from its origin */
    bool has_no_axes; /* its origin has no attribute that concerns dimensions */
} rf_heir;

typedef struct {
    rf_heir *heirs;
    int count;
    void (*notice)(void *context, const char *text); /* told what is dropped; may be NULL */
    void *context;
    const char *whole_file; /* if set, each object of this input has an heir in its place, whole */
    bool is_same_file;      /* the output takes that one's place, and keeps its record */
} rf_heritage;

/* Once all heirs exist, gives each its origin's attributes. An object reference leads to the heir
 * of its target, or to what the job put at the target's path; without one, it is dropped.
 * The heirs of a whole file keep their references to regions too, and their dimension scales. */
rf_status rf_output_inherit_attributes(rf_output *output, const rf_heritage *heritage,
                                       rf_error *err);
/* After that and the job's own scales, attaches scales as they were to each heir that still has all
 * of them, and removes netCDF's numbering of dimensions unless it is still whole. */
rf_status rf_output_inherit_dimensions(rf_output *output, const rf_heritage *heritage,
                                       rf_error *err);
#endif

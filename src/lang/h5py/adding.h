/* src/lang/h5py/adding.h: outputs that add to a file. What the file holds is read as an input, and
 * each of its objects enters the output when the job first names it. */
#ifndef RF_LANG_H5PY_ADDING_H
#define RF_LANG_H5PY_ADDING_H
#include "lang/object/object.h"

/* For a `file` that adds. If there is one at its path, this returns the root of that, and sets all
 * that follows from it, the format and the shards too. Otherwise NULL. */
const rf_file_object *rf_open_earlier(rf_context *cx, rf_output_file *file);
/* Gives the output's root what that has returned. */
void rf_begin_adding(rf_context *cx, rf_file_object *root, const rf_file_object *earlier);

/* What an output has at an absolute name, from the job or from before it; or NULL. */
rf_object *rf_output_member_at(rf_context *cx, int file, const char *name);
/* The dataset that is all that the output holds, or NULL; and where that is filed. */
rf_object *rf_one_value_of(rf_context *cx, int file);
void **rf_one_value_slot(rf_context *cx, int file);
/* Whether the job may go on to make an object of that kind in its place, because the object is from
 * before and of that kind too. A group is then kept, and a dataset is gone. Raises if all that the
 * job lacks is leave to overwrite. */
bool rf_give_way(rf_context *cx, rf_object *taken, rf_object_kind kind);

/* A front end calls this once, when it has done all else. The outputs cannot be used afterwards. */
void rf_finish_outputs(rf_context *cx);
#endif

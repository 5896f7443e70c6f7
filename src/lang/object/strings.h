/* src/lang/object/strings.h: arrays of strings. Their leaf, `bytes`, is uint8 with one more axis,
 * padded with zeros. Python's strings are taken as UTF-8. */
#ifndef RF_LANG_OBJECT_STRINGS_H
#define RF_LANG_OBJECT_STRINGS_H
#include "lang/object/composite.h"

/* Whether x is a TEXT, or a list or tuple of them that is not empty. */
bool rf_is_texts(const rf_object *x);
/* NULL unless x is an array or a dataset of strings. */
const rf_composite *rf_as_strings(rf_context *cx, rf_object *x);
static inline bool rf_holds_strings(rf_context *cx, rf_object *x) {
    return x && (rf_is_texts(x) || rf_as_strings(cx, x));
}
/* From such an array, or from such texts. */
const rf_composite *rf_to_strings(rf_context *cx, rf_object *x, const char *what);
/* The characters of a TEXT, or of each in a list or tuple. */
rf_names rf_to_texts(rf_context *cx, rf_object *x, const char *what);
/* A leaf of shape (count, length), or with ndim 1 the one text. No text is longer. */
rf_node *rf_literal_bytes(rf_context *cx, rf_names texts, int ndim, int64_t length);
/* A dataset or array that is one string, as a TEXT; any other object as it is. A string that is
 * still to be read costs passes. */
rf_object *rf_scalar_string_as_text(rf_context *cx, rf_object *x);

/* h5py gives an attribute of several strings as an array. Here it is a LIST that is marked as one,
 * so that any number of names can be looped over and looked up at no cost. Whatever a list and an
 * array do differently goes to the array. */
static inline bool rf_is_attribute_array(const rf_object *x) {
    return x->kind == RF_OBJECT_LIST && x->is_ndarray;
}
/* The array of strings that such a list stands for. Any other object is returned as it is. */
rf_object *rf_attribute_as_array(rf_context *cx, rf_object *x);
#endif

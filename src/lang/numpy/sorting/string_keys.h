/* src/lang/numpy/sorting/string_keys.h: strings of any length as keys of a bounded width. */
#ifndef RF_LANG_NUMPY_STRING_KEYS_H
#define RF_LANG_NUMPY_STRING_KEYS_H
#include "lang/object/strings.h"

/* Gives each array a key: padded bytes, which compare with each other, and with those of the other
 * arrays, as the strings do. Padded strings are their own keys, unless one array is very wide or
 * has a dictionary. Then it returns false, and the keys cannot be made into strings again. */
bool rf_string_keys(rf_context *cx, const rf_strings *all, int count, rf_node **keys);
/* If the objects are all strings that are not their own keys, replaces each by an array of fixed
 * strings that has its keys, and returns true. */
bool rf_replace_by_keys(rf_context *cx, rf_object **all, int count);
#endif

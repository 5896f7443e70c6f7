/* src/lang/strings/size_classes.h: a dictionary as a few padded arrays, each of strings whose
 * lengths are within a factor of four. Whatever works on padded strings then works on any, at a
 * cost that follows their own lengths. */
#ifndef RF_LANG_STRINGS_SIZE_CLASSES_H
#define RF_LANG_STRINGS_SIZE_CLASSES_H
#include "lang/strings/dictionary.h"

enum { RF_MOST_SIZE_CLASSES = 16 };

typedef struct {
    int64_t rows, longest;
    rf_node *mask; /* on the dictionary's rows; NULL if it has them all */
} rf_size_class;

typedef struct {
    rf_size_class at[RF_MOST_SIZE_CLASSES]; /* shortest first */
    int count;                              /* at least 1 */
} rf_size_classes;

/* This costs a pass over the lengths, which are those of a dictionary's rows, or more. */
rf_size_classes rf_find_size_classes(rf_context *cx, rf_node *lengths);
/* The class's rows of an array on the dictionary's row set. */
rf_node *rf_rows_in_class(rf_context *cx, const rf_size_class *c, rf_node *x);
/* Its strings, cut or padded to that width. */
rf_node *rf_strings_in_class(rf_context *cx, const rf_size_class *c, const rf_ragged *dictionary,
                             int64_t width);
/* The codes of s, for a dictionary that has the rows of each class in turn. */
rf_node *rf_codes_by_class(rf_context *cx, const rf_size_classes *classes, rf_strings s);
/* An array with a row for each string of s, from one for each class. */
rf_node *rf_merge_classes(rf_context *cx, const rf_size_classes *classes, rf_strings s,
                          rf_node *const *parts);
#endif

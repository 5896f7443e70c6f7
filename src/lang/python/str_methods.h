/* src/lang/python/str_methods.h: the methods of Python's strings. They work on UTF-8, where a
 * match of whole characters can only start at a character. */
#ifndef RF_LANG_PYTHON_STR_METHODS_H
#define RF_LANG_PYTHON_STR_METHODS_H
#include "lang/object/call.h"

extern const rf_function rf_text_methods[];
#endif

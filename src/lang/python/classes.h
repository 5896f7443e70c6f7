/* src/lang/python/classes.h: the classes that isinstance() and type() know. */
#ifndef RF_LANG_PYTHON_CLASSES_H
#define RF_LANG_PYTHON_CLASSES_H
#include "lang/object/object.h"

/* Of the built-in that is x's own class. NULL for a NumPy scalar, and where there is none. */
const char *rf_class_name(const rf_object *x);
#endif

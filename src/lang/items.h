/* src/lang/items.h: square brackets and unpacking, on any object. */
#ifndef RF_LANG_ITEMS_H
#define RF_LANG_ITEMS_H
#include "lang/object.h"

rf_object *rf_new_dict(rf_interpreter *in);

rf_object *rf_get_item(rf_interpreter *in, rf_object *owner, rf_object *index);
void rf_set_item(rf_interpreter *in, rf_object *owner, rf_object *index, rf_object *value);
/* What iterating over x gives, as a tuple or list. */
rf_object *rf_items_of(rf_interpreter *in, rf_object *x);
#endif

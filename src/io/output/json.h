/* src/io/output/json.h: builds JSON with json-c, and writes it as Python's json module would read
 * it. Call inside a guard on the arena: running out of memory raises. */
#ifndef RF_REPORT_JSON_H
#define RF_REPORT_JSON_H
#include "base/arena.h"
#include "base/value.h"

#include <json-c/json.h>

/* Each adds to `parent`: under `key` if it is an object, or with a NULL key at an array's end. */
json_object *rf_json_add_object(rf_arena *arena, json_object *parent, const char *key);
json_object *rf_json_add_array(rf_arena *arena, json_object *parent, const char *key);
void rf_json_add_integer(rf_arena *arena, json_object *parent, const char *key, int64_t number);
/* In the fewest digits that read back exactly; NaN, Infinity and -Infinity are bare words. */
void rf_json_add_float(rf_arena *arena, json_object *parent, const char *key, double number);
/* Bytes that are not UTF-8 become U+FFFD. */
void rf_json_add_text(rf_arena *arena, json_object *parent, const char *key, const char *text);
/* Arrays nest by axis. */
void rf_json_add_value(rf_arena *arena, json_object *parent, const char *key,
                       const rf_value *value);

/* A JSON string, for those who write the rest themselves. */
const char *rf_json_quote(rf_arena *arena, const char *text);
/* The text of the object that `fill` builds. */
const char *rf_json_text(rf_arena *arena, bool indented,
                         void (*fill)(rf_arena *, json_object *, const void *context),
                         const void *context);
const char *rf_json_value_text(rf_arena *arena, const rf_value *value);
#endif

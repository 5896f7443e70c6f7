/* src/io/zarr/parsing.h: what the parts of the parser behind metadata.h share. They refuse a
 * document by raising its obstacle. A JSON null is NULL, and so is a member that is not there. */
#ifndef RF_IO_ZARR_PARSING_H
#define RF_IO_ZARR_PARSING_H
#include "io/zarr/metadata.h"

#include <json-c/json.h>

#define RF_ZARR_REFUSE(arena, ...) rf_raise(arena, RF_ERR_DATA, (rf_pos){0}, __VA_ARGS__)

/* json.c. The result is an object, and the caller's to put. */
json_object *rf_zarr_json_parse(rf_arena *arena, const char *file, rf_blob text);
/* Lists of numbers that are all of one shape are arrays. */
rf_value rf_zarr_json_value(rf_arena *arena, json_object *json);
/* NULL if `object` is none. */
json_object *rf_zarr_member(json_object *object, const char *key);
/* "" if it is no string. */
const char *rf_zarr_text(json_object *json);
bool rf_zarr_text_is(json_object *json, const char *text);
bool rf_zarr_is_number(json_object *json);
/* Of an extension, which is a name or an object that has one. */
const char *rf_zarr_name(json_object *extension);
json_object *rf_zarr_setting(json_object *extension, const char *key);
/* These refuse anything else. `what` is the member's name. */
int64_t rf_zarr_integer(rf_arena *arena, json_object *json, const char *what, int64_t least,
                        int64_t most);
int rf_zarr_count(rf_arena *arena, json_object *list, const char *what);
/* Returns how many there are. */
int rf_zarr_lengths(rf_arena *arena, json_object *list, const char *what, int64_t least,
                    int64_t *lengths);
_Noreturn void rf_zarr_refuse_member(rf_arena *arena, json_object *json, const char *what);

/* codecs.c. These complete the layout, which has the shape and has the grid's chunks as `shard`.
 * The first also sets *is_text for varying strings, and the second returns the byte order. */
void rf_zarr_parse_codecs2(rf_arena *arena, json_object *document, rf_zarr_layout *layout,
                           bool *is_text);
char rf_zarr_parse_codecs3(rf_arena *arena, json_object *codecs, rf_zarr_node *node);

/* data_types.c */
rf_numpy_type rf_zarr_parse_type2(rf_arena *arena, json_object *dtype);
rf_numpy_type rf_zarr_parse_type3(rf_arena *arena, json_object *data_type, char byte_order);
rf_numpy_type rf_zarr_varying_strings(rf_arena *arena, bool is_text);

/* fill.c. Sets the node's fill value, once it has its element. */
void rf_zarr_parse_fill(rf_arena *arena, json_object *fill, rf_zarr_node *node);
#endif

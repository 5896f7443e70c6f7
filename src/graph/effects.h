/* src/graph/effects.h: what a job asks for. Only nodes that these reach are computed. */
#ifndef RF_GRAPH_EFFECTS_H
#define RF_GRAPH_EFFECTS_H
#include "base/arena.h"
#include "graph/node.h"

/* Literal text, or a scalar node to pass through rf_format_spec. */
typedef struct {
    const char *literal;
    rf_node *scalar;
    const char *spec;
} rf_text_part;

/* An rf_value that is known once its nodes are. Arrays here must fit in memory. */
typedef struct rf_pending {
    rf_value_kind kind;
    rf_node *node;                  /* RF_VALUE_ARRAY, scalars too */
    const rf_text_part *parts;      /* RF_VALUE_TEXT */
    const struct rf_pending *items; /* RF_VALUE_LIST */
    int count;                      /* of parts or items */
    rf_pos at;
} rf_pending;

typedef struct {
    const char *path;
    rf_pos at;
} rf_output_file;

/* Names are absolute and plain ("/a/b"), and none is another's parent or equal. */
typedef struct {
    int file; /* an index into `files` */
    const char *name;
    rf_node *node; /* from rf_graph_canonical; a scalar gives a scalar dataset */
    rf_pos at;
} rf_output_dataset;

/* `object` is "/", a dataset, or a group, which is made if need be. A later one replaces an
 * earlier one of the same name. The value is text, an array, or a list of texts. */
typedef struct {
    int file;
    const char *object, *name;
    rf_pending value;
} rf_output_attribute;

typedef struct {
    const char *name; /* unique */
    rf_pending value;
} rf_print;

/* The run fails with the message (text) unless the bool scalar is true. */
typedef struct {
    rf_node *holds;
    rf_pending message;
} rf_assertion;

/* Every param() with the value that it took, for the record in each output. */
typedef struct {
    const char *name;
    rf_value value;
} rf_parameter;

typedef struct {
    RF_LIST(rf_output_file) files;
    RF_LIST(rf_output_dataset) datasets;
    RF_LIST(rf_output_attribute) attributes;
    RF_LIST(rf_print) prints;
    RF_LIST(rf_assertion) assertions;
    RF_LIST(rf_parameter) parameters;
} rf_effects;
#endif

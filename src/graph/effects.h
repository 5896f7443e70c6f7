/* src/graph/effects.h: what a job asks for. Only nodes that these reach are computed. */
#ifndef RF_GRAPH_EFFECTS_H
#define RF_GRAPH_EFFECTS_H
#include "base/arena.h"
#include "base/array_sink.h"
#include "base/file_structure.h"
#include "base/output_traits.h"
#include "base/type.h"
#include "graph/node.h"

/* Literal text, or a node and a spec to pass through rf_format_spec, or if it has axes through
 * rf_format_array. */
typedef struct {
    const char *literal;
    rf_node *scalar;
    const char *spec;
    const rf_time_type *times; /* if set, the node is ticks, and goes to rf_format_array */
} rf_text_part;

/* An rf_value that is known once its nodes are. Arrays here must fit in memory. */
typedef struct rf_pending {
    rf_value_kind kind;
    rf_node *node;                  /* RF_VALUE_ARRAY, scalars too */
    const rf_text_part *parts;      /* RF_VALUE_TEXT */
    const struct rf_pending *items; /* RF_VALUE_LIST */
    int count;                      /* of parts or items */
    rf_pos at;
    /* The value is nested lists of texts, from a node of padded bytes, or from two items: the bytes
     * end to end, and the length of each string. */
    bool is_strings;
    bool is_ragged;            /* the two items are values and ends, and the value their rows */
    const rf_value *constant;  /* if set, it is the value, and `kind` is RF_VALUE_NONE */
    const rf_time_type *times; /* if set, the node is ticks, and the value their texts, nested */
} rf_pending;

typedef struct {
    const char *path;
    const rf_output_traits *traits;
    rf_pos at;
    int shards;      /* above 1, `path` is a virtual view over that many files */
    bool overwrites; /* it may replace a file, whatever the options say */
    bool adds;       /* what a file at the path holds is kept */
    int addition;    /* if there was such a file, 1 + the number of jobs that have added to it */
    bool is_done;    /* the run resumes one that has added to the file already */
    uint64_t id;     /* unless it is 0, it is recorded, so that a script can find its work again */
} rf_output_file;

/* A dataset whose elements vary in length: sequences, strings, or records with those. */
typedef struct {
    const rf_type *type;
    rf_storage storage;
    rf_origin origin;
    int ndim;
    int64_t dim[RF_MAX_DIMS]; /* the first may be RF_UNKNOWN, unless a later one is 0 */
} rf_output_sequences;

/* Names are absolute and plain ("/a/b"), and none is another's parent or equal. Only a copy from
 * HDF5 to HDF5 has an origin. Any other has what it keeps among the attributes and objects. */
typedef struct {
    int file; /* an index into `files` */
    const char *name;
    /* From rf_graph_canonical, where a scalar gives a scalar dataset. For strings and records it is
     * the rf_graph_bundle of their leaves, each canonical. */
    rf_node *node;
    rf_pos at;
    const rf_type *type; /* NULL for the node's dtype, stored as h5py would */
    rf_storage storage;
    rf_origin origin;
    bool is_whole; /* it has the rows of its origin's file, and no others */
    /* Where `node` would round its values, the files that its rows are taken from. */
    RF_LIST(rf_origin_part) parts;
    /* The dataset's own. `node` may have its elements in other rows (graph/wide.h): in C order, or
     * if there is a tile, one whole tile after another. A chunked dataset's tiles are its chunks.
     */
    rf_shape shape;
    int64_t tile[RF_MAX_DIMS];
    bool by_strips; /* the tiles come with axis 0 innermost; not for chunks in shards */
    /* Elements that vary in length are two 1-D datasets of one name, which are written aside and
     * then joined: where each element ends, which has `sequences`, and next the values. A
     * table's column is staged as its parts (io/arrow/batches.h), and the first has its layout. */
    bool is_staged;
    const rf_output_sequences *sequences;
} rf_output_dataset;

/* The rest of a file's structure. Groups and named types are made before its datasets, and all
 * else after them. */
typedef struct {
    rf_output_object_kind kind;
    int file;
    const char *name;
    rf_origin origin;
    rf_pending text;
    int axis;
    rf_pos at;
    const char *target;
} rf_output_object;

/* A member of one of an output's groups. */
typedef struct {
    int file;
    const char *name;
} rf_output_member;

/* `object` is "/", a dataset, or a group, which is made if need be. A later one replaces an
 * earlier one of the same name. The value is text, an array, or a list of texts. */
typedef struct {
    int file;
    const char *object, *name;
    rf_pending value;
} rf_output_attribute;

/* What goes to the caller: one array for memory, or all the arrays for a callback. */
typedef struct {
    rf_array_sink sink;
    int index; /* among the arrays of a sink in memory */
    /* For memory, the elements in C order, perhaps in other rows than `shape` has. For a callback,
     * the rf_graph_bundle of its arrays. */
    rf_node *node;
    rf_shape shape;
} rf_output_array;

typedef struct {
    const char *name; /* unique */
    rf_pending value;
    const char *end; /* if set, the value is text that is shown with this and without its name */
} rf_print;

/* Unless the bool scalar is true, the run fails with the message (text), or warns with it. */
typedef struct {
    rf_node *holds;
    rf_pending message;
    bool only_warns;
} rf_assertion;

/* Every param() with the value that it took, for the record in each output. */
typedef struct {
    const char *name;
    rf_value value;
} rf_parameter;

typedef struct {
    RF_LIST(rf_output_file) files;
    RF_LIST(rf_output_dataset) datasets;
    RF_LIST(rf_output_object) objects;
    RF_LIST(rf_output_member) members; /* in the order that the job made them */
    RF_LIST(rf_output_attribute) attributes;
    RF_LIST(rf_output_array) arrays;
    RF_LIST(rf_print) prints;
    RF_LIST(rf_assertion) assertions;
    RF_LIST(rf_parameter) parameters;
    int files_left_alone; /* outputs that had nothing to add, and are not among `files` */
} rf_effects;
#endif

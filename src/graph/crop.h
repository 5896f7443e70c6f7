/* src/graph/crop.h: takes part of each row of an array, by taking it from the datasets that the
 * array is made from, so that only the chunks which it touches are read. The rules of graph.h hold.
 */
#ifndef RF_GRAPH_CROP_H
#define RF_GRAPH_CROP_H
#include "graph/graph.h"

/* What is taken along each later axis: the indices start, start + step... with a positive step; or
 * those in a table (int64, 1-D and in range). All tables are on one row set, and are gone through
 * together, along the first axis that has one. The others that have one get the length 1.
 * Axis 0 is taken whole, or by a table. */
typedef struct {
    int64_t start[RF_MAX_DIMS], step[RF_MAX_DIMS], count[RF_MAX_DIMS];
    rf_node *table[RF_MAX_DIMS];
} rf_crop;

rf_crop rf_crop_whole(const rf_shape *shape);
/* The elements that it takes from a row. */
int64_t rf_crop_width(const rf_crop *crop, const rf_shape *shape);

/* Whether the node reads a dataset whose source can read boxes: as it lies, in a slice of its rows,
 * at an index, or strided. */
bool rf_node_reads_boxes(const rf_node *node);
/* Whether a part of the node's rows is made from a part of that operand's rows alone. */
bool rf_crop_passes_to(const rf_node *node, int operand);
/* If so, that part. False if it takes nothing from the operand. */
bool rf_crop_of_operand(rf_graph *g, const rf_node *node, int operand, const rf_crop *crop,
                        rf_crop *out);
/* Whether some dataset under the node, to which a crop passes, has rows that are long, lie in
 * several chunks, or must be decoded. */
bool rf_crop_spares_reading(rf_graph *g, const rf_node *node);

/* Start with the graph, and perhaps the two functions. */
typedef struct {
    rf_graph *g;
    void *context;
    /* Whether to take the part from the node's operands or its dataset, and not from the node. If
     * this is NULL, it is for those of rf_crop_spares_reading. */
    bool (*enters)(void *context, const rf_node *node);
    /* NULL, or what takes the place of each new read of a dataset. */
    rf_node *(*read)(void *context, rf_node *strided);
    rf_map done;
} rf_cropper;

/* The part, which is not empty, with as many axes as x. Only with tables can it be NULL, where
 * they would have to pick from what is computed, and wide or moved along axis 0. */
rf_node *rf_graph_crop(rf_cropper *cropper, rf_node *x, const rf_crop *crop);
/* The same from x as it is, and not from what that is made of. */
rf_node *rf_graph_take_part(rf_graph *g, rf_node *x, const rf_crop *crop);
/* The same as a VIEW node, from a crop of its operand. */
rf_node *rf_graph_crop_view(rf_cropper *cropper, rf_node *view);
#endif

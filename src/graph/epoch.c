/* The arithmetic of an epoch's batches. */
#include "graph/epoch.h"

/* What the trainer takes from each of some equally large batches. */
typedef struct {
    int64_t offset, rows;
} part;

static part part_of(const rf_epoch *epoch, int64_t batch_rows) {
    int64_t each = batch_rows / epoch->world, left = batch_rows % epoch->world;
    return (part){epoch->rank * each + RF_MIN(epoch->rank, left), each + (epoch->rank < left)};
}

static int64_t full_batches(const rf_epoch *epoch) { return epoch->rows / epoch->size; }

static int64_t short_batch_rows(const rf_epoch *epoch) {
    return epoch->drops_last ? 0 : epoch->rows % epoch->size;
}

int64_t rf_epoch_batches(const rf_epoch *epoch) {
    return full_batches(epoch) + (short_batch_rows(epoch) > 0);
}

static part part_in(const rf_epoch *epoch, int64_t batch) {
    return part_of(epoch, batch < full_batches(epoch) ? epoch->size : short_batch_rows(epoch));
}

int64_t rf_epoch_rows_in(const rf_epoch *epoch, int64_t batch) {
    return part_in(epoch, batch).rows;
}

int64_t rf_epoch_first_position(const rf_epoch *epoch, int64_t batch) {
    return batch * epoch->size + part_in(epoch, batch).offset;
}

static int64_t own_rows_in_full_batches(const rf_epoch *epoch) {
    return RF_MAX(full_batches(epoch) - epoch->start, 0) * part_of(epoch, epoch->size).rows;
}

int64_t rf_epoch_own_rows(const rf_epoch *epoch) {
    if (epoch->start > full_batches(epoch)) return 0;
    return own_rows_in_full_batches(epoch) + rf_epoch_rows_in(epoch, full_batches(epoch));
}

static rf_node *with(rf_graph *g, rf_op op, rf_node *x, int64_t constant) {
    return rf_graph_map(g, op, x, rf_graph_int(g, constant), NULL);
}

static rf_node *is_within(rf_graph *g, rf_node *x, int64_t first, int64_t count) {
    return rf_graph_map(g, RF_OP_AND, rf_graph_map(g, RF_OP_LE, rf_graph_int(g, first), x, NULL),
                        with(g, RF_OP_LT, x, first + count), NULL);
}

rf_node *rf_epoch_position(rf_graph *g, const rf_epoch *epoch, rf_node *own_row) {
    int64_t first = epoch->start * epoch->size;
    if (epoch->world == 1) return with(g, RF_OP_ADD, own_row, first);
    part usual = part_of(epoch, epoch->size), last = part_of(epoch, short_batch_rows(epoch));
    int64_t before_last = own_rows_in_full_batches(epoch);
    rf_node *batches_before = with(g, RF_OP_FLOOR_DIV, own_row, RF_MAX(usual.rows, 1));
    rf_node *in_usual =
        rf_graph_map(g, RF_OP_ADD, with(g, RF_OP_ADD, own_row, first + usual.offset),
                     with(g, RF_OP_MUL, batches_before, epoch->size - usual.rows), NULL);
    rf_node *in_last =
        with(g, RF_OP_ADD, own_row, full_batches(epoch) * epoch->size + last.offset - before_last);
    return rf_graph_map(g, RF_OP_WHERE, with(g, RF_OP_LT, own_row, before_last), in_usual, in_last);
}

rf_node *rf_epoch_own_row(rf_graph *g, const rf_epoch *epoch, rf_node *position, rf_node **is_own) {
    int64_t first = epoch->start * epoch->size, end = full_batches(epoch) * epoch->size;
    if (epoch->world == 1) {
        *is_own = is_within(g, position, first, rf_epoch_own_rows(epoch));
        return with(g, RF_OP_SUB, position, first);
    }
    part usual = part_of(epoch, epoch->size), last = part_of(epoch, short_batch_rows(epoch));
    rf_node *batch = with(g, RF_OP_FLOOR_DIV, position, epoch->size);
    rf_node *in_batch =
        rf_graph_map(g, RF_OP_SUB, position, with(g, RF_OP_MUL, batch, epoch->size), NULL);
    rf_node *is_usual = is_within(g, position, first, end - first);
    *is_own =
        rf_graph_map(g, RF_OP_WHERE, is_usual, is_within(g, in_batch, usual.offset, usual.rows),
                     is_within(g, position, end + last.offset, last.rows));
    rf_node *in_usual =
        rf_graph_map(g, RF_OP_ADD, with(g, RF_OP_SUB, in_batch, usual.offset),
                     with(g, RF_OP_MUL, with(g, RF_OP_SUB, batch, epoch->start), usual.rows), NULL);
    rf_node *in_last =
        with(g, RF_OP_SUB, position, end + last.offset - own_rows_in_full_batches(epoch));
    return rf_graph_map(g, RF_OP_WHERE, is_usual, in_usual, in_last);
}

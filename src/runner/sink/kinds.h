/* src/runner/sink/kinds.h: the table that each kind of sink fills in. Private to this folder.
 *
 * In each round, a sink says where its rows go. The stage cuts that delivery into pieces, which the
 * pool's threads move while the next batches compute. What needs other ranks or the driver thread
 * is done in `follow`. A kind is used only if the program has a sink of it. */
#ifndef RF_RUNNER_SINK_KINDS_H
#define RF_RUNNER_SINK_KINDS_H
#include "runner/sink/sink.h"

/* A delivery is cut at the multiples of `size`, counted from `lead` bytes before its start. */
typedef struct {
    int64_t size, lead;
} rf_piece_grid;

typedef struct {
    int64_t in_libraries; /* the host memory that they allocate for themselves */
    int64_t least_staging;
} rf_sink_needs;

/* The first three slots are required, and the others may be NULL. */
typedef struct {
    /* The delivery starts as the whole of this rank's column, with nowhere to go. */
    rf_status (*address)(rf_sinks *sinks, const rf_sink *sink, rf_delivery *delivery,
                         rf_error *err);
    rf_piece_grid (*grid)(const rf_sinks *sinks, const rf_sink *sink, const rf_delivery *delivery);
    /* From any thread. The piece starts at byte `at` of its delivery. */
    rf_status (*move)(const rf_sinks *sinks, const rf_slot *slot, const rf_sink *sink, int64_t at,
                      const rf_delivery *piece, int worker, rf_error *err);

    /* Makes the kind's state, and raises in the pipeline's arena. */
    void (*make)(rf_sinks *sinks);
    /* Collective. It comes once all ranks have their states. */
    void (*open)(rf_sinks *sinks);
    /* Takes host buffers for the present capacity. */
    rf_sink_needs (*carve)(rf_sinks *sinks, rf_slab *host);
    /* Collective, even for a rank that has failed. It comes once the round's pieces are queued. */
    void (*follow)(rf_sinks *sinks, const rf_slot *slot, rf_error *err);
    /* Collective, and agrees. It comes after the last round. */
    void (*finish)(rf_sinks *sinks, rf_error *err);
    void (*close)(rf_sinks *sinks); /* also where `make` has failed */
} rf_sink_table;

extern const rf_sink_table rf_store_sink, rf_file_sink, rf_memory_sink, rf_callback_sink,
    rf_persisted_sink;
enum { RF_SINK_KINDS = RF_TO_PERSISTED + 1 };

/* The deliveries of one slot of the ring. */
typedef struct {
    rf_sinks *sinks;
    const rf_slot *slot;
    rf_delivery *deliveries; /* by sink */
    rf_work moving;
    bool has_enqueued; /* some copies, behind the steps */
} rf_sink_batch;

struct rf_sinks {
    rf_pipeline *pipeline;
    rf_write_observer observer;
    const rf_sink_table *used[RF_SINK_KINDS]; /* NULL for a kind that the program lacks */
    rf_sink_batch batches[RF_RING_SLOTS];
    rf_buffer buffer;
    struct rf_file_sinks *files;
    struct rf_callback_sinks *callbacks;
};

/* The slots `grid` and `move` of a kind whose deliveries are plain copies. */
rf_piece_grid rf_sinks_copy_grid(const rf_sinks *sinks, const rf_sink *sink,
                                 const rf_delivery *delivery);
rf_status rf_sinks_copy(const rf_sinks *sinks, const rf_slot *slot, const rf_sink *sink, int64_t at,
                        const rf_delivery *piece, int worker, rf_error *err);

/* The first row that a rank has in this round. For the rank after the last, the round's end. */
int64_t rf_sinks_first_row(const rf_sinks *sinks, const rf_sink *sink, int rank);
#endif

/* src/runner/source/source.h: the stage that deals out a pass's rows, and fills the input columns.
 *
 * In each round the ranks take consecutive batches. Rows come from datasets, from the store or from
 * a caller's memory (origin.h), in pieces on the pool's threads, and from the ranks that own them.
 * A batch that already lies in the back end's memory, aligned and with enough bytes after it, is
 * used in place. Nothing that a source reads is ever written to. Sorted runs are left to
 * exchange/. */
#ifndef RF_RUNNER_SOURCE_SOURCE_H
#define RF_RUNNER_SOURCE_SOURCE_H
#include "runner/pipeline/pipeline.h"

typedef struct rf_sources rf_sources;

/* Finds the rows of each of the program's sources. */
rf_status rf_sources_open(rf_pipeline *p, rf_sources **out, rf_error *err);
/* The bytes that they bring in for each root row. */
int64_t rf_sources_row_bytes(const rf_sources *sources);

/* The part of those that lies in host memory already, in the rows' own order. */
int64_t rf_sources_host_row_bytes(const rf_sources *sources);
/* Whether there are some, and nearly all this rank's bytes of them are in device memory. */
bool rf_sources_are_on_device(const rf_sources *sources);
/* A batch cannot be read in place if it ends where a caller's array does, since kernels may read a
 * little beyond it. After this call, the last few rows get a round of their own. All ranks must
 * call it, or none. */
void rf_sources_set_tail_apart(rf_sources *sources);

/* These two need only the program. The first is the fewest rows that have chunks of every dataset
 * for so many threads. The second is the device memory that each slot needs for sparse uploads. */
int64_t rf_sources_rows_for_threads(const rf_program *program, int threads, bool on_gpu);
int64_t rf_sources_upload_bytes(const rf_program *program, int64_t batch_rows);
/* A larger batch has so many tiny chunks that a signal would wait too long for its round. */
int64_t rf_sources_most_rows(const rf_sources *sources);
/* Batches are read fastest if their rows are a multiple of this. */
int64_t rf_sources_batch_unit(const rf_sources *sources);
/* Where a pass reads a dataset in boxes (boxes.h): the most rows that share chunks, or else 1; and
 * the rows of a batch that keep the threads busy decoding, given those that suit the rest. */
int64_t rf_sources_cut_rows(const rf_sources *sources);
int64_t rf_sources_fit_to_cuts(const rf_sources *sources, int64_t rows);
/* The fewest rows with which a batch takes long runs from each origin (graph/blocks.h), and ranks
 * decode no chunk that another does; or 1. */
int64_t rf_sources_block_rows(const rf_sources *sources);
void rf_sources_carve(rf_sources *sources, rf_pass_layout *layout);
/* Comes once the capacity is final. */
rf_status rf_sources_allocate(rf_sources *sources, rf_error *err);

/* A pass may follow an array whose segments lie on their ranks. Its batches are then those
 * segments, so that no row of that array moves. All ranks get the same answers here.
 * If each rank has at most one part of that array, as of a caller's partitioned one or of what is
 * kept from it, the first gives the rows of the largest, and otherwise 0. The second follows an
 * array if that pays and its segments fit the capacity, which it lowers to them. */
int64_t rf_sources_largest_part(const rf_sources *sources);
bool rf_sources_follow(rf_sources *sources);
void rf_sources_unfollow(rf_sources *sources);

/* Leaves out the first `rows` root rows, which an earlier run has done. */
void rf_sources_skip(rf_sources *sources, int64_t rows);
bool rf_sources_have_rows(const rf_sources *sources);

/* Each round's slot goes through these in order, and the first four may run rounds ahead.
 * Gives the slot the next round's batches, and starts reading what is needed in every row. */
void rf_sources_start(rf_sources *sources, rf_slot *slot);
/* Collective. Gets the rows that other ranks own. It may only enqueue. */
void rf_sources_swap(rf_sources *sources, const rf_slot *slot, rf_error *err);
void rf_sources_await(rf_sources *sources, const rf_slot *slot, rf_error *err);
/* Once the slot's pushed-down predicates are computed, starts reading the rows that they keep. */
void rf_sources_start_deferred(rf_sources *sources, const rf_slot *slot);
void rf_sources_await_deferred(rf_sources *sources, const rf_slot *slot, rf_error *err);
/* Enqueues the last of the work. The columns are then ready for the steps that follow it. */
void rf_sources_unpack(rf_sources *sources, const rf_slot *slot, rf_error *err);

/* After the last round, however it ended. Waits for all reading, and frees the readers' caches. */
void rf_sources_stop(rf_sources *sources, rf_error *err);
#endif

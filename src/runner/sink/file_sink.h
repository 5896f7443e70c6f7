/* src/runner/sink/file_sink.h: what file_sink.c and chunk_writer.c share.
 *
 * A dataset that only its file's owner can write goes there in bands: runs of whole rows, one chunk
 * high. Its rows are packed into bands as they come, on whichever rank is to encode each. A wave of
 * bands is encoded on the pool while the next fills, and is then appended in order. */
#ifndef RF_RUNNER_SINK_FILE_SINK_H
#define RF_RUNNER_SINK_FILE_SINK_H
#include "runner/sink/kinds.h"

#include <stdatomic.h>

typedef struct rf_bands rf_bands;

/* Threads take the first that is free, so that few large chunks leave few large buffers. */
typedef struct {
    atomic_bool taken;
    rf_codec *codec; /* opened at its first use */
} rf_coder;

typedef struct rf_file_sinks {
    RF_LIST(rf_bands *) streams;
    int64_t spare_bands; /* that a rank has in a wave, beyond a batch's; the same on all ranks */
    rf_coder *coders;    /* as many as workers */
    rf_error *failures;  /* by worker */
    char *packing;       /* a buffer for each worker, in which it packs flat datasets */
    int64_t packing_bytes;
} rf_file_sinks;

/* The most elements to pack at a time. */
int64_t rf_file_sink_piece_elements(const rf_pipeline *p, const rf_element *element);
/* Packs elements of this rank's batch, for the dataset whose first sink is `sink`. */
rf_status rf_file_sink_pack(const rf_slot *slot, const rf_sink *sink, int64_t first, int64_t count,
                            char *packed, int worker, rf_error *err);

/* Raises in the pipeline's arena. The dataset must have elements. */
rf_bands *rf_bands_new(rf_sinks *sinks, const rf_sink *sink);
/* What one more band in a wave costs, and the work that it gives. */
int64_t rf_bands_bytes_each(const rf_bands *bands);
int64_t rf_bands_chunks_each(const rf_bands *bands);
/* Takes the memory that it needs at the pipeline's capacity. */
void rf_bands_carve(rf_bands *bands, rf_slab *host);
/* About what codecs and the format's library allocate beside that. */
int64_t rf_bands_library_bytes(const rf_bands *bands);

/* These two are collective, even for a rank that has failed. The first copies the round's rows. The
 * second starts encoding the wave that was filling, and writes the one before it. */
void rf_bands_take(rf_bands *bands, const rf_slot *slot, rf_error *err);
void rf_bands_turn(rf_bands *bands, rf_error *err);
/* Waits for any encoding, and writes nothing. */
void rf_bands_stop(rf_bands *bands);
#endif

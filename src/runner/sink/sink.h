/* src/runner/sink/sink.h: what sink.c and chunk_writer.c share.
 *
 * A dataset that only its file's owner can write goes there in bands: runs of whole rows, one chunk
 * high. Its rows are packed into bands as they come, on whichever rank is to encode each. A wave of
 * bands is encoded on the pool while the next fills, and is then appended in order. */
#ifndef RF_RUNNER_SINK_SINK_H
#define RF_RUNNER_SINK_SINK_H
#include "runner/pipeline/pipeline.h"

#include <stdatomic.h>

typedef struct rf_bands rf_bands;

/* Threads take the first that is free, so that few large chunks leave few large buffers. */
typedef struct {
    atomic_bool taken;
    rf_codec *codec; /* opened at its first use */
} rf_coder;

typedef struct rf_sinks {
    RF_LIST(rf_bands *) streams;
    int64_t spare_bands; /* that a rank has in a wave, beyond a batch's; the same on all ranks */
    rf_coder *coders;    /* as many as workers */
    rf_error *failures;  /* by worker */
    rf_buffer buffer;    /* each worker's bench, and then the bands */
    int64_t bench_bytes;
} rf_sinks;

/* The most elements to pack at a time. */
int64_t rf_sinks_piece_elements(const rf_pipeline *p, const rf_element *element);
/* Packs elements of this rank's batch, for the dataset whose first sink is `sink`. */
rf_status rf_sinks_pack(const rf_slot *slot, const rf_sink *sink, int64_t first, int64_t count,
                        char *packed, int worker, rf_error *err);

/* Raises in the pipeline's arena. The dataset must have elements. */
rf_bands *rf_bands_new(rf_pipeline *p, const rf_sink *sink);
/* What one more band in a wave costs, and the work that it gives. */
int64_t rf_bands_bytes_each(const rf_bands *bands);
int64_t rf_bands_chunks_each(const rf_bands *bands);
/* Returns the memory needed at the pipeline's capacity, and takes it from `base` if that is set. */
int64_t rf_bands_carve(rf_bands *bands, char *base);
/* About what codecs and libhdf5 allocate beside it. */
int64_t rf_bands_library_bytes(const rf_bands *bands);

/* These two are collective, even for a rank that has failed. The first copies the round's rows. The
 * second starts encoding the wave that was filling, and writes the one before it. */
void rf_bands_take(rf_bands *bands, const rf_slot *slot, rf_error *err);
void rf_bands_turn(rf_bands *bands, rf_error *err);
/* The packed rows of a band that is not yet full. Only its encoder has `rows`. */
typedef struct {
    int dataset;
    int64_t bytes;
    char *rows;
} rf_open_band;
/* Collective too. Writes all the bands that are full. */
rf_open_band rf_bands_flush(rf_bands *bands, rf_error *err);
/* Goes on after the rows that the pass has done. The caller fills in those that it returns. */
rf_open_band rf_bands_resume(rf_bands *bands, rf_error *err);
/* Waits for any encoding, and writes nothing. */
void rf_bands_stop(rf_bands *bands);
#endif

/* src/runner/output/chunk_files.h: the outputs that are folders, in which each rank stores chunks
 * by itself (io/output/chunk_files.h). Local. Different threads may serve different datasets. */
#ifndef RF_RUNNER_OUTPUT_CHUNK_FILES_H
#define RF_RUNNER_OUTPUT_CHUNK_FILES_H
#include "runner/output/outputs.h"

/* Takes a band of such a dataset. Its bytes must stay in place until the dataset is flushed. */
rf_status rf_outputs_add_chunks(const rf_outputs *outputs, const rf_band_bytes *band,
                                rf_error *err);
/* Call it even after a failure. */
rf_status rf_outputs_flush_chunks(const rf_outputs *outputs, int dataset, rf_pool *pool,
                                  rf_error *err);

/* The rest is for this folder. */

rf_status rf_chunk_files_join(rf_shard *part, const char *temporary, const char *label,
                              rf_error *err);
/* This rank's share of a staged dataset, whose form is complete. */
rf_status rf_chunk_files_write_strings(const rf_outputs *outputs, int dataset, const rf_shard *part,
                                       rf_file *staged, rf_error *err);
/* Completes this rank's files. With `sync`, all that its host has put in the folder is durable. */
rf_status rf_chunk_files_finish(const rf_outputs *outputs, const rf_shard *part, bool sync,
                                rf_error *err);
void rf_chunk_files_close(const rf_outputs *outputs);
#endif

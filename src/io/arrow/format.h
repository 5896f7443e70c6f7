/* src/io/arrow/format.h: Parquet files, and Arrow's IPC files and streams, as inputs. Each has one
 * dataset, at "/". Private to src/io. */
#ifndef RF_IO_ARROW_FORMAT_H
#define RF_IO_ARROW_FORMAT_H
#include "io/arrow/table.h"
#include "io/inputs/format.h"

extern const rf_input_format rf_parquet_input_format, rf_arrow_input_format;

/* Puts what rf_table_new needs to know of the files, which have that entry together. The second
 * points into the packet. Call inside a guard. */
void rf_put_table(rf_packet *packet, const rf_entry *entry, rf_input *const *files, int count,
                  rf_file_set_identity identity);
rf_table_parts rf_take_table(rf_arena *arena, const char **at);

/* folder.c. Adds the files of the table that a folder holds, at any depth, if it holds one. Call
 * inside a guard. */
void rf_list_table_files(rf_arena *arena, const char *folder, rf_paths *paths);
#endif

/* src/io/fs/serialize.h: values laid end to end as bytes, to be compared or sent to other ranks.
 * They are taken in the order that they were put. Private to src/io. Whatever allocates raises. */
#ifndef RF_IO_FS_SERIALIZE_H
#define RF_IO_FS_SERIALIZE_H
#include "base/value.h"
#include "io/fs/blob.h"

/* Start as {.arena = arena}. */
typedef struct {
    rf_arena *arena;
    char *bytes;
    size_t size, capacity;
} rf_packet;

void rf_put_bytes(rf_packet *packet, const void *bytes, size_t size);
void rf_put_number(rf_packet *packet, int64_t number);
void rf_put_blob(rf_packet *packet, rf_blob blob);
void rf_put_text(rf_packet *packet, const char *text);
void rf_put_texts(rf_packet *packet, const rf_paths *texts);
void rf_put_value(rf_packet *packet, const rf_value *value);
/* For a struct that is mostly zeros, and whose size is a multiple of 8. It leaves out those words.
 */
void rf_put_sparse(rf_packet *packet, const void *words, size_t size);
rf_blob rf_packet_blob(const rf_packet *packet);

/* These advance *at. Blobs and texts, in values too, point into the packet. */
int64_t rf_take_number(const char **at);
void rf_take_sparse(const char **at, void *words, size_t size);
rf_blob rf_take_blob(const char **at);
const char *rf_take_text(const char **at);
rf_paths rf_take_texts(rf_arena *arena, const char **at);
rf_value rf_take_value(rf_arena *arena, const char **at);

bool rf_blobs_equal(rf_blob a, rf_blob b);
#endif

/* src/api/wrap.h: values whose rows come from the program, or from an earlier computation. */
#ifndef RF_API_WRAP_H
#define RF_API_WRAP_H
#include "api/values.h"

/* Local. A value that is not yet handed over, and whose source is still to be opened. It takes over
 * `release`, which it calls if it fails. NULL on failure. */
riffle_value *rf_wrapped_new(riffle_context *context, const riffle_source *given, rf_error *err);
/* Collective. For a source that never changes: a hash that nothing else has, the same on all ranks.
 */
rf_hash128 rf_wrapped_identity(const rf_ranks *ranks, rf_error *err);
/* A hash of all that decides the source's nodes, but for its elements. */
rf_hash128 rf_wrapped_hash_layout(const rf_shared_source *source);
/* Whether this rank has all its elements in host memory, for io/memory/digest.h to read. */
bool rf_wrapped_is_whole_on_host(const rf_shared_source *source);
/* Inside a guard. The array that the source stands for. */
rf_node *rf_wrapped_node(rf_graph *g, const rf_shared_source *source);
/* Whether this rank's elements of the source may lie in that memory. */
bool rf_wrapped_overlaps(const rf_shared_source *source, const void *memory, int64_t bytes);
#endif

/* Hashes each row of a ragged array. */
#include "lang/lower/bytes.h"
#include "lang/lower/gather.h"
#include "lang/lower/hits.h"
#include "lang/lower/shape.h"
#include "lang/ragged/ragged.h"

/* XXH64 of no bytes, on a row set. */
static rf_node *hash_of_nothing(rf_context *cx, const rf_rows *rows, rf_node *seed) {
    rf_shape shape = rf_shape_of(rows, 2, (int64_t[]){0, 0});
    return rf_hash_bytes(cx, rf_graph_full(cx->g, &shape, rf_int_as(cx, 0, RF_U8)), 1, false, seed);
}

rf_node *rf_ragged_hash(rf_context *cx, rf_ragged r, rf_node *seed) {
    rf_node *of_empty_rows = hash_of_nothing(cx, r.ends->shape.rows, seed);
    if (!rf_shape_width(&r.values->shape)) return of_empty_rows;
    rf_node *is_last = rf_ragged_is_last(cx, r), *seeds = seed;
    if (seed->shape.ndim)
        seeds = rf_ragged_spread(cx, r, seed);
    else if (!rf_is_const(seed))
        seeds = rf_graph_full(cx->g, &is_last->shape, seed);
    rf_node *at_ends =
        rf_graph_hash_scan(cx->g, rf_graph_canonical(cx->g, r.values), is_last, seeds);
    rf_node *has_values = rf_with(cx, RF_OP_NE, r.lengths, 0);
    rf_node *count = rf_graph_count(cx->g, has_values);
    rf_graph_promise_count(cx->g, is_last, count);
    rf_node *hashes = rf_graph_filter(cx->g, at_ends, is_last);
    return rf_merge_hits(cx, of_empty_rows, has_values, hashes);
}

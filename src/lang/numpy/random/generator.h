/* src/lang/numpy/random/generator.h: the streams of a default_rng(). Each call that a job makes on
 * a generator takes exactly one of them, and element i of its draw is element i of that stream. */
#ifndef RF_LANG_NUMPY_GENERATOR_H
#define RF_LANG_NUMPY_GENERATOR_H
#include "lang/object/object.h"

struct rf_generator {
    const uint64_t *seed;
    int seed_count;
    uint64_t calls; /* so far. Setting it back makes the same streams come again. */
};

/* The key of the next stream of the GENERATOR `rng`, as a uint64 constant. */
rf_node *rf_generator_next_key(rf_context *cx, rf_object *rng);
/* A random operation of op.h over the stream `key`. `operand` is its third, or NULL. */
rf_node *rf_stream_draw(rf_context *cx, rf_node *key, rf_op op, rf_dtype type,
                        const rf_shape *shape, rf_node *operand);
#endif

/* src/lang/numpy/random/generator.h: the streams of a default_rng(). Each call that a job makes on
 * a generator takes exactly one of them, and element i of its draw is element i of that stream. */
#ifndef RF_LANG_NUMPY_GENERATOR_H
#define RF_LANG_NUMPY_GENERATOR_H
#include "lang/object/object.h"

struct rf_generator {
    const uint64_t *seed; /* NULL until np.random.seed() is called */
    int seed_count;
    uint64_t calls; /* so far. Setting it back makes the same streams come again. */
};

/* The GENERATOR of np.random.seed(), np.random.rand() and so on. */
rf_object *rf_seeded_generator(rf_context *cx);
/* The key of the next stream of the GENERATOR `rng`, as a uint64 constant. */
rf_node *rf_generator_next_key(rf_context *cx, rf_object *rng);
/* For a call that is made of several standard draws. The first has the call's own key, and each
 * later one a word from the far end of that stream, which no draw reaches. */
static inline rf_node *rf_key_of_part(rf_context *cx, rf_node *key, int part) {
    if (!part) return key;
    return rf_graph_map_to(cx->g, RF_OP_RANDOM_BITS, RF_U64, key, rf_int(cx, INT64_MAX - part),
                           NULL);
}
/* A random operation of op.h over the stream `key`. `operand` is its third, or NULL. */
rf_node *rf_stream_draw(rf_context *cx, rf_node *key, rf_op op, rf_dtype type,
                        const rf_shape *shape, rf_node *operand);
#endif

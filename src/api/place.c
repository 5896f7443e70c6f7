/* The device that a value is meant for. It is only a mark, which later calls hand on. */
#include "api/values.h"

/* No other call has seen the new expression yet, so it may still be changed. */
riffle_value *riffle_place(riffle_context *context, riffle_value *value, int gpu) {
    riffle_value *copy = riffle_call(context, "array", 1, &value);
    if (copy) copy->expression->openings.place = (rf_placement){true, RF_MAX(gpu, RIFFLE_NO_GPU)};
    return copy;
}

bool riffle_place_of(riffle_value *value, int *gpu) {
    if (!value) return false;
    pthread_mutex_lock(&value->context->values.lock);
    rf_placement place = value->expression->openings.place;
    pthread_mutex_unlock(&value->context->values.lock);
    if (place.is_set) *gpu = place.gpu;
    return place.is_set;
}

#include "runner/machine/memory.h"

#include "base/text.h"

#include <inttypes.h>

rf_status rf_memory_require(const rf_memory_pool *memory, int64_t bytes, const char *what,
                            rf_pos at, rf_error *err) {
    if (bytes <= rf_memory_free(memory)) return err->status;
    if (memory->ran_short)
        return rf_fail_at(err, RF_ERR_MEMORY, at,
                          "%s needs %s, and the system gives less than %s allows; is another "
                          "program using the memory?",
                          what, rf_size_text(bytes).text, memory->option);
    /* With a larger budget the store would hold more, but never over half. */
    int64_t enough = (memory->used - memory->kept + bytes) * (memory->kept ? 2 : 1);
    return rf_fail_at(err, RF_ERR_MEMORY, at,
                      "%s needs %s, and only %s of the budget is free; run with %s %" PRId64
                      "M or more",
                      what, rf_size_text(bytes).text, rf_size_text(rf_memory_free(memory)).text,
                      memory->option, rf_ceil_div(enough, 1 << 20));
}

static rf_status count(rf_buffer draft, void *data, rf_buffer *out) {
    *out = draft;
    out->data = data;
    draft.memory->used += draft.bytes;
    draft.memory->peak = RF_MAX(draft.memory->peak, draft.memory->used);
    return RF_OK;
}

rf_status rf_buffer_allocate(rf_memory_pool *memory, int64_t bytes, rf_buffer *out, rf_error *err) {
    void *data = NULL;
    memory->processor.backend->allocate(memory->processor.device, bytes, &data, err);
    return data ? count((rf_buffer){.bytes = bytes, .memory = memory}, data, out) : err->status;
}

bool rf_buffer_try(rf_memory_pool *memory, int64_t bytes, rf_buffer *out) {
    if (bytes > rf_memory_free(memory) ||
        rf_buffer_allocate(memory, bytes, out, &(rf_error){0}) == RF_OK)
        return true;
    memory->limit = memory->used + bytes - 1;
    memory->ran_short = true;
    return false;
}

rf_status rf_buffer_allocate_staging(rf_memory_pool *host, const rf_processor *processor,
                                     int64_t bytes, rf_buffer *out, rf_error *err) {
    void *data = NULL;
    processor->backend->allocate_staging(processor->device, bytes, &data, err);
    rf_buffer draft = {.bytes = bytes, .memory = host, .staging_for = processor};
    return data ? count(draft, data, out) : err->status;
}

void rf_buffer_free(rf_buffer *buffer) {
    if (!buffer->data) return;
    const rf_processor *staged = buffer->staging_for, *owner = &buffer->memory->processor;
    if (staged)
        staged->backend->release_staging(staged->device, buffer->data, buffer->bytes);
    else
        owner->backend->release(owner->device, buffer->data, buffer->bytes);
    buffer->memory->used -= buffer->bytes;
    *buffer = (rf_buffer){0};
}

#include "base/arena.h"

#include <assert.h>
#include <setjmp.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef RF_SANITIZE
enum {
    FIRST_BLOCK_BYTES = 0,
    BLOCK_BYTES = 0
}; /* a block for each request, so that overruns are seen */
#else
/* Many arenas hold little and live briefly, and each block is zeroed. */
enum { FIRST_BLOCK_BYTES = 4 << 10, BLOCK_BYTES = 64 << 10 };
#endif
enum { MOST_PLANNING_BYTES = 1 << 30 };

struct rf_arena_block {
    struct rf_arena_block *next;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

struct rf_arena_trap {
    jmp_buf landing;
    rf_error *err;
};

void rf_arena_free(rf_arena *arena) {
    while (arena->blocks) {
        struct rf_arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    arena->bytes = 0;
}

rf_status rf_arena_guard(rf_arena *arena, void (*body)(void *), void *context, rf_error *err) {
    struct rf_arena_trap trap = {.err = err}, *outer = arena->trap;
    arena->trap = &trap;
    if (!setjmp(trap.landing)) body(context);
    arena->trap = outer;
    return err->status;
}

rf_status rf_arena_guard_planning(rf_arena *arena, const rf_pos *at, void (*body)(void *),
                                  void *context, rf_error *err) {
    if (arena->most_bytes) return rf_arena_guard(arena, body, context, err);
    arena->most_bytes = arena->bytes + MOST_PLANNING_BYTES;
    arena->blamed = at;
    rf_arena_guard(arena, body, context, err);
    arena->most_bytes = 0;
    return err->status;
}

void rf_raise(rf_arena *arena, rf_status status, rf_pos at, const char *fmt, ...) {
    va_list args;
    va_start(args, fmt);
    rf_vfail_at(arena->trap->err, status, at, fmt, args);
    va_end(args);
    longjmp(arena->trap->landing, 1);
}

void rf_reraise(rf_arena *arena, const rf_error *cause, rf_pos at) {
    rf_error *err = arena->trap->err;
    if (cause->located) {
        *err = *cause;
    } else {
        rf_placed(cause, at, err);
        err->agreed = cause->agreed;
    }
    longjmp(arena->trap->landing, 1);
}

void *rf_arena_alloc(rf_arena *arena, size_t count, size_t size) {
    assert(arena->trap);
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > (size_t)1 << 46)
        bytes = (size_t)1 << 62; /* which is refused below */
    bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct rf_arena_block *block = arena->blocks;
    if (!block || block->size - block->used < bytes) {
        size_t usual = block ? BLOCK_BYTES : FIRST_BLOCK_BYTES;
        size_t capacity = bytes > usual ? bytes : usual;
        if (arena->most_bytes && arena->bytes + capacity > arena->most_bytes)
            rf_raise(
                arena, RF_ERR_JOB, *arena->blamed,
                "planning takes more than 1 GiB of memory, which is the limit; a job that reads "
                "many thousands of datasets may take as much as --memory");
        block = capacity >> 62 ? NULL : calloc(1, sizeof *block + capacity);
        if (!block) rf_raise(arena, RF_ERR_MEMORY, (rf_pos){0}, "out of memory");
        block->size = capacity;
        arena->bytes += capacity;
        block->next = arena->blocks;
        arena->blocks = block;
    }
    block->used += bytes;
    return block->bytes + block->used - bytes;
}

void *rf_arena_copy(rf_arena *arena, const void *bytes, size_t size) {
    void *copy = rf_arena_alloc(arena, size + 1, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *rf_arena_printf(rf_arena *arena, const char *fmt, ...) {
    va_list args;
    va_start(args, fmt);
    size_t size = (size_t)vsnprintf(NULL, 0, fmt, args) + 1;
    va_end(args);
    char *text = rf_arena_alloc(arena, size, 1);
    va_start(args, fmt);
    vsnprintf(text, size, fmt, args);
    va_end(args);
    return text;
}

void *rf_arena_grow(rf_arena *arena, void *items, int count, int *capacity, size_t size) {
    if (count < *capacity) return items;
    int doubled = count ? 2 * count : 4;
    void *larger = rf_arena_alloc(arena, (size_t)doubled, size);
    *capacity = doubled;
    return count ? memcpy(larger, items, (size_t)count * size) : larger;
}

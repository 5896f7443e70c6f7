/* The linker sends Riffle's own requests for memory and threads here, and no library's. */
#include "base/arena.h"
#include "fault.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MOST_PLACES = 1 << 14 };
#define CALLER ((const char *)__builtin_return_address(0))
extern const char __executable_start[];

/* `addr2line -fie riffle_faulty` makes sense of the place in the log. */
static bool strikes_at(const char *function, const char *place) {
    char detail[32];
    snprintf(detail, sizeof detail, "%#tx", place - 1 - __executable_start);
    return fault_strikes(function, detail);
}

static bool is_refused(const char *function, const char *place) {
    if (!fault_is_among(MEMORY | EXHAUSTED) || !strikes_at(function, place)) return false;
    errno = ENOMEM;
    return true;
}

#define WRAP(type, function, parameters, arguments, failure)                                       \
    type __real_##function parameters;                                                             \
    type __wrap_##function parameters {                                                            \
        return is_refused(#function, CALLER) ? (failure) : __real_##function arguments;            \
    }

WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), NULL)
WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), NULL)
WRAP(char *, strdup, (const char *text), (text), NULL)
WRAP(char *, strndup, (const char *text, size_t most), (text, most), NULL)
WRAP(void *, mmap, (void *at, size_t size, int access, int flags, int file, off_t offset),
     (at, size, access, flags, file, offset), MAP_FAILED)
WRAP(FILE *, open_memstream, (char **text, size_t *size), (text, size), NULL)
WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*body)(void *), void *context),
     (thread, attributes, body, context), ENOMEM)
WRAP(void *, libdeflate_alloc_compressor, (int level), (level), NULL)
WRAP(void *, libdeflate_alloc_decompressor, (void), (), NULL)
WRAP(void *, ZSTD_createCCtx, (void), (), NULL)
WRAP(void *, ZSTD_createDCtx, (void), (), NULL)

int __wrap_asprintf(char **text, const char *format, ...) {
    if (is_refused("asprintf", CALLER)) return -1;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

/* An arena seldom needs a new block, so failing calloc alone would reach few of its callers. */

__typeof__(rf_arena_alloc) __real_rf_arena_alloc;
__typeof__(rf_arena_copy) __real_rf_arena_copy;
__typeof__(rf_arena_grow) __real_rf_arena_grow;

static bool is_new(const char *place) {
    static const char *_Atomic seen[MOST_PLACES];
    for (uintptr_t slot = (uintptr_t)place;; slot++) {
        const char *found = NULL;
        if (atomic_compare_exchange_strong(&seen[slot % MOST_PLACES], &found, place)) return true;
        if (found == place) return false;
    }
}

static void raise_if_struck(rf_arena *arena, const char *place) {
    if (fault_is_among(ARENA) && is_new(place) && strikes_at("arena", place))
        rf_raise(arena, RF_ERR_MEMORY, (rf_pos){0}, "out of memory");
}

void *__wrap_rf_arena_alloc(rf_arena *arena, size_t count, size_t size) {
    raise_if_struck(arena, CALLER);
    return __real_rf_arena_alloc(arena, count, size);
}

void *__wrap_rf_arena_copy(rf_arena *arena, const void *bytes, size_t size) {
    raise_if_struck(arena, CALLER);
    return __real_rf_arena_copy(arena, bytes, size);
}

void *__wrap_rf_arena_grow(rf_arena *arena, void *items, int count, int *capacity, size_t size) {
    if (count >= *capacity) raise_if_struck(arena, CALLER);
    return __real_rf_arena_grow(arena, items, count, capacity, size);
}

char *__wrap_rf_arena_printf(rf_arena *arena, const char *format, ...) {
    raise_if_struck(arena, CALLER);
    char text[1 << 16]; /* not on the heap, since the copy may raise */
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (length < 0 || length >= (int)sizeof text) abort();
    return __real_rf_arena_copy(arena, text, (size_t)length);
}

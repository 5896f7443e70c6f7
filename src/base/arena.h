/* src/base/arena.h: memory that is freed all at once, and failure by unwinding.
 * Code that owns nothing but arena memory (the language, the graph, the planner) runs inside
 * rf_arena_guard and fails by raising. Allocation raises too, so it needs a guard and never
 * returns NULL. Use an arena from one thread. */
#ifndef RF_BASE_ARENA_H
#define RF_BASE_ARENA_H
#include "base/error.h"

#include <stddef.h>

/* Start as {0}. */
typedef struct {
    struct rf_arena_block *blocks;
    struct rf_arena_trap *trap;
    size_t bytes, most_bytes; /* in all blocks; and the limit on that, or 0 */
    const rf_pos *blamed;     /* for going past the limit */
} rf_arena;

void rf_arena_free(rf_arena *arena);

/* Calls body(context) and returns err->status, which holds what it raised. Guards nest. */
rf_status rf_arena_guard(rf_arena *arena, void (*body)(void *), void *context, rf_error *err);
/* A guard for work whose size a job decides: past 1 GiB more it raises, at what `at` then holds. */
rf_status rf_arena_guard_planning(rf_arena *arena, const rf_pos *at, void (*body)(void *),
                                  void *context, rf_error *err);
/* Leaves for the innermost guard. A zero `at` gives a message with no location. */
_Noreturn void rf_raise(rf_arena *arena, rf_status status, rf_pos at, const char *fmt, ...)
    RF_PRINTF(4, 5);
#define RF_RAISE_IO(arena, ...) rf_raise(arena, RF_ERR_IO, (rf_pos){0}, __VA_ARGS__)
#define RF_RAISE_IO_AS(arena, cause, ...)                                                          \
    rf_raise(arena, RF_BECAUSE(RF_ERR_IO, cause), (rf_pos){0}, __VA_ARGS__)
/* Raises the failure of a call that returned a status, placed at `at` if it has no place yet. */
_Noreturn void rf_reraise(rf_arena *arena, const rf_error *cause, rf_pos at);

void *rf_arena_alloc(rf_arena *arena, size_t count, size_t size);     /* zeroed */
void *rf_arena_copy(rf_arena *arena, const void *bytes, size_t size); /* with a NUL after it */
char *rf_arena_printf(rf_arena *arena, const char *fmt, ...) RF_PRINTF(2, 3);
#define RF_NEW(arena, type, count) ((type *)rf_arena_alloc(arena, (size_t)(count), sizeof(type)))

/* A growing array in an arena. Start as {0}. RF_PUSH evaluates `list` several times, and the
 * value must not itself push to that list. A push that raises leaves the list usable. */
#define RF_LIST(type)                                                                              \
    struct {                                                                                       \
        type *at;                                                                                  \
        int count, capacity;                                                                       \
    }
#define RF_PUSH(arena, list, ...)                                                                  \
    ((list).at =                                                                                   \
         rf_arena_grow(arena, (list).at, (list).count, &(list).capacity, sizeof((list).at[0])),    \
     (list).at[(list).count] = (__VA_ARGS__), (list).count++)
void *rf_arena_grow(rf_arena *arena, void *items, int count, int *capacity, size_t size);
#endif

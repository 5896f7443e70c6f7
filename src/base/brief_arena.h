/* src/base/brief_arena.h: memory for one step of the work that goes on in an arena. */
#ifndef RF_BASE_BRIEF_ARENA_H
#define RF_BASE_BRIEF_ARENA_H
#include "base/arena.h"

/* Inside a guard of `arena`, calls `body` with a second arena that is freed when that returns or
 * raises. Raising in either leaves for that guard. */
void rf_with_brief_arena(rf_arena *arena, void (*body)(void *context, rf_arena *brief),
                         void *context);
#endif

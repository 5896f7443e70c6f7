#include "graph/check_message.h"

#include "base/format.h"

const char *rf_check_message_text(rf_arena *arena, const char *message,
                                  const rf_scalar details[2]) {
    for (const char *at = strchr(message, '{'); at; at = strchr(at + 1, '{')) {
        if ((at[1] != '0' && at[1] != '1') || at[2] != '}') continue;
        rf_scalar detail = details[at[1] - '0'];
        return rf_arena_printf(arena, "%.*s%s%s", (int)(at - message), message,
                               detail.dtype == RF_DTYPE_COUNT ? "?"
                                                              : rf_format_scalar(arena, detail),
                               rf_check_message_text(arena, at + 3, details));
    }
    return message;
}

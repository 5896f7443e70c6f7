#include "graph/check_message.h"

#include "base/format.h"

#include <stdio.h>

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

rf_cause rf_check_cause(const char *message) {
    static const struct {
        const char *phrase;
        rf_cause cause;
    } causes[] = {
        {"index {0} is out of range", RF_CAUSE_INDEX},
        {"key {0} is out of range", RF_CAUSE_INDEX},
        {"division by zero", RF_CAUSE_ZERO_DIVISION},
        {"sum to zero", RF_CAUSE_ZERO_DIVISION},
        {"overflows", RF_CAUSE_OVERFLOW},
        {"{0} is out of bounds for", RF_CAUSE_OVERFLOW},
        {RF_QUOTE_MARK " is out of bounds for", RF_CAUSE_OVERFLOW},
        {"limited to 64 bits", RF_CAUSE_OVERFLOW},
        {"too large for an int", RF_CAUSE_OVERFLOW},
    };
    for (size_t i = 0; i < sizeof causes / sizeof causes[0]; i++)
        if (strstr(message, causes[i].phrase)) return causes[i].cause;
    return RF_CAUSE_NONE;
}

rf_quote rf_quote_of(const uint64_t words[RF_QUOTED_WORDS]) {
    const unsigned char *bytes = (const unsigned char *)words;
    size_t most = sizeof *words * RF_QUOTED_WORDS, size = strnlen((const char *)bytes, most);
    bool is_cut = size == most;
    while (is_cut && --size > 0 && (bytes[size] & 0xC0) == 0x80) continue;
    rf_quote quote = {"'"};
    char *end = quote.text + 1;
    for (size_t i = 0; i < size; i++)
        end += snprintf(end, 5, bytes[i] < ' ' || bytes[i] == 0x7F ? "\\x%02x" : "%c", bytes[i]);
    stpcpy(end, is_cut ? "...'" : "'");
    return quote;
}

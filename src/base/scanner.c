#include "base/scanner.h"

#include <string.h>

void rf_scan_refuse(const rf_scanner *s) {
    if (s->at == s->end) RF_RAISE_IO(s->arena, "it is cut short");
    RF_RAISE_IO(s->arena, "it makes no sense at byte %td", s->at - s->start);
}

bool rf_scan_takes(rf_scanner *s, const char *bytes) {
    size_t length = strlen(bytes);
    if ((size_t)(s->end - s->at) < length || memcmp(s->at, bytes, length) != 0) return false;
    s->at += length;
    return true;
}

void rf_scan_expect(rf_scanner *s, const char *bytes) {
    if (!rf_scan_takes(s, bytes)) rf_scan_refuse(s);
}

int64_t rf_scan_number(rf_scanner *s) {
    rf_scan_expect(s, " ");
    int64_t sign = rf_scan_takes(s, "-") ? -1 : 1, value = 0;
    const char *first = s->at;
    for (; s->at < s->end && *s->at >= '0' && *s->at <= '9'; s->at++)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, sign * (*s->at - '0'), &value))
            rf_scan_refuse(s);
    if (s->at == first) rf_scan_refuse(s);
    return value;
}

const char *rf_scan_text(rf_scanner *s, size_t *size) {
    int64_t length = rf_scan_number(s);
    rf_scan_expect(s, ":");
    if (length < 0 || length > s->end - s->at) RF_RAISE_IO(s->arena, "it is cut short");
    *size = (size_t)length;
    s->at += length;
    return rf_arena_copy(s->arena, s->at - length, *size);
}

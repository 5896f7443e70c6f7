/* src/kernels/text/characters.h: strings as characters, which are bytes or code points. As with
 * Python's surrogateescape, a byte that is no part of valid UTF-8 is a character of its own. */
#ifndef RF_KERNELS_TEXT_CHARACTERS_H
#define RF_KERNELS_TEXT_CHARACTERS_H
#include "base/prelude.h"

enum { RF_ESCAPED_BYTE = 0xDC00 }; /* plus such a byte */

typedef struct {
    const uint8_t *at, *end;
    bool is_utf8;
} rf_chars;

/* Counts all the bytes that it is given, and keeps those that it has room for. */
typedef struct {
    uint8_t *bytes;
    int64_t room, count;
} rf_text_writer;

/* A loop over a block has a fixed length, so that it vectorises. */
enum { RF_TEXT_BLOCK = 16 };

RF_INLINE uint8_t rf_bits_in_block(const uint8_t *block) {
    uint8_t bits = 0;
    for (int i = 0; i < RF_TEXT_BLOCK; i++) bits |= block[i];
    return bits;
}

/* Whether the string starts with a whole block in which each byte is a character. */
RF_INLINE bool rf_has_plain_block(rf_chars s) {
    return s.end - s.at >= RF_TEXT_BLOCK && (!s.is_utf8 || rf_bits_in_block(s.at) < 0x80);
}

RF_INLINE rf_chars rf_chars_of(const uint8_t *padded, int64_t width, bool is_utf8) {
    rf_chars s = {padded, padded + width, is_utf8};
    while (s.end - s.at >= RF_TEXT_BLOCK && !rf_bits_in_block(s.end - RF_TEXT_BLOCK))
        s.end -= RF_TEXT_BLOCK;
    while (s.end > s.at && !s.end[-1]) s.end--;
    return s;
}

/* The code point, times 8, plus how many bytes it takes. */
RF_COLD int32_t rf_decode_beyond_ascii(const uint8_t *at, const uint8_t *end) {
    int32_t lead = at[0], escaped = (RF_ESCAPED_BYTE + lead) * 8 + 1;
    int size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC2 || lead > 0xF4 || end - at < size) return escaped;
    int32_t point = lead & 0x7F >> size;
    for (int i = 1; i < size; i++) {
        if ((at[i] & 0xC0) != 0x80) return escaped;
        point = point << 6 | (at[i] & 0x3F);
    }
    bool is_overlong = point < (size == 4 ? 0x10000 : size == 3 ? 0x800 : 0x80);
    bool is_surrogate = point >= 0xD800 && point < 0xE000;
    return is_overlong || is_surrogate || point > 0x10FFFF ? escaped : point * 8 + size;
}

/* These two take a character off a string that is not empty. */
RF_INLINE int32_t rf_take_first(rf_chars *s) {
    if (!s->is_utf8 || *s->at < 0x80) return *s->at++;
    int32_t decoded = rf_decode_beyond_ascii(s->at, s->end);
    s->at += decoded & 7;
    return decoded >> 3;
}

RF_INLINE int32_t rf_take_last(rf_chars *s) {
    if (!s->is_utf8 || s->end[-1] < 0x80) return *--s->end;
    const uint8_t *lead = s->end - 1;
    while (lead > s->at && s->end - lead < 4 && (*lead & 0xC0) == 0x80) lead--;
    int32_t decoded = rf_decode_beyond_ascii(lead, s->end);
    if (lead + (decoded & 7) != s->end) return RF_ESCAPED_BYTE + *--s->end;
    s->end = lead;
    return decoded >> 3;
}

/* Takes up to that many characters off the front, and returns how many there were. */
RF_INLINE int64_t rf_skip_characters(rf_chars *s, int64_t most) {
    int64_t count = 0;
    if (!s->is_utf8) s->at += count = RF_MAX(RF_MIN(most, s->end - s->at), 0);
    while (count < most && s->at < s->end) {
        for (; most - count >= RF_TEXT_BLOCK && rf_has_plain_block(*s); count += RF_TEXT_BLOCK)
            s->at += RF_TEXT_BLOCK;
        for (int64_t end = RF_MIN(most, count + RF_TEXT_BLOCK); count < end && s->at < s->end;
             count++)
            rf_take_first(s);
    }
    return count;
}

RF_INLINE int64_t rf_count_characters(rf_chars s) { return rf_skip_characters(&s, s.end - s.at); }

RF_INLINE bool rf_begins_with(rf_chars s, rf_chars part) {
    if (s.end - s.at < part.end - part.at) return false;
    while (part.at < part.end)
        if (*s.at++ != *part.at++) return false;
    return true;
}

/* Takes off the front some characters at which `part` cannot begin, and returns how many. */
RF_INLINE int64_t rf_skip_to_start_of(rf_chars *s, rf_chars part) {
    const uint8_t *from = s->at, limit = s->is_utf8 ? 0x7F : 0xFF;
    if (part.at == part.end) return 0;
    while (s->at < s->end && *s->at != *part.at && *s->at <= limit) s->at++;
    return s->at - from;
}

RF_INLINE void rf_write_byte(rf_text_writer *w, int32_t byte) {
    if (w->count < w->room) w->bytes[w->count] = (uint8_t)byte;
    w->count++;
}

RF_INLINE void rf_write_bytes(rf_text_writer *w, const uint8_t *at, const uint8_t *end) {
    int64_t kept = RF_MIN(end - at, w->room - w->count);
#ifdef __CUDACC_RTC__
    for (int64_t i = 0; i < kept; i++) w->bytes[w->count + i] = at[i];
#else
    if (kept > 0) __builtin_memcpy(w->bytes + w->count, at, (uint64_t)kept);
#endif
    w->count += end - at;
}

RF_INLINE void rf_write_utf8(rf_text_writer *w, int32_t point) {
    if (point < 0x80 || (point & ~0xFF) == RF_ESCAPED_BYTE) {
        rf_write_byte(w, point & 0xFF);
        return;
    }
    int following = point >= 0x10000 ? 3 : point >= 0x800 ? 2 : 1;
    rf_write_byte(w, 0xFF80 >> following | point >> 6 * following);
    while (following--) rf_write_byte(w, 0x80 | (point >> 6 * following & 0x3F));
}
#endif

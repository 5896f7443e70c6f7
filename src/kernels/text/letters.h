/* src/kernels/text/letters.h: case and white space, as Python's bytes and str have them. */
#ifndef RF_KERNELS_TEXT_LETTERS_H
#define RF_KERNELS_TEXT_LETTERS_H
#include "kernels/text/characters.h"
#include "kernels/text/unicode_tables.h"

enum { RF_CAPITAL_SIGMA = 0x3A3, RF_FINAL_SIGMA = 0x3C2 };

/* The last row that starts with no more than the point; or the first. */
RF_COLD int rf_find_row(const void *table, int rows, int columns, int32_t point) {
    int low = 0;
    for (int high = rows - 1; low < high;) {
        int middle = (low + high + 1) / 2;
        if (((const int32_t *)table)[(int64_t)middle * columns] <= point)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}
#define RF_ROW_OF(table, point)                                                                    \
    (table)[rf_find_row(table, sizeof(table) / sizeof *(table), sizeof *(table) / 4, point)]

RF_INLINE bool rf_row_covers(const int32_t *row, int32_t point) {
    return row[0] <= point && point <= row[1];
}

RF_INLINE bool rf_is_space(int32_t point, bool is_utf8) {
    if (point == ' ' || (point >= '\t' && point <= '\r')) return true;
    return is_utf8 && (point < ' ' || point >= 0x80) &&
           rf_row_covers(RF_ROW_OF(rf_spaces, point), point);
}

/* Whether a letter is next to the string's start or end, but for accents and the like. */
RF_COLD bool rf_has_letter_at(rf_chars s, bool at_end) {
    while (s.at < s.end) {
        int32_t point = at_end ? rf_take_last(&s) : rf_take_first(&s);
        if (!rf_row_covers(RF_ROW_OF(rf_case_ignorable, point), point))
            return rf_row_covers(RF_ROW_OF(rf_cased, point), point);
    }
    return false;
}

RF_INLINE void rf_write_in_case(rf_text_writer *w, int32_t point, bool is_upper) {
    const int32_t *several =
        is_upper ? RF_ROW_OF(rf_to_several_upper, point) : RF_ROW_OF(rf_to_several_lower, point);
    if (several[0] == point) {
        for (int i = 1; i < 4 && several[i]; i++) rf_write_utf8(w, several[i]);
        return;
    }
    const int32_t *run = is_upper ? RF_ROW_OF(rf_to_upper, point) : RF_ROW_OF(rf_to_lower, point);
    bool changes = rf_row_covers(run, point) && (point - run[0]) % run[2] == 0;
    rf_write_utf8(w, changes ? point + run[3] : point);
}

RF_INLINE uint8_t rf_in_ascii_case(uint8_t byte, bool is_upper) {
    return (uint8_t)(byte - (is_upper ? 'a' : 'A')) < 26 ? byte ^ 32 : byte;
}

/* Takes one character off s, which began at `start`. */
RF_INLINE void rf_change_first_case(rf_text_writer *w, const uint8_t *start, rf_chars *s,
                                    bool is_upper) {
    rf_chars before = {start, s->at, true};
    int32_t point = rf_take_first(s);
    if (point < 0x80 || !s->is_utf8)
        rf_write_byte(w, rf_in_ascii_case((uint8_t)point, is_upper));
    else if (!is_upper && point == RF_CAPITAL_SIGMA && rf_has_letter_at(before, true) &&
             !rf_has_letter_at(*s, false))
        rf_write_utf8(w, RF_FINAL_SIGMA);
    else
        rf_write_in_case(w, point, is_upper);
}

RF_INLINE void rf_change_case(rf_text_writer *w, rf_chars s, bool is_upper) {
    const uint8_t *start = s.at;
    while (s.at < s.end) {
        for (; rf_has_plain_block(s); s.at += RF_TEXT_BLOCK) {
            uint8_t block[RF_TEXT_BLOCK];
            for (int i = 0; i < RF_TEXT_BLOCK; i++) block[i] = rf_in_ascii_case(s.at[i], is_upper);
            rf_write_bytes(w, block, block + RF_TEXT_BLOCK);
        }
        for (int i = 0; i < RF_TEXT_BLOCK && s.at < s.end; i++)
            rf_change_first_case(w, start, &s, is_upper);
    }
}

/* Whether the character is one of those; or with `spaces`, white space. */
RF_INLINE bool rf_is_stripped(int32_t point, rf_chars among, bool spaces) {
    if (spaces) return rf_is_space(point, among.is_utf8);
    while (among.at < among.end)
        if (rf_take_first(&among) == point) return true;
    return false;
}

RF_INLINE rf_chars rf_strip_start(rf_chars s, rf_chars among, bool spaces) {
    for (rf_chars rest = s; s.at < s.end && rf_is_stripped(rf_take_first(&rest), among, spaces);)
        s = rest;
    return s;
}

/* As in NumPy, a zero among white space at the end goes with it. */
RF_INLINE rf_chars rf_strip_end(rf_chars s, rf_chars among, bool spaces) {
    for (rf_chars rest = s; s.at < s.end; s = rest) {
        int32_t point = rf_take_last(&rest);
        if (!rf_is_stripped(point, among, spaces) && (point || !spaces)) break;
    }
    return s;
}
#endif

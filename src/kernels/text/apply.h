/* src/kernels/text/apply.h: the operations of math/text_op.h on one string, with NumPy's answers.
 * This folder is compiled as C and by NVRTC. */
#ifndef RF_KERNELS_TEXT_APPLY_H
#define RF_KERNELS_TEXT_APPLY_H
#include "kernels/text/letters.h"
#include "kernels/text/parse.h"
#include "kernels/text/print.h"

/* The bytes in one line of each operand and of the result. */
typedef struct {
    int64_t string, arguments, result;
    bool gives_number;
} rf_text_widths;

RF_INLINE uint64_t rf_little_endian(const uint8_t *bytes, int64_t size) {
    uint64_t value = 0;
    for (int i = 0; i < size; i++) value |= (uint64_t)bytes[i] << 8 * i;
    return value;
}

RF_INLINE int64_t rf_text_number(const uint8_t *arguments, int64_t index) {
    return (int64_t)rf_little_endian(arguments + 1 + 8 * index, 8);
}

/* One of the `count` strings that follow so many numbers. */
RF_INLINE rf_chars rf_text_argument(const uint8_t *arguments, int64_t width, int64_t numbers,
                                    int index, int count) {
    int64_t each = (width - 1 - 8 * numbers) / count;
    return rf_chars_of(arguments + 1 + 8 * numbers + index * each, each,
                       arguments[0] & RF_TEXT_IS_UTF8);
}

/* Within s[start:end]. */
RF_INLINE int64_t rf_search_string(rf_text_op op, rf_chars s, rf_chars part, int64_t start,
                                   int64_t end) {
    int64_t found = op == RF_TEXT_FIND || op == RF_TEXT_RFIND ? -1 : 0, size = part.end - part.at;
    int64_t length = start < 0 || end < 0 ? rf_count_characters(s) : 0;
    if (start < 0) start = RF_MAX(start + length, 0);
    if (end < 0) end = RF_MAX(end + length, 0);
    if (end < start || rf_skip_characters(&s, start) < start) return found;
    if (end - start < s.end - s.at) {
        rf_chars rest = s;
        rf_skip_characters(&rest, end - start);
        s.end = rest.at;
    }
    if (op == RF_TEXT_ENDS_WITH && s.end - s.at > size) s.at = s.end - size;
    if (op == RF_TEXT_STARTS_WITH || op == RF_TEXT_ENDS_WITH) return rf_begins_with(s, part);
    for (int64_t place = start; s.end - s.at >= size; place++) {
        place += rf_skip_to_start_of(&s, part);
        bool is_here = rf_begins_with(s, part);
        if (is_here) found = op == RF_TEXT_COUNT ? found + 1 : place;
        if (s.at == s.end || (is_here && op == RF_TEXT_FIND)) break;
        if (is_here && op == RF_TEXT_COUNT && size)
            s.at += size;
        else
            rf_take_first(&s);
    }
    return found;
}

RF_INLINE void rf_replace_in_string(rf_text_writer *w, rf_chars s, rf_chars old,
                                    rf_chars replacement, int64_t count) {
    int64_t size = old.end - old.at;
    const uint8_t *unwritten = s.at;
    while (count && s.end - s.at >= size) {
        rf_skip_to_start_of(&s, old);
        bool is_here = rf_begins_with(s, old);
        if (is_here) {
            rf_write_bytes(w, unwritten, s.at);
            rf_write_bytes(w, replacement.at, replacement.end);
            unwritten = s.at += size;
            count -= count > 0;
        }
        if (s.at == s.end) break;
        if (!is_here || !size) rf_take_first(&s);
    }
    rf_write_bytes(w, unwritten, s.end);
}

RF_INLINE void rf_parse_string(rf_text_op op, rf_chars s, const uint8_t *arguments,
                               uint64_t *words) {
    rf_chars bare = rf_strip_end(rf_strip_start(s, s, true), s, true);
    rf_parse_outcome outcome =
        op == RF_TEXT_PARSE_FLOAT
            ? rf_parse_float(bare, words + RF_PARSED_BITS)
            : rf_parse_integer(bare, rf_text_number(arguments, 0),
                               (uint64_t)rf_text_number(arguments, 1), words + RF_PARSED_BITS);
    words[RF_PARSED_OUTCOME] = outcome;
    for (int i = RF_PARSED_QUOTE; i < RF_PARSED_WORDS; i++) {
        int64_t size = outcome == RF_IS_NUMBER ? 0 : RF_MIN(s.end - s.at, 8);
        words[i] = rf_little_endian(s.at, size);
        s.at += size;
    }
}

RF_INLINE void rf_write_result(rf_text_op op, rf_text_writer *w, rf_chars s,
                               const uint8_t *arguments, rf_text_widths widths) {
    bool spaces = arguments[0] & RF_TEXT_STRIPS_SPACES;
    if (op == RF_TEXT_LOWER || op == RF_TEXT_UPPER) {
        rf_change_case(w, s, op == RF_TEXT_UPPER);
    } else if (op == RF_TEXT_REPLACE) {
        rf_replace_in_string(w, s, rf_text_argument(arguments, widths.arguments, 1, 0, 2),
                             rf_text_argument(arguments, widths.arguments, 1, 1, 2),
                             rf_text_number(arguments, 0));
    } else if (op == RF_TEXT_CUT) {
        const uint8_t *start = s.at;
        rf_skip_characters(&s, rf_text_number(arguments, 0));
        rf_write_bytes(w, start, s.at);
    } else if (op == RF_TEXT_PRINT_FLOAT) {
        rf_print_float(w, rf_little_endian(s.at, widths.string), widths.string);
    } else if (op == RF_TEXT_PRINT_SIGNED || op == RF_TEXT_PRINT_UNSIGNED) {
        rf_print_integer(w, rf_little_endian(s.at, widths.string), op == RF_TEXT_PRINT_SIGNED);
    } else {
        rf_chars other = rf_text_argument(arguments, widths.arguments, 0, 0, 1);
        if (op == RF_TEXT_STRIP || op == RF_TEXT_LSTRIP) s = rf_strip_start(s, other, spaces);
        if (op == RF_TEXT_STRIP || op == RF_TEXT_RSTRIP) s = rf_strip_end(s, other, spaces);
        rf_write_bytes(w, s.at, s.end);
        if (op == RF_TEXT_ADD) rf_write_bytes(w, other.at, other.end);
    }
}

/* On one line of the arrays. A constant `op` leaves only its own code. */
RF_INLINE void rf_text_apply(rf_text_op op, rf_text_widths widths, const void *strings,
                             const void *all_arguments, void *results, int64_t line) {
    const uint8_t *arguments = (const uint8_t *)all_arguments + line * widths.arguments;
    rf_chars s = rf_chars_of((const uint8_t *)strings + line * widths.string, widths.string,
                             arguments[0] & RF_TEXT_IS_UTF8);
    if (op == RF_TEXT_LENGTH) {
        ((int64_t *)results)[line] = rf_count_characters(s);
    } else if (op <= RF_TEXT_ENDS_WITH) {
        ((int64_t *)results)[line] =
            rf_search_string(op, s, rf_text_argument(arguments, widths.arguments, 2, 0, 1),
                             rf_text_number(arguments, 0), rf_text_number(arguments, 1));
    } else if (op == RF_TEXT_PARSE_INTEGER || op == RF_TEXT_PARSE_FLOAT) {
        rf_parse_string(op, s, arguments, (uint64_t *)results + line * RF_PARSED_WORDS);
    } else {
        rf_text_writer w = {(uint8_t *)results + line * widths.result,
                            widths.gives_number ? 0 : widths.result, 0};
        rf_write_result(op, &w, s, arguments, widths);
        for (int64_t i = w.count; i < w.room; i++) w.bytes[i] = 0;
        if (widths.gives_number) ((int64_t *)results)[line] = w.count;
    }
}
#endif

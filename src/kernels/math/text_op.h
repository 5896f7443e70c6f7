/* src/kernels/math/text_op.h: what a step can do with each string. kernels/text defines them.
 *
 * Each takes a string, which is padded with zeros, and a line of bytes with its other arguments:
 * one of flags, then some little-endian int64, and then any more strings, padded to equal widths.
 */
#ifndef RF_KERNELS_MATH_TEXT_OP_H
#define RF_KERNELS_MATH_TEXT_OP_H

/* X(enumerator, name, how many int64, result). Checkpoints store the names, so they stay.
 * The result 'n' is an int64. 's' is a string, cut or padded to the line; or if that is of int64,
 * how many bytes it has. 'p' is RF_PARSED_WORDS of uint64. */
#define RF_TEXT_OPS(X)                                                                             \
    X(RF_TEXT_LENGTH, str_len, 0, 'n')                                                             \
    X(RF_TEXT_FIND, find, 2, 'n') /* these five take start, end and a string */                    \
    X(RF_TEXT_RFIND, rfind, 2, 'n')                                                                \
    X(RF_TEXT_COUNT, count, 2, 'n')                                                                \
    X(RF_TEXT_STARTS_WITH, startswith, 2, 'n')                                                     \
    X(RF_TEXT_ENDS_WITH, endswith, 2, 'n')                                                         \
    X(RF_TEXT_LOWER, lower, 0, 's')                                                                \
    X(RF_TEXT_UPPER, upper, 0, 's')                                                                \
    X(RF_TEXT_STRIP, strip, 0,                                                                     \
      's') /* these three take the characters, unless a flag says spaces */                        \
    X(RF_TEXT_LSTRIP, lstrip, 0, 's')                                                              \
    X(RF_TEXT_RSTRIP, rstrip, 0, 's')                                                              \
    X(RF_TEXT_REPLACE, replace, 1, 's') /* count, old, new */                                      \
    X(RF_TEXT_ADD, add, 0, 's')                                                                    \
    X(RF_TEXT_CUT, cut, 1, 's')                     /* to so many characters */                    \
    X(RF_TEXT_PARSE_INTEGER, parse_integer, 2, 'p') /* the least; and the most, as a uint64 */     \
    X(RF_TEXT_PARSE_FLOAT, parse_float, 0, 'p')                                                    \
    /* In place of a string, these take one int64, uint64 or float. */                             \
    X(RF_TEXT_PRINT_SIGNED, print_signed, 0, 's')                                                  \
    X(RF_TEXT_PRINT_UNSIGNED, print_unsigned, 0, 's')                                              \
    X(RF_TEXT_PRINT_FLOAT, print_float, 0, 's')

#define RF_X(enumerator, name, numbers, result) enumerator,
typedef enum { RF_TEXT_OPS(RF_X) RF_TEXT_OP_COUNT } rf_text_op;
#undef RF_X

enum { RF_TEXT_IS_UTF8 = 1, RF_TEXT_STRIPS_SPACES = 2 }; /* the flags */

/* The number's bits, an rf_parse_outcome, and after a failure the string's first bytes. */
enum { RF_PARSED_BITS, RF_PARSED_OUTCOME, RF_PARSED_QUOTE, RF_PARSED_WORDS = RF_PARSED_QUOTE + 4 };
typedef enum { RF_IS_NUMBER, RF_IS_NO_NUMBER, RF_IS_OUT_OF_BOUNDS } rf_parse_outcome;

#ifndef __CUDACC_RTC__
typedef struct {
    const char *name;
    int numbers;
    char result;
} rf_text_op_info;

static inline rf_text_op_info rf_text_op_describe(rf_text_op op) {
#define RF_X(enumerator, name, numbers, result) {#name, numbers, result},
    static const rf_text_op_info all[] = {RF_TEXT_OPS(RF_X)};
#undef RF_X
    return all[op];
}
#endif
#endif

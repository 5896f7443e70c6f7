"""Writes src/kernels/text/unicode_tables.h from what Python's str does.

python tests/tools/unicode_tables.py > src/kernels/text/unicode_tables.h
"""

import sys
import textwrap
import unicodedata

CHARACTERS = [chr(point) for point in range(0x80, sys.maxunicode + 1)]


def table(name, comment, rows):
    items = " ".join("{" + ",".join(str(number) for number in row) + "}," for row in rows)
    lines = textwrap.fill(items, 100, initial_indent="    ", subsequent_indent="    ")
    return f"/* {comment} */\nRF_TABLE int32_t rf_{name}[][{len(rows[0])}] = {{\n{lines}\n}};\n"


def shifts(convert):
    runs = []
    for character in CHARACTERS:
        point, changed = ord(character), convert(character)
        if changed == character or len(changed) > 1:
            continue
        shift = ord(changed) - point
        if runs and runs[-1][3] == shift:
            first, last, step, _ = runs[-1]
            if point - last == step or (first == last and point - last == 2):
                runs[-1] = [first, point, point - last, shift]
                continue
        runs.append([point, point, 1, shift])
    return runs


def expansions(convert):
    return [[ord(c), *map(ord, convert(c).ljust(3, "\0"))] for c in CHARACTERS if convert(c)[1:]]


def ranges(holds):
    runs = []
    for point in range(sys.maxunicode + 1):
        if not holds(chr(point)):
            continue
        if runs and runs[-1][1] == point - 1:
            runs[-1][1] = point
        else:
            runs.append([point, point])
    return runs


def ends_word_after(text):
    return (text + "\N{GREEK CAPITAL LETTER SIGMA}").lower()[-1] == "\u03c2"


def is_ignored(character):
    return ends_word_after("A" + character) and not ends_word_after(character)


def header():
    runs = "first, last, step, and what is added to each."
    tables = [
        table("to_lower", f"Capitals beyond ASCII: {runs}", shifts(str.lower)),
        table("to_upper", f"Small letters beyond ASCII: {runs}", shifts(str.upper)),
        table("to_several_lower", "A character, and up to three.", expansions(str.lower)),
        table("to_several_upper", "Likewise.", expansions(str.upper)),
        table("cased", "First and last, of those that have a case.", ranges(ends_word_after)),
        table("case_ignorable", "Likewise, of accents and the like.", ranges(is_ignored)),
        table("spaces", "Likewise, of white space.", ranges(str.isspace)),
    ]
    return f"""\
/* src/kernels/text/unicode_tables.h: the output of tests/tools/unicode_tables.py. Do not edit.
 * From Unicode {unicodedata.unidata_version}. The rows of each table ascend. */
#ifndef RF_KERNELS_TEXT_UNICODE_TABLES_H
#define RF_KERNELS_TEXT_UNICODE_TABLES_H
#include "base/prelude.h"

/* clang-format off */
{"".join(tables)}/* clang-format on */
#endif
"""


if __name__ == "__main__":
    print(header(), end="")

"""Random jobs on strings. Each statement makes strings of its numbers, and gives numbers again."""

from random_statements import Vocabulary

_LONG = '"1 " * 60'  # among enough short ones, this makes them uneven


def _strings(array):
    short = f"{{{array}}}.astype(int8).astype(str)"
    return [short, f"where({{{array}}} == 1, {_LONG}, {short})"]


TEXT_FIELDS = {
    "text": _strings("a"),
    "other_text": _strings("b"),
    "listed_text": _strings("list"),
    "part": ['"1"', '"-"', '""', '"1 1"', '"É"'],
    "changed": [
        "strings.replace({text}, {part}, '<ß>', {n})",
        "strings.upper(strings.strip({text} + ' aé', {part}))",
        "strings.lower({part} + {text} + {other_text})",
    ],
}

TEXT = Vocabulary(
    sources=["wild", "tame", "small", "digit", "int16", "matrix"],
    on_the_same_rows=[
        "{a}.astype(str).astype({a}.dtype)",
        'strings.replace({text}, " ", "").astype(float64)',
        "strings.str_len({changed})",
        "strings.find({changed}, {part}, {n})",
        "strings.count({text}, {other_text})",
        "strings.endswith({text}, {other_text})",
        "{text} {order} {other_text}",
        "isin({text}, {listed_text})",
        "argsort({changed}, axis={axis})",
        "searchsorted(sort({listed_text}), {text})",
    ],
    on_new_rows=[
        "strings.str_len(unique({changed}))",
        "strings.rfind(concatenate([{text}[{mask}], {other_text}]), {part})",
    ],
    reductions=["sum(strings.str_len({text}), axis={axes})"],
)

"""A wrong job is refused with exit code 2, its place, a caret and what to write instead."""

import re

import numpy as np
import pytest

pytestmark = pytest.mark.quick

PRELUDE = """src, out = open("in.h5"), create("out.h5")
x, n, pos = src["x"], src["n"], src["pos"]
"""

# name: (line 3 of the job, with the caret due somewhere within «», patterns for the message)
TRAPS = {
    "and": ("y = «(x > 0) and (x < 1)»", "&"),
    "or": ("y = «(x > 0) or (x < 1)»", r"\|"),
    "not": ("y = «not x > 0»", "~"),
    "chained comparison": ("y = «0 < x < 1»", "&"),
    "& binding tighter": ("y = «n > 0 & n < 5»", r"\("),
    "min of two": ("y = «min(x, n)»", "minimum"),
    "max of two": ("y = «max(x, 0)»", "maximum", "axis="),
    "assert on an array": ('«assert x > 0», "positive"', r"\ball\b"),
}
SYNTAX = {
    "unclosed bracket": ("y = «(x + 1 »", r"\(|\)"),
    "mismatched bracket": ("y = x«[0)»", r"\]|\["),
    "unclosed string": ('y = «"abc »', "string|quote"),
    "stray character": ("y = x «$» 2", r"\$|character"),
    "missing operand": ("y = x + «*» 2", "expected|unexpected"),
    "bad number": ("y = «1.2.3»", "number|expected"),
    "indentation": ("«  y» = x", "indent"),
    "positional after keyword": ("y = sum(axis=0, «x»)", "keyword"),
    "assignment to a call": ("«sum(x) =» 1", "assign"),
    "try": ("«try»: pass", "any error ends the job"),
    "other import": ("«import os»", "numpy"),
    "unclosed field": ('y = «f"{len(x)"»', r"\}|\{"),
}
MEANING = {
    "misspelt variable": ("y = «poss» * 2", r"\bpos\b"),
    "misspelt function": ("y = «cumsun»(x)", "cumsum"),
    "misspelt method": ("y = «x.astyp»(int8)", "astype"),
    "misspelt keyword": ("y = «sum(pos, axes=1)»", "axis"),
    "missing argument": ("y = «where(x > 0, x)»", "argument|missing"),
    "extra argument": ("y = «sinc(x, x)»", "argument"),
    "repeated keyword": ("y = «sum(x, axis=0, axis=0)»", "axis"),
    "unknown dtype": ('y = «x.astype("f3")»', "f3"),
    "axis out of range": ("y = «sum(pos, axis=2)»", "axis"),
    "too many indices": ("y = «x[0, 1]»", "indices|index|axes"),
    "column out of range": ("y = «pos[:, 3]»", r"\b3\b"),
    "float index": ("y = «x[x]»", "integer"),
    "zero step": ("y = «x[::0]»", "step"),
    "widths that do not broadcast": ("y = «pos + pos[:, :2]»", r"\b3\b", r"\b2\b"),
    "bits of floats": ("y = «x & 1»", "float"),
    "negated bools": ("y = «-(x > 0)»", "~"),
    "scalar beyond the dtype": ("y = «n.astype(uint8) + 300»", "300", "uint8"),
    "negative integer power": ("y = «n ** -1»", "negative"),
    "text in arithmetic": ('y = «x + "1"»', "str|text"),
    "unpacking too few": ("«a, b, c = histogram(x, 4, range=(0, 1))»", "3|three"),
    "dataset written twice": ('out["y"] = x; «out["y"] = n»', "already|twice"),
    "writing to an input": ('«src["y"] = x»', "create"),
    "required parameter": ('y = «param("cut")»', "cut="),
    "bad format": ('y = «f"{len(x):q}"»', "format"),
}
WRONG = TRAPS | SYNTAX | MEANING


def refusal(riffle, job, *, command="run", **options):
    riffle.write("in.h5", x=np.ones(5), n=np.arange(5), pos=np.ones((5, 3)))
    result = getattr(riffle, command)(job, **options).fails(2)
    assert result.stdout == ""
    assert sorted(path.name for path in riffle.folder.iterdir()) == ["in.h5", "job.rf"]
    return result.stderr


def check_diagnostic(message, marked_line, patterns):
    line = marked_line.replace("«", "").replace("»", "")
    found = re.fullmatch(
        r"job\.rf:3:(\d+): error: (.*?)\n( *\S.*)\n( *)\^\n(.*)", message, re.DOTALL
    )
    assert found, message
    column, text, shown, indent, advice = found.groups()
    assert marked_line.index("«") < int(column) < marked_line.index("»"), message
    assert shown.strip() == line.strip(), message
    assert shown[len(indent) :].rstrip() == line[int(column) - 1 :].rstrip(), message
    for pattern in patterns:
        assert re.search(pattern, text + advice), f"no {pattern!r} in {message}"


def check_wrong_line(riffle, name, **options):
    marked, *patterns = WRONG[name]
    job = PRELUDE + re.sub("[«»]", "", marked) + "\n"
    check_diagnostic(refusal(riffle, job, **options), marked, patterns)


@pytest.mark.parametrize("name", WRONG)
def test_wrong_line(riffle, name):
    check_wrong_line(riffle, name)


def test_several_ranks_give_one_message(riffle):
    check_wrong_line(riffle, "and", ranks=3)


def test_explain_checks_the_job(riffle):
    check_wrong_line(riffle, "misspelt function", command="explain")


def test_crlf_and_a_byte_order_mark_do_not_move_the_place(riffle):
    job = "\ufeff" + (PRELUDE + "y = 1 + nope\n").replace("\n", "\r\n")
    check_diagnostic(refusal(riffle, job), "y = 1 + «n»ope", ["nope"])


@pytest.mark.parametrize(
    ("params", "phrases"), [({"cutt": 2}, ["cutt", "cut"]), ({"cut": "high"}, ["cut", "high"])]
)
def test_wrong_parameter(riffle, params, phrases):
    message = refusal(riffle, 'print(value=param("cut", 1.5))', params=params)
    assert all(re.search(rf"\b{phrase}\b", message) for phrase in phrases), message


def test_binary_text_is_refused(riffle):
    assert "job.rf:1:" in refusal(riffle, b"\x89HDF\r\n\x1a\n\0\0\0")


class TestLimits:
    def test_one_mebibyte_of_text(self, riffle):
        job = "print(a=1)\n#".ljust(2**20, "-")
        assert riffle.run(job).ok().printed == {"a": 1}
        assert re.search(r"1 MiB|1,?048,?576", refusal(riffle, job + "-"))

    @pytest.mark.parametrize(
        ("opening", "closing"), [("(", ")"), ("[", "][0]"), ("abs(", ")"), ("-", ""), ("1 ** ", "")]
    )
    def test_nesting_of_two_hundred(self, riffle, opening, closing):
        def nested(depth):
            return f"print(a={opening * depth}1{closing * depth})"

        assert riffle.run(nested(150)).ok().printed == {"a": 1}
        for depth in (201, 100_000):
            assert "200" in refusal(riffle, nested(depth)).splitlines()[0]

    def test_a_hundred_thousand_nodes(self, riffle):
        message = refusal(riffle, PRELUDE + "x = x*x+x\n" * 50_001 + 'out["y"] = x')
        assert re.search(r"job\.rf:\d+:\d+: error: .*100,?000", message)

    def test_a_long_chain_within_them_runs(self, riffle):
        riffle.write("in.h5", x=np.arange(5))
        job = 'x = open("in.h5")["x"]\ny = x\n' + "y = y + x\n" * 20_000 + "print(total=sum(y))"
        assert riffle.run(job).ok().printed == {"total": 10 * 20_001}

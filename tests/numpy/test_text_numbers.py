"""Conversion between strings and numbers, and case, for every kind of input."""

import sys
import unicodedata
from decimal import Decimal, localcontext

import h5py
import numpy as np
import pytest

from inputs import DTYPES
from setups import Setup, as_params, cuda_setup

SETUPS = as_params(Setup(threads=2), cuda_setup())
HEAD = 'src, out = open("in.h5"), create("out.h5")\n'
SPELLINGS = [" 1.5\t", "+.5", "5.", "-0", "1_000.0_1e1_0", "1E-5", "-inf", "Infinity", "nan", "007"]
SPELLINGS += ["1e400", "-1e-400", "0e999999999999999999999", "1e23", "4.9e-324", "2.4e-324"]
SPELLINGS += ["2.5e-324", "1.7976931348623158e308", "1.7976931348623159e308", "9007199254740993"]
SPELLINGS += ["0." + "0" * 900 + "1e905", "1" * 1200 + "e-1100"]


def numbers_of(dtype, rng):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([True, False])
    if dtype.itemsize <= 2:
        return np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)
    x = rng.integers(256, size=20_000 * dtype.itemsize, dtype=np.uint8).view(dtype)
    if dtype.kind != "f":
        return np.concatenate(
            [x, x >> 20, np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 0], dtype)]
        )
    with np.errstate(over="ignore"):
        tens = np.array([f"1e{n}" for n in range(-324, 310)], float).astype(dtype)
        edges = np.concatenate([tens, np.ldexp(1.0, np.arange(-1074, 1024)).astype(dtype)])
        beside = [np.nextafter(edges, end, dtype=dtype) for end in (0, np.inf)]
    everyday = [rng.normal(size=5000), rng.integers(10**6, size=5000) / 1000, [0, -0.0]]
    return np.concatenate([x, edges, *beside, *everyday], dtype=dtype)


@pytest.mark.parametrize("setup", SETUPS)
def test_numbers_print_as_in_numpy_and_come_back(riffle, setup):
    rng = np.random.default_rng(1)
    numbers = {dtype: numbers_of(dtype, rng) for dtype in DTYPES}
    riffle.write("in.h5", **numbers)
    job = """
for name, x in src.items():
    out[name] = x[:].astype("S")
    out[name + " back"] = x[:].astype(str).astype(x.dtype)
x = array([[1.5, -20], [1e-7, 300]])
print(cut=x.astype("S3"), text=array(x, str), one=x[0, 0].astype(str))
print(counted=array(["éé", "a"]).astype("U1"))
"""
    result = setup.run(riffle, HEAD + job).ok()
    found = result.datasets()
    for name, x in numbers.items():
        np.testing.assert_array_equal(found["/" + name], x.astype("S"), strict=True)
        back = x.astype("S").astype(x.dtype)
        np.testing.assert_array_equal(found[f"/{name} back"], back, strict=True)
    assert result.printed == {
        "cut": [["1.5", "-20"], ["1e-", "300"]],
        "text": [["1.5", "-20.0"], ["1e-07", "300.0"]],
        "one": "1.5",
        "counted": ["é", "a"],
    }


def near_ties(rng):
    """Exactly halfway between two floats, and a hair to either side."""
    for x in np.abs(rng.integers(256, size=8 * 300, dtype=np.uint8).view("f8")).tolist() + [
        0.0,
        1.0,
    ]:
        if np.isfinite(x):
            with localcontext(prec=1100):
                half = (Decimal(x) + Decimal(float(np.nextafter(x, np.inf)))) / 2
                yield from map(str, (half, half.next_plus(), half.next_minus()))


@pytest.mark.parametrize("setup", SETUPS)
def test_floats_are_correctly_rounded(riffle, setup):
    rng = np.random.default_rng(2)
    digits = ["".join(rng.choice(list("0123456789"), n)) for n in rng.integers(1, 30, 5000)]
    texts = [*SPELLINGS, *near_ties(rng), *(f"{d}e{rng.integers(-345, 310)}" for d in digits)]
    integers = [" 12 ", "+7", "-0", "1_000", "-9223372036854775808", "0" * 50 + "3"]
    riffle.write(
        "in.h5", floats=np.array(texts, h5py.string_dtype()), integers=np.array(integers, "S")
    )
    job = (
        'out["floats"], out["integers"] = src["floats"].astype(float), src["integers"].astype(int)'
    )
    found = setup.run(riffle, HEAD + job).ok().datasets()
    assert found["/floats"].tobytes() == np.array(list(map(float, texts))).tobytes()
    assert found["/integers"].tolist() == list(map(int, integers))


@pytest.mark.parametrize(
    ("text", "dtype", "message"),
    [
        ("12.5 kg", "float32", "cannot convert the string '12.5 kg' to float32 at row 700"),
        ("", "float64", "cannot convert the string '' to float64"),
        ("1__0", "float64", "'1__0'"),
        ("1e\n", "float64", r"'1e\x0a'"),
        ("1.0", "int64", "cannot convert the string '1.0' to int64"),
        ("not {0} available in 2019", "int32", "'not {0} available in 2019'"),
        ("é" * 9000, "float64", f"'{'é' * 15}...' to float64 at row 700"),
        ("-1", "uint8", "the string '-1' is out of bounds for uint8 at row 700"),
        ("18446744073709551616", "uint64", "'18446744073709551616' is out of bounds"),
    ],
    ids=lambda value: value[:8],
)
@pytest.mark.parametrize("setup", as_params(Setup(batch_rows=300), cuda_setup()))
def test_a_string_that_is_no_number_is_quoted(riffle, setup, text, dtype, message):
    riffle.write("in.h5", d=np.array(["1"] * 700 + [text, "2", "x"], h5py.string_dtype()))
    job = f'd = src["d"][:]\nassert sum(d[:700].astype(int)) == 700\nout["x"] = d.astype({dtype})'
    setup.run(riffle, HEAD + job).fails(1, message)


@pytest.mark.parametrize("setup", SETUPS)
def test_case_and_spaces_of_every_character(riffle, setup):
    old = unicodedata.ucd_3_2_0  # so that any later Python agrees
    known = [c for c in map(chr, range(1, sys.maxunicode)) if old.category(c)[0] != "C"]
    texts = [f"{c}Σ A{c}Σ{c}" for c in known if old.category(c) != "Lo"] + ["\x1c\x85a\x1f"]
    texts += ["a\udcffÉ\udcc3", "\udce2\udc80 "]  # bytes that are no UTF-8
    stored = [text.encode(errors="surrogateescape") for text in texts]
    riffle.write("in.h5", d=np.array(stored))
    changes = {"lower": str.lower, "upper": str.upper, "strip": str.strip}
    job = "".join(f'out["{name}"] = strings.{name}(src["d"].asstr())\n' for name in changes)
    setup.run(riffle, HEAD + job + 'out["n"] = strings.str_len(src["d"].asstr())').ok()
    with h5py.File(riffle.folder / "out.h5") as out:
        assert out["n"][:].tolist() == list(map(len, texts))
        for name, change in changes.items():
            assert out[name].asstr(errors="surrogateescape")[:].tolist() == list(map(change, texts))

"""Corners of NumPy's rules: Riffle gives NumPy's answer, and refuses what NumPy refuses."""

import pytest

import oracle
from inputs import Input
from setups import Setup, check_job

pytestmark = pytest.mark.quick

PRELUDE = """src, out = open("in.h5"), create("out.h5")
f64, f32, f16 = src["normal"], src["unit"], src["unit"].astype(float16)
wild, i8, u8, i64 = src["wild"], src["int8"], src["uint8"], src["int64"]
digit, coin, pos, table = src["digit"], src["coin"], src["vectors"], src["table"]
kept = len(f64[coin])
"""

# Expressions, separated by semicolons.
ANSWERED = {
    "reductions": """
        cumsum(f32, dtype=float64); mean(digit, dtype=float32); var(f64, ddof=5000);
        std(pos, axis=-2); sum(pos, keepdims=True); count_nonzero(pos, axis=1, keepdims=True);
        sum(sum(f64)); cumsum(sum(f64)); max([1, 2, 3]); diff(f64, n=0); diff(pos, n=5); diff(u8)
    """,
    "indexing": """
        f64[None]; f64[:, None] * table; table[:, None] * table; pos[0]; pos[-1, 1]; pos[[0, 2]];
        pos[:, [2, 0]]; pos[coin, :2]; pos[digit, digit % 3]; pos - pos[0]; pos - pos[:1];
        table[-10]; f64[5:-10**30]; f64[::10**18]; f64[digit[0]:digit[1]]; f64.reshape(-1, 2)
    """,
    "weak scalars": """
        u8 == -1; u8 < 2**70; f32 + 2**70; f32 * 1e300; f32 > 1e300; f16 + 70000; pi * f32;
        sqrt(2) * f32; kept + u8; kept * f16; kept / 3; -kept // 7; float(max(f32)) * f16;
        count_nonzero(coin) * u8; minimum(len(f64), 5) * f32; where(coin, f32, 1e300)
    """,
    "element-wise": """
        2 ** digit; wild ** 0; wild ** 1; wild ** -1; coin ** 2; coin << coin; digit << 40;
        abs(i8); sqrt(coin); clip(digit, 2.5, 7); clip(wild, None, 3); clip(f32, 5, 1);
        clip(wild, nan, 1); nan_to_num(wild, posinf=1, neginf=-2); where(f64, 1, 2)
    """,
    "generators": """
        arange(5.5); arange(5, 1); arange(0.1, 1, 0.1, dtype=float32); arange(max(f32));
        arange(10**15, 10**15 + 3, 0.5); linspace(0, 1, 1); linspace(0, 1, 0);
        linspace(-10, 0, 7, dtype=int32); linspace(min(f32), max(f32), 9); linspace(0, 5e-324, 9);
        full((2, 3), [1, 2, 3]); full(3, 2.7, dtype=int8); zeros(()); zeros((0, 3)); array([]);
        array([1, True]); array([[sum(digit), max(digit)], [1, 2.5]])
    """,
    "histograms": """
        histogram(f32)[1]; histogram(f16, 5)[1]; histogram(digit * 0)[1]; histogram(i64, 7)[0];
        histogram(f64[f64 > 99])[1]; histogram(f32, 7, range=(0.1, 0.7))[1];
        histogram(f32, 7, range=(min(f64), max(f32)))[1]; histogram(f32, 3, range=(1, 1))[1];
        histogram(digit, [0, 1, 1, 5])[0]; histogram(wild, [-inf, 0, inf])[0];
        histogram(digit, 5, weights=f32)[0]; histogram(i64, [-2**62, 3, 2**62 + 1])[0]
    """,
    "draws": """
        default_rng(1).integers(0, 2**64, 9, dtype=uint64); default_rng(2**64 - 1).random(3);
        default_rng(1).integers(-2**63, 2**63, 9); default_rng(1).integers(max(digit), size=9);
        default_rng(1).random(pos.shape)
    """,
}
REFUSED = """
    digit + 2**40; kept * 100 + u8; minimum(u8, 300); sign(coin); digit ** (digit - 5);
    int(max(wild)); array([300], dtype=uint8); histogram(f32, 3, range=(2, 1))[0];
    histogram(digit, [0, 5, 1])[0]; histogram(f32, 1000, range=(1, 1.00001))[0]
"""


def split(expressions):
    return [expression.strip() for expression in expressions.split(";")]


@pytest.fixture(autouse=True)
def source(riffle):
    Input(100).write(riffle.folder / "in.h5", PRELUDE)


@pytest.mark.parametrize("area", ANSWERED)
def test_answered(riffle, area):
    lines = [f'out["{text.replace("/", "÷")}"] = {text}' for text in split(ANSWERED[area])]
    check_job(riffle, PRELUDE + "\n".join(lines), [Setup(), Setup(ranks=3, batch_rows=7)])


@pytest.mark.parametrize("expression", split(REFUSED))
def test_refused(riffle, expression):
    job = f'{PRELUDE}out["y"] = {expression}'
    with pytest.raises((OverflowError, TypeError, ValueError)):
        oracle.evaluate(job, riffle.folder)
    result = riffle.run(job)
    assert result.code in (1, 2) and result.stderr.startswith("job.rf:6:"), str(result)

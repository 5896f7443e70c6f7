"""Syntax, habits, parameters, printing and attributes mean what they do in Python."""

import h5py
import numpy as np
import pytest

from setups import Setup, check_job

pytestmark = pytest.mark.quick

PRELUDE = 'src, out = open("in.h5"), create("out.h5")\nx, pos = src["x"], src["group/pos"]\n'

JOBS = {
    "assignment": """
a = b = 2
a, b = b + 1, a
(c, d), [e, f] = (1, 2), [3, 4]
a += 4; a *= b; a //= 3; a **= 2; a %= 7; a <<= 2; a |= 1; a -= 0.5; a /= 2
y = x * 1
y += 2
y *= y
out["y"] = y
print(a=a, b=b, nested=c + 10 * d + 100 * e + 1000 * f)
""",
    "precedence": """
print(power=-2 ** 2, tower=2 ** 3 ** 2, inverse=2 ** -1, left=100 - 10 - 1, shift=1 + 2 << 3)
print(floor=-7 // 2, modulo=-7 % 3, float_modulo=7.5 % -2, divide=7 / 2, bits=~5 & 0xF ^ 3 | 64)
print(chain=1 < 2 <= 2, logic=not 1 > 2 and 3 or 4, true=True + True)
""",
    "literals": r"""
print(ints=[0x1F, 0o17, 0b101, 1_000_000], floats=[1., .5, 1e3, 2.5E-3, 1_0.0])
print(special=[pi, inf, -inf, nan], largest=2**63 - 1, shortest=0.1 + 0.2)
print(text='it\'s "fine"\t\\ é\n' "joined", raw=r"\n", long='''two
lines''', sum="a" + "b")
settings = {"bins": 4, "range": (0, 8),}
out["counts"] = histogram(x, settings["bins"], range=settings["range"])[0]
print(item=[1, 2, 3][-1], part=[1, 2, 3][1:], size=len(settings), one=(5,)[0])
""",
    "continuation": """
total = (1 +  # a comment inside
         2)
total = total + \\
    4
print(
\ttotal=total,
)
""",
    "f-strings": """
name, count = "run", 42
print(constant=f"{name}_{count:04d} {{literal}} {count / 9:8.3f} {count:#x} {name:>6} {1e6:,.0f}")
print(data=f"{sum(x)} {mean(x):.2e} {len(x[x > 2]):+d} {mean(x > 2):.1%} {any(x > 2)}")
out[f"{name}/{count}"] = x
""",
    "habits": """
import numpy as np
out["prefix"] = np.where(np.isfinite(x), np.sqrt(x), np.nan).astype(np.float32)
out["methods"] = pos.sum(axis=1) + pos.max(axis=1) - x.mean() * x.std() + x.cumsum()
out["bools"] = (pos > 4).any(axis=1) & ~(pos > 4).all(axis=1)
out["f4"], out["u1"], out["named"] = x.astype("f4"), x.astype("u1"), x.astype("int16")
out["builtin_types"] = x.astype(int).astype(float)
out["whole"] = x[:] + x[...] + x[()]
out["drawn"] = np.random.default_rng(1).random(len(x))
print(shape=pos.shape, ndim=pos.ndim, same=x.dtype == float64, kept=x[x > 2].shape[0])
print(truncated=int(-2.7), of_data=int(mean(x)), real=float(len(x)), scalar=src["scalar"][()])
""",
    "printed arrays": """
print(vector=x / 3, matrix=pos[:2], flags=x > 2, single=mean(pos), none=x[x < 0])
""",
    "attributes": """
out["a/b/scaled"] = x * src.attrs["scale"] + src["group"].attrs["offsets"][1]
out.attrs["units"] = src["x"].attrs["units"]
out.attrs["count"], out.attrs["ratio"], out.attrs["names"] = 3, 0.5, ["p", "qq"]
out["a"].attrs["numbers"], out["a/b"].attrs["means"] = [1, 2.5], mean(pos, axis=0)
out["a/b/scaled"].attrs["kept"] = "replaced"
out["a/b/scaled"].attrs["kept"] = count_nonzero(x > 2)
""",
    "several outputs": """
other = create("other.h5")
out["low"], other["high"], other["constant"] = x[x < 3], x[x >= 3], 7
assert len(x[x < 3]) + len(x[x >= 3]) == len(x), "every row goes to one of them"
""",
}


@pytest.fixture(autouse=True)
def source(riffle):
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file["x"], file["scalar"] = np.arange(7.0), np.int16(-5)
        file["group/pos"] = np.arange(21, dtype=np.float32).reshape(7, 3)
        file.attrs["scale"], file["x"].attrs["units"] = 2.5, "GeV"
        file["group"].attrs["offsets"] = [10, 20]


@pytest.mark.parametrize("name", JOBS)
def test_as_in_python(riffle, name):
    check_job(riffle, PRELUDE + JOBS[name], [Setup()])


def test_windows_text(riffle):
    job = "\ufeff" + (PRELUDE + JOBS["continuation"]).replace("\n", "\r\n")
    assert riffle.run(job).ok().printed == {"total": 7}


def test_parameters_take_the_type_of_their_default(riffle):
    job = """print(count=param("count", 1), cut=param("cut", 1.0), label=param("label", "a"))
print(flag=param("flag", False), required=param("required"), default=param("default", 2.5))
"""
    params = {"count": -3, "cut": 2, "label": "007", "flag": "True", "required": "a=b c"}
    printed = riffle.run(job, params=params).ok().printed
    expected = {"count": -3, "cut": 2.0, "label": "007", "flag": True, "required": "a=b c"}
    assert repr(printed) == repr(expected | {"default": 2.5})

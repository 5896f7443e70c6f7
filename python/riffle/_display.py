"""How an array shows itself, from its dtype and shape alone."""

import math
from typing import Any

import numpy as np


def size_text(size: float) -> str:
    """As "1.5 GiB"."""
    units = ("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")
    power = min(max(int(size).bit_length() - 1, 0) // 10, len(units) - 1)
    return f"{size / 1024**power:.{1 if power else 0}f} {units[power]}"


def _facts(dtype: np.dtype[Any], shape: tuple[int, ...]) -> dict[str, str]:
    facts = {"shape": str(shape).replace("-1", "?"), "dtype": str(dtype)}
    if shape and shape[0] >= 0:
        facts["size"] = size_text(math.prod(shape) * dtype.itemsize)
    return facts


def text(name: str, dtype: np.dtype[Any], shape: tuple[int, ...]) -> str:
    facts = ", ".join(f"{key}={fact}" for key, fact in _facts(dtype, shape).items())
    return f"<riffle.{name} {facts}>"


def html(name: str, dtype: np.dtype[Any], shape: tuple[int, ...]) -> str:
    from html import escape

    facts = _facts(dtype, shape)
    heads = "".join(f"<th>{key}</th>" for key in facts)
    cells = "".join(f"<td>{escape(fact)}</td>" for fact in facts.values())
    return f"<table><tr><th>riffle.{name}</th>{heads}</tr><tr><td>lazy</td>{cells}</tr></table>"

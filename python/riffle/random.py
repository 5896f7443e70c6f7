"""Random draws, with NumPy's signatures and distributions but streams of their own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex

from riffle._assignment import changing
from riffle._values import Kind, Value, call, decoders, method

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from riffle._array import Array
    from riffle._typing import ArrayLike, DTypeLike, Shape

__all__ = ["Generator", "default_rng"]


class Generator(Value):
    """A source of lazy draws, made by default_rng().

    Each call takes the next stream, so a seed gives the same arrays on any ranks and devices.
    Parameters may be arrays, which broadcast with each other and to size.
    """

    __slots__ = ()

    def random(
        self, size: Shape | None = None, dtype: DTypeLike | None = None, out: None = None
    ) -> Array:
        """Uniform floats from 0 up to, but without, 1."""
        return method(self, "random", size=size, dtype=dtype, out=out)

    def uniform(
        self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Shape | None = None
    ) -> Array:
        """Uniform float64 from low up to high."""
        return method(self, "uniform", low=low, high=high, size=size)

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Shape | None = None,
        dtype: DTypeLike | None = None,
        endpoint: bool = False,
    ) -> Array:
        """Uniform integers from low up to, but without, high. A lone bound is the high one."""
        return method(self, "integers", low, high=high, size=size, dtype=dtype, endpoint=endpoint)

    def standard_normal(
        self, size: Shape | None = None, dtype: DTypeLike | None = None, out: None = None
    ) -> Array:
        """Normal draws with mean 0 and standard deviation 1."""
        return method(self, "standard_normal", size=size, dtype=dtype, out=out)

    def normal(
        self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Shape | None = None
    ) -> Array:
        """Normal draws with mean loc and standard deviation scale."""
        return method(self, "normal", loc=loc, scale=scale, size=size)

    def standard_exponential(
        self,
        size: Shape | None = None,
        dtype: DTypeLike | None = None,
        *,
        out: None = None,
    ) -> Array:
        """Exponential draws with mean 1."""
        return method(self, "standard_exponential", size=size, dtype=dtype, out=out)

    def exponential(self, scale: ArrayLike = 1.0, size: Shape | None = None) -> Array:
        """Exponential draws with mean scale."""
        return method(self, "exponential", scale=scale, size=size)

    def standard_gamma(
        self,
        shape: ArrayLike,
        size: Shape | None = None,
        dtype: DTypeLike | None = None,
        out: None = None,
    ) -> Array:
        """Gamma draws with scale 1."""
        return method(self, "standard_gamma", shape, size=size, dtype=dtype, out=out)

    def gamma(self, shape: ArrayLike, scale: ArrayLike = 1.0, size: Shape | None = None) -> Array:
        """Gamma draws with mean shape * scale."""
        return method(self, "gamma", shape, scale=scale, size=size)

    def poisson(self, lam: ArrayLike = 1.0, size: Shape | None = None) -> Array:
        """Poisson counts with mean lam."""
        return method(self, "poisson", lam=lam, size=size)

    def binomial(self, n: ArrayLike, p: ArrayLike, size: Shape | None = None) -> Array:
        """The successes in n trials that each succeed with probability p."""
        return method(self, "binomial", n, p, size=size)

    def negative_binomial(self, n: ArrayLike, p: ArrayLike, size: Shape | None = None) -> Array:
        """The failures before n successes, in trials that each succeed with probability p."""
        return method(self, "negative_binomial", n, p, size=size)

    def permutation(self, x: ArrayLike, axis: SupportsIndex = 0) -> Array:
        """The numbers below x, or the rows of the array x, in one random order over them all."""
        return method(self, "permutation", x, axis=axis)

    def shuffle(self, x: Array | NDArray[Any], axis: SupportsIndex = 0) -> None:
        """Puts the rows of x in the order that `permutation` would give, in place."""
        with changing(x) as array:
            method(self, "shuffle", array, axis=axis)

    def choice(
        self,
        a: ArrayLike,
        size: Shape | None = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: SupportsIndex = 0,
        shuffle: bool = True,
    ) -> Array:
        """Numbers below a, or rows of the array a, drawn with the probabilities p."""
        return method(
            self, "choice", a, size=size, replace=replace, p=p, axis=axis, shuffle=shuffle
        )

    def sample(
        self,
        n: SupportsIndex,
        k: ArrayLike,
        weights: ArrayLike | None = None,
        by: ArrayLike | None = None,
        groups: SupportsIndex | None = None,
        replace: bool = False,
    ) -> Array:
        """A mask of n rows of which exactly k are true, or with by=, k in each group.

        With replace=True it gives sorted row numbers. Either way, x[chosen] streams.
        """
        return method(self, "sample", n, k, weights=weights, by=by, groups=groups, replace=replace)


def default_rng(seed: Shape | None = None) -> Generator:
    """A generator for a seed, which is an integer below 2**64 or a list of them."""
    return call("default_rng", seed=seed)


decoders[Kind.GENERATOR] = Generator._of

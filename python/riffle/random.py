"""Random draws, with NumPy's signatures and distributions but streams of their own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex

from riffle._assignment import changing
from riffle._values import Kind, Value, call, decoders, method
from riffle._values import method as _method

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from riffle._array import Array
    from riffle._native import Context, Handle
    from riffle._typing import ArrayLike, By, DTypeLike, Output, Shape

__all__ = ["Generator", "RandomState", "default_rng", "seed"]


class Generator(Value):
    """A source of lazy draws, made by default_rng().

    Each call takes the next stream, so a seed gives the same arrays on any ranks and devices.
    Parameters may be arrays, which broadcast with each other and to size.
    """

    __slots__ = ()

    def random(
        self, size: Shape | None = None, dtype: DTypeLike | None = None, out: Output | None = None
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
        self, size: Shape | None = None, dtype: DTypeLike | None = None, out: Output | None = None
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
        method: str | None = None,
        out: Output | None = None,
    ) -> Array:
        """Exponential draws with mean 1. They are the same by either of NumPy's methods."""
        return _method(self, "standard_exponential", size=size, dtype=dtype, method=method, out=out)

    def exponential(self, scale: ArrayLike = 1.0, size: Shape | None = None) -> Array:
        """Exponential draws with mean scale."""
        return method(self, "exponential", scale=scale, size=size)

    def standard_gamma(
        self,
        shape: ArrayLike,
        size: Shape | None = None,
        dtype: DTypeLike | None = None,
        out: Output | None = None,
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

    def lognormal(
        self, mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: Shape | None = None
    ) -> Array:
        """Draws whose logarithm is normal."""
        return method(self, "lognormal", mean=mean, sigma=sigma, size=size)

    def laplace(
        self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Shape | None = None
    ) -> Array:
        """Exponential draws to either side of loc."""
        return method(self, "laplace", loc=loc, scale=scale, size=size)

    def logistic(
        self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Shape | None = None
    ) -> Array:
        """Logistic draws."""
        return method(self, "logistic", loc=loc, scale=scale, size=size)

    def gumbel(
        self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Shape | None = None
    ) -> Array:
        """Gumbel draws, which model a maximum."""
        return method(self, "gumbel", loc=loc, scale=scale, size=size)

    def rayleigh(self, scale: ArrayLike = 1.0, size: Shape | None = None) -> Array:
        """The lengths of normal vectors in a plane."""
        return method(self, "rayleigh", scale=scale, size=size)

    def pareto(self, a: ArrayLike, size: Shape | None = None) -> Array:
        """Pareto draws of the second kind, which begin at 0."""
        return method(self, "pareto", a, size=size)

    def power(self, a: ArrayLike, size: Shape | None = None) -> Array:
        """Draws from 0 to 1 with the density a * x ** (a - 1)."""
        return method(self, "power", a, size=size)

    def weibull(self, a: ArrayLike, size: Shape | None = None) -> Array:
        """Weibull draws with shape a and scale 1."""
        return method(self, "weibull", a, size=size)

    def standard_cauchy(self, size: Shape | None = None) -> Array:
        """Cauchy draws around 0."""
        return method(self, "standard_cauchy", size=size)

    def triangular(
        self, left: ArrayLike, mode: ArrayLike, right: ArrayLike, size: Shape | None = None
    ) -> Array:
        """Draws whose density rises from left to mode, and falls to right."""
        return method(self, "triangular", left, mode, right, size=size)

    def geometric(self, p: ArrayLike, size: Shape | None = None) -> Array:
        """The trials up to the first success, if each succeeds with probability p."""
        return method(self, "geometric", p, size=size)

    def chisquare(self, df: ArrayLike, size: Shape | None = None) -> Array:
        """Chi-square draws with df degrees of freedom."""
        return method(self, "chisquare", df, size=size)

    def noncentral_chisquare(
        self, df: ArrayLike, nonc: ArrayLike, size: Shape | None = None
    ) -> Array:
        """Sums of df squares of normal draws, whose means have squares that sum to nonc."""
        return method(self, "noncentral_chisquare", df, nonc, size=size)

    def f(self, dfnum: ArrayLike, dfden: ArrayLike, size: Shape | None = None) -> Array:
        """Draws of Fisher's F."""
        return method(self, "f", dfnum, dfden, size=size)

    def standard_t(self, df: ArrayLike, size: Shape | None = None) -> Array:
        """Draws of Student's t with df degrees of freedom."""
        return method(self, "standard_t", df, size=size)

    def beta(self, a: ArrayLike, b: ArrayLike, size: Shape | None = None) -> Array:
        """Beta draws, with mean a / (a + b)."""
        return method(self, "beta", a, b, size=size)

    def wald(self, mean: ArrayLike, scale: ArrayLike, size: Shape | None = None) -> Array:
        """Inverse Gaussian draws."""
        return method(self, "wald", mean, scale, size=size)

    def zipf(self, a: ArrayLike, size: Shape | None = None) -> Array:
        """Integers k from 1 up, with chances in proportion to k ** -a."""
        return method(self, "zipf", a, size=size)

    def dirichlet(self, alpha: ArrayLike, size: Shape | None = None) -> Array:
        """Shares that sum to 1, along a new last axis."""
        return method(self, "dirichlet", alpha, size=size)

    def multinomial(self, n: ArrayLike, pvals: ArrayLike, size: Shape | None = None) -> Array:
        """How often each outcome occurs in n trials, along a new last axis."""
        return method(self, "multinomial", n, pvals, size=size)

    def multivariate_normal(
        self, mean: ArrayLike, cov: ArrayLike, size: Shape | None = None
    ) -> Array:
        """Normal vectors with that mean and covariance, along a new last axis."""
        return method(self, "multivariate_normal", mean, cov, size=size)

    def permuted(
        self, x: ArrayLike, *, axis: SupportsIndex | None = None, out: Output | None = None
    ) -> Array:
        """A copy with each line along the axis in an order of its own, or all the elements."""
        return method(self, "permuted", x, axis=axis, out=out)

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
        by: By | None = None,
        groups: SupportsIndex | None = None,
        replace: bool = False,
    ) -> Array:
        """A mask of n rows of which exactly k are true, or with by=, k in each group.

        With replace=True it gives sorted row numbers. Either way, x[chosen] streams.
        """
        return method(self, "sample", n, k, weights=weights, by=by, groups=groups, replace=replace)


class RandomState(Generator):
    """A generator with NumPy's older spellings. Its draws are those of `default_rng`."""

    __slots__ = ()

    def __init__(self, seed: Shape | None = None) -> None:
        self.seed(seed)

    def seed(self, seed: Shape | None = None) -> None:
        """Starts afresh from a seed."""
        self._handle = call("random.RandomState", seed=seed)._handle

    def rand(self, *args: SupportsIndex) -> Array:
        """`random`, with each size as an argument."""
        return method(self, "rand", *args)

    def randn(self, *args: SupportsIndex) -> Array:
        """`standard_normal`, with each size as an argument."""
        return method(self, "randn", *args)

    def randint(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Shape | None = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Uniform integers from low up to, but without, high. A lone bound is the high one."""
        return method(self, "randint", low, high=high, size=size, dtype=dtype)

    def random_sample(self, size: Shape | None = None) -> Array:
        """Uniform floats from 0 up to, but without, 1."""
        return method(self, "random_sample", size=size)


class _Shared(RandomState):
    """The generator of this module's own functions, which has no seed at first."""

    __slots__ = ()

    def _use(self, context: Context) -> Handle:
        if not hasattr(self, "_handle"):
            raise ValueError(
                "draws need a seed, so that results repeat; call riffle.random.seed(0) first"
            )
        return super()._use(context)


_shared = object.__new__(_Shared)
beta = _shared.beta
binomial = _shared.binomial
chisquare = _shared.chisquare
choice = _shared.choice
dirichlet = _shared.dirichlet
exponential = _shared.exponential
f = _shared.f
gamma = _shared.gamma
geometric = _shared.geometric
gumbel = _shared.gumbel
laplace = _shared.laplace
logistic = _shared.logistic
lognormal = _shared.lognormal
multinomial = _shared.multinomial
multivariate_normal = _shared.multivariate_normal
negative_binomial = _shared.negative_binomial
noncentral_chisquare = _shared.noncentral_chisquare
normal = _shared.normal
pareto = _shared.pareto
permutation = _shared.permutation
poisson = _shared.poisson
power = _shared.power
rand = _shared.rand
randint = _shared.randint
randn = _shared.randn
random = _shared.random
random_sample = _shared.random_sample
rayleigh = _shared.rayleigh
seed = _shared.seed
shuffle = _shared.shuffle
standard_cauchy = _shared.standard_cauchy
standard_exponential = _shared.standard_exponential
standard_gamma = _shared.standard_gamma
standard_normal = _shared.standard_normal
standard_t = _shared.standard_t
triangular = _shared.triangular
uniform = _shared.uniform
wald = _shared.wald
weibull = _shared.weibull
zipf = _shared.zipf
sample = random_sample


def default_rng(seed: Shape | Generator | None = None) -> Generator:
    """A generator for a seed, which is an integer below 2**64 or a list of them."""
    return seed if isinstance(seed, Generator) else call("default_rng", seed=seed)


decoders[Kind.GENERATOR] = Generator._of

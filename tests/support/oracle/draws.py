"""Riffle's random streams, from their definition in docs/random-and-math.md."""

import numpy as np

from . import distributions
from .moving import take
from .permutation import permute
from .sampling import Samplers

WORD = 0xFFFFFFFF
DRAW, HASH_SEED, HASH_CALL = range(3)


def philox(counter, key):
    """Philox4x32-10. The counter's four words and the key's two may be arrays."""
    a, b, c, d = np.broadcast_arrays(*(np.array(word, np.uint64, ndmin=1) for word in counter))
    for step in range(10):
        first, second = a * 0xD2511F53, c * 0xCD9E8D57
        key0, key1 = (key[0] + step * 0x9E3779B9) & WORD, (key[1] + step * 0xBB67AE85) & WORD
        a, b, c, d = second >> 32 ^ b ^ key0, second & WORD, first >> 32 ^ d ^ key1, first & WORD
    return a, b, c, d


def _blocks(key, numbers, third_word=0, purpose=DRAW):
    """The low and the high 64 bits of each numbered block."""
    counter = numbers & WORD, numbers >> 32, third_word, purpose
    a, b, c, d = philox(counter, (key & WORD, key >> 32))
    return b << 32 | a, d << 32 | c


def _shape_for(size, *parameters):
    if size is None and any(np.ndim(x) for x in parameters):
        return np.broadcast_shapes(*map(np.shape, parameters))
    return size


def _real(x):
    return np.asarray(x, np.float64)


def _own_streams(keys):
    return lambda rows, number: _blocks(np.ravel(keys)[rows], number)


class Generator(Samplers):
    def __init__(self, seed):
        seeds = seed if isinstance(seed, list | tuple) else [seed]
        self._key, self._calls = len(seeds), 0
        for position, value in enumerate(seeds):
            self._key = int(_blocks(self._key, int(value), position, HASH_SEED)[0][0])

    def _next_key(self):
        self._calls += 1
        return int(_blocks(self._key, self._calls - 1, 0, HASH_CALL)[0][0])

    def _draw(self, size, per_block, elements_of):
        """The next call's elements. `elements_of` takes the halves of all blocks."""
        key = self._next_key()
        shape = () if size is None else size
        count = int(np.prod(shape))
        low, high = _blocks(key, np.arange(count // per_block + 1, dtype=np.uint64))
        return np.ravel(elements_of(low, high))[:count].reshape(shape)[()]

    def _bits(self, size):
        return self._draw(size, 2, lambda low, high: np.stack([low, high], axis=1))

    def _words(self, size):
        return self._draw(size, 4, lambda *halves: np.stack(halves, axis=1).view("<u4"))

    def random(self, size=None, dtype=np.float64):
        if np.dtype(dtype) == np.float64:
            return (self._bits(size) >> 11) / 2**53
        return (self._words(size) >> 8).astype(np.float32) / 2**24

    def uniform(self, low=0.0, high=1.0, size=None):
        return low + (_real(high) - low) * self.random(_shape_for(size, low, high))

    def normal(self, loc=0.0, scale=1.0, size=None):
        return loc + scale * self._draw(_shape_for(size, loc, scale), 2, distributions.box_muller)

    def integers(self, low, high=None, size=None, dtype=np.int64, endpoint=False):
        low, high = (0, low) if high is None else (low, high)
        fraction = self._draw(
            _shape_for(size, low, high), 1, lambda a, b: b.astype(object) << 64 | a.astype(object)
        )
        low, high = (np.asarray(bound).astype(object) for bound in (low, high))
        return np.asarray(low + (fraction * (high - low + endpoint) >> 128), object).astype(dtype)[
            ()
        ]

    def standard_exponential(self, size=None, dtype=np.float64):
        if np.dtype(dtype) == np.float64:
            return distributions.exponential(distributions.step_middle(self._bits(size)))
        return distributions.exponential((self._words(size).astype(np.float32) + 0.5) / 2**32)

    def exponential(self, scale=1.0, size=None):
        return scale * self.standard_exponential(_shape_for(size, scale))

    def _each(self, sampler, size, *parameters):
        """`sampler` takes every element's key, and then its parameters."""
        keys = self._bits(_shape_for(size, *parameters))
        flat = (np.broadcast_to(x, keys.shape).flatten() for x in (keys, *parameters))
        return sampler(*flat).reshape(keys.shape)[()]

    def _sample(self, sampler, size, *parameters):
        return self._each(lambda keys, *x: sampler(_own_streams(keys), *x), size, *parameters)

    def standard_gamma(self, shape, size=None, dtype=np.float64):
        return self._sample(distributions.gamma, size, _real(shape)).astype(dtype)

    def gamma(self, shape, scale=1.0, size=None):
        return scale * self.standard_gamma(shape, _shape_for(size, shape, scale))

    def poisson(self, lam=1.0, size=None):
        return self._sample(distributions.poisson, size, _real(lam))

    def binomial(self, n, p, size=None):
        return self._sample(distributions.binomial, size, np.asarray(n, np.int64), _real(p))

    def negative_binomial(self, n, p, size=None):
        def mixture(keys, n, p):
            mean = (1 - p) / p * distributions.gamma(_own_streams(keys), n)
            return distributions.poisson(_own_streams(~keys), mean)

        return self._each(mixture, size, _real(n), _real(p))

    def permutation(self, x, axis=0):
        n = np.shape(x)[axis] if np.ndim(x) else int(x)
        order = permute(self._next_key(), np.arange(n), n)
        return take(x, order, axis) if np.ndim(x) else order

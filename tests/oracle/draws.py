"""Riffle's random streams, from their definition in docs/random-and-math.md."""

import numpy as np

from .sampling import Samplers

WORD = 0xFFFFFFFF
DRAW, HASH_SEED, HASH_CALL = range(3)


def philox(counter, key):
    """Philox4x32-10. The counter's four words may be arrays; the key is two integers."""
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


def _box_muller(radial, angular):
    """Pairs of normal values. Whole quarter turns are taken out first, which is exact."""
    radius = np.sqrt(-2 * np.log((radial.astype(np.float64) + 0.5).astype(np.longdouble) / 2**64))
    quarters = (angular + 2**61) >> 62
    rest = (angular - (quarters << 62)).view(np.int64).astype(np.longdouble) + 0.5
    angle = rest / 2**62 * np.arccos(np.longdouble(0))
    point = radius * (np.cos(angle) + 1j * np.sin(angle)) * np.array([1, 1j, -1, -1j])[quarters]
    return np.stack([point.real, point.imag], axis=1).astype(np.float64)


class Generator(Samplers):
    def __init__(self, seed):
        seeds = seed if isinstance(seed, list | tuple) else [seed]
        self._key, self._calls = len(seeds), 0
        for position, value in enumerate(seeds):
            self._key = int(_blocks(self._key, int(value), position, HASH_SEED)[0][0])

    def _draw(self, size, per_block, elements_of):
        """The next call's elements. `elements_of` takes the halves of all blocks."""
        key = int(_blocks(self._key, self._calls, 0, HASH_CALL)[0][0])
        self._calls += 1
        shape = () if size is None else size
        count = int(np.prod(shape))
        low, high = _blocks(key, np.arange(count // per_block + 1, dtype=np.uint64))
        return np.ravel(elements_of(low, high))[:count].reshape(shape)[()]

    def _bits(self, size):
        return self._draw(size, 2, lambda low, high: np.stack([low, high], axis=1))

    def random(self, size=None, dtype=np.float64):
        if np.dtype(dtype) == np.float64:
            return (self._bits(size) >> 11) / 2**53
        words = self._draw(size, 4, lambda *halves: np.stack(halves, axis=1).view("<u4"))
        return (words >> 8).astype(np.float32) / 2**24

    def uniform(self, low=0.0, high=1.0, size=None):
        return low + (high - low) * self.random(size)

    def normal(self, loc=0.0, scale=1.0, size=None):
        return loc + scale * self._draw(size, 2, _box_muller)

    def integers(self, low, high=None, size=None, dtype=np.int64, endpoint=False):
        low, high = (0, int(low)) if high is None else (int(low), int(high))

        def scale(low_half, high_half):
            fraction = high_half.astype(object) << 64 | low_half.astype(object)
            return (low + (fraction * (high - low + endpoint) >> 128)).astype(dtype)

        return self._draw(size, 1, scale)

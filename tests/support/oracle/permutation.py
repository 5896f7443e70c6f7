"""Riffle's random permutation, from its definition in docs/random-and-math.md."""

import numpy as np

WORD = 0xFFFFFFFF


def permute(key, index, n):
    """Elements `index` of the permutation of n that a call with this key draws."""
    bits = max((n - 1).bit_length(), 8)
    widths = bits // 2, bits - bits // 2
    key = (key + n * 0x9E3779B97F4A7C15) % 2**64

    def network(x):
        halves = [x % 2 ** widths[0], x >> widths[0]]
        for step in range(24 if bits < 16 else 10):
            side = step % 2
            h = (halves[1 - side] + (key + step * 0x9E3779B9) % 2**32) * 0x85EBCA6B & WORD
            h = ((h ^ h >> 16) + ((key >> 32) + step * 0xBB67AE85) % 2**32) * 0xC2B2AE35 & WORD
            h = (h ^ h >> 15) * 0x7FEB352D & WORD
            halves[side] = (halves[side] + (h >> 32 - widths[side])) % 2 ** widths[side]
        return halves[1] << widths[0] | halves[0]

    result = network(np.array(index, np.uint64, ndmin=1))
    while (outside := result >= n).any():
        result[outside] = network(result[outside])
    return result.astype(np.int64)

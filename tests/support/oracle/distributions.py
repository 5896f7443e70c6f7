"""The gamma, Poisson and binomial samplers of docs/random-and-math.md, on 1-D arrays.

`own(rows, number)` gives the two halves of that block of each listed element's own stream. The
acceptance tests are the textbook ones, in as much precision as they need.
"""

import math

import mpmath as mp
import numpy as np

LEAST_REJECTION_MEAN = 10


def step_middle(bits):
    return (bits.astype(np.float64) + 0.5) / 2**64


def exponential(unit):
    below_one = np.minimum(unit, np.nextafter(unit.dtype.type(1), 0))
    return -np.log(below_one.astype(np.longdouble)).astype(unit.dtype)


def box_muller(radial, angular):
    """Pairs of normal values. Whole quarter turns are taken out first, which is exact."""
    radius = np.sqrt(-2 * np.log(step_middle(radial).astype(np.longdouble)))
    quarters = (angular + 2**61) >> 62
    rest = (angular - (quarters << 62)).view(np.int64).astype(np.longdouble) + 0.5
    angle = rest / 2**62 * np.arccos(np.longdouble(0))
    point = radius * (np.cos(angle) + 1j * np.sin(angle)) * np.array([1, 1j, -1, -1j])[quarters]
    return np.stack([point.real, point.imag], axis=1).astype(np.float64)


def _log_and_lgamma(size):
    """For terms of about this size, which mostly cancel."""
    return (math.log, math.lgamma) if size < 1e6 else (mp.log, mp.loggamma)


def _until_accepted(result, rows, attempt):
    number = 0
    while len(rows):
        result[rows], accepted = attempt(rows, number)
        rows, number = rows[~accepted], number + 1
    return result


def gamma(own, shape):
    def attempt(rows, number):
        a, z = shape[rows].astype(np.longdouble), box_muller(*own(rows, 2 * number))[:, 0]
        first, second = (exponential(step_middle(half)) for half in own(rows, 2 * number + 1))
        d = a + (a < 1) - 1 / np.longdouble(3)
        v = (1 + z / np.sqrt(9 * d)) ** 3
        accepted = -first < z * z / 2 + d * (1 - v + np.log(v))
        return d * v * np.where(a < 1, np.exp(-second / abs(a)), 1), accepted

    with np.errstate(all="ignore"):
        return _until_accepted(shape.copy(), np.flatnonzero(np.isfinite(shape)), attempt)


def _by_inversion(own, rows, mass, ratio):
    unit, count, k = (own(rows, 0)[0] >> 11) / 2**53, np.zeros(len(rows), np.int64), 0
    while (unit >= mass).any():
        count += unit >= mass
        unit, mass, k = unit - mass, mass * np.maximum(ratio(k), 0), k + 1
    return count


def _by_hat(own, result, rows, mean, hat, highest, log_density):
    """`hat` has a, b, the shift, the box's height and the hat's, by element."""
    whole = mean.astype(np.int64)
    rest = (mean - whole).astype(np.float64)

    def attempt(rows, number):
        a, b, shift, box, height = (column[rows] for column in np.broadcast_arrays(*hat))
        low, high = own(rows, number)
        u, v = (low >> 11) / 2**53 - 0.5 + 2**-54, step_middle(high)
        margin = 0.5 - abs(u)
        k = whole[rows] + np.floor((2 * a / margin + b) * u + rest[rows] + shift).astype(np.int64)
        possible = (k >= 0) & (k <= highest[rows])
        accepted = possible & (margin >= 0.07) & (v <= box)
        level = np.log(v * height / (a / margin**2 + b))
        with mp.workprec(128):
            for j in np.flatnonzero(possible & ~accepted):
                accepted[j] = level[j] <= log_density(rows[j], int(k[j]))
        return k, accepted

    return _until_accepted(result, rows, attempt)


def poisson(own, mean):
    def log_density(i, k):
        log, lgamma = _log_and_lgamma(mean[i])
        return k * log(mean[i]) - float(mean[i]) - lgamma(k + 1)

    result, few = np.zeros(len(mean), np.int64), mean < LEAST_REJECTION_MEAN
    small = mean[few]
    result[few] = _by_inversion(own, np.flatnonzero(few), np.exp(-small), lambda k: small / (k + 1))
    b = 0.931 + 2.53 * np.sqrt(np.maximum(mean, LEAST_REJECTION_MEAN))
    box, height = 0.98 * (0.9277 - 3.6224 / (b - 2)), 1.01 * (1.1239 + 1.1328 / (b - 3.4))
    hat, highest = (-0.059 + 0.02483 * b, b, 0.43, box, height), np.full(len(mean), np.inf)
    return _by_hat(own, result, np.flatnonzero(~few), mean, hat, highest, log_density)


def binomial(own, n, chance):
    p = np.minimum(chance, 1 - chance)
    mean = n.astype(np.longdouble) * p

    def log_density(i, k):
        trials, mode, (log, lgamma) = int(n[i]), int(mean[i] + p[i]), _log_and_lgamma(n[i])
        ways = lgamma(mode + 1) - lgamma(k + 1) + lgamma(trials - mode + 1) - lgamma(trials - k + 1)
        return ways + (k - mode) * log(p[i] / (1 - p[i]))

    rarer, few = np.zeros(len(n), np.int64), n * p < LEAST_REJECTION_MEAN
    trials, odds, none = n[few], (p / (1 - p))[few], np.exp(n * np.log1p(-p))[few]
    rarer[few] = _by_inversion(
        own, np.flatnonzero(few), none, lambda k: (trials - k) * odds / (k + 1)
    )
    spread = np.sqrt(n * p * (1 - p))
    b = 1.15 + 2.53 * spread
    hat = -0.0873 + 0.0248 * b + 0.01 * p, b, 0.5, 0.92 - 4.2 / b, (2.83 + 5.1 / b) * spread
    _by_hat(own, rarer, np.flatnonzero(~few), mean, hat, n, log_density)
    return np.where(chance > 0.5, n - rarer, rarer)

"""The part of numpy.lib that works on arrays of any size."""

from riffle.lib import stride_tricks as stride_tricks

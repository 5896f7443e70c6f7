"""Windows over an array, under the name that NumPy gives them."""

from riffle._functions.windows import sliding_window_view

__all__ = ["sliding_window_view"]

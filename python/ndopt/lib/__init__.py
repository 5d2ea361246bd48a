"""What NumPy keeps in `numpy.lib`.

>>> nd.lib.stride_tricks.sliding_window_view([1, 2, 3], 2).shape
(2, 2)
"""

from . import stride_tricks

__all__ = ["stride_tricks"]

"""Views whose elements overlap."""

from .._ops.layouts import as_strided
from .._ops.views import sliding_window_view

__all__ = ["as_strided", "sliding_window_view"]

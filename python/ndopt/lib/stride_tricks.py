"""Views whose elements overlap."""

from .._ops.views import sliding_window_view
from .._routines.layouts import as_strided

__all__ = ["as_strided", "sliding_window_view"]

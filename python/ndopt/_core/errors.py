"""Puts the runtime's and the compiler's errors in the user's terms."""

from __future__ import annotations

import builtins
import re

from numpy.linalg import LinAlgError

# A message may begin with a file and a line, and then name an op or an exception.
_PLACE = r"^(?P<place>(?:.*?:\d+: )?)"
_OP = re.compile(_PLACE + r"(?:nd\.(\w+): |'nd\.(\w+)' op )(?P<index>index )?")
_EXCEPTION = re.compile(_PLACE + r"(?P<name>(?:Overflow|ZeroDivision|Type|Value|LinAlg)Error): ")


class HostFallbackWarning(UserWarning):
    """Work left the device unasked: its arrays were copied to the host, and NumPy did it.

    >>> import warnings
    >>> with warnings.catch_warnings(action="error", category=nd.HostFallbackWarning):
    ...     nd.roots(nd.asarray([2, -3]))
    Traceback (most recent call last):
    ndopt.HostFallbackWarning: roots ran on the host, since it needs LAPACK's eigenvalues
    """


def translate(cls: type[Exception], message: str) -> Exception:
    if match := _EXCEPTION.match(message):
        cls = getattr(builtins, match["name"], LinAlgError)
        message = match["place"] + message[match.end() :]
    elif match := _OP.match(message):
        cls = IndexError if match["index"] else cls
        message = match["place"] + (match["index"] or "") + message[match.end() :]
    return cls(message)

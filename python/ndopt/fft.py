"""Fourier transforms on a device, with NumPy's names. See docs/fft.md.

>>> print(nd.fft.irfft(nd.fft.rfft([1, 2, 3, 4])))
[1. 2. 3. 4.]
"""

from ._ops.fourier import fft, hfft, ifft, ihfft, irfft, rfft
from ._ops.fourier_axes import fft2, fftn, ifft2, ifftn, irfft2, irfftn, rfft2, rfftn
from ._routines.frequencies import fftfreq, fftshift, ifftshift, rfftfreq

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

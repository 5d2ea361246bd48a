"""The rows that take Fourier transforms, and what each should take on an H100."""

from typing import Any

from .workloads import SIDE, Workload


def filtered(xp: Any, x: Any, response: Any) -> Any:
    return xp.fft.ifft(xp.fft.fft(x) * response)


def spectrogram(xp: Any, frames: Any, window: Any) -> Any:
    return xp.abs(xp.fft.rfft(frames * window)) ** 2


def row(name: str, target: float, *arguments: Any, **options: Any) -> Workload:
    options |= {"target_us": target, "tolerance": 2e-6, "bandwidth_bound": False, "bound": 1}
    return Workload(name, *arguments, **options)


def _count(s: int) -> int:
    return max(2, s * s // SIDE)


# fmt: off
_ALL = [
    row("fft_rows_4096", 380, lambda xp, x: xp.fft.fft(x), lambda s: [(_count(s), 4096)],
        "complex64"),
    row("fft_rows_4099", 1500, lambda xp, x: xp.fft.fft(x), lambda s: [(_count(s), 4099)],
        "complex64"),
    row("fft2_8192", 1150, lambda xp, x: xp.fft.fft2(x), lambda s: [(s // 2, s // 2)], "complex64",
        axes=()),
    row("fft_filter", 500, filtered, lambda s: [(_count(s), 4096), (4096,)], "complex64"),
    row("spectrogram", 350, spectrogram, lambda s: [(8 * _count(s), 1024), (1024,)], "float32"),
]
# fmt: on
TRANSFORMS = {workload.name: workload for workload in _ALL}

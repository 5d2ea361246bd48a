"""Radio: interleaved int16 IQ, mixed down, filtered, decimated and FM demodulated."""

import numpy as np

import ndopt as nd
from ndopt import sliding_window_view as windows


@nd.jit
def fm_demod(raw: nd.Array, taps: nd.Array, cycles_per_sample: float, decim: int) -> nd.Array:
    z = (raw[0::2].astype(nd.float32) + 1j * raw[1::2].astype(nd.float32)) / 32768
    # In float64, because a float32 phase drifts on long captures.
    turns = nd.arange(z.size) * cycles_per_sample
    z = z * nd.exp(-2j * nd.pi * (turns - nd.floor(turns)).astype(nd.float32))
    y = (windows(z, taps.size)[::decim] * taps[::-1]).sum(-1)
    d = y[1:] * nd.conj(y[:-1])
    return nd.arctan2(d.imag, d.real)


def inputs() -> tuple[nd.Array, nd.Array, float, int]:
    """A tone on a carrier at an eighth of the sample rate, and a low-pass filter."""
    time = np.arange(20_000)
    signal = 20_000 * np.exp(1j * (2 * np.pi * time / 8 + 5 * np.sin(time / 200)))
    raw = signal.view(np.float64).astype(np.int16)
    taps = (np.hamming(31) / np.hamming(31).sum()).astype(np.float32)
    return nd.asarray(raw), nd.asarray(taps), 1 / 8, 4


if __name__ == "__main__":
    print(fm_demod(*inputs()))

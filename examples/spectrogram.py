"""Draws the spectrogram of a WAV file.

    pip install soundfile matplotlib
    python examples/spectrogram.py song.wav song.png

It takes whatever libsndfile reads: 8 to 32 bits, floats, any number of channels, and FLAC too.
"""

import argparse
import io
import sys
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from matplotlib.figure import Figure

import ndopt as nd

# A picture has no room for more; the frames of a longer recording are averaged.
MOST_COLUMNS = 2000
DECIBELS_SHOWN = 100


@nd.jit
def power(channels: nd.Array, window: nd.Array, hop: int) -> nd.Array:
    """By channel, frame and frequency. It is one kernel, and the frames are only a view."""
    frames = nd.sliding_window_view(channels, window.size, -1)[:, ::hop]
    return abs(nd.fft.rfft(frames * window)) ** 2


def decibels(samples: np.ndarray[Any, Any], length: int) -> np.ndarray[Any, Any]:
    """By frequency and time, for samples by time and channel. A full-scale sine gives 0."""
    hop = max(length // 4, 1)
    frames = 1 + max(0, -((length - len(samples)) // hop))
    together = -(-frames // MOST_COLUMNS)
    columns = -(-frames // together)
    missing = (columns * together - 1) * hop + length - len(samples)
    channels = nd.pad(nd.asarray(samples).T, [(0, 0), (0, missing)])
    window = np.hanning(length + 1)[:-1]
    spectra = power(channels, nd.asarray(window * 2 / window.sum(), nd.float32), hop)
    # Channels are averaged as powers, since their samples may cancel.
    mean = spectra.reshape(len(channels), columns, together, -1).mean((0, 2))
    return np.asarray(10 * nd.log10(mean + 1e-20)).T


def draw(levels: np.ndarray[Any, Any], seconds: float, rate: int, title: str) -> Figure:
    figure = Figure((12, 5), layout="constrained")
    axes = figure.subplots()
    top = max(levels[np.isfinite(levels)].max(initial=-np.inf), -60)
    image = axes.imshow(
        levels,
        "magma",
        aspect="auto",
        origin="lower",
        extent=(0, seconds, 0, rate / 2),
        vmin=top - DECIBELS_SHOWN,
        vmax=top,
    )
    axes.set(xlabel="Time (s)", ylabel="Frequency (Hz)")
    axes.set_title(title, parse_math=False)
    figure.colorbar(image, label="dB of full scale")
    return figure


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Draws the spectrogram of a WAV file.")
    parser.add_argument("sound", type=Path)
    parser.add_argument("picture", type=Path, help="a .png, .jpg, .svg or .pdf file to write")
    parser.add_argument("--length", type=int, default=1024, help="samples in each frame")
    options = parser.parse_args(arguments)
    if options.length < 2:
        parser.error("--length must be at least 2")
    try:
        with options.sound.open("rb") as file:
            samples, rate = soundfile.read(file, dtype="float32", always_2d=True)
        if len(samples) == 0:
            sys.exit(f"{options.sound} holds no samples")
        title = options.sound.name.encode(errors="replace").decode()
        figure = draw(decibels(samples, options.length), len(samples) / rate, rate, title)
        picture = io.BytesIO()
        figure.savefig(picture, format=options.picture.suffix[1:] or "png")
        options.picture.write_bytes(picture.getvalue())
    except soundfile.LibsndfileError as error:
        sys.exit(f"cannot read {options.sound}: {error.error_string}")
    except (MemoryError, OSError, ValueError) as error:
        sys.exit(f"cannot draw {options.sound} to {options.picture}: {error}")


if __name__ == "__main__":
    main()

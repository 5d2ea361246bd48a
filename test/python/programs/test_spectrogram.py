"""examples/spectrogram.py, on files as people save them."""

import numpy as np
import pytest
import soundfile

from examples import spectrogram

RATE = 8000
# Half of full scale, in the middle of bin 8 of 64.
TONE = 0.5 * np.sin(2 * np.pi * 1000 * np.arange(3000) / RATE)


@pytest.mark.parametrize(
    ("form", "subtype", "samples"),
    [
        ("WAV", "PCM_U8", TONE),
        ("WAV", "PCM_16", np.stack([TONE, -TONE], 1)),
        ("WAVEX", "PCM_24", np.stack([TONE] * 6, 1)),
        ("WAV", "PCM_32", TONE),
        ("RF64", "FLOAT", TONE),
        ("WAV", "DOUBLE", np.tile(TONE, 20)),
    ],
)
def test_every_encoding_shows_the_same_tone(form, subtype, samples, tmp_path, monkeypatch):
    soundfile.write(tmp_path / "tone.wav", samples, RATE, subtype, format=form)
    drawn = []
    monkeypatch.setattr(
        spectrogram, "draw", lambda levels, *_: drawn.append(levels) or spectrogram.Figure((1, 1))
    )
    spectrogram.main([str(tmp_path / "tone.wav"), str(tmp_path / "tone.png"), "--length", "64"])
    (levels,) = drawn
    assert levels.shape[1] <= spectrogram.MOST_COLUMNS
    assert (levels.argmax(0) == 8).all()
    np.testing.assert_allclose(levels[8, :-1], -6.02, atol=0.1)


def test_a_short_silence_with_an_awkward_name(tmp_path):
    sound = tmp_path / "$_ é $.wav"
    soundfile.write(sound, np.zeros(5), RATE)
    spectrogram.main([str(sound), str(tmp_path / "out.png"), "--length", "64"])
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_bad_files_are_named_and_leave_no_picture(tmp_path):
    (tmp_path / "text.wav").write_text("no sound")
    soundfile.write(tmp_path / "empty.wav", np.zeros(0), RATE)
    for name in ("text.wav", "empty.wav", "missing.wav"):
        with pytest.raises(SystemExit, match=name):
            spectrogram.main([str(tmp_path / name), str(tmp_path / "out.png")])
    assert not (tmp_path / "out.png").exists()

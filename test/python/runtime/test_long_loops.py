"""Lavapipe abandons a thread's loops after 65,535 trips, those inside ops included."""

import numpy as np
import pytest
from oracle import agree

RANDOM = np.random.default_rng(0)
LOOPS = {
    "power": (RANDOM.integers(-9, 9, 700) | 1, RANDOM.integers(2**61, 2**62, 600)),
    "fmod": (RANDOM.uniform(1e300, 2e300, 700), RANDOM.uniform(1e-290, 2e-290, 600)),
}


@pytest.mark.parametrize("name", LOOPS)
def test_ops_that_loop_under_a_window(name):
    def function(xp, samples, taps):
        windows = (np.lib.stride_tricks if xp is np else xp).sliding_window_view(samples, 600)
        return getattr(xp, name)(windows, taps).max(-1)

    agree(function, *LOOPS[name], modes=["jit"])

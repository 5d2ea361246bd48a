"""Pickles name functions by module, which must not tie them to the package's layout."""

import operator
import pickle
from pathlib import Path

import numpy as np
from oracle import assert_same, counting, ramp

import ndopt as nd


def test_what_the_first_release_pickled():
    things = pickle.loads((Path(__file__).parent / "Inputs" / "first-release.pickle").read_bytes())
    assert_same(things["array"], np.int16([[1, 2], [3, 4]]))
    assert things["device"] == nd.devices()[0]
    assert things["functions"][:4] == [nd.sum, nd.add, nd.reshape, nd.concat]
    assert things["info"] == nd.finfo(nd.float32)
    with counting() as moved:
        for factor in (2, 3):
            assert_same(things["jitted"](ramp(3), factor), ramp(3) * factor)
    assert moved["traces"] == 2


def test_new_pickles_name_only_what_is_public():
    things = [nd.ones(2), nd.sum, nd.take, nd.Array.__add__, nd.jit(operator.neg, fastmath=True)]
    assert b"ndopt._" not in pickle.dumps(things)
    assert pickle.loads(pickle.dumps(things))[1:4] == things[1:4]

"""What can be set on an array itself: its shape, and whether it may be written."""

import numpy as np
import pytest
from oracle import agree, assert_same, ramp

import ndopt as nd


def test_a_new_shape_changes_neither_views_nor_deferred_work():
    def program(xp, x):
        row, before, pending = x[0], x + 1, x * 2
        x.shape = pending.shape = -1
        x[1:3] = pending[:2]
        pending.shape = np.array([3, 2])
        one = row[:1]
        one.shape = ()
        return x, row, before, pending + 1, one

    agree(program, ramp(2, 3), modes=["eager"])


@pytest.mark.parametrize(
    ("shape", "error"), [(6, AttributeError), ((4, 2), ValueError), ((2.0, 3), TypeError)]
)
def test_a_shape_that_no_view_has_is_refused(shape, error):
    agree(lambda xp, x: setattr(x.T, "shape", shape), ramp(2, 3), raises=error, modes=["eager"])


def test_jit_and_a_new_shape_exclude_each_other():
    whole, sliced, passed = (nd.asarray(ramp(2, 2)) for _ in range(3))
    for function in (lambda x: setattr(x, "shape", 4), lambda x: setattr(whole, "shape", 4)):
        with pytest.raises(AttributeError, match=r"traced.*x = x\.reshape"):
            nd.jit(function)(passed)
    add = nd.jit(lambda x, held=(whole,): x + held[0].sum() + sliced[0, 0])
    add(passed)
    for x in (whole, sliced):
        with pytest.raises(AttributeError, match=r"has captured.*x = x\.reshape"):
            x.shape = 4
    passed.shape = 4
    assert_same(add(passed), ramp(4) + np.int64(6))


def test_a_locked_array_refuses_writes_until_it_is_unlocked():
    x = nd.asarray(ramp(3))
    earlier = x[:]
    x += 1
    x.flags.writeable = False
    for target in (x, x[1:]):
        with pytest.raises(ValueError, match="read-only"):
            target += 1
    earlier += 1
    x.setflags(write=True)
    x += 1
    assert_same(x, ramp(3) + 3)
    assert "WRITEABLE : True" in repr(x.flags)


def test_a_captured_array_can_be_locked():
    x = nd.asarray(ramp(3))
    bump = nd.jit(lambda: nd.add(x, 1, out=x))
    bump()
    x.flags["W"] = False
    with pytest.raises(ValueError, match=r"read-only|immutable"):
        bump()
    assert_same(x, ramp(3) + 1)


def test_what_the_user_did_not_lock_stays_read_only():
    with pytest.raises(ValueError, match="WRITEABLE"):
        nd.broadcast_to(1, 3).flags.writeable = True
    with pytest.raises(TypeError, match="traced"):
        nd.jit(lambda x: x.setflags(write=False))(ramp(2))


def test_a_view_knows_the_array_that_owns_its_memory():
    x = nd.zeros((3, 4))
    for view in (x[1:], x.T[None], x.reshape(-1)[::2], x.view(nd.int64), nd.jit(lambda a: a[1])(x)):
        assert view.base is x
        assert not view.flags.owndata
    for owner in (x, x[1:] + 1, x.T.copy(), x[[0, 1]]):
        assert owner.base is None
        assert owner.flags["OWNDATA"]
    assert not nd.jit(lambda a: hasattr(a, "base") or "OWNDATA" in repr(a.flags))(x)


@pytest.mark.parametrize(
    "make",
    [
        lambda xp, x: x.flatten(),
        lambda xp, x: x.flatten("F"),
        lambda xp, x: x.T.ravel(),
        lambda xp, x: x.copy("F"),
        lambda xp, x: xp.asfortranarray(x),
        lambda xp, x: xp.require(x, requirements="OF"),
        lambda xp, x: xp.zeros((2, 3), order="F"),
        lambda xp, x: xp.empty((2, 3), order="F"),
    ],
)
def test_a_copy_owns_its_memory_in_any_shape_or_order(make):
    for xp in (np, nd):
        owner = make(xp, xp.zeros((3, 4)))
        assert owner.base is None
        assert owner[1:].base is owner

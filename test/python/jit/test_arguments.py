"""A trace is reused only while it is true of the containers and objects that it was given."""

import collections
import copy
import dataclasses
import decimal
import functools
import gc
import json
import threading
import types
import weakref

import numpy as np
import pytest
from oracle import assert_same, counting, ramp, sample

import ndopt as nd


def ints(*values):
    return nd.asarray(np.int32(values))


class Layer:
    bias = 0

    def __init__(self, w):
        self.w, self.history = w, []

    @nd.jit
    def apply(self, x):
        return x * self.w + self.bias


@dataclasses.dataclass(frozen=True)
class Settings:
    gain: object


@dataclasses.dataclass
class State:
    value: object
    steps: int = 0


def test_booleans_and_none_are_real():
    @nd.jit
    def function(x, flag, n):
        return x * 2 if flag is True else x * 3 if flag is None else x * ((n > 0) is True)

    for flag, n, factor in [(True, 0, 2), (False, 1, 1), (None, 0, 3), (False, -1, 0), (1, 5, 1)]:
        assert_same(function(ramp(3), flag, n), ramp(3) * factor)


def test_changes_to_containers_reach_the_caller():
    @nd.jit
    def step(p, log, *, scratch):
        p["w"] = p["w"] * 2
        p["nested"][0] += 1
        log.append(p["w"].sum())
        del scratch["old"]
        return log

    p, log = {"w": ints(1, 2), "nested": [0]}, []
    nested = p["nested"]
    for _ in range(3):
        scratch = {"old": 1, "kept": "text"}
        assert step(p, log, scratch=scratch) is log
    assert (p["w"].tolist(), nested, scratch) == ([8, 16], [3], {"kept": "text"})
    assert [int(total) for total in log] == [6, 12, 24]


@pytest.mark.parametrize(
    "make", [collections.OrderedDict, functools.partial(collections.defaultdict, list)]
)
def test_other_containers_change_too(make):
    @nd.jit
    def step(table, space, queue):
        table["w"] = space.w = table["w"] + 1
        queue.append(space.w)
        return make(table)

    table, space, queue = make(w=ints(1)), types.SimpleNamespace(), collections.deque(maxlen=1)
    for expected in (2, 3, 4):
        result = step(table, space, queue)
        assert type(result) is type(table)
        assert [x.item() for x in (table["w"], space.w, *queue, result["w"])] == [expected] * 4


def test_a_list_that_is_passed_twice_is_one_list():
    function = nd.jit(lambda a, b: (a.append(1), len(b))[1])
    shared = []
    assert [function(shared, shared), function([], [])] == [1, 0]


@pytest.mark.parametrize(
    "wrap",
    [Settings, lambda n: Settings((n,)), lambda n: frozenset([n]), lambda n: {(n,): None}, State],
)
def test_keys_compare_by_type_all_the_way_down(wrap):
    def find(item):
        while not isinstance(item, (int, float)):
            item = next(iter(vars(item).values() if dataclasses.is_dataclass(item) else item))
        return item

    function, x = nd.jit(lambda x, key: x * find(key)), np.int8([100])
    for n in (2, 2.0, True, 1, 0.0, -0.0):
        assert np.asarray(function(x, wrap(n))).tobytes() == (x * n).tobytes()


def test_equal_decimals_are_different_keys():
    function = nd.jit(str)
    assert [function(decimal.Decimal(text)) for text in ("1", "1.0")] == ["1", "1.0"]


def test_replacing_a_weight_needs_no_trace_nor_does_what_is_not_read():
    layer, x = Layer(ints(1, 2)), ints(1, 1)
    with counting() as moved:
        for factor in (1, 10, 100):
            assert layer.apply(x).tolist() == [factor, 2 * factor]
            layer.w = layer.w * 10
            layer.history.append(factor)
        layer.w = ints(1, 2, 3)
        assert layer.apply(ints(1, 1, 1)).tolist() == [1, 2, 3]
    assert moved["traces"] == 1
    assert not {"__getattribute__", "__setattr__"} & vars(Layer).keys()


def test_an_object_changed_in_place_does_not_find_its_old_trace():
    class Slotted:
        __slots__ = ("inner", "mode")

    function = nd.jit(lambda x, s: getattr(x, s.mode)() * getattr(s, "inner", State(1)).value)
    holder = Slotted()
    for holder.mode, expected in [("sum", 3), ("max", 2)]:
        assert function(ramp(3), holder).item() == expected
    holder.inner = State(2)
    assert function(ramp(3), holder).item() == 4
    holder.inner.value = 0.25
    assert function(ramp(3), holder).item() == 0.5


@pytest.mark.parametrize(
    "bind",
    [
        lambda layer: types.MethodType(lambda self, x: x * self.w, layer),
        lambda layer: functools.partial(lambda self, x: x * vars(self)["w"], layer),
        lambda layer: functools.partial(lambda x, self: x * copy.copy(self).w, self=layer),
    ],
)
def test_objects_that_a_function_is_bound_to_are_arguments(bind):
    layer = Layer(ints(1))
    function = nd.jit(bind(layer))
    for layer.w in (ints(2), ints(3)):
        assert function(ints(1)).item() == layer.w.item()


def test_attributes_that_are_assigned_reach_the_object():
    class Counter:
        def __init__(self):
            self._total, self.calls = None, 0

        @property
        def total(self):
            return self._total

        @total.setter
        def total(self, value):
            self._total = value

        @nd.jit
        def add(self, x):
            self.total = x if self.total is None else self.total + x
            self.calls += 1
            self.is_dirty = True
            return self

    counter = Counter()
    for calls in range(1, 5):
        counter.is_dirty = calls < 3
        assert counter.add(ints(2)) is counter
        assert (counter.total.item(), counter.calls, counter.is_dirty) == (2 * calls, calls, True)


def test_a_failed_trace_leaves_its_arguments_alone():
    @nd.jit
    def function(layer, items):
        layer.w = layer.w + 1
        object.__setattr__(layer, "extra", layer.w)
        items.append(layer.w)
        raise KeyError

    layer, items = Layer(w := ints(1)), []
    with pytest.raises(KeyError):
        function(layer, items)
    assert (layer.w is w, items, hasattr(layer, "extra")) == (True, [], False)


def test_the_function_has_the_very_object_and_other_threads_see_it_as_it_is():
    layer, seen = Layer(w := ints(1)), []

    @nd.jit
    def function(self):
        self.w = self.w + 1
        thread = threading.Thread(target=lambda: seen.append(self.w))
        thread.start()
        thread.join()
        return self is layer

    assert function(layer)
    assert seen[0] is w
    assert not function(Layer(w))


def test_a_default_record_is_not_taken_for_the_argument():
    default = State(2)
    function = nd.jit(lambda x, state: x * state.value - default.value)
    assert [function(ints(1), state).item() for state in (default, State(5))] == [0, 3]


def test_dataclasses_and_named_tuples_go_in_and_come_out():
    Pair = collections.namedtuple("Pair", "state settings")

    @nd.jit
    def step(pair):
        state = dataclasses.replace(
            pair.state, value=pair.state.value * 2, steps=pair.state.steps + 1
        )
        return Pair(state, Settings(state.value + pair.settings.gain))

    pair = Pair(State(ints(1)), Settings(ints(0)))
    with counting() as moved:
        for _ in range(3):
            pair = step(pair)
    assert moved["traces"] == 1
    assert (type(pair.state), pair.state.steps, type(pair.state.value)) == (State, 3, nd.Array)
    assert (pair.state.value.item(), pair.settings.gain.item()) == (8, 14)


def test_code_that_needs_real_values_from_an_object_gets_them():
    @nd.jit
    def function(x, layer):
        return x[layer.w] * len(json.dumps(layer.bias))

    layer = Layer(np.array([True, False, True]))
    assert_same(function(ramp(3), layer), np.int32([0, 2]))
    layer.w[1], layer.bias = True, 10
    assert_same(function(ramp(3), layer), np.int32([0, 2, 4]))


def test_a_dead_objects_arrays_are_freed_without_the_collector():
    x = nd.ones(1 << 16, nd.int32)
    gc.collect()
    gc.disable()
    try:
        with counting() as moved:
            for _ in range(20):
                Layer(nd.ones(1 << 16, nd.int32)).apply(x)
    finally:
        gc.enable()
    assert moved["bytes_in_use"] == 0


def test_an_object_that_holds_its_own_jitted_function_is_collected():
    def build():
        layer = Layer(ints(1))
        layer.forward = nd.jit(lambda x: x * layer.w)
        layer.forward(ints(1))
        return weakref.ref(layer.w)

    weights = build()
    gc.collect()
    assert weights() is None


def test_traces_share_one_copy_of_a_captured_numpy_array():
    table = sample(1 << 16, seed=7)
    function = nd.jit(lambda x: table.sum() * 0 + (x.sum() + table)[: len(x)])
    with counting() as moved:
        for size in range(2, 42):
            function(nd.ones(size, nd.float32))
    assert moved["traces"] == 40
    assert moved["bytes_to_device"] == table.nbytes


class Guarded:
    def __setattr__(self, name, value):
        super().__setattr__(name, value)


@dataclasses.dataclass(slots=True)
class Slots:
    training: bool = True


@pytest.mark.parametrize("cls", [Guarded, Slots])
def test_an_attribute_can_be_set_back(cls):
    @nd.jit
    def function(holder):
        holder.training = False
        holder.training = True
        return holder.training

    holder = cls()
    for holder.training in (True, False, True):
        assert function(holder) is holder.training is True


def test_methods_see_settings_and_tied_weights_as_they_are():
    @nd.jit
    def function(self):
        is_numpy = isinstance(self.history, np.ndarray)
        return type(self.bias), str(self.shape), self.w is self.tied, is_numpy, self.meta["k"]

    layer = Layer(ints(1))
    layer.shape, layer.tied, layer.history, layer.meta = (2, 3), layer.w, ramp(2), {"k": 1}
    assert function(layer) == (int, "(2, 3)", True, True, 1)
    layer.tied, layer.meta["labels"] = ints(1), np.array(["a"])
    assert function(layer) == (int, "(2, 3)", False, True, 1)


def test_a_setting_that_keeps_changing_stops_costing_traces():
    layer = Layer(ints(1))
    with counting() as moved:
        for layer.bias in range(6):
            assert layer.apply(ints(0)).item() == layer.bias
    assert moved["traces"] == 2


def test_state_that_is_kept_by_the_id_of_a_weight():
    layer = Layer(ints(1))
    steps = {id(layer.w): 5}
    assert nd.jit(lambda self: self.w + steps.get(id(self.w), 0))(layer).item() == 6


def test_a_preset_is_itself():
    fast, slow = Settings(1), Settings(2)
    function = nd.jit(lambda settings: settings is fast)
    assert [function(settings) for settings in (fast, slow, fast)] == [True, False, True]


def test_a_class_with_its_own_reader_or_a_method_that_is_hidden():
    class Scaled(Layer):
        def __getattribute__(self, name):
            return (
                super().__getattribute__(name) * 10
                if name == "w"
                else super().__getattribute__(name)
            )

    scaled = Scaled(ints(1))
    for scaled.w in (ints(1), ints(2)):
        assert scaled.apply(ints(1)).item() == scaled.w.item()
    layer, function = Layer(ints(2)), nd.jit(lambda self, x: self.apply(x))
    assert function(layer, ints(1)).item() == 2
    layer.apply = lambda x: -x
    assert function(layer, ints(1)).item() == -1


def test_a_container_is_more_than_its_items():
    class Options(dict):
        def __init__(self, **options):
            super().__init__(options)
            self.__dict__ = self

    with pytest.raises(TypeError, match="plain container"):
        nd.jit(lambda options: options.gain)(Options(gain=2))
    layer, function = Layer(Options(gain=2)), nd.jit(lambda self: self.w.gain)
    for layer.w.gain in (2, 3):
        assert function(layer) == layer.w.gain
    missing = nd.jit(lambda table: table["absent"])
    assert [missing(collections.defaultdict(make)) for make in (int, str)] == [0, ""]


@pytest.mark.parametrize("cls", [Layer, State])
@pytest.mark.parametrize(
    "bind",
    [
        lambda self: lambda x: x * self.w,
        lambda self: functools.partial(lambda owner, x: x * owner.w, self),
        lambda self: nd.jit(types.MethodType(lambda owner, x: x * owner.w, self)),
    ],
)
def test_a_function_in_an_attribute_reads_its_object_and_lets_it_die(cls, bind):
    function, holder = nd.jit(lambda self, x: self.act(x)), cls(None)
    holder.act = bind(holder)
    for holder.w in (ints(2), ints(3)):
        assert function(holder, ints(1)).item() == holder.w.item()
    weights = weakref.ref(holder.w)
    del holder
    gc.collect()
    assert weights() is None


def test_an_error_that_was_caught_is_not_baked_in():
    @nd.jit
    def function(x, y, n):
        try:
            return x * (6 // n) + x[n] + y
        except (IndexError, ValueError, ZeroDivisionError):
            return x * 0

    for calls in [(3, 0), (3, 5), (2, 2)]:
        assert_same(function(ramp(3), ramp(calls[0]), calls[1]), ramp(3) * 0)
        assert_same(function(ramp(3), ramp(3), 2), ramp(3) * 4 + 2)


def test_a_set_in_an_object_changes_at_each_call():
    layer, function = Layer(set()), nd.jit(lambda self, key: (key in self.w, self.w.add(key))[0])
    for _ in range(2):
        layer.w.clear()
        assert [function(layer, "a"), function(layer, "a"), layer.w] == [False, True, {"a"}]

"""Rules for convolution and pooling, and their gradients."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

from .._core import dtypes
from .._core.array import Array
from .._frontends import arrays, windows
from .._frontends.arrays import counting, least_value, placed, widened
from .._frontends.correlation import correlate, correlate_samples
from .._frontends.phases import Phase, Phases, has_phases, part_of
from .._frontends.windows import Windows, merge_axes, split_axis
from .._ops import elementwise, reductions, views
from .._ops.gathers import Indexed
from .._ops.scatters import scatter
from .._tracing.operands import lift, spread
from .._tracing.shapes import as_dims
from .._tracing.trace import Dim, greatest
from .steps import Step, rule

# The gradient of a larger window's maximum is scattered, since each element is a term in the code.
_MOST_UNROLLED = 27


def _each(values: Any, rank: int) -> list[Any]:
    """One value may stand for all axes."""
    listed = as_dims(values)
    return listed * (rank // len(listed))


def _windows(extents: Sequence[Dim], counts: Sequence[Dim], sizes: Any, *steps: Any) -> Windows:
    """With as much padding at the high end as gives `counts` windows, as `ceil_mode` needs."""
    (stride, padding, dilation), rank = steps, len(extents)
    strides, lows = _each(stride or sizes, rank), _each(padding, rank)
    unpadded = Windows(_each(sizes, rank), strides, [], _each(dilation, rank), [1] * rank)
    widths = [
        (low, greatest((count - 1) * step + span - extent - low, 0))
        for extent, count, step, span, low in zip(
            extents, counts, strides, unpadded.spans, lows, strict=True
        )
    ]
    return unpadded._replace(padding=widths)


def _forwards(x: Array, filters: Array, sliding: Windows, groups: int) -> Array:
    grouped = correlate(split_axis(x, 1, groups), split_axis(filters, 0, groups), sliding)
    return merge_axes(grouped, 1)


def _backwards(y: Array, filters: Array, transposed: Windows, groups: int) -> Array:
    turned = views.flip(split_axis(filters, 0, groups), range(-transposed.rank, 0))
    return merge_axes(correlate(split_axis(y, 1, groups), turned.swapaxes(1, 2), transposed), 1)


def _filter_gradient(
    x: Array, y: Array, counts: Sequence[Dim], sliding: Windows, groups: int
) -> Array:
    """The batch takes the place of the channels, and `y` that of the filters."""
    swapped = Windows(counts, sliding.dilations, sliding.padding, sliding.strides, sliding.spacings)
    samples = split_axis(x, 1, groups).swapaxes(0, 2)
    found = correlate_samples(samples, views.moveaxis(split_axis(y, 1, groups), 0, 2), swapped)
    for axis, size in enumerate(sliding.sizes, 3):
        found = arrays.first(found, axis, size)
    return merge_axes(views.moveaxis(found, 0, 2), 0)


@rule("convolution")
def _convolve(step: Step, x: Array, filters: Array, bias: Array | None, *options: Any) -> Array:
    *steps, is_transposed, _, groups = options
    extents, counts = step.operand_shape(0)[2:], step.shape[2:]
    if is_transposed:
        sliding = _windows(counts, extents, step.operand_shape(1)[2:], *steps)
        result = _backwards(x, filters, sliding.transposed(extents, counts), int(groups))
    else:
        sliding = _windows(extents, counts, step.operand_shape(1)[2:], *steps)
        result = _forwards(x, filters, sliding, int(groups))
    return result if bias is None else result + placed(bias, [1], x.ndim)


@rule("convolution_backward")
def _convolve_backwards(
    step: Step, y: Array, x: Array, filters: Array, bias_shape: Any, *options: Any
) -> list[Array]:
    """The compiler drops a gradient that is not wanted."""
    *steps, is_transposed, _, groups, _ = options
    counts, extents, sizes = (step.operand_shape(k)[2:] for k in range(3))
    groups = int(groups)
    if is_transposed:
        sliding = _windows(counts, extents, sizes, *steps)
        of_input = _forwards(y, filters, sliding, groups)
        # With dilation, `output_padding` may leave room for further windows.
        for axis, extent in enumerate(extents, 2):
            of_input = arrays.first(of_input, axis, extent)
        of_filters = _filter_gradient(y, x, extents, sliding, groups)
    else:
        sliding = _windows(extents, counts, sizes, *steps)
        of_input = _backwards(y, filters, sliding.transposed(counts, extents), groups)
        of_filters = _filter_gradient(x, y, counts, sliding, groups)
    return [of_input, of_filters, reductions.sum(y, (0, *range(2, y.ndim)))]


def _rank(step: Step) -> int:
    return 3 if "3d" in step.name else 2


@rule("max_pool2d_with_indices", "max_pool3d_with_indices")
def _max_pool(
    step: Step,
    x: Array,
    sizes: Any,
    stride: Any = (),
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
) -> tuple[Array, Array]:
    rank = _rank(step)
    extents = step.operand_shape(0)[-rank:]
    sliding = _windows(extents, step.shape[-rank:], sizes, stride, padding, dilation)
    offsets = windows.pool("argmax", x, sliding, least_value(x.dtype))
    flat: Array = lift(0)
    for place, extent, distance in zip(
        windows.locate(offsets, sliding), extents, sliding.dilations, strict=True
    ):
        # Padding wins a tie with the least value, so go on to the window's first element.
        flat = flat * lift(extent) + elementwise.where(place < 0, place % distance, place)
    return windows.pool("max", x, sliding, least_value(x.dtype)), flat


@rule("max_pool2d_with_indices_backward", "max_pool3d_with_indices_backward")
def _max_pool_backwards(step: Step, y: Array, x: Array, *options: Any) -> Array:
    """Each element asks the few windows that hold it whether they chose it."""
    rank, shape = _rank(step), step.shape
    extents, counts = shape[-rank:], step.operand_shape(0)[-rank:]
    sliding = _windows(extents, counts, *options[:4]).transposed(counts, extents)
    if not has_phases(sliding) or math.prod(map(int, sliding.sizes)) > _MOST_UNROLLED:
        return _send_to_places(step, y, x, *options)
    phases = Phases(sliding, counts)
    shares, chosen = phases.padded(y), phases.padded(options[-1])
    own: Array = lift(0)
    for axis, (extent, longer) in enumerate(zip(extents, phases.extents, strict=True)):
        own = own * lift(extent) + counting(longer, axis, rank)

    def compute(phase: Phase) -> Array:
        values, places = (phase.windows.of(part_of(z, phase.elements), 0) for z in (shares, chosen))
        total: Array = step.promoted(0)
        for tap in itertools.product(*(range(int(size)) for size in phase.windows.sizes)):
            is_chosen = part_of(places, tap) == part_of(own, phase.results)
            total = total + elementwise.where(is_chosen, widened(part_of(values, tap)), 0)
        return total

    return phases.interleave(compute, dtypes.widened(step.dtype), shape[:-rank])


@rule("adaptive_max_pool2d_backward", "adaptive_max_pool3d_backward")
def _send_to_places(step: Step, y: Array, x: Array, *options: Any) -> Array:
    rank, shape, places = _rank(step), step.shape, options[-1]
    result = spread(0, step.dtype, [*shape[:-rank], math.prod(shape[-rank:])])
    planes = lift(result._expand_dims(range(result.ndim, y.ndim)))
    scatter(Indexed(planes, [y.ndim - rank], [lift(places)], [*y._dims]), lift(y), "add")
    return views.reshape(result, shape)


def _averaging(
    extents: Sequence[Dim],
    counts: Sequence[Dim],
    sizes: Any,
    stride: Any = (),
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> tuple[Windows, Array]:
    """The windows, and what the sum of each is divided by."""
    sliding = _windows(extents, counts, sizes, stride, padding, 1)
    divisors: Array = lift(divisor_override or 1)
    for axis in range(0 if divisor_override else sliding.rank):
        low = sliding.padding[axis][0]
        margin = low if count_include_pad else 0
        starts = counting(counts[axis], axis, sliding.rank) * lift(sliding.strides[axis]) - lift(
            low
        )
        stops = elementwise.minimum(
            starts + lift(sliding.sizes[axis]), lift(extents[axis] + margin)
        )
        divisors = divisors * (stops - elementwise.maximum(starts, lift(0 - margin)))
    return sliding, divisors


@rule("avg_pool2d", "avg_pool3d", when=lambda x, *options: x.is_floating_point())
def _average_pool(step: Step, x: Array, *options: Any) -> Array:
    rank = _rank(step)
    sliding, divisors = _averaging(step.operand_shape(0)[-rank:], step.shape[-rank:], *options)
    return windows.pool("add", widened(x), sliding, 0) / step.promoted(divisors)


@rule("avg_pool2d_backward", "avg_pool3d_backward")
def _average_pool_backwards(step: Step, y: Array, x: Array, *options: Any) -> Array:
    extents, counts = step.shape[-_rank(step) :], step.operand_shape(0)[-_rank(step) :]
    sliding, divisors = _averaging(extents, counts, *options)
    return windows.pool("add", y / step.promoted(divisors), sliding.transposed(counts, extents), 0)


@rule("_adaptive_avg_pool2d_backward", "_adaptive_avg_pool3d_backward")
def _adaptive_pool_backwards(step: Step, y: Array, x: Array) -> Array:
    for axis in range(x.ndim - _rank(step), x.ndim):
        count, extent = lift(y._dims[axis]), lift(x._dims[axis])
        window = counting(y._dims[axis], axis + 1, x.ndim + 1)
        element = counting(x._dims[axis], axis, x.ndim + 1)
        start, stop = window * extent // count, ((window + 1) * extent + count - 1) // count
        shares = y._expand_dims([axis]) / step.promoted(stop - start)
        is_inside = (start <= element) & (element < stop)
        y = reductions.sum(elementwise.where(is_inside, shares, 0), axis + 1)
    return y

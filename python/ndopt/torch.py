"""The back end for `torch.compile(model, backend="ndopt")`. See docs/frameworks.md."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import torch
from torch._decomp import core_aten_decompositions, get_decompositions
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch.nn.attention import SDPBackend, sdpa_kernel

from ._torch import convolutions, layout, pointwise, reductions, sharing, symbols  # noqa: F401
from ._torch.graphs import Graph
from ._torch.steps import rule_for
from ._torch.tensors import inverse

__all__ = ["backend", "share"]

_T = TypeVar("_T")

# Core ATen has these too, but PyTorch can write them in simpler ops.
_ALSO_DECOMPOSED = """
    _adaptive_avg_pool2d _batch_norm_no_update _batch_norm_with_update
    _batch_norm_with_update_functional _log_softmax _native_batch_norm_legit
    _native_batch_norm_legit_functional _native_batch_norm_legit_no_training _softmax
    adaptive_max_pool2d addmv batch_norm_backward bucketize dist elu gelu grid_sampler_2d hardtanh
    leaky_relu linalg_vector_norm narrow_copy native_batch_norm native_group_norm native_layer_norm
    permute_copy upsample_bicubic2d upsample_bilinear2d upsample_nearest2d upsample_trilinear3d
    view_copy
"""


@functools.cache
def _decompositions() -> dict[Any, Any]:
    further = get_decompositions(
        [getattr(torch.ops.aten, name) for name in _ALSO_DECOMPOSED.split()]
    )
    table = {**core_aten_decompositions(), **further}
    return {op: function for op, function in table.items() if rule_for(op) is None}


def _keep_layouts_of_attention(module: Any) -> None:
    """Written out, attention has other strides than fused, and later views may depend on them."""
    graph = module.graph
    attention = torch.nn.functional.scaled_dot_product_attention
    for node in graph.find_nodes(op="call_function", target=attention):
        order, users = symbols.order_of(node.meta["example_value"]), [*node.users]
        with graph.inserting_before(node.next):
            ordered = graph.call_method(
                "contiguous", (graph.call_method("permute", (node, order)),)
            )
            result = graph.call_method("permute", (ordered, inverse(order)))
        for user in users:
            user.replace_input_with(node, result)
    module.recompile()


def backend(
    module: Any,
    examples: Sequence[Any],
    *,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """What `backend="ndopt"` names. Pass it itself where the package is not installed.

    `options` are those of `nd.jit`, and `mode` makes no difference. An op that has no translation
    runs in PyTorch, and gives a `HostFallbackWarning`.

    >>> import torch, ndopt.torch
    >>> double = torch.compile(lambda x: x + x, backend=ndopt.torch.backend)
    >>> double(torch.arange(3))
    tensor([0, 2, 4])
    """
    settings = dict(options or {})
    first_saved: int | None = None

    def partition(*args: Any, num_fwd_outputs: int, **others: Any) -> Any:
        """As for Inductor, what is cheap to compute again is not saved."""
        nonlocal first_saved
        first_saved = num_fwd_outputs
        return min_cut_rematerialization_partition(*args, num_fwd_outputs=first_saved, **others)

    def forward(graph: Any, examples: Sequence[Any]) -> Graph:
        facts = torch._guards.TracingContext.get().fw_metadata
        # No backward graph overwrites what was saved, so any may run twice.
        facts.bw_donated_idxs = []
        # The tokens that order side effects are the graph's first arguments.
        written = [len(facts.tokens) + k for k in facts.mutated_inp_runtime_indices]
        return Graph(graph, settings, facts.static_input_indices, first_saved, written)

    compiler = aot_autograd(
        fw_compiler=forward,
        bw_compiler=lambda graph, examples: Graph(graph, settings, is_backward=True),
        partition_fn=partition,
        decompositions=_decompositions(),
    )
    _keep_layouts_of_attention(module)
    with sdpa_kernel(SDPBackend.MATH):
        compiled: Callable[..., Any] = compiler(module, examples)
    return compiled


def share(x: _T, /) -> _T:
    """Moves a CUDA tensor, or a module's parameters and buffers, into `ndopt`'s memory.

    Compiled calls then read them in place, and no longer copy them. They remain CUDA tensors, and
    the same objects, so tied weights and optimizers keep working. As after `Module.to`, other
    views, pointers and captured CUDA graphs refer to the old memory. Tensors on any other device
    than ours are left alone. Returns `x`.

    >>> import torch, ndopt.torch
    >>> model = ndopt.torch.share(torch.nn.Linear(2, 3))
    >>> torch.compile(model, backend=ndopt.torch.backend)(torch.ones(2)).shape
    torch.Size([3])
    """
    if isinstance(x, torch.nn.Module):
        sharing.move([*x.parameters(), *x.buffers()])
    elif torch.is_tensor(x):
        sharing.move([x])
    else:
        raise TypeError(f"share takes a tensor or a module, not {type(x).__name__}")
    return x

"""Finds the values between convolutions, which are best stored with their channels last."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true

from .._frontends.correlation import MANY_CHANNELS
from .steps import Node, example_of
from .tensors import can_hold

_CONVOLUTIONS = (torch.ops.aten.convolution.default, torch.ops.aten.convolution_backward.default)


def has_many_channels(example: Any) -> bool:
    is_batch = torch.is_tensor(example) and example.ndim >= 4 and can_hold(example)
    return bool(is_batch and statically_known_true(example.shape[1] >= MANY_CHANNELS))


def find_images(nodes: Iterable[Node]) -> dict[Node, list[int]]:
    """Those that follow from a convolution, each with its best `memory_order`."""
    reached: set[Node] = set()
    images = {}
    for node in nodes:
        if node.target in _CONVOLUTIONS or not reached.isdisjoint(node.all_input_nodes):
            example = example_of(node)
            if has_many_channels(example):
                images[node] = [0, *range(2, example.ndim), 1]
            if node in images or isinstance(example, (list, tuple)):
                reached.add(node)
    return images


def is_read_often(node: Node) -> bool:
    """If so it would be stored anyway, but in the order of its axes."""
    return len(node.users) > 1 or any("pool" in str(user.target) for user in node.users)

"""What the random programs call, under NumPy's names, for PyTorch."""

from typing import Any

import torch
from torch import abs, clip, exp, float16, float32, log1p, sin, sqrt, tanh, where

__all__ = ["abs", "clip", "exp", "float16", "float32", "log1p", "sin", "sqrt", "tanh", "where"]

argmax, argmin, cumsum, mean, sum = torch.argmax, torch.argmin, torch.cumsum, torch.mean, torch.sum
concatenate, max, min, stack = torch.cat, torch.amax, torch.amin, torch.stack
permute_dims = torch.permute


def astype(x: Any, dtype: Any) -> Any:
    return x.to(dtype)


def flip(x: Any, axis: int) -> Any:
    return x.flip(axis)


def pad(x: Any, widths: tuple[tuple[int, int], ...]) -> Any:
    return torch.nn.functional.pad(x, [width for pair in widths[::-1] for width in pair])


def roll(x: Any, shift: int, axis: int) -> Any:
    return x.roll(shift, axis)


def sliding_window_view(x: Any, size: int, axis: int) -> Any:
    return x.unfold(axis, size, 1)


def var(x: Any, axis: tuple[int, ...]) -> Any:
    return x.var(axis, correction=0)

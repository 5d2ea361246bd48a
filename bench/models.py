"""ResNet-18 and GPT-2 under `torch.compile`, in f32, checked against PyTorch's own results.

Needs `timm` and `transformers`. Run it as `python -m bench.models`.
"""

import argparse
import copy
import time
from collections.abc import Callable
from typing import Any

import timm
import torch
import transformers

import ndopt.torch

from .clock import microseconds

TOLERANCE = 1e-4
# The second first moves the parameters with `ndopt.torch.share`.
OURS = ("ndopt", "ndopt-shared")


def resnet18(pretrained: bool, small: bool) -> tuple[Any, Any]:
    model = timm.create_model("resnet18.a1_in1k", pretrained=pretrained)
    return model, torch.randn((2, 3, 64, 64) if small else (32, 3, 224, 224))


def gpt2(pretrained: bool, small: bool) -> tuple[Any, Any]:
    cls = transformers.GPT2LMHeadModel
    model = cls.from_pretrained("openai-community/gpt2") if pretrained else cls(cls.config_class())
    model.config.use_cache = False
    return model, torch.randint(model.config.vocab_size, (1, 8) if small else (4, 256))


MODELS = {"resnet18": resnet18, "gpt2": gpt2}


def make_step(model: Any, x: Any, backend: str, trains: bool) -> Callable[[], list[Any]]:
    """It gives the scores, and in training the gradients too. There is no dropout."""
    model = copy.deepcopy(model).eval()
    if backend == "ndopt-shared":
        ndopt.torch.share(model)
    chosen = ndopt.torch.backend if backend in OURS else backend
    run = model if backend == "eager" else torch.compile(model, backend=chosen)

    def step() -> list[Any]:
        with torch.set_grad_enabled(trains):
            result = run(x)
            scores = getattr(result, "logits", result)
            if not trains:
                return [scores]
            loss = -scores.log_softmax(-1)[..., 0].mean()
            return [scores, *torch.autograd.grad(loss, [*model.parameters()])]

    return step


def error_of(actual: list[Any], expected: list[Any]) -> float:
    """Of the scores or of all the gradients together, relative to their norm."""
    errors = []
    for part in (slice(1), slice(1, None))[: len(expected)]:
        a, b = (
            torch.cat([x.detach().flatten() for x in side[part]]) for side in (actual, expected)
        )
        errors.append(float((a - b).norm() / b.norm()))
    return max(errors)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=[*MODELS])
    parser.add_argument("--backends", nargs="+", default=[*OURS, "inductor", "eager"])
    parser.add_argument("--device", default="cuda", help="where PyTorch keeps the tensors")
    parser.add_argument("--train", action="store_true", help="computes gradients too")
    parser.add_argument("--pretrained", action="store_true", help="downloads the real weights")
    parser.add_argument(
        "--check", action="store_true", help="takes small inputs, and times nothing"
    )
    options = parser.parse_args()
    torch.backends.cudnn.allow_tf32 = False
    torch.manual_seed(0)
    wait = torch.get_device_module(options.device).synchronize
    is_right = True
    for name in options.models:
        model, x = (y.to(options.device) for y in MODELS[name](options.pretrained, options.check))
        expected = make_step(model, x, "eager", options.train)()
        for backend in options.backends:
            step, start = make_step(model, x, backend, options.train), time.perf_counter()
            error = error_of(step(), expected)
            seconds = time.perf_counter() - start
            report = f"{name} {backend}: error {error:.1e}, first call {seconds:.1f} s"
            if not options.check:
                report += f", then {microseconds(step, lambda _: wait()):.0f} us"
            print(report, flush=True)
            # A gradient jumps where rounding tips a ReLU.
            is_right &= backend not in OURS or error < TOLERANCE * (10 if options.train else 1)
    return 0 if is_right else 1


if __name__ == "__main__":
    raise SystemExit(main())

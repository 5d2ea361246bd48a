"""A camera frame as a network's input: cropped, RGB, resized, normalised, channels first."""

from __future__ import annotations

import numpy as np

import ndopt as nd


@nd.jit
def preprocess(bgr: nd.Array, size: int, mean: nd.Array, std: nd.Array) -> nd.Array:
    img = bgr[3:-2, 1:-4, ::-1].astype(nd.float32)

    def axis(n: int) -> tuple[nd.Array, nd.Array, nd.Array]:
        c = nd.clip((nd.arange(size, dtype=nd.float32) + 0.5) * (n / size) - 0.5, 0, n - 1)
        lo = nd.floor(c)
        return lo.astype("i4"), nd.minimum(lo + 1, n - 1).astype("i4"), c - lo

    (y0, y1, fy), (x0, x1, fx) = axis(img.shape[0]), axis(img.shape[1])
    img = img[y0] + (img[y1] - img[y0]) * fy[:, None, None]
    img = img[:, x0] + (img[:, x1] - img[:, x0]) * fx[:, None]
    return ((img / 255 - mean) / std).transpose(2, 0, 1).astype(nd.float16)


def inputs() -> tuple[nd.Array, int, nd.Array, nd.Array]:
    frame = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
    mean = nd.asarray([0.485, 0.456, 0.406], nd.float32)
    std = nd.asarray([0.229, 0.224, 0.225], nd.float32)
    return nd.asarray(frame), 56, mean, std


if __name__ == "__main__":
    print(preprocess(*inputs()))

"""Constants of every width reach kernels intact, and folding agrees with NumPy."""

import ast
import re

import numpy as np
import pytest

WIDTHS = [3, 4, 8, 12, 24, 33, 64]


def stored(bits, width):
    """Each element in whole bytes, with whatever lies above its width left in."""
    return bits.view(np.uint8).reshape(-1, 8)[:, : (width + 7) // 8].tobytes().hex()


def extended(bits, width, signed):
    spare = 64 - width
    high = bits << np.uint64(spare)
    return (high.view(np.int64) if signed else high) >> spare


@pytest.mark.parametrize("form", ["dense", "dense_resource"])
def test_every_width_with_dirty_high_bits(ndrun, form):
    bits = np.random.default_rng(0).integers(0, 2**64, 37, np.uint64)
    lines, resources, expected = [], [], []
    for width in WIDTHS:
        for prefix in "i", "ui":
            name, data = f"{prefix}{width}", stored(bits, width)
            value = f'dense<"0x{data}">' if form == "dense" else f"dense_resource<c{name}>"
            resources.append(f'c{name}: "0x01000000{data}"')
            lines.append(f"%c{name} = nd.constant {value} : tensor<37x{name}>")
            lines.append(f"%v{name} = nd.slice %c{name}[::%step] : tensor<37x{name}>")
            lines.append(f"%r{len(expected)} = nd.cast %v{name} : tensor<?x{name}> to !wide")
            expected.append(extended(bits, width, prefix == "i")[::-1].view(np.int64))
    types = ", ".join(["!wide"] * len(expected))
    values = ", ".join(f"%r{k}" for k in range(len(expected)))
    body = "\n".join(lines)
    program = f"""!wide = tensor<?xi64>
    func.func @main(%step: index) -> ({types}) {{ {body}\nreturn {values} : {types} }}
    {{-# dialect_resources: {{ builtin: {{ {", ".join(resources)} }} }} #-}}"""
    np.testing.assert_array_equal(ndrun(program, np.int64(-1), outputs=len(expected)), expected)


def test_packed_booleans(ndrun):
    flags = np.arange(19) % 3 == 0
    packed = np.packbits(flags, bitorder="little").tobytes().hex()
    program = f"""func.func @main() -> tensor<19xi1> {{
      %flags = nd.constant dense<"0x{packed}"> : tensor<19xi1>
      return %flags : tensor<19xi1>
    }}"""
    np.testing.assert_array_equal(ndrun(program), flags, strict=True)


def tensor(array):
    return f"tensor<{''.join(f'{size}x' for size in array.shape)}i12>"


def random_subscript(random, size):
    if size and random.random() < 0.15:
        position = int(random.integers(-size, size))
        return str(position), position
    bounds = [None if random.random() < 0.5 else int(random.integers(-9, 9)) for _ in range(2)]
    parts = [*bounds, int(random.choice([1, 1, -1, -1, 2, -2, 3]))]
    return ":".join("" if part is None else str(part) for part in parts), slice(*parts)


def slice_chain(random, array, source):
    """The body of a function that slices `source` a few times, and what NumPy makes of it."""
    lines = []
    for k in range(3):
        subscripts = [random_subscript(random, size) for size in array.shape]
        text = ", ".join(text for text, _ in subscripts)
        lines.append(f"%{k} = nd.slice {source}[{text}] : {tensor(array)}")
        source, array = f"%{k}", array[(*(index for _, index in subscripts), ...)]
    return "\n".join([*lines, f"return {source} : {tensor(array)}"]), array


def canonicalize(ndrun, functions):
    done = ndrun.tool("ndopt", "--canonicalize", input="\n".join(functions))
    assert done.returncode == 0, done.stderr
    return done.stdout.split("func.func")[1:]


def parse_subscript(text):
    if ":" not in text:
        return int(text)
    return slice(*(int(part) if part else None for part in text.split(":")))


def test_slices_merge_into_one(ndrun):
    random, whole = np.random.default_rng(1), np.arange(13 * 11).reshape(13, 11)
    chains = [slice_chain(random, whole, "%x") for _ in range(400)]
    functions = [
        f"func.func @f{k}(%x: {tensor(whole)}) -> {tensor(expected)} {{ {body} }}"
        for k, (body, expected) in enumerate(chains)
    ]
    for text, (body, expected) in zip(canonicalize(ndrun, functions), chains, strict=True):
        assert text.count("nd.slice") <= 1, body
        subscripts = re.findall(r"[-:\d]+", "".join(re.findall(r"\[(.*)\]", text)))
        found = whole[tuple(map(parse_subscript, subscripts))]
        np.testing.assert_array_equal(found, expected, body, strict=True)


def test_slices_of_constants_fold(ndrun):
    random, whole = np.random.default_rng(2), np.arange(-50, 49).reshape(9, 11)
    constant = f"%c = nd.constant dense<{whole.tolist()}> : {tensor(whole)}"
    chains = [slice_chain(random, whole, "%c") for _ in range(400)]
    functions = [
        f"func.func @f{k}() -> {tensor(expected)} {{ {constant}\n{body} }}"
        for k, (body, expected) in enumerate(chains)
    ]
    for text, (body, expected) in zip(canonicalize(ndrun, functions), chains, strict=True):
        assert "nd.slice" not in text, body
        found = ast.literal_eval(re.search(r"dense<(.*?)>", text)[1] or "[]")
        np.testing.assert_array_equal(np.ravel(found), expected.ravel(), body)

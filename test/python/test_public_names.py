"""What is public stays, so a line of public_names.txt may be added or extended but never lost."""

import inspect
from pathlib import Path

import numpy as np

import ndopt as nd

OWNERS = {
    "Array": nd.Array,
    "Device": nd.Device,
    "Jitted": nd.Jitted,
    "Lowered": nd.Lowered,
    "Profile": nd.Profile,
    "fft": nd.fft,
    "lib.stride_tricks": nd.lib.stride_tricks,
    "linalg": nd.linalg,
    "random": nd.random,
    "random.Generator": nd.random.Generator,
    "finfo()": nd.finfo(float),
    "__array_namespace_info__()": nd.__array_namespace_info__(),
}


def public(owner):
    return {name: getattr(owner, name) for name in dir(owner) if not name.startswith("_")}


def describe(name, member):
    is_numpys = member is getattr(np, name, None)
    if is_numpys or isinstance(member, (type, np.dtype)) or not callable(member):
        return name
    parameters = inspect.signature(member).parameters.values()
    bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    return f"{name}{inspect.Signature(bare)}"


def surface():
    members = {name: getattr(nd, name) for name in nd.__all__}
    for prefix, owner in OWNERS.items():
        members |= {f"{prefix}.{name}": member for name, member in public(owner).items()}
    return [describe(*pair) for pair in members.items()] + [f"stats()[{n!r}]" for n in nd.stats()]


def test_names_and_parameters_are_those_listed():
    listed = Path(__file__).with_name("public_names.txt").read_text().splitlines()
    assert surface() == listed


def test_the_module_shows_nothing_else():
    # The front ends appear once something has imported them.
    assert set(public(nd)) <= {*nd.__all__, "jax", "torch"}


def test_everything_is_documented():
    members = [member for member in public(nd).values() if callable(member)]
    for owner in (nd.Array, nd.Device, nd.Jitted, nd.Lowered, nd.Profile, nd.random.Generator):
        members += public(owner).values()
    assert [member for member in members if not member.__doc__] == []

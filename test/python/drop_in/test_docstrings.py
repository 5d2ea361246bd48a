"""Each public docstring names its parameters, and shows a true example."""

import doctest
import functools
import inspect
import re

import pytest
from doctests import run_examples
from test_public_names import OWNERS, public

import ndopt as nd

# The extension has their docstrings, which are one line each.
NATIVE = re.compile(r"Device\.|Array\.ndim")
# Users are given instances of these, and make none.
NOT_CONSTRUCTED = (nd.Array, nd.Device, nd.HostFallbackWarning, nd.Jitted, nd.Lowered, nd.Profile)


def members():
    """By public name, without what is NumPy's or only a value."""
    found = {name: getattr(nd, name) for name in nd.__all__}
    owners = {prefix: owner for prefix, owner in OWNERS.items() if prefix != "finfo()"}
    for prefix, owner in (owners | {"add": nd.add, "hypot": nd.hypot}).items():
        found |= {f"{prefix}.{name}": member for name, member in public(owner).items()}
    return {name: x for name, x in found.items() if is_ours(x) and not NATIVE.match(name)}


def is_ours(member):
    if isinstance(member, (property, functools.cached_property)):
        return True
    module = member.__name__ if inspect.ismodule(member) else getattr(member, "__module__", "")
    return module.startswith("ndopt")


MEMBERS = members()
# Once each, whatever other names they have.
TEXTS = {member.__doc__: name for name, member in reversed(MEMBERS.items())}


def parameters(function):
    return set(inspect.signature(function).parameters) - {"self"}


def prose(function):
    parts = doctest.DocTestParser().parse(inspect.getdoc(function))
    return "".join(part for part in parts if isinstance(part, str))


def quoted(text):
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]*)`", text))))


def left_out(function, prefix="", askers=()):
    """The parameters that are neither in backquotes nor alone on a line, as headings.

    A sentence such as "The parameters are those of `sum`" stands for those that `sum` describes.
    """
    text, askers = prose(function), (*askers, function)
    missing = parameters(function) - quoted(text) - set(re.findall(r"(?m)^\**(\w+)$", text))
    for sentence in re.split(r"(?<=\.)\s", text):
        for word in quoted(sentence) if "parameters" in sentence.lower() else ():
            for start in {prefix, ""}:
                other = MEMBERS.get(start + word)
                if missing and callable(other) and other not in askers:
                    missing -= parameters(other) - left_out(other, start, askers)
    return missing


@pytest.mark.filterwarnings("ignore::ndopt.HostFallbackWarning")
@pytest.mark.parametrize("text", TEXTS, ids=TEXTS.get)
def test_the_example_runs(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(text, {"nd": nd})


def test_every_parameter_is_named():
    missing = {
        name: left_out(member, name[: name.rfind(".") + 1])
        for name, member in MEMBERS.items()
        if callable(member) and member not in NOT_CONSTRUCTED
    }
    assert {name: names for name, names in missing.items() if names} == {}


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        ("The rows of `a` along `axis`, times `scale`.", set()),
        ("The rows of `a` along an axis, to scale.", {"axis", "scale"}),
        ("Of `a`.\n\n>>> f(a, axis=0, scale=2)  # `axis`", {"axis", "scale"}),
        ("The parameters are those of `sum`.", {"scale"}),
        ("A `sum`, times `scale`. It has parameters.", {"a", "axis"}),
    ],
)
def test_a_parameter_that_is_left_out_is_noticed(text, missing):
    def function(a, axis=None, scale=1):
        pass

    function.__doc__ = text
    assert left_out(function) == missing

"""Random plain programs, dense in views and writes, which deferral must not change."""

import random

from .program import Line, Program

SHAPE = (6, 6)
# Each keeps the shape.
VIEWS = ["{}"] * 6 + [
    "{}.T",
    "{}[::-1]",
    "{}[::-1, ::-1].T",
    "{}[None, :, None][0, :, 0]",
]
# Whether these are views depends on the layout, so they are never kept.
RESHAPES = ["({}.reshape(-1) + 1).reshape(6, -1)", "({}.reshape(3, -1) * 2).reshape(-1, 6)"]
# Each gives an operand that broadcasts.
PARTS = ["{}[1]", "{}[5]", "{}[:, 2, None]", "{}[-1:, ::-1]", "{}.diagonal()", "{}[2, 3, ...]"]
# Each pair has one shape.
SLICES = [
    ("[1:]", "[:-1]"),
    ("[:, :-2]", "[:, 2:]"),
    ("[::2]", "[::-2]"),
    ("[0]", "[:, 5]"),
    ("[1:-1, 1:-1]", "[2:, :-2]"),
    ("[:2, 3:]", "[0].reshape(2, 3)"),
]


def generate_aliasing(seed):
    draw = random.Random(seed)
    names = ["v0", "v1"]
    setup = [
        Line(n, f"xp.asarray(data({2 * seed + k}, {SHAPE}, xp.int32))") for k, n in enumerate(names)
    ]

    def name():
        return draw.choice(names[-4:] if draw.random() < 0.8 else names)

    def view():
        return draw.choice(VIEWS).format(name())

    def operand():
        kinds = [view, view, lambda: draw.choice(PARTS).format(name()), lambda: draw.randint(2, 9)]
        return draw.choice(kinds)()

    def sign():
        return draw.choice("+-^*")

    def total():
        function = draw.choice(
            ["sum({}, axis=0).astype(xp.int32)", "max({}, 1)[:, None]", "min({})"]
        )
        return f"{view()} - xp.{function.format(view())}"

    def store():
        target, (left, right) = f"v{100 + len(body)}", draw.choice(SLICES)
        value = draw.choice(["{}", "{} + 1", "{} * 3"]).format(name() + right)
        return [Line(target, name() + left), Line(target, value, draw.choice(["", sign()]) + "=")]

    values = [lambda: f"{view()} {sign()} {operand()}"] * 5 + [view, total]
    values += [lambda: f"({view()} {sign()} {operand()}){draw.choice(VIEWS)[2:]} + {operand()}"] * 2
    values += [lambda: f"{draw.choice(RESHAPES).format(name())} {sign()} {operand()}"]
    values += [lambda: f"xp.full({SHAPE}, 7, xp.int32)", lambda: f"{name()}.copy()"]
    body = []
    for _ in range(draw.randint(5, 16)):
        kind = draw.random()
        if kind < 0.2:
            body.append(Line(name(), str(operand()), f"{sign()}="))
        elif kind < 0.4:
            body += store()
        else:
            body.append(Line(f"v{len(names)}", draw.choice(values)()))
            names.append(body[-1].name)
    results = dict.fromkeys([names[-1], name()])
    return Program(tuple(setup), tuple(body), tuple(results), {}, "eager", looks=seed)

"""The manual's examples do what it says, and its links lead somewhere.

The code blocks of a page run in order, in one folder and one Python namespace. The examples in
MLIR are verified by examples.test.
"""

import doctest
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from checkout import ROOT, TOOLS
from doctests import run_examples
from markdown_it import MarkdownIt

README = ROOT / "README.md"
PAGES = [README, ROOT / "CONTRIBUTING.md", ROOT / "bench/README.md"]
PAGES += sorted(ROOT.glob("docs/*.md"))
# Those whose examples need no more than NumPy, and that no test of their own subject runs.
RUNNABLE = [
    "control-flow",
    "deferral",
    "fft",
    "from-application",
    "from-compiler",
    "from-numpy",
    "jit",
    "linalg",
    "products",
    "profiling",
    "python",
    "saving",
    "tutorial",
]


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def code_blocks(page):
    return [(token.info, token.content) for token in tokens(page) if token.type == "fence"]


def anchors(page):
    """As GitHub names them."""
    found = tokens(page)
    titles = [found[i + 1].content for i, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """The file and the anchor of each link within the repository."""
    for token in tokens(page):
        for child in token.children or []:
            address = child.attrs.get("href") or child.attrs.get("src")
            if address and "://" not in address:
                path, _, anchor = address.partition("#")
                yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    broken = [
        f"{target}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {target for target, _ in links(README)} == {README}


def test_the_readme_shows_the_program_that_was_timed():
    (_, shown), *_ = code_blocks(README)
    *lines, _print = shown.replace("4096", "size").replace("200", "steps").splitlines()
    timed = (ROOT / "examples/heat.py").read_text(encoding="utf-8").splitlines()
    assert set(lines) <= set(timed)


def run_shell_session(text):
    for step in re.split(r"^\$ ", text, flags=re.M)[1:]:
        command, _, shown = step.partition("\n")
        done = subprocess.run(
            command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        is_as_shown = doctest.OutputChecker().check_output(shown, done.stdout, doctest.ELLIPSIS)
        assert done.returncode == 0 and is_as_shown, f"$ {command}\n{done.stdout}"


@pytest.mark.parametrize("name", RUNNABLE)
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{TOOLS}:{Path(sys.executable).parent}", prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    names, ran = {}, 0
    for language, text in code_blocks(ROOT / "docs" / f"{name}.md"):
        # A block that starts with a file's name is one that the reader is told to save.
        if file := re.match(r"(?:#|//) (\w+\.(?:py|mlir))\n", text):
            Path(file[1]).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(text, names)
        elif language == "pycon":
            names.update(run_examples(text, names, doctest.ELLIPSIS))
        elif language == "console":
            run_shell_session(text)
        else:
            continue
        ran += 1
    assert ran

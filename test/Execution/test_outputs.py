"""Every tool writes through links and into pipes, and never replaces them."""

import os

import pytest

PROGRAM = """
func.func @main() -> tensor<2xi32> {
  %x = nd.iota [2] axis 0 : i32
  return %x : tensor<2xi32>
}"""


@pytest.mark.parametrize("tool", ["ndopt", "ndcompile", "ndrun"])
def test_links_and_pipes_stay(ndrun, tmp_path, tool):
    file, link, pipe = (tmp_path / name for name in ("file", "link", "pipe"))
    file.write_text("old")
    link.symlink_to(file)
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        for output in (link, pipe):
            done = ndrun.tool(tool, *ndrun.files(PROGRAM, []), "-o", output)
            assert done.returncode == 0, done.stderr
        assert reader.read() == file.read_bytes()
    assert link.is_symlink()
    assert pipe.is_fifo()


@pytest.mark.parametrize("tool", ["ndopt", "ndcompile", "ndrun"])
def test_a_failure_keeps_the_old_output(ndrun, tmp_path, tool):
    file = tmp_path / "file"
    file.write_text("old")
    assert ndrun.tool(tool, *ndrun.files(PROGRAM[:-1], []), "-o", file).returncode == 1
    assert file.read_text() == "old"

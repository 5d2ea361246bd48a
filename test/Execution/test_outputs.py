"""Every tool writes whole files or none, through links and into pipes."""

import os
import re
import resource

import pytest

PROGRAM = """
func.func @main() -> tensor<2xi32> {
  %x = nd.iota [2] axis 0 : i32
  return %x : tensor<2xi32>
}"""


@pytest.mark.parametrize("tool", ["ndopt", "ndcompile", "ndrun"])
def test_links_and_pipes_stay(ndrun, tmp_path, tool):
    file, link, pipe = (tmp_path / name for name in ("file", "link", "pipe"))
    link.symlink_to(file.name)
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        # The first write through the link makes its file, and the second replaces that.
        for output in (link, link, pipe):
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


@pytest.mark.parametrize("tool", ["ndopt", "ndcompile"])
def test_a_full_disk_keeps_the_old_output(ndrun, tmp_path, tool):
    file = tmp_path / "file"
    file.write_text("old")
    done = ndrun.tool(
        tool,
        *ndrun.files(PROGRAM, []),
        "-o",
        file,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert (done.returncode, "File too large" in done.stderr) == (1, True), done.stderr
    assert file.read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {"file", "program.mlir"}


def test_a_full_disk_keeps_the_old_result(ndrun, tmp_path):
    file = tmp_path / "file"
    file.write_text("old")
    assert "File too large" in ndrun.fills_the_disk(file)
    assert file.read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {"file", "program.mlir"}


@pytest.mark.parametrize("command", [["ndopt"], ["ndcompile", "--describe"]], ids=" ".join)
def test_a_full_standard_output_is_not_blamed_on_the_input(ndrun, tmp_path, command):
    def redirect():
        os.dup2(os.open(tmp_path / "listing", os.O_WRONLY | os.O_CREAT), 1)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    done = ndrun.tool(*command, *ndrun.files(PROGRAM, []), preexec_fn=redirect)
    assert (done.returncode, "File too large" in done.stderr) == (1, True), done.stderr
    assert "damaged" not in done.stderr


def test_a_kernels_name_cannot_leave_the_folder(ndrun, tmp_path):
    planned = ndrun.tool("ndopt", *ndrun.files(PROGRAM, []), "--nd-to-plan").stdout
    program = re.sub(r"@(stream_\w+)", r'@"../\1"', planned)
    done = ndrun.tool("ndcompile", *ndrun.files(program, []), "--emit=spirv", "-o", tmp_path / "in")
    assert "cannot give a file its name" in done.stderr
    assert not list(tmp_path.rglob("*.spv"))

"""Runs programs through ndrun."""

import os
import re
import resource
import select
import subprocess
from pathlib import Path

import elementwise
import ml_dtypes
import numpy as np
import pytest
from checkout import TOOLS

ON_OPENCL = os.environ.get("NDOPT_DEVICE") == "opencl"


class NdRun:
    """`ndrun(text, x, y)` runs MLIR text on arrays and scalars, under the validation layers."""

    def __init__(self, folder):
        self.folder = folder
        self.stats = {}
        self.schedules = set()
        # For code that is compiled ahead, in the flavour of the device that the tests use.
        self.target = "opencl" if ON_OPENCL else "desktop"

    def __call__(self, program, *inputs, outputs=1, flags=()):
        """Gives the results, then the written views; a list unless there is one output."""
        paths = [self.folder / f"out{i}.npy" for i in range(outputs)]
        options = [part for path in paths for part in ("-o", path)]
        done = self.tool(
            "ndrun", *self.files(program, inputs), *options, "--stats", "--profile", *flags
        )
        assert done.returncode == 0, done.stderr
        assert not done.stderr, done.stderr
        lines = (line.partition(": ") for line in done.stdout.splitlines())
        self.stats = {name: int(value) for name, _, value in lines if value.isdigit()}
        self.schedules = set(re.findall(r" kernel +(\w+)_[0-9a-f]+ ", done.stdout))
        arrays = [np.load(path) for path in paths]
        arrays = [a.view(ml_dtypes.bfloat16) if a.dtype.kind == "V" else a for a in arrays]
        return arrays[0] if outputs == 1 else arrays

    def compile(self, program, module):
        flags = [f"--target={self.target}", "-o", module]
        done = self.tool("ndcompile", *self.files(program, []), *flags)
        assert done.returncode == 0, done.stderr

    def error(self, program, *inputs, flags=()):
        """Gives the message of a run that must fail cleanly."""
        output = self.folder / "refused.npy"
        done = self.tool("ndrun", *self.files(program, inputs), "-o", output, *flags)
        assert done.returncode == 1, done.stderr
        assert not output.exists()
        return done.stderr

    def fills_the_disk(self, output):
        """Gives the message of a run that may write no more than 100 bytes to `output`."""
        program = """
        func.func @main() -> (tensor<1000000xi32>, tensor<1000000xi32>) {
          %x = nd.iota [1000000] axis 0 : i32
          return %x, %x : tensor<1000000xi32>, tensor<1000000xi32>
        }"""
        pipe = self.folder / "pipe"
        os.mkfifo(pipe)
        command = [TOOLS / "ndrun", *self.files(program, []), "-o", pipe, "-o", output]
        environment = {**os.environ, "MESA_SHADER_CACHE_DISABLE": "true", "NDOPT_CACHE_DIR": ""}
        # A driver may keep its memory in a file, so the limit waits for the first result.
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as run:
            with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
                while not select.select([reader], [], [], 0.1)[0]:
                    assert run.poll() is None, run.stderr.read()
                resource.prlimit(run.pid, resource.RLIMIT_FSIZE, (100, 100))
                os.set_blocking(reader.fileno(), True)
                reader.read()
            message = run.stderr.read()
        pipe.unlink()
        assert run.returncode == 1, message
        return message

    def files(self, program, inputs):
        """Saves what is not a path already."""
        if not isinstance(program, Path):
            (self.folder / "program.mlir").write_text(program, encoding="utf-8")
            program = self.folder / "program.mlir"
        paths = [program]
        for i, value in enumerate(inputs):
            paths.append(value if isinstance(value, Path) else self.folder / f"in{i}.npy")
            if not isinstance(value, Path):
                np.save(paths[-1], value)
        return paths

    def tool(self, name, *arguments, env=None, **options):
        defaults = {"NDOPT_VALIDATE": "1", "NDOPT_CACHE_DIR": str(self.folder / "cache")}
        return subprocess.run(
            [TOOLS / name, *arguments],
            env={**defaults, **os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            check=False,
            timeout=300,
            **options,
        )


@pytest.fixture
def ndrun(tmp_path):
    return NdRun(tmp_path)


@pytest.fixture
def on_vulkan(monkeypatch):
    """For what only a Vulkan device can run."""
    if ON_OPENCL:
        monkeypatch.delenv("NDOPT_DEVICE")


@pytest.fixture(scope="session")
def flushes(tmp_path_factory):
    """Whether the device's f32 arithmetic flushes subnormals, in products or in quotients."""
    run = NdRun(tmp_path_factory.mktemp("probe"))
    return bool(run(*elementwise.subnormal_probe())[0] == 0)

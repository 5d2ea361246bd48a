# ruff: noqa: F821
"""Runs the .mlir and .test files; lit provides `config`."""

import os
import shlex
import sys
from pathlib import Path

import lit.formats

config.name = "ndopt"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(Path(config.nd_binary_dir, "test"))
config.environment["PATH"] = os.pathsep.join(
    [str(Path(config.nd_binary_dir, "bin")), config.llvm_tools_dir, os.environ["PATH"]]
)
DRIVERS = {"OCL_ICD_VENDORS", "POCL_CACHE_DIR", "VK_DRIVER_FILES", "VK_ICD_FILENAMES"}
for variable in os.environ.keys() & {"NDOPT_DEVICE", *DRIVERS}:
    config.environment[variable] = os.environ[variable]
# Paths may hold spaces. lit expands its own %s, %S and %t after these.
config.substitutions += [
    ("%python", shlex.quote(sys.executable)),
    ("%root", shlex.quote(str(Path(__file__).parent.parent))),
    ("%build", shlex.quote(config.nd_binary_dir)),
    ("%configure", f"%cmake {config.cmake_options}"),
    ("%cmake", shlex.quote(config.cmake)),
    *((name, f'"{name}"') for name in ("%s", "%S", "%t")),
]
if config.nd_plugin:
    config.available_features.add("plugin")
if os.environ.get("NDOPT_DEVICE") == "opencl":
    config.available_features.add("opencl")

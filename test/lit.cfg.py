# ruff: noqa: F821
"""Runs the .mlir and .test files; lit provides `config`."""

import os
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
config.substitutions.append(("%python", sys.executable))
config.substitutions.append(("%root", str(Path(__file__).parent.parent)))
config.substitutions.append(("%build", config.nd_binary_dir))
config.substitutions.append(("%configure", f"{config.cmake} {config.cmake_options}"))
config.substitutions.append(("%cmake", config.cmake))
if config.nd_plugin:
    config.available_features.add("plugin")

"""The command line, and files as people save them."""

import os

import ml_dtypes
import numpy as np
import pytest


def identity(element="f32", shape="?x?"):
    type_ = f"tensor<{shape}x{element}>" if shape else f"tensor<{element}>"
    return f"func.func @main(%x: {type_}) -> {type_} {{ return %x : {type_} }}"


def fill(*elements):
    arguments = ", ".join(f"%s{i}: {e}" for i, e in enumerate(elements))
    types = ", ".join(f"tensor<1x{e}>" for e in elements)
    body = "\n".join(f"%t{i} = nd.fill %s{i} [1] : {e}" for i, e in enumerate(elements))
    values = ", ".join(f"%t{i}" for i in range(len(elements)))
    return f"func.func @main({arguments}) -> ({types}) {{\n{body}\nreturn {values} : {types}\n}}"


DOUBLE_INTO = """
!in = !nd.view<?x?xf32, strides = [?, ?], access = read>
!out = !nd.view<?x?xf32, strides = [?, ?], access = ACCESS>
func.func @double(%x: !in, %y: !out) -> tensor<?x?xf32> {
  %v = nd.load %x : !in
  %w = nd.add %v, %v : tensor<?x?xf32>
  nd.store %w, %y : !out
  return %v : tensor<?x?xf32>
}
"""
X = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.mark.parametrize(
    ("element", "array", "version"),
    [
        ("f32", np.asfortranarray(X), (1, 0)),
        ("f32", X[:0], (2, 0)),
        ("f16", X.astype(">f2"), (3, 0)),
        ("bf16", X.astype(ml_dtypes.bfloat16), (1, 0)),
        ("i1", X > 2, (1, 0)),
        ("complex<f32>", (X - 1j).astype(">c8"), (1, 0)),
        ("complex<f64>", np.asfortranarray(X - 1j, "c16"), (2, 0)),
        ("i64", np.array(-7, ">i8"), (1, 0)),
    ],
)
def test_reads_files_as_numpy_saves_them(ndrun, tmp_path, element, array, version):
    path = tmp_path / "données 1.npy"
    with path.open("wb") as file:
        np.lib.format.write_array(file, array, version)
    result = ndrun(identity(element, "?x?" if array.ndim else ""), path)
    assert (result.shape, result.dtype.name) == (array.shape, array.dtype.name)
    assert result.tolist() == array.tolist()


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[None]]), "in0.npy: object arrays"),
        (np.zeros((1, 1), np.longdouble), "in0.npy: long double arrays"),
        (np.array([["a"]]), "string arrays"),
        (np.array([[b"a"]]), "string arrays"),
        (np.zeros((1, 1), "i4,f4"), "structured arrays"),
        (np.zeros((1, 1), "M8[s]"), "dtype 'M8[s]'"),
        (X.astype(np.float64), "must be float32 (f32), but is float64"),
        (X.ravel(), "must have shape (?, ?), but has (6,)"),
    ],
)
def test_refuses_other_arrays(ndrun, array, message):
    assert message in ndrun.error(identity(), array)


def test_refuses_other_files(ndrun, tmp_path):
    np.savez(tmp_path / "x.npz", X)
    assert ".npz archives" in ndrun.error(identity(), tmp_path / "x.npz")
    path = tmp_path / "x.npy"
    assert "x.npy': No such file" in ndrun.error(identity(), path)
    np.save(path, X)
    whole = path.read_bytes()
    for contents, message in [
        (b"", "empty"),
        (b"1,2,3\n", "not a .npy file"),
        (whole[:50], "truncated"),
        (whole[:-1], "truncated"),
        (whole.replace(b"(2, 3)", b"(2; 3)"), "malformed"),
        (whole.replace(b"3), }" + b" " * 18, b"9" * 18 + b"), } "), "too big"),
    ]:
        path.write_bytes(contents)
        assert message in ndrun.error(identity(), path)


@pytest.mark.parametrize(("access", "uploads"), [("write", 2), ("discard_write", 1)])
def test_saves_results_then_written_views(ndrun, tmp_path, access, uploads):
    zeros = np.zeros_like(X, order="F")
    result, view = ndrun(DOUBLE_INTO.replace("ACCESS", access), X, zeros, outputs=2)
    assert (result.tolist(), view.tolist()) == (X.tolist(), (2 * X).tolist())
    assert ndrun.stats["bytes uploaded"] == uploads * X.nbytes
    assert not np.load(tmp_path / "in1.npy").any()


def test_reads_numbers_and_prints_results(ndrun):
    program = ndrun.files(fill("i8", "f16", "complex<f32>", "i1"), [])
    done = ndrun.tool("ndrun", *program, "-128", "-inf", "1e-1-2j", "true")
    assert done.stdout.splitlines()[:2] == ["result 0: int8 (1,)", "[-128]"], done.stderr
    assert done.stdout.splitlines()[3::2] == ["[-inf]", "[0.1-2j]", "[True]"]
    assert "'128' is neither a value of int8" in ndrun.error(fill("i8"), flags=["128"])
    assert ndrun(fill("i8"), np.int8(-5)).tolist() == [-5]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--entry", "other"], "no function @other; the module has @main"),
        (["--device", "99"], "no device '99'"),
        (["--device", "first"], "'first' value invalid"),
        (["--leftover=pad"], "--leftover option"),
        (["--target=phone"], "unknown target 'phone'"),
        (["--frobnicate"], "Unknown command line argument '--frobnicate'"),
        (["-o"], "requires a value"),
        (["-o", os.devnull], "1 results and 0 written views, but 2 outputs"),
        (["extra.npy"], "takes 1 arguments, but 2"),
    ],
)
def test_refuses_bad_options(ndrun, flags, message):
    assert message in ndrun.error(identity(), X, flags=flags)


def test_never_changes_an_input(ndrun, tmp_path):
    assert "also an input" in ndrun.error(identity(), X, flags=["-o", tmp_path / "in0.npy"])


def test_writes_all_outputs_or_none(ndrun, tmp_path):
    program = DOUBLE_INTO.replace("ACCESS", "write")
    assert "cannot write" in ndrun.error(program, X, X, flags=["-o", tmp_path / "no" / "y.npy"])
    assert "File too large" in ndrun.fills_the_disk(tmp_path / "y.npy")
    assert {p.name for p in tmp_path.iterdir()} <= {"cache", "in0.npy", "in1.npy", "program.mlir"}


def test_runs_compiled_modules_unless_damaged(ndrun, tmp_path):
    module = tmp_path / "p.ndm"
    ndrun.compile(identity(), module)
    assert ndrun(module, X).tolist() == X.tolist()
    assert "already compiled" in ndrun.error(module, X, flags=["--fastmath"])
    module.write_bytes(module.read_bytes()[:-4] + b"oops")
    assert "p.ndm: the module is damaged" in ndrun.error(module, X)


def test_knows_a_module_by_its_contents(ndrun, tmp_path):
    module = tmp_path / "kernel.bin"
    ndrun.compile(identity(), module)
    assert ndrun(module, X).tolist() == X.tolist()
    assert "function main" in ndrun.tool("ndcompile", module, "--describe").stdout
    assert "but found a compiled module" in ndrun.tool("ndopt", module).stderr


def test_reads_programs_as_people_save_them(ndrun, tmp_path):
    text = f"// Größe, 大きさ\n{identity()}\n"
    source, bytecode = tmp_path / "mon modèle.mlir", tmp_path / "模型.mlirbc"
    source.write_text(text, "utf-8-sig", newline="\r\n")
    assert ndrun.tool("ndopt", source, "--emit-bytecode", "-o", bytecode).returncode == 0
    _, array = ndrun.files(source, [X])
    for program in (source, bytecode):
        assert ndrun(program, X).tolist() == X.tolist()
        with program.open("rb") as file:
            assert "[3, 4, 5]]" in ndrun.tool("ndrun", "-", array, stdin=file).stdout
    source.write_text(text, "utf-16")
    assert "in UTF-16; save it as UTF-8" in ndrun.error(source, X)


def test_lists_devices_or_says_what_to_install(ndrun, tmp_path):
    assert ndrun.tool("ndrun", "--list-devices").stdout.startswith("0: ")
    nowhere = dict.fromkeys(["VK_ICD_FILENAMES", "VK_DRIVER_FILES"], str(tmp_path / "none.json"))
    done = ndrun.tool("ndrun", "--list-devices", env=nowhere | {"OCL_ICD_VENDORS": str(tmp_path)})
    assert (done.returncode, "no Vulkan driver" in done.stderr) == (1, True)


def test_benchmark_counts_bytes_read_and_written(ndrun):
    done = ndrun.tool("ndrun", *ndrun.files(identity(), [X]), "--benchmark")
    figures = dict(line.split(": ") for line in done.stdout.splitlines())
    assert int(figures["bytes moved"]) == 2 * X.nbytes, done.stderr
    assert figures["share of copy"].endswith("%")


@pytest.mark.parametrize(
    ("spelling", "element"),
    [("<f", "f32"), ("float32", "f32"), ("?", "i1"), ("|b", "i8"), (">H", "ui16"), ("int", "i64")],
)
def test_reads_other_spellings_of_a_type(ndrun, tmp_path, spelling, element):
    path, array = tmp_path / "x.npy", X.astype(spelling)
    with path.open("wb") as file:
        header = {"descr": spelling, "fortran_order": False, "shape": X.shape}
        np.lib.format.write_array_header_1_0(file, header)
        file.write(array.tobytes())
    assert ndrun(identity(element), path).tolist() == np.load(path).tolist() == array.tolist()


def test_profile(ndrun, tmp_path):
    program = ndrun.files(DOUBLE_INTO.replace("ACCESS", "discard_write"), [X, X])
    done = ndrun.tool("ndrun", *program, "--profile", "-o", tmp_path / "y.npy")
    header, *rows = (line.split() for line in done.stdout.splitlines())
    assert header[:5] == ["time/us", "count", "bytes", "GB/s", "kind"]
    (kernel,) = (row for row in rows if "kernel" in row)
    assert (kernel[1], kernel[2]) == ("1", str(3 * X.nbytes))
    assert kernel[6].startswith("program.mlir:")
    assert {"transfer", "compilation"} <= {word for row in rows for word in row}

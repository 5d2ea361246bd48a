"""SciPy, scikit-learn, xarray, einops and Dask give right results, which stay on the device."""

import json
import os
import subprocess
import sys

import neighbours


def test_results_are_right_and_on_the_device():
    output = subprocess.check_output(
        [sys.executable, neighbours.__file__],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "SCIPY_ARRAY_API": "1"},
        timeout=900,
    )
    failures = json.loads(output)
    assert [*failures] == [*neighbours.CALLS]
    assert not any(failures.values()), "\n".join(f"{n}: {f}" for n, f in failures.items() if f)


def test_einops_may_be_imported_first():
    script = (
        "import einops, ndopt; print(einops.rearrange(ndopt.empty((2, 3)), 'a b -> b a').shape)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], timeout=300) == b"(3, 2)\n"

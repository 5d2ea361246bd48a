import subprocess
import sys

from checkout import ROOT

EXAMPLE = ROOT / "examples" / "dask_cluster.py"


def test_two_workers_take_an_array_too_large_for_their_devices():
    output = subprocess.check_output([sys.executable, EXAMPLE], text=True, timeout=300)
    assert output == "the norms of 96 MiB match, from 2 workers with 32 MiB of device memory each\n"

import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "dask_cluster.py"


def test_a_jitted_function_runs_on_two_workers():
    output = subprocess.check_output([sys.executable, EXAMPLE], text=True, timeout=300)
    assert output == "1000 norms match, from 8 dispatches on 2 workers\n"

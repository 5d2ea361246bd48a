import os
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def python(tmp_path):
    """Runs pieces of a script in a new process with empty caches, and gives the words printed."""

    def run(*pieces, **environment):
        script = tmp_path / "script.py"
        script.write_text("import ndopt as nd\n" + "\n".join(map(textwrap.dedent, pieces)))
        done = subprocess.run(
            [sys.executable, script],
            env={**os.environ, "NDOPT_CACHE_DIR": str(tmp_path / "cache"), **environment},
            capture_output=True,
            text=True,
            timeout=900,
            check=False,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.split()

    return run

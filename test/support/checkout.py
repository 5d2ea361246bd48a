"""Where the sources and the built tools are. NDOPT_BIN names the folder that holds the tools."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ.get("NDOPT_BIN", ROOT / "build" / "bin")).resolve()

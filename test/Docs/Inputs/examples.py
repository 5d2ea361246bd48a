"""Prints the mlir blocks of the Markdown files in a folder, for --split-input-file."""

import re
import sys
from pathlib import Path

blocks = [
    f"// From {page.name}\n{block}"
    for page in sorted(Path(sys.argv[1]).glob("*.md"))
    for block in re.findall(r"^```mlir\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
]
print("// -----\n".join(blocks))

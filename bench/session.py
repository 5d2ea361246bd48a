"""What the sections of a run share: its options, its progress and its results."""

import argparse
import json
import shlex
import sys
import time
from typing import Any

from .worker import Worker
from .workloads import SIDE


class Session:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.side: int = round(SIDE * options.scale)
        self.results: dict[str, Any] = {
            "command": shlex.join(["python", "-m", "bench", *sys.argv[1:]]),
            "versions": {},
            "rows": {},
        }
        self._start = time.monotonic()

    def worker(self) -> Worker:
        return Worker(self.options.step_seconds)

    def say(self, message: str) -> None:
        print(f"[{time.monotonic() - self._start:5.1f} s] {message}", file=sys.stderr, flush=True)

    def save(self) -> None:
        """A run that is cut short leaves all that it had measured."""
        partial = self.options.out / "results.partial"
        partial.write_text(json.dumps(self.results, indent=1) + "\n", encoding="utf-8")
        partial.replace(self.options.out / "results.json")

"""Compares a range of random programs with NumPy, and prints those that fail, shrunk.

PYTHONPATH=build/python:test/python python -m fuzz 0 1000 --workers 4
"""

import argparse
import multiprocessing
import threading
import time

from .generator import generate


def serve(connection, options):
    while (seed := connection.recv()) is not None:
        program = generate(seed, options.elements)
        fault = program.fault()
        connection.send(fault)
        if fault and not options.no_shrink:
            program = program.shrunk()
            connection.send(f"{program.fault()}\n{program.source()}")


class Worker:
    """A process of its own, so that a crash or a hang costs one seed."""

    def __init__(self, options):
        self.options, self.process = options, None

    def receive(self):
        """The next message, and whether the process lived to send it."""
        try:
            if self.connection.poll(self.options.timeout):
                return self.connection.recv(), True
            fault = f"no answer in {self.options.timeout} s"
        except (EOFError, ConnectionError):
            self.process.join()
            fault = f"crash with status {self.process.exitcode}"
        self.process.kill()
        self.process = None
        return fault, False

    def close(self):
        if self.process:
            self.connection.send(None)
            self.process.join()

    def check(self, seed):
        if self.process is None:
            context = multiprocessing.get_context("spawn")
            self.connection, theirs = context.Pipe()
            self.process = context.Process(target=serve, args=(theirs, self.options), daemon=True)
            self.process.start()
            theirs.close()
        self.connection.send(seed)
        fault, is_alive = self.receive()
        if fault and is_alive and not self.options.no_shrink:
            report, is_alive = self.receive()
            if is_alive:
                return report
        return fault and f"{fault}\n{generate(seed, self.options.elements).source()}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("start", type=int, help="the first seed")
    parser.add_argument("stop", type=int, help="the seed after the last")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--elements", type=int, default=2**20, help="in the largest argument")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="to start programs for")
    parser.add_argument("--timeout", type=float, default=120, help="to run or shrink one program")
    parser.add_argument("--no-shrink", action="store_true")
    options = parser.parse_args()
    seeds, failed = iter(range(options.start, options.stop)), {}
    deadline = time.monotonic() + options.seconds

    def work():
        worker = Worker(options)
        while time.monotonic() < deadline and (seed := next(seeds, None)) is not None:
            failed[seed] = True
            report = worker.check(seed)
            failed[seed] = bool(report)
            if report:
                print(f"# seed {seed}: {report}\n", flush=True)
        worker.close()

    threads = [threading.Thread(target=work, daemon=True) for _ in range(options.workers)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(f"{len(failed)} programs, {sum(failed.values())} failed")
    return any(failed.values())

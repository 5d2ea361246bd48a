"""Compares a range of random programs with NumPy, and prints those that fail, shrunk.

PYTHONPATH=build/python:test/python python -m fuzz 0 1000 --workers 4

Lines that begin with `totals` count every program finished so far. On lavapipe nearly all the time
goes to the driver's compiler, which GALLIVM_PERF=nopt LP_NATIVE_VECTOR_WIDTH=128 makes quicker.
"""

import argparse
import collections
import faulthandler
import multiprocessing
import threading
import time

from .aliasing import generate_aliasing
from .call_generator import generate_calls
from .formulas import generate_formulas
from .generator import generate

# Drivers keep memory for every pipeline that a process has made.
PROGRAMS_PER_PROCESS = 400
SECONDS_BETWEEN_TOTALS = 5


def write(seed, options):
    if options.calls:
        return generate_calls(seed)
    if options.aliasing:
        return generate_aliasing(seed)
    program = generate_formulas(seed) if options.formulas else generate(seed, options.elements)
    return program.without_jit() if options.plain else program


def serve(connection, options):
    while (seed := connection.recv()) is not None:
        # Shows where a program hangs, before the process is killed for it.
        faulthandler.dump_traceback_later(0.9 * options.timeout)
        program = write(seed, options)
        connection.send((program.setting(), program.source()))
        fault = program.fault()
        connection.send(fault)
        if fault and not options.no_shrink:
            program = program.shrunk()
            connection.send(f"{program.fault()}\n{program.source()}")


class WorkerLostError(Exception):
    pass


class Worker:
    """A process of its own, so that a crash or a hang costs one seed."""

    def __init__(self, options):
        self.options, self.process, self.served, self.hung_exits = options, None, 0, 0

    def start(self):
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, self.options), daemon=True)
        self.process.start()
        self.served = 0
        theirs.close()

    def close(self):
        if self.process:
            self.connection.send(None)
            self.process.join(self.options.timeout)
            if self.process.is_alive():
                self.process.kill()
                print("# a worker hung as it exited", flush=True)
                self.hung_exits += 1
            self.process = None

    def receive(self):
        try:
            if self.connection.poll(self.options.timeout):
                return self.connection.recv()
            fault = f"hang: no answer in {self.options.timeout} s"
        except (EOFError, ConnectionError):
            self.process.join()
            fault = f"crash: status {self.process.exitcode}"
        self.process.kill()
        self.process = None
        raise WorkerLostError(fault)

    def check(self, seed):
        """Yields the program's setting with its fault, if any; then the shrunk program."""
        if self.served == PROGRAMS_PER_PROCESS:
            self.close()
        if self.process is None:
            self.start()
        self.served += 1
        self.connection.send(seed)
        setting, source = "unwritten", ""
        try:
            setting, source = self.receive()
            fault = self.receive()
        except WorkerLostError as error:
            fault = str(error)
        yield setting, fault and f"{fault}\n{source}"
        if fault and self.process and not self.options.no_shrink:
            try:
                yield setting, self.receive()
            except WorkerLostError as error:
                yield setting, str(error)


class Tally:
    def __init__(self):
        self.settings, self.faults = collections.Counter(), collections.Counter()
        self.lock, self.printed = threading.Lock(), time.monotonic()

    def add(self, setting, fault):
        with self.lock:
            self.settings[setting] += 1
            if fault:
                self.faults[fault.partition(":")[0]] += 1
            if fault or time.monotonic() > self.printed + SECONDS_BETWEEN_TOTALS:
                self.print()

    def print(self):
        counts = [("programs", self.settings.total()), ("failed", self.faults.total())]
        counts += sorted(self.faults.items()) + sorted(self.settings.items())
        print("totals", *(f"{name}={count}" for name, count in counts), flush=True)
        self.printed = time.monotonic()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("start", type=int, help="the first seed")
    parser.add_argument("stop", type=int, help="the seed after the last")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--elements", type=int, default=2**20, help="in the largest argument")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="to start programs for")
    parser.add_argument("--timeout", type=float, default=120, help="to run or shrink one program")
    parser.add_argument("--formulas", action="store_true", help="try the driver's algebra instead")
    parser.add_argument("--calls", action="store_true", help="try numbers and arguments instead")
    parser.add_argument("--aliasing", action="store_true", help="try views and writes instead")
    parser.add_argument("--plain", action="store_true", help="run every program without jit")
    parser.add_argument("--no-shrink", action="store_true")
    options = parser.parse_args()
    seeds, tally = iter(range(options.start, options.stop)), Tally()
    deadline = time.monotonic() + options.seconds

    def work():
        worker = Worker(options)
        while time.monotonic() < deadline and (seed := next(seeds, None)) is not None:
            for is_shrunk, (setting, report) in enumerate(worker.check(seed)):
                if report:
                    print(f"# seed {seed}{', shrunk' * is_shrunk}: {report}\n", flush=True)
                if not is_shrunk:
                    tally.add(setting, report)
        worker.close()
        for _ in range(worker.hung_exits):
            tally.add("exit", "hang")

    threads = [threading.Thread(target=work, daemon=True) for _ in range(options.workers)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    tally.print()
    return bool(tally.faults)

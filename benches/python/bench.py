"""Times the Python package beside each framework's own print. ../README.md has the method."""

import ctypes
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import gprint

SOURCE = """#include <gprint/gprint.cuh>
extern "C" __global__ void ours() {
  int i = blockIdx.x * 128 + threadIdx.x;
  GPRINTF("i=%d x=%f\\n", i, i * .5f);
}
"""
PLAIN = SOURCE.partition("\n")[2].replace("GPRINTF", "printf")


def triton_tiles(is_routed):
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def show(x):
        tl.device_print("x", tl.load(x + tl.program_id(0) * 128 + tl.arange(0, 128)))

    x = torch.rand(1 << 20, device="cuda")
    return (lambda lines: show[(lines // 128,)](x)), torch.cuda.synchronize


def triton_scalars(is_routed):
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def show():
        tl.device_print("pid", tl.program_id(0))

    # Triton's own print gives a line for each of a program's 128 threads.
    return (lambda lines: show[(lines if is_routed else lines // 128,)]()), torch.cuda.synchronize


def numba(is_routed):
    np.row_stack = np.vstack  # numba-cuda 0.30 needs it, and NumPy 2.5 lacks it.
    from numba import cuda

    @cuda.jit
    def show():
        i = cuda.grid(1)
        print("i", i, "x", i * 0.5)

    return (lambda lines: show[lines // 128, 128]()), cuda.synchronize


def cupy(is_routed):
    import cupy

    show = cupy.RawKernel(SOURCE if is_routed else PLAIN, "ours")
    return (lambda lines: show((lines // 128,), (128,), ())), cupy.cuda.Device().synchronize


ROWS = {row.__name__: row for row in (triton_tiles, triton_scalars, numba, cupy)}


def time_lines(row):
    """In a child whose stdout is a file: prints on stderr each way's samples, in M lines/s."""
    ways = []
    replaced = os.fdopen(1, "w", closefd=False)
    for is_routed, stdout in [(False, sys.stdout), (True, sys.stdout), (True, replaced)]:
        if is_routed:
            gprint.install()
        sys.stdout, lines, rates = stdout, 1 << 20 if is_routed else 1 << 13, []
        launch, wait = ROWS[row](is_routed)
        for _ in range(6):
            before, start = os.fstat(1).st_size, time.perf_counter()
            launch(lines)
            wait()
            gprint.sync() if is_routed else ctypes.CDLL(None).fflush(None)
            rates.append(lines / (time.perf_counter() - start) / 1e6)
            text = os.pread(1, os.fstat(1).st_size - before, before)
            is_matrix = is_routed and row == "triton_tiles"
            found = 128 * text.count(b"x =") if is_matrix else text.count(b"\n")
            assert found == lines, f"{row} showed {found} of {lines} lines"
        ways.append(rates[1:])
    print(json.dumps(ways), file=sys.stderr)


def summary(samples):
    return f"{statistics.median(samples):.3g} ({min(samples):.3g} to {max(samples):.3g})"


def rates(row):
    with tempfile.TemporaryFile() as stdout:
        child = subprocess.run(
            [sys.executable, __file__, row], stdout=stdout, stderr=subprocess.PIPE, timeout=60
        )
    if child.returncode:
        sys.exit(child.stderr.decode())
    return json.loads(child.stderr.splitlines()[-1])


def cpu_seconds(who):
    usage = resource.getrusage(who)
    return usage.ru_utime + usage.ru_stime


def arrow_against_md5sum(dump):
    """The CPU time of reading the dump into a whole table, and as a stream, over md5sum's."""
    import pyarrow as pa

    ways = {
        "table": lambda table: pa.table(table).num_rows,
        "stream": lambda table: sum(map(len, pa.RecordBatchReader.from_stream(table))),
    }
    ratios = {name: [] for name in ways}
    for _ in range(5):
        for name, count in ways.items():
            start = cpu_seconds(resource.RUSAGE_CHILDREN)
            subprocess.run(["md5sum", dump], capture_output=True, check=True)
            md5sum = cpu_seconds(resource.RUSAGE_CHILDREN) - start
            start = cpu_seconds(resource.RUSAGE_SELF)
            assert count(gprint.read(dump).table()) == 10**7
            ratios[name].append((cpu_seconds(resource.RUSAGE_SELF) - start) / md5sum)
    return ratios


def main():
    print("| Row | Own print | gprint | Ratio | To a replaced stdout |\n|---|--:|--:|--:|--:|")
    for row in ROWS:
        own, ours, replaced = rates(row)
        ratio = statistics.median(ours) / statistics.median(own)
        print(f"| {row} | {summary(own)} | {summary(ours)} | {ratio:.0f} | {summary(replaced)} |")
    with gprint.capture() as log:
        launch, _ = cupy(True)
        launch(10**7)
    with tempfile.TemporaryDirectory() as folder:
        log.save(dump := Path(folder, "run.gplog"))
        for name, ratios in arrow_against_md5sum(dump).items():
            print(f"Arrow {name}: {summary(ratios)} times md5sum")


if __name__ == "__main__":
    time_lines(*sys.argv[1:]) if sys.argv[1:] else main()

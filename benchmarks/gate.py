"""Measure how often the gate finds a 10% slowdown, and its false alarms beside a busy neighbour. About 6 minutes."""

import ctypes
import subprocess
import sys
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from gridmark.drivers.shared_libraries import find
from study import gridmark, scratch_study

# Each run has 49 square GEMMs that take from under 1 µs to 30 ms, and one that takes 0.1 or 1 s.
SHORT = [round(size) for size in np.geomspace(16, 1500, 49)]
LONG = [4700, 2000]
# Calls OpenBLAS, then spins for SHARE of the call's time, including the overhead of calling it from Python.
WRAPPER = """
#include <time.h>
void sgemm_(char *, char *, int *, int *, int *, float *, float *, int *, float *, int *, float *, float *, int *);
static double now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec + t.tv_nsec * 1e-9; }
void cblas_sgemm(int layout, int ta, int tb, int m, int n, int k, float alpha, float *a, int lda, float *b, int ldb,
                 float beta, float *c, int ldc) {
    double start = now();
    if (m) sgemm_("N", "N", &m, &n, &k, &alpha, a, &lda, b, &ldb, &beta, c, &ldc);
    for (double end = start + (now() - start) * (1 + SHARE) + SHARE * OVERHEAD; now() < end;) {}
}
"""
# A noisy neighbour: busy a third of the time, in bursts of 0.05 to 1 s, with arithmetic and memory traffic.
NEIGHBOUR = """
import random, time, numpy as np
random.seed(1)
junk = np.ones(1 << 22)
while True:
    end = time.time() + random.uniform(0.05, 1)
    while time.time() < end:
        np.sqrt(junk, out=junk)
    time.sleep(random.uniform(0.1, 2))
"""


def compare(libraries: Path, title: str, old: str, new: str, runs: int) -> None:
    tables, seconds = [], 0.0
    for long in LONG[:runs]:
        folder = scratch_study(["openblas"], [*SHORT, long])
        options = ["--configfile", str(libraries), "--out", "out.csv"]
        seconds += gridmark(folder, "compare", old, new, *options, statuses=(0, 1, 3))
        tables.append(pd.read_csv(folder / "out.csv"))
    rows = pd.concat(tables)
    verdicts = rows["verdict"].value_counts().to_dict()
    print(
        f"{title}: {verdicts} of {len(rows)}; median ratio {rows['ratio'].median():.3f}; {seconds / runs:.0f} s a run"
    )
    print(
        rows[rows["verdict"] != rows["verdict"].mode()[0]][["m", "verdict", "ratio", "low", "high", "rounds"]],
        flush=True,
    )


def wrapper(folder: Path, name: str, share: float, overhead_s: float) -> Path:
    openblas, path = Path(find("openblas", "run this through ./run")), folder / f"{name}.so"
    flags = ["-O2", "-shared", "-fPIC", f"-DSHARE={share}", f"-DOVERHEAD={overhead_s}", f"-Wl,-rpath,{openblas.parent}"]
    subprocess.run(["cc", *flags, "-xc", "-", "-xnone", openblas, "-o", path], input=WRAPPER, text=True, check=True)
    return path


def main() -> None:
    folder = scratch_study([], [])
    empty_call = partial(ctypes.CDLL(wrapper(folder, "plain", 0, 0)).cblas_sgemm, *[ctypes.c_int(0)] * 14)
    wrapper(folder, "planted", 0.1, min(timeit.repeat(empty_call, number=10_000)) / 10_000)
    libraries = folder / "libraries.yaml"
    libraries.write_text(
        "libraries: {plain: {adapter: cblas, path: plain.so}, planted: {adapter: cblas, path: planted.so}}"
    )

    compare(libraries, "planted 10%", "plain", "planted", runs=2)
    with subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) as neighbour:
        try:
            compare(libraries, "identical, bursty neighbour", "openblas", "openblas", runs=2)
        finally:
            neighbour.kill()


if __name__ == "__main__":
    main()

"""How often the gate cries wolf, and how often it finds a planted slowdown of 10%. About 25 minutes."""

import argparse
import subprocess
import sys
from pathlib import Path

import pandas as pd

from gridmark.libraries.native import find
from study import SIZES, gridmark, scratch_study

# OpenBLAS, followed by a spin for a share of the time that it took.
WRAPPER = """
#include <time.h>
void sgemm_(char *, char *, int *, int *, int *, float *, float *, int *, float *, int *, float *, float *, int *);
static double now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec + t.tv_nsec * 1e-9; }
void cblas_sgemm(int layout, int ta, int tb, int m, int n, int k, float alpha, float *a, int lda, float *b, int ldb,
                 float beta, float *c, int ldc) {
    double start = now();
    sgemm_("N", "N", &m, &n, &k, &alpha, a, &lda, b, &ldb, &beta, c, &ldc);
    for (double end = start + (now() - start) * FACTOR; now() < end;) {}
}
"""
# Busy a third of the time, in bursts of 0.05 to 1 s, with arithmetic and memory traffic.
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


def compare(folder: Path, title: str, old: str, new: str, runs: int) -> None:
    tables, seconds = [], 0.0
    for _ in range(runs):
        options = ["--configfile", "libraries.yaml", "--out", "out.csv"]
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=6, help="of 50 comparisons each")
    runs = parser.parse_args().runs
    folder, openblas = scratch_study(["openblas"], SIZES), Path(find("openblas", "run this through ./run"))
    (folder / "wrapper.c").write_text(WRAPPER)
    for name, factor in {"plain": 1, "planted": 1.1}.items():
        flags = ["-O2", "-shared", "-fPIC", f"-DFACTOR={factor}", f"-Wl,-rpath,{openblas.parent}"]
        subprocess.run(["cc", *flags, "wrapper.c", openblas, "-o", f"{name}.so"], cwd=folder, check=True)
        with (folder / "libraries.yaml").open("a") as file:
            file.write("libraries:\n" * (not file.tell()) + f"  {name}: {{adapter: cblas, path: {name}.so}}\n")

    compare(folder, "planted 10%", "plain", "planted", max(1, runs // 3))
    compare(folder, "identical", "openblas", "openblas", runs)
    with subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) as neighbour:
        try:
            compare(folder, "identical, bursty neighbour", "openblas", "openblas", runs)
        finally:
            neighbour.kill()


if __name__ == "__main__":
    main()

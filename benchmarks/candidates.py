"""How long `gridmark check` takes for each of 100 NumPy candidates, beside starting Python and importing one."""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from time import perf_counter

COUNT = 100
PROBLEM = """
import numpy as np

def inputs(rng, rows, columns):
    return {"x": rng.standard_normal((rows, columns)), "weight": rng.standard_normal(columns)}

def reference(x, weight):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * weight
"""
CANDIDATE = """
import numpy as np

def rmsnorm(x, weight):  # number {}
    return x * (np.einsum("ij,ij->i", x, x)[:, None] / x.shape[1] + 1e-6) ** -0.5 * weight
"""


def timed(folder, *arguments):
    start = perf_counter()
    done = subprocess.run([sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE, text=True)
    return perf_counter() - start, done.stdout


def main():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rmsnorm.py").write_text(PROBLEM)
        for number in range(COUNT):
            Path(folder, f"candidate{number}.py").write_text(CANDIDATE.format(number))
        names = [f"candidate{number}.py:rmsnorm" for number in range(COUNT)]
        check = ["-m", "gridmark", "check", "rmsnorm.py", *names, "--case", "{rows: 64, columns: 1024}", "--json"]
        seconds, output = timed(folder, *check)
        cpu_s = sum(os.times()[2:4])
        import_s = min(timed(folder, "candidate0.py")[0] for _ in range(5))
    print(dict(Counter(verdict["status"] for verdict in json.loads(output))))
    print(f"{seconds / COUNT:.2f} s ({cpu_s / COUNT:.2f} s of CPU) for each candidate, all included")
    print(f"starting Python and importing one takes {import_s:.2f} s, which each round pays")


if __name__ == "__main__":
    main()

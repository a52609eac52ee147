"""Timing NumPy's square GEMMs with pyperf and with torch.utils.benchmark, each as its manual shows."""

import json
import os
from pathlib import Path

from study import timed

OPERANDS = """
import json, sys, numpy as np
def operands(size):
    a, b = np.random.default_rng(size).random((2, size, size), np.float32)
    return {"a": a, "b": b, "c": np.empty_like(a), "matmul": np.matmul}
"""
PYPERF = """
import os, pyperf
pyperf.Runner().timeit("gemm", "matmul(a, b, c)", globals=operands(int(os.environ["SIZE"])))
"""
TORCH = """
import os
from torch.utils.benchmark import Timer
sizes, seconds, threads = json.loads(sys.argv[1]), float(sys.argv[2]), len(os.sched_getaffinity(0))
timers = (Timer("matmul(a, b, c)", globals=operands(size), num_threads=threads) for size in sizes)
json.dump([timer.blocked_autorange(min_run_time=seconds).median for timer in timers], open("torch.json", "w"))
"""


def with_pyperf(folder: Path, size: int) -> tuple[float, float]:
    """Return the mean that pyperf reports, and its wall time in seconds."""
    import pyperf

    (folder / "with_pyperf.py").write_text(OPERANDS + PYPERF)
    (folder / "pyperf.json").unlink(missing_ok=True)
    os.environ["SIZE"] = str(size)
    seconds = timed(["with_pyperf.py", "--copy-env", "--output", "pyperf.json"], folder)
    return pyperf.Benchmark.load(str(folder / "pyperf.json")).mean(), seconds


def with_torch(folder: Path, sizes: list[int], seconds: float) -> list[float]:
    """Its medians. All of `seconds` goes to its timing; importing PyTorch comes on top."""
    timed(["-c", OPERANDS + TORCH, json.dumps(sizes), str(seconds / len(sizes))], folder)
    return list(json.loads((folder / "torch.json").read_text()))

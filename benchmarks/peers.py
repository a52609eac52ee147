"""Compare gridmark with pyperf and torch.utils.benchmark, all timing the same NumPy calls. About 30 minutes."""

import argparse
import json
import os
import shutil
from itertools import combinations
from pathlib import Path

import numpy as np

from gridmark.base.intervals import Interval, independent_ratio
from study import SIZES, gridmark, scratch_study, summary, timed

# OpenBLAS runs square GEMMs up to this size on one thread, so the placement of the CPUs does not affect them.
LARGEST_UNTHREADED = 72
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


def differences(runs: list[np.ndarray]) -> str:
    between = 100 * np.expm1(np.abs([np.log(first / second) for first, second in combinations(runs, 2)]))
    middle, high = np.quantile(between, [0.5, 0.9])
    return f"median {middle:.2f}%, mean {between.mean():.2f}%, 90th percentile {high:.2f}%"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reruns", type=int, default=4)
    parser.add_argument("--no-pyperf", action="store_true")
    options = parser.parse_args()
    folder = scratch_study(["numpy"], SIZES)
    # pyperf runs every case once and a third of them twice. That work is spread between the other tools' reruns.
    twice = SIZES[1::3]
    pieces = np.array_split([] if options.no_pyperf else SIZES + twice, options.reruns)

    walls, ours, torch, torch_walls, pyperf = [], [], [], [], []
    for piece in pieces:
        shutil.rmtree(folder / "results", ignore_errors=True)
        walls.append(gridmark(folder, "run", "--cores", "2"))
        ours.append(Interval(*summary(folder)[["median_s", "low_s", "high_s"]].to_numpy().T))
        torch_walls.append(timed(["-c", OPERANDS + TORCH, json.dumps(SIZES), str(walls[-1] / len(SIZES))], folder))
        torch.append(np.array(json.loads((folder / "torch.json").read_text())))
        pyperf += [with_pyperf(folder, size) for size in piece]
        print(f"gridmark {walls[-1]:.1f} s, torch {torch_walls[-1]:.1f} s", flush=True)

    print(f"calls from {ours[0].middle.min():.2g} s to {ours[0].middle.max():.2g} s")
    ratios = [independent_ratio(first, second) for first, second in combinations(ours, 2)]
    holds = np.array([(ratio.low <= 1) & (ratio.high >= 1) for ratio in ratios])
    for title, some in {"all cases": slice(None), "calls on one thread": np.array(SIZES) <= LARGEST_UNTHREADED}.items():
        print(f"{title}:\n  reruns of gridmark differ by", differences([run.middle[some] for run in ours]))
        print("  reruns of torch differ by   ", differences([run[some] for run in torch]))
        print(f"  the interval of the difference holds zero in {holds[:, some].mean():.1%}")
        print(f"  median half-width {np.median([(run.high / run.middle - 1)[some] for run in ours]):.1%}")
    if pyperf:
        means, seconds = np.array(pyperf).T
        total = seconds[: len(SIZES)].sum()
        print(f"pyperf {total:.0f} s, gridmark {np.median(walls):.1f} s: 1/{total / np.median(walls):.1f}")
        print("on a third of the cases, pyperf:  ", differences([means[1 : len(SIZES) : 3], means[len(SIZES) :]]))
        print("on a third of the cases, gridmark:", differences([run.middle[1::3] for run in ours]))


if __name__ == "__main__":
    main()

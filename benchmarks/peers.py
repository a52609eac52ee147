"""Measure how well gridmark's numbers repeat and what they cost, beside pyperf and torch.utils.benchmark.

Each rerun runs everything once, so that all tools meet the same changes in the machine. About 35 minutes.
"""

import argparse
import json
import os
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from agreement import agreement, differences
from gridmark.base.intervals import Interval
from gridmark.machine.workers import KERNEL_OVERRIDES
from gridmark.results import load_summary
from peer_timers import with_pyperf, with_torch
from study import gridmark, scratch_study

# Fifty square GEMMs, whose calls take from 1 µs to 0.1 s. pyperf would need ten minutes for all, so it gets some.
SIZES = [round(size) for size in np.geomspace(18, 2000, 50)]
FOR_PYPERF = slice(4, None, 8)
# Shapes and a model that are in no suite.
OTHER_CASES = """
baseline: openblas
benchmarks:
  - workload: gemm
    libraries: [numpy, openblas, mkl, onednn]
    shapes: [{m: 96, n: 112, k: 80}, {m: 384, n: 200, k: 640}, {m: 8, n: 3072, k: 768}, {m: 900, n: 700, k: 300}]
  - {workload: relu, libraries: [numpy, onednn, torch], shapes: [{rows: 300, columns: 900}]}
  - {workload: model, libraries: [torch, onnxruntime, openvino, opencv], model: blazeface}
"""
COLUMNS = {
    "speed-ups": ["speedup", "speedup_low", "speedup_high"],
    "adjusted_s": ["adjusted_s", "adjusted_low_s", "adjusted_high_s"],
    "median_s": ["median_s", "low_s", "high_s"],
}


def rerun(folder: Path, cache: Path, gates: int) -> dict[str, Any]:
    """Each suite starts from an empty store. `quick` also finds no kernel, probe or model in the cache."""
    for path in [*cache.glob("gridmark/*"), *cache.glob("[!g]*")]:
        if not path.name.startswith("state-"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    (folder / "quick").mkdir(parents=True)
    found: dict[str, Any] = {"quick_s": gridmark(folder / "quick", "run", "--cores", "4")}

    (folder / "other").mkdir()
    (folder / "other/other.yaml").write_text(OTHER_CASES)
    gridmark(folder / "other", "measure", "--config", "suite=other.yaml")

    gemms = Path(shutil.move(scratch_study(["numpy"], SIZES), folder / "gemms"))
    found["gemms_s"] = gridmark(gemms, "measure")
    found["torch"] = with_torch(gemms, SIZES, found["gemms_s"])
    found["pyperf"] = [with_pyperf(gemms, size) for size in SIZES[FOR_PYPERF]]

    found["gates"] = []
    for _ in range(gates):
        study = scratch_study(["openblas"], SIZES)
        seconds = gridmark(study, "compare", "openblas", "openblas", "--out", "out.csv", statuses=(0, 1, 3))
        found["gates"].append((seconds, pd.read_csv(study / "out.csv")["verdict"].value_counts().to_dict()))
        shutil.rmtree(study)
    return found


def report(folders: list[Path]) -> None:
    found = [json.loads((folder / "found.json").read_text()) for folder in folders]
    print("quick took", ", ".join(f"{run['quick_s']:.0f}" for run in found), "s")
    for suite in ["quick", "other"]:
        runs = [_rows(folder / suite) for folder in folders]
        known = [(rows["speedup_high"] <= 1.05 * rows["speedup"]).mean() for rows in runs]
        print(f"{suite}:\n  calm rounds:", ", ".join(f"{rows['calm'].mean():.0%}" for rows in runs))
        print("  speed-ups known to 5%:", ", ".join(f"{share:.0%}" for share in known))
        for name, columns in COLUMNS.items():
            chosen = [rows[rows["library"] != rows["baseline"]] if name == "speed-ups" else rows for rows in runs]
            print(f"  {name}: {agreement([_interval(rows, columns) for rows in chosen])}")

    runs, wall_s = [_rows(folder / "gemms") for folder in folders], np.median([run["gemms_s"] for run in found])
    print(f"{len(SIZES)} GEMMs on NumPy, in {wall_s:.1f} s:")
    for name in ["adjusted_s", "median_s"]:
        print(f"  {name}: {agreement([_interval(rows, COLUMNS[name]) for rows in runs])}")
    print("  torch in the same time:", differences([np.array(run["torch"]) for run in found]))
    means, seconds = np.array([run["pyperf"] for run in found]).transpose(2, 0, 1)
    print(f"  pyperf, in {seconds.mean() * len(SIZES) / wall_s:.0f} times the time per case:", differences(means))
    print("  adjusted_s on its cases:", differences([rows["adjusted_s"].to_numpy()[FOR_PYPERF] for rows in runs]))

    if gates := [gate for run in found for gate in run["gates"]]:
        passed = sum(verdicts.keys() <= {"same", "faster"} for _, verdicts in gates)
        print(f"the gate on identical code exits with 0 in {passed} of {len(gates)} runs", end="")
        print(f" of {np.median([seconds for seconds, _ in gates]):.0f} s:", end=" ")
        print(pd.DataFrame(verdicts for _, verdicts in gates).sum().astype(int).to_dict())


def _rows(folder: Path) -> pd.DataFrame:
    return load_summary(folder / "results").sort_values(["flops", "case_id", "library"])


def _interval(rows: pd.DataFrame, columns: list[str]) -> Interval:
    return Interval(*rows[columns].to_numpy().T)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reruns", type=int, default=5)
    parser.add_argument("--gates", type=int, default=4, help="runs of the gate in each rerun")
    parser.add_argument("--keep", type=Path, help="a folder for the runs. Those that it holds are not made again")
    options = parser.parse_args()
    root = options.keep.resolve() if options.keep else Path(tempfile.mkdtemp(prefix="gridmark-benchmark-"))
    os.environ["XDG_CACHE_HOME"] = str(root / "cache")
    for name in KERNEL_OVERRIDES:  # gridmark ignores them, and the other tools must run the same kernels
        os.environ.pop(name, None)
    folders = [root / f"rerun-{number + 1}" for number in range(options.reruns)]
    for folder in (folder for folder in folders if not (folder / "found.json").exists()):
        start = time.monotonic()
        shutil.rmtree(folder, ignore_errors=True)
        found = rerun(folder, root / "cache", options.gates)
        (folder / "found.json").write_text(json.dumps(found))
        print(f"{folder.name} took {time.monotonic() - start:.0f} s", flush=True)
    report(folders)


if __name__ == "__main__":
    main()

"""A rerun with nothing to do, and the summary and report, at 2,000 and 20,000 stored cases. About 2 minutes.

The store is filled with copies of real measurements, under the keys of other shapes.
"""

import json
import os
import resource
import uuid
from pathlib import Path
from statistics import median

import pyarrow.parquet as pq
import yaml

from gridmark.config import Configuration, load_studies
from gridmark.plan import make_plans
from study import gridmark, scratch_study, timed

LIBRARIES = ["numpy", "openblas", "mkl", "opencl"]
# About what a run stores at one time.
ROWS_IN_A_FILE = 100


def filled_study(cases: int) -> Path:
    folder = scratch_study(LIBRARIES, [96])
    os.chdir(folder)
    gridmark(folder, "measure")
    real = {row["library"]: row for row in pq.read_table("results/store").to_pylist()}
    shapes = [{"m": list(range(1, cases // 200 + 1)), "n": list(range(1, 51)), "k": 96}]
    suite = {"benchmarks": [{"workload": "gemm", "libraries": LIBRARIES, "shapes": shapes}]}
    Path("study.yaml").write_text(yaml.safe_dump(suite))
    (plan,) = make_plans(load_studies(Configuration()))
    rows = [
        real[build.library.name]
        | {
            "id": uuid.uuid4().hex,
            "key": key,
            "case_id": case.id,
            "parameters": json.dumps(case.record),
            "flops": case.flops,
        }
        for case, build, key in plan.wanted
    ]
    for start in range(0, len(rows), ROWS_IN_A_FILE):
        plan.store.append(rows[start : start + ROWS_IN_A_FILE])
    return folder


def peak_megabytes(folder: Path) -> int:
    script = (
        "import resource, subprocess, sys; subprocess.run([sys.executable, '-m', 'gridmark', 'run', '-c2']); "
        f"print(resource.getrusage({resource.RUSAGE_CHILDREN}).ru_maxrss // 1000, file=open('peak', 'w'))"
    )
    timed(["-c", script], folder)
    return int((folder / "peak").read_text())


def main() -> None:
    for cases in (2000, 20_000):
        folder = filled_study(cases)
        report_s = gridmark(folder, "run", "--cores", "2")
        (folder / "empty.smk").write_text("rule all:\n    input: 'empty.smk'\n")
        turns = [
            (gridmark(folder, "run", "-c2"), timed(["-m", "snakemake", "-s", "empty.smk", "-c2"], folder))
            for _ in range(7)
        ]
        ours, empty = map(median, zip(*turns, strict=True))
        print(f"{cases:,} cases: summary, figures and report {report_s:.1f} s; nothing to do {ours:.2f} s, ", end="")
        print(f"{ours / empty:.1f} times an empty workflow, in {peak_megabytes(folder)} MB; in {folder}", flush=True)


if __name__ == "__main__":
    main()

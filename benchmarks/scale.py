"""Time each command and rule at 2,000 and 20,000 stored cases. About 3 minutes.

The store is filled with copies of real measurements, under the keys of other shapes.
"""

import json
import os
import resource
import uuid
from pathlib import Path
from statistics import median

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from gridmark.config import Configuration, load_studies
from gridmark.plan import make_plans
from gridmark.store.schema import SCHEMA
from study import gridmark, scratch_study, timed

LIBRARIES = ["numpy", "openblas", "mkl", "opencl"]
# Roughly the number of rows that a real run writes to one file.
ROWS_IN_A_FILE = 100
COMMANDS = ["--help", "init new", "devices", "plan", "run --dry-run", "measure", "import results --results copy"]
COMMANDS += [f"export --out all.{suffix}" for suffix in ["csv", "parquet", "json"]] + ["compare results copy"]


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
        for case, build, key, _ in plan.cases
    ]
    for start in range(0, len(rows), ROWS_IN_A_FILE):
        plan.store.append_table(pa.Table.from_pylist(rows[start : start + ROWS_IN_A_FILE], SCHEMA))
    return folder


def peak_megabytes(folder: Path) -> int:
    script = (
        "import resource, subprocess, sys; subprocess.run([sys.executable, '-m', 'gridmark', 'run', '-c2']); "
        f"print(resource.getrusage({resource.RUSAGE_CHILDREN}).ru_maxrss // 1000, file=open('peak', 'w'))"
    )
    timed(["-c", script], folder)
    return int((folder / "peak").read_text())


def rules(folder: Path) -> dict[str, float]:
    """The seconds that each rule took, from Snakemake's job metadata."""
    records = (json.loads(path.read_bytes()) for path in (folder / ".snakemake/metadata").rglob("*") if path.is_file())
    return {f"rule {job['rule']}": job["endtime"] - job["starttime"] for job in records}


def times(cases: int) -> dict[str, float]:
    folder = filled_study(cases)
    found = {"run: summary, figures, tables and report": gridmark(folder, "run", "--cores", "2")} | rules(folder)
    (folder / "empty.smk").write_text("rule all:\n    input: 'empty.smk'\n")
    turns = [
        (gridmark(folder, "run", "-c2"), timed(["-m", "snakemake", "-s", "empty.smk", "-c2"], folder)) for _ in range(7)
    ]
    found["run: nothing to do"], found["an empty workflow"] = map(median, zip(*turns, strict=True))
    found["run: nothing to do, MB"] = peak_megabytes(folder)
    return found | {command: gridmark(folder, *command.split()) for command in COMMANDS}


def main() -> None:
    table = pd.DataFrame({f"{cases:,} cases": times(cases) for cases in (2000, 20_000)})
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()

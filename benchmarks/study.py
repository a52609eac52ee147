"""Shared by the benchmarks: functions that run gridmark in a scratch folder."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import yaml


def scratch_study(libraries: list[str], sizes: list[int]) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="gridmark-benchmark-"))
    shapes = [dict.fromkeys("mnk", size) for size in sizes]
    suite = {"benchmarks": [{"workload": "gemm", "libraries": libraries, "shapes": shapes}]}
    (folder / "study.yaml").write_text(yaml.safe_dump(suite))
    (folder / "config").mkdir()
    (folder / "config/config.yaml").write_text("suite: study.yaml\n")
    return folder


def timed(command: list[str], folder: Path, statuses: tuple[int, ...] = (0,)) -> float:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *command], cwd=folder, capture_output=True, text=True)
    if done.returncode not in statuses:
        raise SystemExit(done.stdout + done.stderr)
    return time.perf_counter() - start


def gridmark(folder: Path, *arguments: str, statuses: tuple[int, ...] = (0,)) -> float:
    """Run a gridmark command, and return its wall time in seconds."""
    return timed(["-m", "gridmark", *arguments], folder, statuses)


def summary(folder: Path) -> pd.DataFrame:
    return pd.read_parquet(folder / "results/study/summary.parquet")

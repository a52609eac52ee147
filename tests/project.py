"""A user's working folder, and the commands that they would run in it."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pyarrow.parquet as pq
import pytest
import yaml

import preloaded
from gridmark.analysis.selection import Selection
from gridmark.analysis.summary import summarise
from gridmark.base.folders import STORE
from gridmark.config import Configuration, load_studies
from gridmark.measure.batch import measure_batch
from gridmark.plan import new_cases, plan_with_environments
from gridmark.store import Store

ROOT = Path(__file__).parents[1]
SUMMARY = "results/study/summary.parquet"
WITHOUT_GEMM = {"ncnn", "ncnn-vulkan", "mnn", "litert", "opencv", "tinygrad", "scikit-learn", "mlpack", "rnnoise"}
WITHOUT_GEMM |= {"reference", "tensorrt"}
ADAPTER = """
import numpy as np
from gridmark.adapter import Adapter

class Mine(Adapter):
    def gemm(self, case, a, b, c):
        a, b, c = case.matrices(a, b, c)
        return lambda: np.matmul(a, b, out=c)
"""


ON_A_GPU = f"""{ADAPTER}
    def describe(self):
        from gridmark.adapter import Description
        return Description(kind="gpu")
"""


def need(is_there, what, unless="CI"):
    """Skip for lack of something that ./run installs where it can. With the variable `unless` set, fail instead."""
    if not is_there:
        (pytest.fail if os.environ.get(unless) else pytest.skip)(f"needs {what}")


def need_system_package(is_there, what):
    """The same for what only root can install. Mark the test `system_packages`, so that CI runs it once it has them."""
    need(is_there, what, unless="HAS_SYSTEM_PACKAGES")


def cubes(*sizes):
    return [{"m": size, "n": size, "k": size} for size in sizes]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Project:
    def __init__(self, folder, preloaded_server):
        # None starts each command as a user's shell would, for tests of signals, namespaces and the loader.
        self.preloaded_server = preloaded_server
        self.folder, self.snakefile, self.variables, self.wrapper = folder, ROOT / "Snakefile", {}, []
        # The smallest budget gives the fewest rounds: these tests are not about precision.
        self.config = {"suite": "study.yaml", "budget": 0.01, "libraries": {}}

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def models(self, libraries, model, **parameters):
        benchmark = {"workload": "model", "libraries": libraries, "model": model, **parameters}
        self.write("study.yaml", yaml.safe_dump({"benchmarks": [benchmark]}))

    def suite(self, libraries, shapes, baseline=None, **parameters):
        benchmark = {"workload": "gemm", "libraries": libraries, "shapes": shapes, **parameters}
        self.write("study.yaml", yaml.safe_dump({"baseline": baseline, "benchmarks": [benchmark]}))

    def define(self, name, **definition):
        self.config["libraries"][name] = definition

    def adapter(self, name, source=ADAPTER, **options):
        self.define(name, adapter=f"{name}.py", **options)
        return self.write(f"{name}.py", source)

    def use_snakefile(self, text):
        self.snakefile = self.write("Snakefile", text)

    def use_a_copy_of_gridmark(self):
        self.home, self.preloaded_server = self.folder / "clone", None
        for name in ["config", "envs", "profiles", "workflow"]:
            shutil.copytree(ROOT / name, self.home / name)
        self.snakefile = shutil.copy(ROOT / "Snakefile", self.home)
        return self.home / "workflow/scripts/gridmark"

    def studies(self, **values):
        self._save_config()
        return load_studies(Configuration([], values))

    def measure(self, **values):
        """In this process, without Snakemake. Returns the summary."""
        plan = self._measure(**values)
        plan.store.refresh()
        return summarise(Selection(plan.study, plan.store, plan.addresses))

    def _measure(self, **values):
        (study,) = self.studies(**values)
        plan = plan_with_environments(study, Store(STORE))
        measure_batch(plan, new_cases([plan])[0])
        return plan

    def start(self, *arguments):
        return self._start("snakemake", "-s", self.snakefile, "--cores", "4", *arguments)

    def snakemake(self, *arguments, status=0):
        return self.finish(self.start(*arguments), status)

    def start_gridmark(self, *arguments):
        return self._start("gridmark", *arguments)

    def gridmark(self, *arguments, status=0):
        return self.finish(self.start_gridmark(*arguments), status)

    def finish(self, process, status=0):
        output, _ = process.communicate(timeout=120)
        assert process.returncode == status, output
        return output

    def newly_measured(self, *arguments):
        """Runs the pipeline as far as the summary. Returns the library and case of each row that it stored."""
        return self._added_by(lambda: self.snakemake(SUMMARY, *arguments))

    def newly_measured_here(self, **values):
        """The same in this process, where the test is about keys and not about Snakemake."""
        return self._added_by(lambda: self._measure(**values))

    def _added_by(self, run):
        before = set(self.stored()["id"])
        run()
        after = self.stored()
        assert before <= set(after["id"]), "stored rows were lost"
        new = after[~after["id"].isin(before)]
        return sorted(zip(new["library"], new["case_id"].str.removeprefix("gemm "), strict=True))

    def stored(self):
        files = sorted(self.folder.glob("results/store/*/[!.]*.parquet"))
        if not files:
            return pd.DataFrame(columns=["id", "key", "library", "case_id"], dtype="str")
        return pd.concat([pq.read_table(path).to_pandas() for path in files], ignore_index=True)

    def summary(self):
        return pd.read_parquet(self.folder / SUMMARY)

    def _save_config(self):
        self.write("config/config.yaml", yaml.safe_dump(self.config))

    def _start(self, program, *arguments):
        self._save_config()
        if self.preloaded_server:
            command = preloaded.command(self.preloaded_server(), program)
        else:
            command = [sys.executable, "-m", program]
        return subprocess.Popen(
            [*self.wrapper, *command, *arguments],
            cwd=self.folder,
            env=os.environ | self.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            process_group=0,
            # A shell makes its background jobs ignore Ctrl-C, and their children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

"""A study outside the clone: laid out by `init`, with environments of its own, or inside another workflow."""

import json
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pandas as pd
import pytest
import yaml

from gridmark import __version__
from gridmark.base.errors import InputError
from gridmark.config.schemas import schemas
from gridmark.home import PACKAGE
from gridmark.prepare.environments import folder_of, interpreter
from gridmark.prepare.install import find_manager
from project import ROOT, SUMMARY, cubes, need

HOST = """
from gridmark.home import SNAKEFILE

configfile: "config/config.yaml"

module gridmark:
    snakefile: SNAKEFILE
    config: config["benchmarks"]

use rule * from gridmark as gridmark_*

rule count:
    default_target: True
    input: "results/study/summary.csv"
    output: "lines"
    shell: "wc -l < {input} > {output}"
"""
IMPORT_WORKER_CODE = """
import importlib, pathlib, sys
assert sys.version_info[:2] == (3, 11)
folders = ["drivers", "libraries", "models", "prepare/converters", "worker", "workloads"]
for path in (path for folder in folders for path in pathlib.Path("gridmark", folder).rglob("*.py")):
    compile(path.read_bytes(), path, "exec")
    try:
        importlib.import_module(".".join(path.with_suffix("").parts).removesuffix(".__init__"))
    except ModuleNotFoundError as error:
        assert error.name.partition(".")[0] not in ["gridmark", *sys.stdlib_module_names], error
"""


def test_init_gives_a_study_that_can_be_planned_and_overwrites_nothing(project):
    project.gridmark("init", "new")
    assert "suite study: 6 cases new" in project.gridmark("plan", "--directory", "new")
    suite = project.write("new/config/suites/study.yaml", "mine")
    assert "exists" in project.gridmark("init", "new", status=2) and suite.read_text() == "mine"


def test_the_schemas_are_current_and_know_the_shipped_files():
    assert schemas() == {path.name: path.read_text() for path in (ROOT / "config/schemas").iterdir()}
    config, suite = (jsonschema.Draft202012Validator(json.loads(text)) for text in schemas().values())
    config.validate(
        yaml.safe_load((ROOT / "config/config.yaml").read_text()) | {"libraries": {"torch": {"compile": True}}}
    )
    for path in (ROOT / "config/suites").iterdir():
        suite.validate(yaml.safe_load(path.read_text()))
    for mistake in [{"dtype": "float"}, {"shapes": [{"mm": 1}]}, {"layuot": "row"}]:
        assert not suite.is_valid({"benchmarks": [{"workload": "gemm", "libraries": ["mkl"]} | mistake]})
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == __version__


def test_a_module_gets_only_its_own_configuration(project):
    project.suite(["numpy"], cubes(8))
    project.config = {"colour": "red", "benchmarks": {"suite": "study.yaml", "budget": 0.01}}
    project.use_snakefile(HOST)
    project.snakemake()
    assert Path("lines").read_text() == "2\n" and pd.read_csv("results/study/summary.csv")["status"][0] == "ok"


def test_a_job_builds_an_environment_and_workers_run_on_python_3_11(project):
    need(find_manager(), "micromamba, mamba or conda")
    recipe = "name: older\ndependencies:\n- python 3.11  # as people write it\n- pip: [numpy == 2.2.6]\n"
    folder = folder_of(project.write("envs/older.yml", recipe))
    shutil.rmtree(folder, ignore_errors=True)
    project.define("older", adapter="numpy", environment="older")
    project.suite(["numpy", "older"], cubes(8))
    assert "unavailable" in project.gridmark("plan")
    assert "rule build_environment" in project.snakemake(SUMMARY)
    rows = project.summary()
    assert rows["status"].tolist() == ["ok", "ok"] and rows["version"].str.startswith("2.2.6").tolist() == [False, True]
    assert "Nothing to be done" in project.snakemake(SUMMARY)

    # Every module that a worker can import, and all that those import. The libraries themselves are absent there.
    subprocess.run([interpreter(folder), "-B", "-c", IMPORT_WORKER_CODE], cwd=PACKAGE.parent, check=True)


@pytest.mark.parametrize(("name", "message"), [("cdua12", "the nearest is 'cuda12'"), ("other", "conda-forge")])
def test_a_bad_environment_is_refused(project, name, message):
    project.write("envs/other.yaml", "channels: [other]\ndependencies: [python]")
    project.define("mine", adapter="numpy", environment=name)
    project.suite(["mine"], cubes(8))
    with pytest.raises(InputError, match=message):
        project.studies()

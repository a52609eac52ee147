"""The workflow as a Snakemake user reads it and extends it."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from gridmark.machine.lock import alone
from gridmark.workflow.built_files import built_files
from project import ADAPTER, ROOT, SUMMARY, cubes

OWN_RULE, AS_A_MODULE, BUILD_RULE = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/workflow.md").read_text(), re.DOTALL
)


def jobs_in(output):
    """By rule: the lines that Snakemake has printed for its job."""
    blocks = re.findall(r"^Job \d+: rule (\w+)\n((?:    .*\n)+)", output, re.MULTILINE)
    return {rule: dict(line.strip().split(": ", 1) for line in lines.splitlines()) for rule, lines in blocks}


def commands_in(output):
    return re.findall(r"^Shell command: (.*gridmark.*)$", output, re.MULTILINE)


def test_a_dry_run_explains_each_job_and_its_commands_work_when_pasted(project):
    project.preloaded_server = None
    project.config["devices"] = {"one core/$x": {"threads": 1}}
    project.config["device"] = "one core/$x"
    project.adapter("mine")
    project.suite(["numpy", "mine"], cubes(8, 16))
    first = project.snakemake("-n", "-p")
    jobs = jobs_in(first)
    assert set(jobs) == {"measure", "summarise", "draw_figures", "write_tables", "write_report"}
    assert {(job["device"], job["libraries"], job["cases"]) for job in jobs.values()} == {
        ("one core/$x", "numpy, mine", "4")
    }
    assert jobs["measure"]["why"] == "4 not in the store" and not Path("results").exists()

    manifest = json.loads(next(Path(".snakemake/gridmark/study").glob("measure-*.json")).read_text())
    assert [case["m"] for case, _ in manifest["study"]["cases"]] == [8, 16]
    subprocess.run(["bash", "-ec", "\n".join(commands_in(first))], check=True, capture_output=True)
    assert project.summary()["status"].tolist() == ["ok"] * 4 and Path("results/study/report.html").exists()

    project.adapter("mine", Path("mine.py").read_text() + "# edited")
    project.suite(["numpy", "mine"], cubes(8, 16, 24))
    second = project.snakemake("-n", "-p")
    assert jobs_in(second)["measure"]["why"] == "2 stored only for another build, setting or method; 2 not in the store"
    assert jobs_in(second)["measure"]["wildcards"] == jobs["measure"]["wildcards"]
    assert sorted(commands_in(second)) == sorted(commands_in(first))


@pytest.mark.parametrize("option", ["--dry-run", "--dag", "--rulegraph", "--lint", "--list-rules", "--summary"])
def test_building_the_graph_builds_no_environment_and_writes_no_result(project, option):
    project.write("envs/never.yaml", "dependencies: [python]")
    project.define("mine", adapter="numpy", environment="never")
    project.suite(["mine"], cubes(8))
    project.variables["XDG_CACHE_HOME"] = str(project.folder / "cache")
    output = project.snakemake(option)
    assert not list(project.folder.glob("cache/gridmark/environments/*")) and not Path("results").exists()
    assert (
        "Congratulations" if option == "--lint" else "built/never" if option == "--summary" else "build_env"
    ) in output


def test_the_manuals_rule_runs_in_a_snakefile_that_includes_ours(project):
    project.suite(["numpy"], cubes(8, 16))
    project.use_snakefile(OWN_RULE.replace("quick", "study"))
    project.snakemake("fastest")
    assert pd.read_csv("results/study/fastest.csv")["library"].tolist() == ["numpy"] * 2


def test_as_a_module_targets_and_forcing_mean_what_they_do_directly(project):
    project.suite(["numpy"], cubes(8))
    module = AS_A_MODULE.replace('{"suite": "quick"}', '{"suite": "study.yaml", "budget": 0.01}')
    own_rule = OWN_RULE[OWN_RULE.index("rule ") :].replace("quick", "study").replace("rule fastest", "rule plot_all")
    project.use_snakefile(f"{module}\n\n{own_rule}")
    output = project.snakemake("plot_all")
    assert len(pd.read_csv("results/study/fastest.csv")) == 1 and "localrules" not in output

    project.snakemake(SUMMARY, "--forcerun", "gridmark_measure")
    assert len(project.stored()) == 2 and not list(Path("results/study").glob(".remeasuring*"))

    project.suite(["numpy"], cubes(8, 16))
    assert "gridmark_measure" not in project.snakemake("gridmark_figures", "plot_all", "--dry-run")
    assert "gridmark_measure" in project.snakemake("gridmark_figures", "gridmark_all", "--dry-run")


def test_what_a_rule_of_the_users_builds_is_built_first_and_then_measured(project, compile_c):
    source = project.write("src/my.c", (ROOT / "tests/blas.c").read_text())
    project.suite(["mine"], cubes(8))
    config = {"suite": "study.yaml", "budget": 0.01, "libraries": {"mine": {"adapter": "cblas", "path": "libmy.so"}}}
    project.use_snakefile(AS_A_MODULE.replace('{"suite": "quick"}', repr(config)) + BUILD_RULE)
    assert "localrules" not in project.snakemake(SUMMARY) and project.summary()["status"].tolist() == ["ok"]

    source.write_text(f"#define BUILD 2\n{source.read_text()}")
    assert len(project.newly_measured()) == 1 and project.summary()["id"].tolist() == [project.stored()["id"].iloc[-1]]

    shutil.rmtree(".snakemake")
    project.suite(["mine"], cubes(8, 16))
    assert project.newly_measured() == [("mine", "m=16 n=16 k=16")]
    Path("libmy.so").unlink()
    assert project.newly_measured() == [] and Path("libmy.so").exists()


def test_a_built_file_is_found_wherever_a_study_names_it(project):
    project.adapter("mine", f"PATH = 'out' + '/' + 'libk.so'; OTHER = 'gen/tile.h'{ADAPTER}")
    project.define("prog", adapter="command", arguments=["bin/prog", "--in={data}"], pattern="(1)", unit="s")
    project.suite(["mine", "prog"], [{"placeholders": {"data": "a.npy"}}], workload="command", test="demo")
    wanted = ["a.npy", "bin/prog", "gen/tile.h", "out/libk.so"]
    outputs = SimpleNamespace(plain=["out/libk.so", "plot.pdf"], has=[*wanted, "plot.pdf"].__contains__)
    assert built_files(project.studies(), outputs) == wanted


def test_planning_drawing_and_a_typo_neither_wait_for_a_run_nor_disturb_it(project, one_round):
    project.suite(["numpy"], cubes(4))
    project.measure()
    project.suite(["numpy"], cubes(4, 8))
    with alone():
        run = project.start(SUMMARY)
        next(line for line in run.stdout if "waiting to measure: another gridmark job" in line)
        before = (manifest := Path(".snakemake/gridmark/study/measure-cpu-1.json")).read_text()
        project.adapter("unprobed")
        project.suite(["numpy", "unprobed"], cubes(4, 8))
        assert jobs_in(project.snakemake("--dry-run"))["measure"]["cases"] == "3"
        assert "waiting" not in project.snakemake("figures")
        assert project.summary()["m"].tolist() == [4] and manifest.read_text() == before
        project.config["devices"] = {"huge": {"threads": 10_000}}
        assert "asks for 10000 threads" in project.snakemake("--config", "device=huge", status=2)
    project.finish(run)
    assert project.summary()["m"].tolist() == [4, 8]

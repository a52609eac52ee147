"""Any cluster: here each job is a background process."""

import os
import sys
from dataclasses import replace

import pytest

from gridmark.measure.sensors import NVML_WINDOW_S
from gridmark.plan import make_plans
from gridmark.plan.batches import batches_of, megabytes_for, minutes_for
from gridmark.plan.forecast import GPU_ROUND_START_S, GROUP_S, Forecast
from project import SUMMARY, cubes

SUBMIT = '#!/bin/sh\necho "$1 $2 $3 $4" >>submitted\nsh "$5" >/dev/null 2>&1 &\necho $!\n'
# Makes an environment whose Python is ours, and whose pip does nothing.
MANAGER = f"""#!/bin/sh
mkdir -p "$5/bin"
printf '#!/bin/sh\\n[ "$2" = pip ] || exec {sys.executable} "$@"\\n' >"$5/bin/python"
chmod +x "$5/bin/python"
"""


@pytest.mark.usefixtures("on_a_cluster")
def test_the_devices_jobs_are_submitted_and_environments_are_built_between_them(project):
    project.write("submit", SUBMIT).chmod(0o755)
    project.write("bin/micromamba", MANAGER).chmod(0o755)
    project.variables = {"PATH": f"{project.folder}/bin:{os.environ['PATH']}", "XDG_CACHE_HOME": str(project.folder)}
    project.write("envs/other.yaml", "{download_gb: 1.5, dependencies: [python]}")
    project.define("mine", adapter="numpy", environment="other")
    project.suite(["mine"], cubes(8))
    project.config |= {"device": "node", "devices": {"node": {"partition": "short", "threads": 1}}}
    submit = "--cluster-generic-submit-cmd=./submit {rule} {wildcards.partition} {threads} {resources.runtime}"
    output = project.snakemake(SUMMARY, "--executor=cluster-generic", submit, "--jobs=4")
    assert "installing other.yaml (a download of about 1.5 GB)" in output
    submitted = (project.folder / "submitted").read_text().splitlines()
    assert submitted == ["identify short 1 10", "identify short 1 10", "measure short 1 11"]
    assert project.summary()[["device", "status"]].values.tolist() == [["node", "ok"]]
    assert "0 cases new, 1 stored; nothing to measure, if the nodes" in project.snakemake(SUMMARY, "--dry-run")


def test_thousands_of_cases_make_tens_of_jobs(project):
    project.suite(["numpy"], [{"m": list(range(1000, 1100)), "n": list(range(4000, 4050)), "k": 4000}])
    (plan,) = make_plans(project.studies())
    (batches,) = batches_of(plan.cases, forecast := Forecast(plan.store, plan.study.effort))
    assert 10 < len(batches) < 50 and sum(map(len, batches)) == 5000
    assert minutes_for(batches[0], forecast) > 30 and all(2000 < megabytes_for(batch) < 3000 for batch in batches)


def test_a_job_of_many_small_cases_on_a_gpu_has_time_to_start_workers_and_read_energy(project):
    project.suite(["numpy"], [{"m": list(range(1, 1001)), "n": 8, "k": 8}])
    (plan,) = make_plans(project.studies(budget=0.4))
    cpu = plan.cases[0].build.device
    build = replace(plan.cases[0].build, device=replace(cpu, kind="gpu", hardware=cpu.hardware | {"gpu": "H100"}))
    on_gpu, forecast = (
        [planned._replace(build=build) for planned in plan.cases],
        Forecast(plan.store, plan.study.effort),
    )
    assert forecast.total(on_gpu) == pytest.approx(forecast.total(plan.cases) + 1000 * NVML_WINDOW_S)
    # Each group of cases opens the card anew in each of at least three rounds.
    assert forecast.with_start_up(on_gpu) > forecast.total(on_gpu) * (1 + 3 * GPU_ROUND_START_S / GROUP_S)

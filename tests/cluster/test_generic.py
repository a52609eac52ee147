"""Any cluster: here each job is a background process."""

import importlib.util

import pytest
from gridmark.workflow.request import Request

from gridmark.plan import make_plans
from project import SUMMARY, cubes

SUBMIT = '#!/bin/sh\necho "$1 $2 $3 $4" >>submitted\nsh "$5" >/dev/null 2>&1 &\necho $!\n'


@pytest.mark.skipif(
    not importlib.util.find_spec("snakemake_executor_plugin_cluster_generic"),
    reason="needs tests/cluster/requirements.txt",
)
def test_only_the_devices_jobs_are_submitted(project):
    project.write("submit", SUBMIT).chmod(0o755)
    project.suite(["numpy"], cubes(8))
    project.config |= {"device": "node", "devices": {"node": {"partition": "short", "threads": 1}}}
    submit = "--cluster-generic-submit-cmd=./submit {rule} {wildcards.partition} {threads} {resources.runtime}"
    project.snakemake(SUMMARY, "--executor=cluster-generic", submit, "--jobs=4", "--seconds-between-status-checks=1")
    assert (project.folder / "submitted").read_text().splitlines() == ["identify short 1 10", "measure short 1 11"]
    assert project.summary()[["device", "status"]].values.tolist() == [["node", "ok"]]
    assert "0 cases new, 1 stored; nothing to measure, if the nodes" in project.snakemake(SUMMARY, "--dry-run")


def test_thousands_of_cases_make_tens_of_jobs(project):
    project.suite(["numpy"], [{"m": list(range(1000, 1100)), "n": list(range(4000, 4050)), "k": 4000}])
    batches = Request.of(make_plans(project.studies()), {}).batches
    assert 10 < len(batches) < 50 and sum(len(each.members) for each in batches) == 5000
    assert batches[0].needs.runtime > 30 and all(2000 < each.needs.mem_mb < 3000 for each in batches)

import json
from dataclasses import replace

import pytest

from gridmark.analysis.selection import Selection
from gridmark.analysis.summary import history_of
from gridmark.measure.batch import measure_batch
from gridmark.plan import make_plans
from gridmark.report.figures import drawings
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.peaks import Copy
from project import cubes

PEAK = "benchmarks: [{workload: copy, libraries: numpy, shapes: {size: 100000}}]"


def measured(project, **values):
    """With a smaller `peak` than the real one."""
    (study,) = project.studies(**values)
    (plan,) = make_plans([replace(study, peak_cases=frozenset([Copy(size=100_000), Gemm(m=96, n=96, k=96)]))])
    measure_batch(plan, plan.cases)
    plan.store.refresh()
    return history_of(selection := Selection(plan.study, plan.store, plan.addresses)), selection.digest


def test_the_peak_suite_gives_other_suites_their_ceiling(project):
    project.suite(["numpy"], cubes(8, 96), dtype=["float32", "float64"])
    before, old_digest = measured(project)
    assert before[["peak_gflops", "peak_gbps"]].isna().all(axis=None)

    copies, _ = measured(project, suite=str(project.write("copies.yaml", PEAK)))
    rows, new_digest = measured(project)
    assert new_digest != old_digest
    assert rows["peak_gbps"].tolist() == pytest.approx([copies["gbps"][0]] * 4, rel=1e-6)
    single = rows[rows["dtype"] == "float32"]
    assert single["peak_gflops"].tolist() == pytest.approx([single["gflops"].iloc[1]] * 2, rel=1e-6)
    drawn = {figure.name: "measured peak" in json.dumps(figure.spec) for figure in drawings(rows)}
    assert [
        drawn.get(f"gemm-{dtype}-{kind}") for dtype in ["float32", "float64"] for kind in ["throughput", "roofline"]
    ] == [True, True, False, None]
    assert "GB/s" in json.dumps(next(drawings(copies)).spec)

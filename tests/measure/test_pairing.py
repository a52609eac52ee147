"""Speed-ups from rounds in which libraries took turns. They spin for a set time, so the true ratio is known."""

import pandas as pd
import pytest

from gridmark.analysis.leads import with_costs
from gridmark.analysis.ratios import time_ratios
from gridmark.base.folders import STORE
from gridmark.results import load_summary
from gridmark.store import Store
from invented import CASES, invented
from project import cubes


@pytest.mark.timed
def test_a_library_added_later_is_timed_beside_the_stored_baseline(project, blas):
    for name, microseconds in {"base": 400, "early": 800, "late": 200}.items():
        blas(name, f"TAKES_S={microseconds}e-6")
    project.config["budget"] = 0.1
    project.suite(["base", "early"], cubes(8), baseline="base")
    before = project.measure().set_index("library")
    project.suite(["base", "early", "late"], cubes(8), baseline="base")
    assert [library for library, _ in project.newly_measured()] == ["late"]
    rows = project.measure().set_index("library")

    assert len(project.stored()) == 3 and rows.loc["base", "id"] == before.loc["base", "id"]
    assert rows["paired"].all() and rows["speedup"].tolist() == pytest.approx([1, 0.5, 2], rel=0.15)
    history = with_costs(load_summary(history=True)).set_index("library")
    (ratio,) = time_ratios(history.loc[["early"]], history.loc[["late"]]).itertuples()
    assert ratio.paired and ratio.ratio == pytest.approx(4, rel=0.2)
    visits = project.stored().set_index("library").loc["late", "visits"]
    assert pd.Series([visit["baseline_s"] for visit in visits]).median() == pytest.approx(400e-6, rel=0.2)


def summary_of(times, together=True, **options):
    rows = invented(CASES[:1], list(times), **options)
    for number, (row, rounds) in enumerate(zip(rows, times.values(), strict=True)):
        for index, (visit, seconds) in enumerate(zip(row.visits, rounds, strict=True)):
            visit.samples_s, visit.round_id = [seconds], index + (0 if together else 100 * number)
    Store(STORE).append(rows)
    return load_summary().set_index("library")


@pytest.mark.parametrize("together", [True, False])
def test_pairs_cancel_what_the_machine_does(project, together):
    machine = [1, 1.1, 3, 3.2, 2, 1.5]
    row = summary_of({"a": machine, "b": [time / 1.2 for time in machine]}, together).loc["b"]
    assert row["speedup"] == pytest.approx(1.2) and row["paired"] == together
    assert (row["speedup_low"] > 1.15, row["noisy"]) == (together, not together)
    assert pd.isna(row["advice"]) if together else "`budget`" in row["advice"]


@pytest.mark.timed
def test_an_undecided_case_gets_what_a_precise_one_leaves(project):
    moody = """
import random, time
import numpy as np
from gridmark.adapter import Adapter

class Moody(Adapter):
    def gemm(self, case, a, b, c):
        a, b, c = case.matrices(a, b, c)
        seconds = 1e-3 * (random.choice([1, 2, 4]) if case.m == 4 else 1)
        return lambda: (np.matmul(a, b, out=c), time.sleep(seconds))
"""
    project.adapter("moody", moody)
    project.suite(["moody"], cubes(4, 5, 6))
    rows = project.measure(budget=0.3, precision=0.15)
    assert rows["stopped"].tolist() == ["budget", "precision", "precision"]
    assert rows["rounds"][0] > rows["rounds"][1:].max()
    assert rows["adjusted_s"][1:].tolist() == pytest.approx(rows["median_s"][1:].tolist(), rel=0.05)

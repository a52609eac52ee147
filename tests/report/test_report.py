import pandas as pd
import pytest

from gridmark.analysis.leads import with_costs, with_leads
from gridmark.analysis.rankings import Contest, Lead
from gridmark.base.numbers import rounded, seconds
from project import cubes


def test_only_a_clear_lead_wins_and_means_cover_shared_cases():
    rows = pd.DataFrame(
        [("x", "a", 1, 2, 1), ("x", "b", 3, 5, 0.5), ("y", "a", 1, 3, 1), ("y", "b", 2, 4, 2), ("z", "b", 1, 2, None)],
        columns=["case", "library", "low_s", "high_s", "speedup"],
    ).assign(workload="gemm", dtype="float32", baseline="a", flops=1.0, noisy=False, better=None)
    rows = rows.assign(median_s=rows["low_s"], value=float("nan"), value_low=float("nan"), value_high=float("nan"))
    contest = Contest("gemm", "float32", "here", with_costs(rows))
    assert contest.lead == Lead("a", "b", pytest.approx(6**0.5), 2)
    assert contest.shared_cases.tolist() == ["x", "y"]
    assert [
        (standing.name, standing.wins, standing.shared_wins, standing.ties, standing.slowdown, standing.speedup)
        for standing in contest.standings
    ] == [
        ("a", 1, 1, 1, 1, 1),
        ("b", 1, 0, 1, pytest.approx(6**0.5), pytest.approx(1)),
    ]


def test_another_library_replaces_a_missing_baseline(project):
    project.define("absent", adapter="cblas", path="libabsent.so")
    project.suite(["numpy", "absent"], cubes(8, 16), baseline="absent")
    summary = project.measure()
    assert set(summary["baseline"]) == {"numpy"} and summary["speedup"].count() == 2


def test_numbers_keep_their_significant_digits():
    assert [rounded(value) for value in (0.012345, 9.996, 12345)] == ["0.0123", "10.0", "12,300"]
    assert [seconds(value) for value in (2.5, 0.0025, 2.5e-7)] == ["2.50 s", "2.50 ms", "0.250 µs"]


def test_a_sparse_product_has_its_dense_time_beside_it(project):
    project.suite(["numpy"], [{"m": 40, "n": [2, 3], "k": 50}], workload="sparse_gemm", storage=["csr", "dense"])
    sparse, dense = (rows for _, rows in project.measure().groupby("storage"))
    assert sparse["dense_s"].tolist() == dense["median_s"].tolist() and dense["dense_s"].isna().all()


def test_a_published_time_with_no_interval_is_ranked_in_seconds():
    columns = ["median_s", "low_s", "high_s", "value", "value_low", "value_high", "better"]
    in_ms, measured = (0.002, None, None, 2, None, None, "lower"), (0.1, 0.09, 0.11, None, None, None, None)
    rate = (None, None, None, 4, 2, 8, "higher")
    rows = with_costs(pd.DataFrame([in_ms, measured, rate], columns=columns).assign(case=["x", "x", "y"]))
    assert rows[["cost_low", "cost_high"]].values.tolist() == [[0.002, 0.002], [0.09, 0.11], [0.125, 0.5]]
    assert with_leads(rows, ["case"])["won"].tolist() == [True, False, True]

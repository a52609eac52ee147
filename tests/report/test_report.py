import pandas as pd

from gridmark.analysis.leads import with_costs, with_leads
from gridmark.analysis.ratios import PAIRING
from gridmark.base.numbers import rounded, seconds
from project import cubes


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
    assert with_leads(rows.reindex(columns=[*rows, *PAIRING]), ["case"])["won"].tolist() == [True, False, False]

import pandas as pd

from gridmark.analysis.leads import with_costs, with_leads
from gridmark.analysis.ratios import PAIRING
from gridmark.analysis.selection import Selection
from gridmark.analysis.summary import summarise
from gridmark.analysis.visits import ADJUSTED
from gridmark.base.folders import STORE
from gridmark.base.numbers import rounded, seconds
from gridmark.results import load_summary
from gridmark.store import Store
from gridmark.workloads.model import Model
from gridmark.workloads.sparse import SparseGemm
from invented import failed, invent, timed


def test_another_library_replaces_a_missing_baseline(project):
    project.suite(["numpy", "mkl"], [{"m": [8, 16], "n": 8, "k": 8}], baseline="mkl")
    Store(STORE).append([*timed("numpy", [1, 2]), *(failed(row, "unavailable") for row in timed("mkl", [1, 2]))])
    summary = summarise(Selection(*project.studies(), Store(STORE)))
    assert set(summary["baseline"]) == {"numpy"} and summary["speedup"].count() == 2


def test_numbers_keep_their_significant_digits():
    assert [rounded(value) for value in (0.012345, 9.996, 12345)] == ["0.0123", "10.0", "12,300"]
    assert [seconds(value) for value in (2.5, 0.0025, 2.5e-7)] == ["2.50 s", "2.50 ms", "0.250 µs"]


def test_a_sparse_product_has_its_dense_time_beside_it(project):
    invent([SparseGemm(m=40, n=n, k=50, storage=storage) for n in (2, 3) for storage in ["csr", "dense"]], ["numpy"])
    sparse, dense = (rows for _, rows in load_summary().groupby("storage"))
    assert sparse["dense_s"].tolist() == dense["median_s"].tolist() and dense["dense_s"].isna().all()


def test_a_quantised_model_has_its_parent_s_time_and_error(project):
    invent([parent := Model(model="net")], ["mnn"])
    invent([Model(model="net", dtype="int8")], ["mnn"], parent={"case_id": parent.id, "error": 0.03})
    rows = load_summary().set_index("dtype")
    assert rows.loc["int8", ["parent_s", "parent_error"]].tolist() == [rows["median_s"]["float32"], 0.03]
    assert list(load_summary())[:5] == ["workload", "case", "dtype", "library", "status"]


def test_a_published_time_with_no_interval_is_ranked_in_seconds():
    columns = ["median_s", "low_s", "high_s", "value", "value_low", "value_high", "better"]
    in_ms, measured = (0.002, None, None, 2, None, None, "lower"), (0.1, 0.09, 0.11, None, None, None, None)
    rate = (None, None, None, 4, 2, 8, "higher")
    rows = with_costs(pd.DataFrame([in_ms, measured, rate], columns=columns).assign(case=["x", "x", "y"]))
    assert rows[["cost_low", "cost_high"]].values.tolist() == [[0.002, 0.002], [0.09, 0.11], [0.125, 0.5]]
    assert with_leads(rows.reindex(columns=[*rows, *ADJUSTED, *PAIRING]), ["case"])["won"].tolist() == [
        True,
        False,
        False,
    ]
